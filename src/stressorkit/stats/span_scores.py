"""Scoring found mentions against true ones, weighted for sampling, with intervals."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.mention import LabelledNote, Mention
from stressorkit.schema import Schema, bundled_schema
from stressorkit.stats.intervals import UNDEFINED, Estimate, WeightedSample
from stressorkit.stats.kappa import kappa
from stressorkit.stats.mention_matching import Judge, with_overlapping
from stressorkit.stats.tallies import Group, Tally

_CONTEXT = 60  # characters on each side of an error
# At each level, each metric is the share that one count of a ``Tally`` has of another.
_RATIOS = {
    "mention": {"precision": ("right", "found"), "recall": ("met", "true")},
    "label": {"accuracy": ("right", "judged")},
    "note": {
        "ppv": ("both", "found"),
        "sensitivity": ("both", "true"),
        "specificity": ("neither", "not_true"),
        "npv": ("neither", "not_found"),
    },
}
_SCORE_COLUMNS = {
    **dict.fromkeys((*Group._fields, "metric"), pl.String),
    **dict.fromkeys(("value", "ci_low", "ci_high"), pl.Float64),
    "n": pl.Int64,
}


class _Error(NamedTuple):
    note_id: str
    start: int
    end: int
    category: str
    error: str  # missed, false alarm, boundary, or the name of a label
    text: str
    true: str | None
    found: str | None
    context: str


_ERROR_COLUMNS = dict.fromkeys(_Error._fields, pl.String) | {"start": pl.Int64, "end": pl.Int64}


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


def evaluate_mentions(
    notes: Sequence[LabelledNote], found: Sequence[Sequence[Mention]], schema: Schema | None = None, seed: int = 0
) -> Evaluation:
    """Score each note in the categories that it is labelled for. Labels that it leaves out are not judged.

    Whole notes are scored per category, and per type by which their sample was drawn.
    """
    schema = schema or bundled_schema()
    sampled_by = {name for note in notes if note.stratum for name in note.stratum.by}
    tallies = []
    confusion: Counter[tuple[str, str, str | None]] = Counter()
    errors: list[_Error] = []
    for note, mentions in zip(notes, found, strict=True):
        tally = Tally()
        judge = Judge(note.mentions, mentions, schema.links)
        for category in sorted(note.categories):
            true = [mention for mention in note.mentions if mention.category == category]
            ours = [mention for mention in mentions if mention.category == category]
            tally.add_mentions(category, true, ours, judge)
            for type_name in [None, *(name for name in sampled_by if name in schema.types_of(category))]:
                tally.add_note(category, type_name, true, ours)
            for mention, match in with_overlapping(true, ours):
                if match and mention.assertion:
                    confusion[category, mention.assertion, match.assertion] += 1
            errors += _errors(note, true, ours, judge)
        tallies.append(tally)
    cells = [(*cell, count) for cell, count in confusion.items()]
    return Evaluation(
        scores=_score_table(notes, tallies, seed),
        confusion=pl.DataFrame(cells, ["category", "true", "found", "count"], orient="row"),
        errors=pl.DataFrame(errors, _ERROR_COLUMNS, orient="row"),
        note_count=len(notes),
    )


def _score_table(notes: Sequence[LabelledNote], tallies: Sequence[Tally], seed: int) -> pl.DataFrame:
    distinct = dict.fromkeys(key for tally in tallies for key in tally.counts)
    column_of = {key: column for column, key in enumerate(distinct)}
    counts = np.zeros((len(notes), len(column_of)))
    for row, tally in zip(counts, tallies, strict=True):
        row[[column_of[key] for key in tally.counts]] = list(tally.counts.values())
    owners = [f"patient {note.patient_id}" if note.patient_id else f"note {row}" for row, note in enumerate(notes)]
    sample = WeightedSample(counts, np.array([note.weight for note in notes]), owners, seed)

    columns_of_group: dict[Group, dict[str, int]] = defaultdict(dict)
    for (group, name), column in column_of.items():
        columns_of_group[group][name] = column
    groups = sorted(columns_of_group, key=lambda group: (group.category, group.type or "", group.level, group.match))
    rows = [
        (*group, metric, *estimate, size)
        for group in groups
        for metric, estimate, size in _scores(group.level, columns_of_group[group], sample, counts)
    ]
    return pl.DataFrame(rows, _SCORE_COLUMNS, orient="row").fill_nan(None)


def _scores(
    level: str, columns: dict[str, int], sample: WeightedSample, counts: Array
) -> Iterator[tuple[str, Estimate, int]]:
    """Each metric of one group, with the unweighted count that it rests on."""
    sizes = {name: int(counts[:, column].sum()) for name, column in columns.items()}
    ratios = {}
    for metric, (part, whole) in _RATIOS[level].items():
        ratios[metric] = sample.ratio(columns[part], columns[whole], can_be_anywhere=whole == "true")
        yield metric, ratios[metric].estimate(), sizes[whole]
    if level == "mention":
        f1 = ratios["precision"].harmonic_mean(ratios["recall"])
        yield "f1", f1.estimate() if sizes["true"] or sizes["found"] else UNDEFINED, sizes["true"]
    elif level == "note":
        totals = {name: sample.totals[:, column] for name, column in columns.items()}
        judged = totals["true"] + totals["not_true"]
        agreeing = totals["both"] + totals["neither"]
        yield "kappa", kappa(judged, agreeing, totals["true"], totals["found"]), len(counts)


def _errors(note: LabelledNote, true: list[Mention], found: list[Mention], judge: Judge) -> Iterator[_Error]:
    def error_at(mention: Mention, error: str, theirs: str | None, ours: str | None) -> _Error:
        before = note.text[max(0, mention.start - _CONTEXT) : mention.start]
        text = note.text[mention.start : mention.end]
        after = note.text[mention.end : mention.end + _CONTEXT]
        context = " ".join(f"{before}[{text}]{after}".split())
        return _Error(note.note_id, mention.start, mention.end, mention.category, error, text, theirs, ours, context)

    for mention, match in with_overlapping(true, found):
        if match is None:
            yield error_at(mention, "missed", mention.type, None)
            continue
        if (mention.start, mention.end) != (match.start, match.end):
            yield error_at(mention, "boundary", mention.text, note.text[match.start : match.end])
        for label in judge(mention, match):
            if not label.is_right:
                yield error_at(mention, label.name, label.true, label.found)
    for mention, match in with_overlapping(found, true):
        if match is None:
            yield error_at(mention, "false alarm", None, mention.type)
