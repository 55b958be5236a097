"""Scoring found mentions against true ones, weighted for sampling, with intervals."""

import bisect
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stressorkit.mention import MENTION_ID, POSITIVE, LabelledNote, Mention
from stressorkit.schema import Schema, bundled_schema
from stressorkit.stats.intervals import WeightedSample
from stressorkit.stats.kappa import kappa

Group = tuple[str, str, str | None, str]  # level, category, type, match
_LABELS = ("type", "assertion", "temporality")
_CONTEXT = 60  # characters on each side of an error
# Each metric is a ratio of counts.
_RATIOS = {
    "mention": {"precision": ("right", "found"), "recall": ("met", "true")},
    "label": {"accuracy": ("right", "judged")},
    "note": {
        "ppv": ("both", "found"),
        "sensitivity": ("both", "true"),
        "specificity": ("neither", "not true"),
        "npv": ("neither", "not found"),
    },
}
_SCORE_COLUMNS = dict.fromkeys(("level", "category", "type", "match", "metric"), pl.String) | {
    "value": pl.Float64, "ci_low": pl.Float64, "ci_high": pl.Float64, "n": pl.Int64,
}  # fmt: skip
_ERROR_COLUMNS = {"note_id": pl.String, "start": pl.Int64, "end": pl.Int64} | dict.fromkeys(
    ("category", "error", "text", "true", "found", "context"), pl.String
)


@dataclass(frozen=True)
class Evaluation:
    scores: pl.DataFrame
    confusion: pl.DataFrame  # of assertions, over the mentions that both sides hold
    errors: pl.DataFrame
    note_count: int
    remarks: list[str] = field(default_factory=list)  # on notes that were left out, and figures that cannot be given
    is_agreement: bool = False  # between two reviewers, and so not weighted

    def score(self, metric: str, category: str = "stressor", match: str = "inexact", type: str | None = None) -> float:
        """One figure, such as ``score("f1", "stressor", "exact")``; NaN where nothing defines it."""
        rows = self.scores.filter(pl.col("type").eq_missing(type), metric=metric, category=category, match=match)
        return float("nan") if rows.is_empty() or rows["value"][0] is None else rows["value"][0]


class _Judgement(NamedTuple):
    """One label of a mention that both sides hold."""

    name: str
    true: str | None
    found: str | None
    is_right: bool


def evaluate_mentions(
    notes: Sequence[LabelledNote], found: Sequence[Sequence[Mention]], schema: Schema | None = None, seed: int = 0
) -> Evaluation:
    """Score each note in the categories that it is labelled for. Labels that it leaves out are not judged.

    Whole notes are scored per category, and per type by which their sample was drawn.
    """
    schema = schema or bundled_schema()
    tallies: list[Counter[tuple[Group, str]]] = []
    confusion: Counter[tuple[str, str, str | None]] = Counter()
    errors: list[tuple[Any, ...]] = []
    sampled_by = {name for note in notes if note.stratum for name in note.stratum.by}
    for note, mentions in zip(notes, found, strict=True):
        tallies.append(Counter())
        judge = _Judge(note.mentions, mentions, schema.links)
        for category in sorted(note.categories):
            true = [mention for mention in note.mentions if mention.category == category]
            ours = [mention for mention in mentions if mention.category == category]
            _tally(tallies[-1], category, true, ours, judge)
            for kind in [None, *(name for name in sampled_by if name in schema.types_of(category))]:
                _tally_note(tallies[-1], (category, kind), true, ours)
            confusion.update((category, t.assertion, f.assertion) for t, f in _pairs(true, ours) if f and t.assertion)
            errors += _errors(note, true, ours, judge)
    cells = [(*cell, count) for cell, count in confusion.items()]
    return Evaluation(
        pl.DataFrame(list(_scores(notes, tallies, seed)), _SCORE_COLUMNS, orient="row").fill_nan(None),
        pl.DataFrame(cells, ["category", "true", "found", "count"], orient="row"),
        pl.DataFrame(errors, _ERROR_COLUMNS, orient="row"),
        len(notes),
    )


class _Judge:
    """Compares the labels of one note's true and found mentions."""

    def __init__(self, true: Sequence[Mention], found: Sequence[Mention], links: Collection[str]) -> None:
        self._true_by_id = _by_id(true)
        self._found_by_id = _by_id(found)
        self._links = links

    def __call__(self, true: Mention, found: Mention) -> Iterator[_Judgement]:
        """A detail or link is judged where either side gives it, as most mentions have none."""
        for name in _LABELS:
            if label := getattr(true, name):
                yield _Judgement(name, label, getattr(found, name), label == getattr(found, name))
        for name, value in true.details.items():
            ours = found.details.get(name)
            if name == MENTION_ID or (value is None and ours is None):
                continue
            if name in self._links:
                yield self._link(name, self._true_by_id.get(value), self._found_by_id.get(ours))
            else:
                yield _Judgement(name, _shown(value), _shown(ours), value == ours)

    @staticmethod
    def _link(name: str, true: Mention | None, found: Mention | None) -> _Judgement:
        is_right = true is not None and found is not None and true.overlaps(found)
        return _Judgement(name, true.text if true else None, found.text if found else None, is_right)


def _by_id(mentions: Sequence[Mention]) -> dict[Any, Mention]:
    return {mention.details[MENTION_ID]: mention for mention in mentions if MENTION_ID in mention.details}


def _shown(value: object) -> str | None:
    return None if value is None else str(value)


def _pairs(mentions: list[Mention], others: list[Mention]) -> Iterator[tuple[Mention, Mention | None]]:
    """Each mention with the first of the others that overlaps it. Both lists are in order."""
    ends = [other.end for other in others]
    for mention in mentions:
        index = bisect.bisect_right(ends, mention.start)
        yield mention, others[index] if index < len(others) and others[index].start < mention.end else None


def _is_positive(mention: Mention) -> bool:
    return mention.assertion in (POSITIVE, None)


def _tally(
    counts: Counter[tuple[Group, str]], category: str, true: list[Mention], found: list[Mention], judge: _Judge
) -> None:
    def add(group: Group, values: dict[str, int]) -> None:
        counts.update({(group, name): value for name, value in values.items()})

    def add_overlaps(kind: str | None, match: str, keep: Callable[[Mention], bool]) -> None:
        theirs, ours = list(filter(keep, true)), list(filter(keep, found))
        right, met = (sum(other is not None for _, other in _pairs(a, b)) for a, b in ((ours, theirs), (theirs, ours)))
        add(("mention", category, kind, match), {"right": right, "found": len(ours), "met": met, "true": len(theirs)})

    same = len({(m.start, m.end) for m in true} & {(m.start, m.end) for m in found})
    add(("mention", category, None, "exact"), {"right": same, "found": len(found), "met": same, "true": len(true)})
    add_overlaps(None, "inexact", lambda mention: True)
    add_overlaps(None, "positive", _is_positive)
    if all(mention.type for mention in true):
        for kind in {mention.type for mention in (*true, *found) if mention.type}:
            add_overlaps(kind, "inexact", lambda mention, kind=kind: mention.type == kind)  # type: ignore[misc]
            add_overlaps(kind, "positive", lambda one, kind=kind: one.type == kind and _is_positive(one))  # type: ignore[misc]
    for theirs, ours in _pairs(true, found):
        for label in judge(theirs, ours) if ours else ():
            add(("label", category, None, label.name), {"right": label.is_right, "judged": 1})


def _tally_note(
    counts: Counter[tuple[Group, str]], of: tuple[str, str | None], true: list[Mention], found: list[Mention]
) -> None:
    """Whether the note has a positive mention of a category, or of one of its types."""
    category, kind = of
    has, flagged = (any(_is_positive(one) and kind in (None, one.type) for one in side) for side in (true, found))
    cells = {"both": has and flagged, "neither": not (has or flagged), "true": has, "found": flagged}
    cells |= {"not true": not has, "not found": not flagged}
    counts.update({(("note", category, kind, "positive"), name): value for name, value in cells.items()})


def _scores(notes: Sequence[LabelledNote], tallies: list[Counter[tuple[Group, str]]], seed: int) -> Iterator[Any]:
    column_of = {key: index for index, key in enumerate(dict.fromkeys(key for tally in tallies for key in tally))}
    counts = np.zeros((len(notes), len(column_of)))
    for row, tally in zip(counts, tallies, strict=True):
        row[[column_of[key] for key in tally]] = list(tally.values())
    owners = [f"patient {note.patient_id}" if note.patient_id else f"note {at}" for at, note in enumerate(notes)]
    sample = WeightedSample(counts, np.array([note.weight for note in notes]), owners, seed)

    for group in sorted({group for group, _ in column_of}, key=lambda one: (one[1], one[2] or "", one[0], one[3])):
        column, ratios = {name: at for (owner, name), at in column_of.items() if owner == group}, {}
        for metric, (part, whole) in _RATIOS[group[0]].items():
            ratios[metric] = sample.ratio(column[part], column[whole], can_be_anywhere=whole == "true")
            yield *group, metric, *ratios[metric].estimate(), int(counts[:, column[whole]].sum())
        if group[0] == "mention":
            true, found = (int(counts[:, column[name]].sum()) for name in ("true", "found"))
            f1 = ratios["precision"].harmonic_mean(ratios["recall"]).estimate() if true + found else [np.nan] * 3
            yield *group, "f1", *f1, true
        if group[0] == "note":
            total = {name: sample.totals[:, at] for name, at in column.items()}
            size = total["true"] + total["not true"]
            agreeing = total["both"] + total["neither"]
            yield *group, "kappa", *kappa(size, agreeing, total["true"], total["found"]), len(notes)


def _errors(note: LabelledNote, true: list[Mention], found: list[Mention], judge: _Judge) -> Iterator[tuple[Any, ...]]:
    def row(mention: Mention, error: str, theirs: str | None, ours: str | None) -> tuple[Any, ...]:
        before, after = note.text[max(0, mention.start - _CONTEXT) : mention.start], note.text[mention.end :][:_CONTEXT]
        text = note.text[mention.start : mention.end]
        context = " ".join(f"{before}[{text}]{after}".split())
        return note.note_id, mention.start, mention.end, mention.category, error, text, theirs, ours, context

    for theirs, ours in _pairs(true, found):
        if ours is None:
            yield row(theirs, "missed", theirs.type, None)
            continue
        if (theirs.start, theirs.end) != (ours.start, ours.end):
            yield row(theirs, "boundary", theirs.text, note.text[ours.start : ours.end])
        yield from (
            row(theirs, label.name, label.true, label.found) for label in judge(theirs, ours) if not label.is_right
        )
    yield from (row(one, "false alarm", None, one.type) for one, match in _pairs(found, true) if match is None)
