"""What the review page tells of the whole run: its counts, and the sentences that may be a template's."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from stressorkit.mention import CONCEPT, POSITIVE, SUICIDE
from stressorkit.text.dates import DATE_OR_TIME, PLACEHOLDER

IS_POSITIVE = (pl.col("category") != CONCEPT) & (pl.col("assertion").fill_null(POSITIVE) == POSITIVE)
_COMMONEST_SENTENCES = 40


@dataclass(frozen=True)
class Overview:
    """A run's counts of mentions, and its most repeated positive sentences."""

    counts: dict[tuple[str, str | None, str], int]  # by category, type and assertion
    sentences: list[dict[str, Any]]
    ignores_some: bool  # whether the run was already made with --ignore

    @classmethod
    def of(cls, mentions: pl.LazyFrame, *, ignores_some: bool) -> "Overview":
        counts = mentions.group_by("category", "type", pl.col("assertion").fill_null(POSITIVE)).len()
        by_label = {(category, kind, assertion): n for category, kind, assertion, n in counts.collect().rows()}
        return cls(by_label, _repeated_sentences(mentions.filter(IS_POSITIVE)).to_dicts(), ignores_some)


def _repeated_sentences(positive: pl.LazyFrame) -> pl.DataFrame:
    """Sentences that one line of an ``--ignore`` file would drop together are one row. One patient's own are none."""
    undated = pl.col("sentence").str.replace_all(r"\s+", " ").str.replace_all(DATE_OR_TIME, PLACEHOLDER)
    essence = pl.col("sentence").str.to_lowercase().str.replace_all(" ", "").str.strip_chars("-*•·.")
    return (
        positive.with_columns(undated)
        .group_by(essence.alias("essence"))
        .agg(
            pl.col("sentence").max(),
            notes=pl.col("note_id").n_unique(),
            patients=pl.col("patient_id").drop_nulls().n_unique(),
            suicide=(pl.col("category") == SUICIDE).any(),
        )
        .filter(pl.col("notes") > 1, pl.col("patients") != 1)
        .sort("notes", "sentence", descending=[True, False])
        .head(_COMMONEST_SENTENCES)
        .collect()
    )
