"""The units of an association analysis: a row per patient or note, with its stressors, outcome and covariates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.answers import yes_or_no
from stressorkit.formats.table import cells
from stressorkit.formats.table.columns import covariate
from stressorkit.mention import PAST, SUICIDE
from stressorkit.schema import Schema
from stressorkit.stats.design import NOTE, PATIENT, Design
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.logistic import LIKELY
from stressorkit.timeline.timeline import Timeline
from stressorkit.timeline.topics import ATTEMPT, YES

OUTCOME = "outcome"
NOTES = "notes"
TEXT = "text"  # the characters outside the sentences that hold mentions
_MOST_LEVELS = 50


@dataclass
class Units:
    unit: str
    types: list[str]  # those that are tested
    table: pl.DataFrame  # a flag per type and for the outcome, the amounts of notes and text, and the covariates
    amounts: list[str]  # the columns that count notes and characters
    left_out: dict[str, int] = field(default_factory=dict)
    outcome_column: str | None = None  # where the outcome is the site's own


def exposure(name: str) -> str:
    """A type's flag, under a name that cannot clash with ours."""
    return f"type {name}"


def precipitant(name: str) -> str:
    """The flag for a type that a note names as leading to a thought or act."""
    return f"precipitant {name}"


def build_units(timeline: Timeline, schema: Schema, design: Design, outcome_column: str | None) -> Units:
    """The timeline's notes already hold the design's columns, under the names that ``covariate`` gives."""
    unit = _unit_of(timeline.notes, design)
    topic_of = {(topic.category, topic.type): topic.name for topic in timeline.topics}
    topic_of_type = {name: topic_of[kind] for kind, name in schema.exposures().items()}
    outcomes = [] if outcome_column else [topic_of[SUICIDE, name] for name in design.outcome]
    timeline = timeline.by_note() if unit == NOTE else timeline
    if design.temporality:
        counts = (pl.col("category") == SUICIDE) | (pl.col("is_past") == (design.temporality == PAST))
        timeline = replace(timeline, affirmations=timeline.affirmations.filter(counts))
    charts = Charts(timeline)
    columns = dict.fromkeys([*design.columns(), *filter(None, [outcome_column])])
    firsts = [pl.col(covariate(name)).drop_nulls().first() for name in columns]

    if design.window:
        units = _followed(charts, topic_of_type, outcomes, design.window, firsts)
    else:
        table = timeline.notes.group_by("patient", maintain_order=True).agg(*_amounts(), *firsts)
        table = table.with_columns(*_exposures(charts, topic_of_type), _has_yes(charts, outcomes).alias(OUTCOME))
        units = Units(unit, list(topic_of_type), table, [NOTES, TEXT])
    if "precipitates" in schema.links:
        flags = (
            (_is_in(charts.precipitants.filter(topic=topic)) & pl.col(exposure(name))).alias(precipitant(name))
            for name, topic in topic_of_type.items()
        )
        units.table = units.table.with_columns(flags)
    return _with_own_outcome(units, outcome_column) if outcome_column else units


def _unit_of(notes: pl.DataFrame, design: Design) -> str:
    unnamed = notes["patient_id"].null_count()
    if 0 < unnamed < len(notes) and design.unit != NOTE:
        raise InputError(
            f"{unnamed:,} of {len(notes):,} notes name no patient. Give every note one, or use --unit note."
        )
    if unnamed and (design.unit == PATIENT or design.window):
        raise InputError("The notes name no patients. Annotate them again with --patient-column.")
    if design.window and (undated := notes["date"].null_count()):
        raise InputError(f"--window needs dates, and {undated:,} notes have none. Annotate again with --date-column.")
    return design.unit or (NOTE if unnamed else PATIENT)


def _amounts(chosen: pl.Expr | None = None, prefix: str = "") -> list[pl.Expr]:
    """A stressor's own sentence makes a chart longer, so to adjust for it would be to adjust for the stressor."""
    chosen = pl.col("note").is_not_null() if chosen is None else chosen
    other_text = (pl.col("characters") - pl.col("mention_characters")).clip(0)
    return [chosen.sum().alias(prefix + NOTES), (other_text * chosen).sum().alias(prefix + TEXT)]


def _is_in(rows: pl.DataFrame) -> pl.Expr:
    return pl.col("patient").is_in(rows["patient"].implode())


def _has_yes(charts: Charts, topics: Sequence[str]) -> pl.Expr:
    return _is_in(charts.answers.filter(pl.col("topic").is_in(topics), answer=YES))


def _exposures(charts: Charts, topic_of_type: Mapping[str, str]) -> list[pl.Expr]:
    return [_has_yes(charts, [topic]).alias(exposure(name)) for name, topic in topic_of_type.items()]


def _followed(
    charts: Charts, topic_of_type: Mapping[str, str], outcomes: Sequence[str], days: int, firsts: Sequence[pl.Expr]
) -> Units:
    """Stressors as the first days' notes tell them, and the new events of patients who had none by then."""
    timeline = charts.timeline
    window_end = pl.col("date").min().over("patient") + pl.duration(days=days)
    notes = timeline.notes.with_columns(window_end=window_end)
    is_early = pl.col("date") < pl.col("window_end")
    early = Charts(replace(timeline, notes=notes).only(is_early))
    amounts = [*_amounts(is_early), *_amounts(~is_early, "later ")]
    table = notes.group_by("patient", maintain_order=True).agg(*amounts, *firsts)
    at_risk = table.filter(~_has_yes(early, outcomes))
    followed = at_risk.filter(pl.col(f"later {NOTES}") > 0)
    if followed.is_empty():
        raise InputError(f"No patient without an outcome has a note after {days} days. Shorten --window.")

    is_present = (pl.col("presence") >= LIKELY).fill_null(~pl.col("is_past"))
    happened_earlier = ((pl.col("topic") == ATTEMPT) & (pl.col("latest") < pl.col("window_end"))).fill_null(False)
    told = charts.support.filter(pl.col("topic").is_in(outcomes)).join(notes.select("note", "window_end"), on="note")
    events = told.filter(~is_early, is_present, ~happened_earlier)
    left_out = {
        f"with the outcome, at any time of life, in the notes of their first {days} days": len(table) - len(at_risk),
        "with no later note": len(at_risk) - len(followed),
    }
    flagged = followed.with_columns(*_exposures(early, topic_of_type), _is_in(events).alias(OUTCOME))
    return Units(PATIENT, list(topic_of_type), flagged, [NOTES, TEXT, f"later {NOTES}", f"later {TEXT}"], left_out)


def _with_own_outcome(units: Units, column: str) -> Units:
    table = units.table.with_columns(yes_or_no(units.table[covariate(column)], f"The column '{column}'").alias(OUTCOME))
    known = table.drop_nulls(OUTCOME)
    left_out = {f"with no value of {column}": len(table) - len(known)}
    return replace(units, table=known, left_out=left_out, outcome_column=column)


def typed(values: pl.Series, name: str, *, as_levels: bool = False) -> pl.Series:
    """Numbers if every value is one, else categories. Among those, "NA" is one too: it can be Native American."""
    if not cells.count_of_values(values):
        raise InputError(f"The column '{name}' is empty for every unit.")
    if not as_levels:
        numbers = cells.numbers(values.rename(name)).rename(values.name)
        odd = cells.count_of_values(values) - numbers.is_finite().sum()
        if not odd:
            return numbers
        if odd < numbers.count():
            raise InputError(
                f"The column '{name}' holds numbers, but {odd:,} of its values are not, as 90+ would be. Mend them."
            )
    # "f" and "F" are one category, under its commonest spelling.
    spellings = (
        values.drop_nulls().rename("value").value_counts().sort("count", "value", descending=[True, False])["value"]
    )
    spellings = spellings.filter(spellings.str.to_lowercase().is_first_distinct())
    values = values.str.to_lowercase().replace_strict(spellings.str.to_lowercase(), spellings, default=None)
    if (levels := values.n_unique()) > _MOST_LEVELS:
        cause = "" if as_levels else ", and not all are numbers"
        raise InputError(f"The column '{name}' has {levels:,} values{cause}. Group them into at most {_MOST_LEVELS}.")
    return values
