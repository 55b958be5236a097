"""The counts of each calendar month."""

import polars as pl

from stressorkit.timeline.charts import Charts
from stressorkit.timeline.topics import FIREARM_ACCESS

_MONTH = pl.col("date").dt.truncate("1mo").alias("month")


def month_table(charts: Charts) -> pl.DataFrame:
    """Every month from the first dated note to the last: patients seen, and per answer flagged and newly flagged.

    A patient is flagged in each month with a note that affirms a yes of theirs, and newly so in the first.
    """
    seen = (
        charts.timeline.notes.drop_nulls("date").group_by(_MONTH).agg(notes=pl.len(), seen=pl.col("patient").n_unique())
    )
    flagged = charts.support.drop_nulls("date").select("patient", "topic", _MONTH).unique()
    flagged = flagged.with_columns(is_first=pl.col("month") == pl.col("month").min().over("patient", "topic"))
    counts = []
    for topic in charts.timeline.topics:
        if topic.is_answer and topic.name != FIREARM_ACCESS:
            is_topic = pl.col("topic") == topic.name
            counts.append(is_topic.sum().alias(f"{topic.name}_flagged"))
            counts.append((is_topic & pl.col("is_first")).sum().alias(f"{topic.name}_new"))
    months = (
        seen.select(pl.date_range(pl.col("month").min(), pl.col("month").max(), "1mo")) if len(seen) else seen[:, :1]
    )
    table = months.join(seen, on="month", how="left").join(
        flagged.group_by("month").agg(counts), on="month", how="left"
    )
    return table.sort("month").select(
        pl.col("month").dt.strftime("%Y-%m"), pl.exclude("month").fill_null(0).cast(pl.Int64)
    )
