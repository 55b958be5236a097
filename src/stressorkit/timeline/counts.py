"""Plain counts of each patient's positive mentions, for ``export --to patients``. They are not weighed."""

import polars as pl

from stressorkit.mention import SUICIDE
from stressorkit.schema import Schema
from stressorkit.timeline.timeline import Timeline
from stressorkit.timeline.topics import DEATH, SUICIDE_DEATH


def mention_counts(timeline: Timeline, schema: Schema) -> pl.DataFrame:
    """A row for every patient: their notes, and per type the count and first and last date of positive mentions."""
    day = pl.col("date")
    notes = timeline.notes.group_by("patient", maintain_order=True).agg(
        pl.col("patient_id").first(),
        notes=pl.len().cast(pl.Int64),
        characters=pl.col("characters").sum(),
        first_note=day.min(),
        last_note=day.max(),
    )
    topic_of = {(topic.category, topic.type): topic.name for topic in timeline.topics}
    # Column names must differ in more than case, and Death is a stressor.
    names = schema.type_columns() | {(SUICIDE, DEATH): SUICIDE_DEATH}
    table = notes
    for (category, type_name), name in names.items():
        found = timeline.affirmations.filter(topic=topic_of[category, type_name], type=type_name)
        columns = {f"{name}_count": pl.len().cast(pl.Int64), f"{name}_first": day.min(), f"{name}_last": day.max()}
        table = table.join(found.group_by("patient").agg(**columns), on="patient", how="left", maintain_order="left")
    return table.drop("patient").with_columns(pl.col("^.*_count$").fill_null(0))
