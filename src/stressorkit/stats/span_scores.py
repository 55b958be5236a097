"""Scoring found mentions against true ones, weighted for sampling, with intervals."""

import bisect
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from stressorkit.mention import POSITIVE, LabelledNote, Mention
from stressorkit.stats.intervals import REPLICATES, percentile_interval, resampled_counts, wilson_interval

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

    def score(self, metric: str, category: str = "stressor", match: str = "inexact", type: str | None = None) -> float:
        """One figure, such as ``score("f1", "stressor", "exact")``; NaN where nothing defines it."""
        rows = self.scores.filter(pl.col("type").eq_missing(type), metric=metric, category=category, match=match)
        return float("nan") if rows.is_empty() or rows["value"][0] is None else rows["value"][0]


def evaluate_mentions(notes: Sequence[LabelledNote], found: Sequence[Sequence[Mention]], seed: int = 0) -> Evaluation:
    """Only the categories that the notes label are scored. A label that a note leaves out is not judged."""
    categories = sorted({mention.category for note in notes for mention in note.mentions} or {"stressor", "suicide"})
    tallies: list[Counter[tuple[Group, str]]] = []
    confusion: Counter[tuple[str, str, str | None]] = Counter()
    errors: list[tuple[Any, ...]] = []
    for note, mentions in zip(notes, found, strict=True):
        tallies.append(Counter())
        for category in categories:
            true, ours = ([m for m in side if m.category == category] for side in (note.mentions, mentions))
            _tally(tallies[-1], category, true, ours)
            confusion.update((category, t.assertion, f.assertion) for t, f in _pairs(true, ours) if f and t.assertion)
            errors += _errors(note, true, ours)
    cells = [(*cell, count) for cell, count in confusion.items()]
    return Evaluation(
        pl.DataFrame(list(_scores(notes, tallies, seed)), _SCORE_COLUMNS, orient="row").fill_nan(None),
        pl.DataFrame(cells, ["category", "true", "found", "count"], orient="row"),
        pl.DataFrame(errors, _ERROR_COLUMNS, orient="row"),
        len(notes),
    )


def _pairs(mentions: list[Mention], others: list[Mention]) -> Iterator[tuple[Mention, Mention | None]]:
    """Each mention with the first of the others that overlaps it. Both lists are in order."""
    ends = [other.end for other in others]
    for mention in mentions:
        index = bisect.bisect_right(ends, mention.start)
        yield mention, others[index] if index < len(others) and others[index].start < mention.end else None


def _is_positive(mention: Mention) -> bool:
    return mention.assertion in (POSITIVE, None)


def _tally(counts: Counter[tuple[Group, str]], category: str, true: list[Mention], found: list[Mention]) -> None:
    def add(group: Group, values: dict[str, int]) -> None:
        counts.update({(group, name): value for name, value in values.items()})

    def add_overlaps(kind: str | None, match: str, keep: Callable[[Mention], bool]) -> tuple[bool, bool]:
        theirs, ours = list(filter(keep, true)), list(filter(keep, found))
        right, met = (sum(other is not None for _, other in _pairs(a, b)) for a, b in ((ours, theirs), (theirs, ours)))
        add(("mention", category, kind, match), {"right": right, "found": len(ours), "met": met, "true": len(theirs)})
        return bool(theirs), bool(ours)

    same = len({(m.start, m.end) for m in true} & {(m.start, m.end) for m in found})
    add(("mention", category, None, "exact"), {"right": same, "found": len(found), "met": same, "true": len(true)})
    add_overlaps(None, "inexact", lambda mention: True)
    has, flagged = add_overlaps(None, "positive", _is_positive)
    cells = {"both": has and flagged, "neither": not (has or flagged), "true": has, "found": flagged}
    add(("note", category, None, "positive"), {**cells, "not true": not has, "not found": not flagged})
    if all(mention.type for mention in true):
        for kind in {mention.type for mention in (*true, *found) if mention.type}:
            add_overlaps(kind, "inexact", lambda mention, kind=kind: mention.type == kind)  # type: ignore[misc]
    for theirs, ours in _pairs(true, found):
        for label in _LABELS:
            if ours and getattr(theirs, label):
                add(
                    ("label", category, None, label),
                    {"right": getattr(theirs, label) == getattr(ours, label), "judged": 1},
                )


def _scores(notes: Sequence[LabelledNote], tallies: list[Counter[tuple[Group, str]]], seed: int) -> Iterator[Any]:
    """Intervals come from resampling patients, or notes that name none. A proportion's is never narrower than
    Wilson's, since a bootstrap of a small sample without errors would claim certainty."""
    column_of = {key: index for index, key in enumerate(dict.fromkeys(key for tally in tallies for key in tally))}
    counts = np.zeros((len(notes), len(column_of)))
    for row, tally in zip(counts, tallies, strict=True):
        row[[column_of[key] for key in tally]] = list(tally.values())
    weights = np.array([note.weight for note in notes])
    _, cluster_of = np.unique(
        [f"p{n.patient_id}" if n.patient_id else f"n{at}" for at, n in enumerate(notes)], False, True
    )
    draws = (drawn[cluster_of] for drawn in resampled_counts(cluster_of.max() + 1, REPLICATES, seed))
    totals = np.array([weights @ counts, *((drawn * weights) @ counts for drawn in draws)])  # the sample's own first

    for group in sorted(
        {group for group, _ in column_of}, key=lambda group: (group[1], group[2] or "", group[0], group[3])
    ):
        values = {}
        for metric, (part, whole) in _RATIOS[group[0]].items():
            with np.errstate(invalid="ignore"):
                values[metric] = totals[:, column_of[group, part]] / totals[:, column_of[group, whole]]
            low, high = percentile_interval(values[metric][1:])
            sizes = counts[:, column_of[group, whole]]
            if sizes.any():
                widest = wilson_interval(values[metric][0], (weights @ sizes) ** 2 / (weights**2 @ sizes))
                low, high = min(low, widest[0]), max(high, widest[1])
            yield *group, metric, values[metric][0], low, high, int(sizes.sum())
        for metric, series in _derived(group, values, lambda name, group=group: totals[:, column_of[group, name]]):  # type: ignore[misc]
            size = len(notes) if group[0] == "note" else int(counts[:, column_of[group, "true"]].sum())
            yield *group, metric, series[0], *percentile_interval(series[1:]), size


def _derived(group: Group, values: dict[str, Any], total: Callable[[str], Any]) -> list[tuple[str, Any]]:
    with np.errstate(invalid="ignore", divide="ignore"):
        if group[0] == "mention":
            f1 = np.nan_to_num(2 * values["precision"] * values["recall"] / (values["precision"] + values["recall"]))
            return [("f1", np.where(total("true") + total("found") > 0, f1, np.nan))]
        if group[0] == "note":
            size = total("true") + total("not true")
            by_chance = (total("true") * total("found") + total("not true") * total("not found")) / size**2
            return [("kappa", ((total("both") + total("neither")) / size - by_chance) / (1 - by_chance))]
    return []


def _errors(note: LabelledNote, true: list[Mention], found: list[Mention]) -> Iterator[tuple[Any, ...]]:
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
        for label in _LABELS:
            if getattr(theirs, label) not in (None, getattr(ours, label)):
                yield row(theirs, label, getattr(theirs, label), getattr(ours, label))
    yield from (row(one, "false alarm", None, one.type) for one, match in _pairs(found, true) if match is None)
