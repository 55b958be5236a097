"""The answers about each note."""

import polars as pl

from stressorkit.timeline.charts import Charts
from stressorkit.timeline.features import NEW_WITHIN_DAYS
from stressorkit.timeline.logistic import LIKELY
from stressorkit.timeline.screens import LEVELS, SCREEN_ANSWERS, screen_answers
from stressorkit.timeline.topics import ATTEMPT, IDEATION, NO, UNSTATED, YES, Kind

NEW_ATTEMPT = "new_attempt"
_DAYS_OF_CRISIS = 2  # after an attempt is first reported, in which notes still tell of the thoughts behind it


def note_support(charts: Charts) -> pl.DataFrame:
    """The affirmations behind each yes of a note. No note says yes to what its whole chart does not bear out."""
    support = charts.support
    return support.filter((pl.col("kind") == Kind.CIRCUMSTANCE) | (pl.col("presence") >= LIKELY))


def note_table(charts: Charts) -> pl.DataFrame:
    """The table of ``phenotype --unit note``, by patient and date."""
    timeline = charts.timeline
    notes = timeline.notes
    support = note_support(charts)
    affirmed = support.select("note", "topic").partition_by("topic", as_dict=True)
    denied = timeline.others.filter("denies").select("note", "topic").partition_by("topic", as_dict=True)

    def has(statements: dict[tuple[object, ...], pl.DataFrame], topic: str) -> pl.Expr:
        return pl.col("note").is_in(statements.get((topic,), notes.clear())["note"].implode())

    def answer(topic: str) -> pl.Expr:
        denial = pl.when(has(denied, topic)).then(pl.lit(NO)).otherwise(pl.lit(UNSTATED))
        return pl.when(has(affirmed, topic)).then(pl.lit(YES)).otherwise(denial).alias(topic)

    table = notes.select("note", "note_id", "patient_id", "date", "copied")
    for columns in (_levels(support), screen_answers(timeline.screens, notes)):
        table = table.join(columns, on="note", how="left", maintain_order="left")
    return table.select(
        "note_id",
        "patient_id",
        "date",
        answer(IDEATION),
        "level",
        pl.when(has(affirmed, ATTEMPT)).then(pl.lit(YES)).otherwise(pl.lit(NO)).alias(NEW_ATTEMPT),
        *SCREEN_ANSWERS,
        *(answer(topic.name) for topic in timeline.topics if topic.kind == Kind.CIRCUMSTANCE),
        pl.col("copied").round(4),
    )


def _levels(support: pl.DataFrame) -> pl.DataFrame:
    """The highest level of each note's present ideation. Thoughts that have just been acted on had intent."""
    levels = pl.Enum(LEVELS)
    passive, active, _, intent = (pl.lit(name, levels) for name in LEVELS)
    rules_out_more = pl.col("no_plan cue")
    read = pl.col("level").cast(pl.String).cast(levels, strict=False)
    # A screen's questions use the word "intent" whatever their answers.
    is_asked_of_intent = (pl.col("is_screen") & (read > passive)).any()
    level = (
        pl.when(pl.col("meant cue") & ~rules_out_more & ~is_asked_of_intent)
        .then(intent)
        .otherwise(read.fill_null(pl.when(rules_out_more).then(active)))
    )
    ideation = (
        support.filter(topic=IDEATION).group_by("note").agg(level=level.max(), rules_out_more=rules_out_more.any())
    )

    acts = support.filter(topic=ATTEMPT)
    days_since_last = (pl.col("date") - pl.col("date").shift().over("patient")).dt.total_days()
    is_first_report = days_since_last.fill_null(NEW_WITHIN_DAYS + 1) > NEW_WITHIN_DAYS
    first_reported = pl.when(is_first_report).then("date").forward_fill().over("patient")
    days_known = (pl.col("date") - first_reported).dt.total_days().fill_null(0)
    acts = acts.select("note", days_known=days_known).unique("note")
    is_acted_on = (pl.col("days_known") == 0) | ((pl.col("days_known") <= _DAYS_OF_CRISIS) & ~pl.col("rules_out_more"))
    level = pl.when(is_acted_on).then(intent).otherwise("level")
    return ideation.join(acts, on="note", how="left").select("note", level=level.cast(pl.String))
