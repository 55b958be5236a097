"""What the rest of a note, of a chart and of the cohort says about each affirmation."""

import polars as pl

from stressorkit.timeline.features import NEW_WITHIN_DAYS
from stressorkit.timeline.logistic import LIKELY
from stressorkit.timeline.running import OF_CHART, OPENS_GROUP, running_max
from stressorkit.timeline.topics import ATTEMPT, IDEATION, Kind

TEMPLATE_PATIENTS = 5  # a sentence that so many patients share is a template

_PERIOD_OF_LENGTH = {len("2020"): "1y", len("2020-01"): "1mo", len("2020-01-31"): "1d"}


def with_context(affirmations: pl.DataFrame, others: pl.DataFrame, *, alone: bool) -> pl.DataFrame:
    """The affirmations are in order. Only ``is_template`` depends on other patients or on later notes."""
    denials = others.filter("denies").select("note", "topic").unique().with_columns(is_denied_in_note=True)
    is_shared = pl.col("patient").n_unique().over("gist") >= TEMPLATE_PATIENTS
    is_current = ~pl.col("is_past")
    is_first_of_sentence = pl.col("opens_sentence")
    affirmations = affirmations.with_columns(opens_sentence=pl.struct("note", "topic", "wording").is_first_distinct())
    told = affirmations.join(denials, on=["note", "topic"], how="left", maintain_order="left").with_columns(
        pl.col("is_denied_in_note").fill_null(False),
        is_beside_attempt=(pl.col("kind") == Kind.ATTEMPT.value).any().over("note"),
        is_beside_story=(pl.col("kind") == Kind.FAMILY.value).any().over("note"),
        is_beside_current_attempt=(is_current & (pl.col("topic") == ATTEMPT)).any().over("note"),
        is_beside_non_relative=pl.col("subject").is_in(["partner", "other"]).any().over("note"),
        is_denied_by_screen=pl.col("note").is_in(_denied_by_screen(affirmations, others).implode()),
        agreeing=is_first_of_sentence.sum().over("note", "topic") - 1,
        agreeing_current=(
            (is_current & is_first_of_sentence).sum().over("note", "topic") - is_current.cast(pl.Int64)
        ).clip(0),
        is_beside_ideation=(is_current & (pl.col("topic") == IDEATION)).any().over("note"),
        first_told=pl.col("date").first().over(*OF_CHART, "phrase"),
        is_template=pl.col("is_screen") | (pl.lit(False) if alone else is_shared),
    )
    return _with_periods(_with_first_times(told))


def _denied_by_screen(affirmations: pl.DataFrame, others: pl.DataFrame) -> pl.Series:
    """The notes with a screen of their own day that denies ideation, and none that affirms it."""
    affirmed = affirmations.filter(
        "is_screen", pl.col("when").cast(pl.String).eq_missing(pl.col("date").cast(pl.String))
    )
    return others.filter("is_screen", topic=IDEATION).join(affirmed, on="note", how="anti")["note"]


def _with_first_times(affirmations: pl.DataFrame) -> pl.DataFrame:
    """When "overdosed yesterday" is copied forward, the act keeps the day that it had when it was first told."""
    first = pl.col("when").first().over(*OF_CHART, "phrase")
    is_act = pl.col("kind").is_in([Kind.ATTEMPT.value, Kind.SELF_HARM.value])
    is_copy = pl.col("first_told") < pl.col("date")
    return affirmations.with_columns(when=pl.when(is_act & is_copy).then(first).otherwise("when"))


def _with_periods(affirmations: pl.DataFrame) -> pl.DataFrame:
    """Add the ``earliest`` and ``latest`` day that each ``when`` may mean."""
    when = pl.col("when").cast(pl.String)
    earliest = (when + "-01-01").str.slice(0, 10).str.to_date("%Y-%m-%d", strict=False)
    period = when.str.len_chars().replace_strict(_PERIOD_OF_LENGTH, default=None, return_dtype=pl.String)
    periods = affirmations.select(pl.col("when").unique()).with_columns(
        earliest=earliest, latest=earliest.dt.offset_by(period).dt.offset_by("-1d")
    )
    return affirmations.join(periods, on="when", how="left", maintain_order="left")


def with_earlier_reports(affirmations: pl.DataFrame) -> pl.DataFrame:
    """Add when the chart first credibly told of the topic, and the day of the last act told as news before."""
    is_credible = pl.col("credibility") >= LIKELY
    is_dated_lately = (pl.col("date") - pl.col("earliest")).dt.total_days() <= NEW_WITHIN_DAYS
    is_first_telling = pl.col("date") == pl.col("first_told")
    is_news = pl.col("just_now cue") | (pl.col("agreeing_current") > 1)
    is_undated_news = is_news & is_first_telling & ~pl.col("is_past") & pl.col("when").is_null()
    days = affirmations.with_row_index("row").select(
        *OF_CHART,
        "row",
        "note",
        told=pl.when(is_credible).then("date").cast(pl.Int32),
        act=pl.when(is_credible & is_dated_lately).then("earliest").when(is_credible & is_undated_news).then("date"),
    )
    opens_note = OPENS_GROUP | (pl.col("note") != pl.col("note").shift())
    before_row = pl.when(~OPENS_GROUP).then(running_max(pl.col("act")).shift())
    so_far = days.sort(*OF_CHART, "row").select(
        "row",
        first_known=(-running_max(-pl.col("told"))).cast(pl.Date),
        last_reported=before_row.gather(pl.when(opens_note).then(pl.int_range(pl.len())).forward_fill()).cast(pl.Date),
    )
    return affirmations.with_columns(so_far.sort("row").drop("row"))
