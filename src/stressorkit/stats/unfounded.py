"""Blanking the figures that a review of only flagged, or only unflagged, notes or patients cannot support."""

import polars as pl

from stressorkit.mention import POSITIVE
from stressorkit.sampling import Stratum
from stressorkit.stats.answer_scores import METRICS


def founded_mention_scores(scores: pl.DataFrame, unreviewed: Stratum) -> pl.DataFrame:
    """What is left is about the reviewed stratum's own findings."""
    by = unreviewed.by
    is_of_flag = pl.col("type").is_in(by) & (pl.col("match") == POSITIVE) if by else pl.lit(True)
    if unreviewed.is_flagged:
        return blanked(scores, ~(is_of_flag & (pl.col("metric") == "npv") & (len(by) == 1)).fill_null(False))
    is_of_findings = is_of_flag & pl.col("metric").is_in(["precision", "ppv"])
    return blanked(scores, ~(is_of_findings | (pl.col("level") == "label")).fill_null(False))


def blanked(scores: pl.DataFrame, is_unfounded: pl.Expr) -> pl.DataFrame:
    """A table of mentions' scores, without the figures of some rows."""
    return scores.with_columns(pl.when(~is_unfounded).then(pl.col("value", "ci_low", "ci_high")))


def founded_answer_scores(scores: pl.DataFrame, unreviewed: Stratum) -> pl.DataFrame:
    """Flagged patients give the PPV of each answer that flags. The others give the NPV, if just one does."""
    kept = "npv" if unreviewed.is_flagged else "ppv"
    is_of_flag = pl.col("answer").is_in(unreviewed.by) & (kept == "ppv" or len(unreviewed.by) == 1)
    return scores.with_columns(
        pl.when(is_of_flag & (metric == kept)).then(pl.col(metric, f"{metric}_ci_low", f"{metric}_ci_high"))
        for metric in METRICS
    )
