"""The sentences behind the answers."""

from collections.abc import Iterable, Iterator

import polars as pl

from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.mention import SUICIDE
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.notes import NEW_ATTEMPT, note_support
from stressorkit.timeline.screens import screen_sentence
from stressorkit.timeline.topics import ATTEMPT

_PLACE = ("note_id", "category", "start", "is_screen")


def patient_evidence(charts: Charts) -> pl.DataFrame:
    """The affirmations behind each patient's yes and each precipitant, with the ``answer`` that they support."""
    asked = [topic.name for topic in charts.timeline.topics if topic.is_answer]
    support = charts.support.filter(pl.col("topic").is_in(asked)).with_columns(answer=pl.col("topic").cast(pl.String))
    return pl.concat([support, charts.precipitants.with_columns(answer=pl.lit("precipitants"))])


def note_evidence(charts: Charts) -> pl.DataFrame:
    """The same for each note's yes."""
    support = note_support(charts).with_columns(answer=pl.col("topic").cast(pl.String).replace(ATTEMPT, NEW_ATTEMPT))
    asked = [topic.name for topic in charts.timeline.topics if topic.category != SUICIDE]
    return support.filter(pl.col("answer").is_in([*asked, "ideation", NEW_ATTEMPT]))


def with_sentences(evidence: pl.DataFrame, charts: Charts, parts: Iterable[AnnotatedNotes]) -> Iterator[pl.DataFrame]:
    """The table of ``--evidence``, part by part, since a timeline holds no text."""
    placed = evidence.join(charts.timeline.notes.select("note", "note_id", "patient_id"), on="note").select(
        "patient_id",
        "answer",
        "note_id",
        "date",
        pl.col("category", "type", "method", "level", "when").cast(pl.String),
        pl.col("start", "age", "times").cast(pl.Int64),
        pl.col("credibility").cast(pl.Float64).round(4),
        "is_screen",
        copied=(pl.col("first_told") < pl.col("date")) & ~pl.col("is_screen"),
    )
    for part in parts:
        found = placed.join(_quotations(part), on=_PLACE).sort("patient_id", "answer", "date", "note_id", "start")
        yield found.select(
            *("patient_id", "answer", "note_id", "date", "start", "end", "text", "sentence"),
            *("type", "method", "level", "times", "when", "age", "credibility", "copied"),
        )


def _quotations(part: AnnotatedNotes) -> pl.DataFrame:
    columns = (*_PLACE, "end", "text", "sentence")
    mentions = part.mentions.with_columns(is_screen=False)
    screens = part.screens.with_columns(
        is_screen=True, category=pl.lit(SUICIDE), text="answer", sentence=screen_sentence()
    )
    return pl.concat([mentions.select(columns), screens.select(columns)])
