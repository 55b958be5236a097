"""Scoring answers about patients or notes against a chart reviewer's, weighted for sampling, with intervals."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from stressorkit.stats.intervals import Estimate, WeightedSample
from stressorkit.stats.kappa import kappa
from stressorkit.timeline.questions import Form

ALL = "(all)"
CELLS = ("true_positive", "false_positive", "false_negative", "true_negative")
_MARGINS = {
    "flagged": ("true_positive", "false_positive"),
    "true": ("true_positive", "false_negative"),
    "not true": ("true_negative", "false_positive"),
    "not flagged": ("true_negative", "false_negative"),
}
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
        true = pl.col("reviewed")
        found = pl.col("ours")
        if self.form == Form.VALUE:
            counts = pair.select(agreeing=true.eq_missing(found) & true.is_not_null())
        elif self.form == Form.LIST:
            both = true.list.set_intersection(found).list.len()
            extra = found.list.len() - both
            missed = true.list.len() - both
            counts = pair.select(
                true_positive=both, false_positive=extra, false_negative=missed, agreeing=extra + missed == 0
            )
        else:
            counts = pair.select(
                true_positive=true & found,
                false_positive=~true & found,
                false_negative=true & ~found,
                true_negative=~true & ~found,
                agreeing=true == found,
            )
        is_judged = self.true.is_not_null().cast(pl.Int64)
        counts = counts.select(pl.all().cast(pl.Int64).fill_null(0) * is_judged).with_columns(judged=is_judged)
        margins = {name: pl.sum_horizontal(cells) for name, cells in _MARGINS.items() if cells[0] in counts.columns}
        return counts.with_columns(**margins)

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
    rows = []
    for stratum, is_member in groups.items():
        for answer, all_counts in counts.items():
            is_judged = is_member & (all_counts["judged"] > 0).to_numpy()
            judged = all_counts.filter(is_judged)
            row = {"stratum": stratum, "answer": answer, "n": len(judged)}
            row |= {cell: judged[cell].sum() for cell in CELLS if cell in judged.columns}
            for metric, estimate in _estimates(judged, weights.filter(is_judged), owners.filter(is_judged)).items():
                row |= {metric: estimate.value, f"{metric}_ci_low": estimate.low, f"{metric}_ci_high": estimate.high}
            rows.append(row)
    table = pl.DataFrame(rows, _COLUMNS).fill_nan(None)
    return table.drop("stratum") if strata is None else table


def _estimates(counts: pl.DataFrame, weights: pl.Series, owners: pl.Series) -> dict[str, Estimate]:
    """Those metrics that the judged rows of one answer can give."""
    if counts.is_empty():
        return {}
    sample = WeightedSample(counts.to_numpy().astype(float), weights.to_numpy(), owners.to_list(), seed=0)
    column_of = {name: column for column, name in enumerate(counts.columns)}
    # A review of flagged rows alone cannot show what was missed.
    has_only_flagged = "not flagged" in column_of and not counts["not flagged"].sum()
    ratios = {
        metric: sample.ratio(column_of[part], column_of[whole], can_be_anywhere=whole == "true")
        for metric, (part, whole) in _RATIOS.items()
        if part in column_of and (metric == "ppv" or not has_only_flagged)
    }
    if "sensitivity" in ratios and (counts["true"] + counts["flagged"]).sum():
        ratios["f1"] = ratios["ppv"].harmonic_mean(ratios["sensitivity"])
    estimates = {metric: ratio.estimate() for metric, ratio in ratios.items()}
    if "true_negative" in column_of:
        totals = {name: sample.totals[:, column] for name, column in column_of.items()}
        estimates["kappa"] = kappa(totals["judged"], totals["agreeing"], totals["true"], totals["flagged"])
    return estimates
