"""What the results of screening instruments say about ideation and attempts."""

import polars as pl

from stressorkit.formats.instruments import TOTAL
from stressorkit.mention import SUICIDE
from stressorkit.timeline.topics import ATTEMPT, IDEATION, Kind

LEVELS = ("passive", "active", "plan", "intent")
SCREEN_ANSWERS = ("phq9", "phq9_item9", "cssrs")

# Instrument, item, the topic that it asks about, and the least level of ideation that a yes shows.
# C-SSRS item 6 is not here, since it covers preparations as well as attempts.
_ITEMS = [
    ("PHQ-2", "9", IDEATION, "passive"),
    ("PHQ-9", "9", IDEATION, "passive"),
    ("PHQ-A", "9", IDEATION, "passive"),
    ("PHQ-A", "past month", IDEATION, "active"),
    ("PHQ-A", "attempt", ATTEMPT, None),
    ("EPDS", "10", IDEATION, None),
    ("C-SSRS", "1", IDEATION, "passive"),
    ("C-SSRS", "2", IDEATION, "active"),
    ("C-SSRS", "3", IDEATION, "plan"),
    ("C-SSRS", "4", IDEATION, "intent"),
    ("C-SSRS", "5", IDEATION, "intent"),
    ("ASQ", "1", IDEATION, "passive"),
    ("ASQ", "2", IDEATION, "passive"),
    ("ASQ", "3", IDEATION, "active"),
    ("ASQ", "4", ATTEMPT, None),
    ("ASQ", "5", IDEATION, "active"),
]
_PHQ = ("PHQ-2", "PHQ-9", "PHQ-A")
_CSSRS_IDEATION = ("1", "2", "3", "4", "5")


def screen_sentence() -> pl.Expr:
    """A result in words, for a table of screens."""
    item = pl.when(pl.col("item") == TOTAL).then("item").otherwise("item " + pl.col("item"))
    return pl.format("{} {}: {}", "instrument", item, "answer")


def screen_statements(screens: pl.DataFrame, topics: pl.DataType) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The answers that affirm a topic, and those that deny one, in the columns of ``Statements``."""
    items = pl.DataFrame(_ITEMS, ["instrument", "item", "topic", "level"], orient="row")
    answers = screens.drop_nulls("value").join(items, on=["instrument", "item"])
    answers = answers.with_columns(
        pl.col("topic").cast(topics),
        pl.col("start").cast(pl.UInt32),
        kind=pl.col("topic").cast(pl.Enum([kind.value for kind in Kind])),
        wording=pl.struct("instrument", "item", "value").hash(),
    )
    affirming = answers.filter(pl.col("value") > 0).select(
        "note",
        "topic",
        "kind",
        "start",
        "wording",
        pl.col("level").cast(pl.Categorical),
        category=pl.lit(SUICIDE, pl.Categorical),
        when=pl.when(pl.col("topic") == IDEATION).then(pl.col("date").cast(pl.String)).cast(pl.Categorical),
        gist="wording",
        phrase="wording",
        is_past=pl.col("topic") == ATTEMPT,
        is_screen=pl.lit(True),
    )
    return affirming, answers.filter(value=0).select(
        "note", "topic", "wording", "start", denies=pl.lit(True), is_screen=pl.lit(True)
    )


def screen_answers(screens: pl.DataFrame, notes: pl.DataFrame) -> pl.DataFrame:
    """Per note, the ``SCREEN_ANSWERS`` of its own day. Results of earlier visits that it repeats are left out."""
    of_the_day = screens.join(
        notes.select("note", "date"), on=["note", "date"], how="semi", nulls_equal=True, maintain_order="left"
    )
    instrument = pl.col("instrument").cast(pl.String)
    item = pl.col("item").cast(pl.String)
    value = pl.col("value").cast(pl.Int64)
    is_cssrs = (instrument == "C-SSRS") & item.is_in(_CSSRS_IDEATION)
    chosen = of_the_day.select(
        "note",
        phq9=pl.when(instrument.is_in(["PHQ-9", "PHQ-A"]) & (item == TOTAL)).then(value),
        phq9_item9=pl.when(instrument.is_in(_PHQ) & (item == "9")).then(value),
        cssrs=pl.when(is_cssrs).then(item.cast(pl.Int64, strict=False) * value),
    )
    # Of several undated results, as on admission and at discharge, the last is the latest.
    return chosen.group_by("note").agg(pl.col("phq9", "phq9_item9").last(ignore_nulls=True), pl.col("cssrs").max())
