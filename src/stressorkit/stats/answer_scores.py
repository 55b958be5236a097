"""Scoring answers about patients or notes against a chart reviewer's, weighted for sampling, with intervals."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from stressorkit.stats.intervals import WeightedSample
from stressorkit.stats.kappa import kappa
from stressorkit.timeline.questions import Form

ALL = "(all)"
CELLS = ("true_positive", "false_positive", "false_negative", "true_negative")
# Each metric is the share that one count has of another.
_RATIOS = {
    "ppv": ("true_positive", "flagged"),
    "sensitivity": ("true_positive", "true"),
    "specificity": ("true_negative", "not true"),
    "npv": ("true_negative", "not flagged"),
    "accuracy": ("agreeing", "judged"),
}
METRICS = (*_RATIOS, "f1", "kappa")
_COLUMNS = {
    **dict.fromkeys(("stratum", "answer"), pl.String),
    **dict.fromkeys(("n", *CELLS), pl.Int64),
    **{metric + end: pl.Float64 for metric in METRICS for end in ("", "_ci_low", "_ci_high")},
}


@dataclass(frozen=True)
class Compared:
    """One answer on both sides. ``true`` is null where it was not judged."""

    form: Form
    true: pl.Series
    found: pl.Series

    def counts(self) -> pl.DataFrame:
        """What each row adds to the counts that ``_RATIOS`` names."""
        pair = pl.DataFrame({"reviewed": self.true, "ours": self.found})
        true, found = pl.col("reviewed"), pl.col("ours")
        if self.form == Form.VALUE:
            counts = pair.select(agreeing=true.eq_missing(found) & true.is_not_null())
        elif self.form == Form.LIST:
            both = true.list.set_intersection(found).list.len()
            extra, missed = found.list.len() - both, true.list.len() - both
            counts = pair.select(
                true_positive=both, false_positive=extra, false_negative=missed, agreeing=extra + missed == 0
            )
        else:
            cells = (true & found, ~true & found, true & ~found, ~true & ~found)
            counts = pair.select(**dict(zip(CELLS, cells, strict=True)), agreeing=true == found)
        is_judged = self.true.is_not_null().cast(pl.Int64)
        counts = counts.select(pl.all().cast(pl.Int64).fill_null(0) * is_judged).with_columns(judged=is_judged)
        sums = {
            "flagged": ("true_positive", "false_positive"),
            "true": ("true_positive", "false_negative"),
            "not true": ("true_negative", "false_positive"),
            "not flagged": ("true_negative", "false_negative"),
        }
        return counts.with_columns(
            (pl.col(one) + pl.col(other)).alias(name) for name, (one, other) in sums.items() if one in counts.columns
        )

    def differs(self) -> pl.Series:
        """The judged rows in which the two sides disagree."""
        counts = self.counts()
        return counts["judged"] > counts["agreeing"]


def score_answers(
    answers: Mapping[str, Compared], weights: pl.Series, owners: pl.Series, strata: pl.Series | None = None
) -> pl.DataFrame:
    """A row per answer; with ``strata``, for all rows and then for each stratum. Intervals resample the ``owners``."""
    groups = {ALL: np.ones(len(weights), np.bool_)}
    if strata is not None:
        groups |= {name: (strata == name).to_numpy() for name in strata.unique().sort()}
    counts = {answer: compared.counts() for answer, compared in answers.items()}
    rows = [
        {
            "stratum": name,
            "answer": answer,
            **dict(_scores(table.filter(chosen), weights.filter(chosen), owners.filter(chosen))),
        }
        for name, chosen in groups.items()
        for answer, table in counts.items()
    ]
    table = pl.DataFrame(rows, _COLUMNS).fill_nan(None)
    return table.drop("stratum") if strata is None else table


def _scores(counts: pl.DataFrame, weights: pl.Series, owners: Sequence[str] | pl.Series) -> Iterator[tuple[str, Any]]:
    yield "n", counts["judged"].sum()
    yield from ((cell, counts[cell].sum()) for cell in CELLS if cell in counts.columns)
    is_judged = (counts["judged"] > 0).to_numpy()
    if not is_judged.any():
        return
    sample = WeightedSample(
        counts.to_numpy()[is_judged].astype(float), weights.to_numpy()[is_judged], list(np.array(owners)[is_judged]), 0
    )
    # A review of flagged rows alone cannot show what was missed.
    has_only_flagged = "not flagged" in counts.columns and not counts["not flagged"].sum()
    ratios = {
        metric: sample.ratio(counts.columns.index(part), counts.columns.index(whole), can_be_anywhere=whole == "true")
        for metric, (part, whole) in _RATIOS.items()
        if part in counts.columns and (metric == "ppv" or not has_only_flagged)
    }
    if "sensitivity" in ratios and (counts["true"] + counts["flagged"]).sum():
        ratios["f1"] = ratios["ppv"].harmonic_mean(ratios["sensitivity"])
    estimates = {metric: ratio.estimate() for metric, ratio in ratios.items()}
    if "true_negative" in counts.columns:
        totals = (sample.totals[:, counts.columns.index(name)] for name in ("judged", "agreeing", "true", "flagged"))
        estimates["kappa"] = kappa(*totals)
    for metric, estimate in estimates.items():
        yield from zip((metric, f"{metric}_ci_low", f"{metric}_ci_high"), estimate, strict=True)
