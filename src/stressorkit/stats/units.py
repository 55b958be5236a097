"""The units of an association analysis: a row per patient or note, with its stressors, outcome and covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from stressorkit.errors import InputError, choices
from stressorkit.mention import CONCEPT, POSITIVE, SUICIDE, TEMPORALITIES
from stressorkit.schema import Schema

OUTCOME = "outcome"
PATIENT, NOTE = UNITS = ("patient", "note")
DEFAULT_OUTCOME = ("ideation", "attempt", "unspecified")
_MOST_LEVELS = 50
_MISSING = ("na", "n/a", "nan", "null")


@dataclass(frozen=True, kw_only=True)
class Design:
    """The question asked. The fields are the options of ``stressorkit associate``."""

    unit: str | None = None
    by: str | None = None
    adjust: Sequence[str] = ()
    window: int | None = None
    outcome: Sequence[str] = DEFAULT_OUTCOME
    temporality: str | None = None
    min_cell: int = 8
    suppress: int | None = None

    def __post_init__(self) -> None:
        for name in ("adjust", "outcome"):
            values = getattr(self, name)
            object.__setattr__(self, name, tuple(dict.fromkeys([values] if isinstance(values, str) else values)))
        for option, values, known in (
            ("--unit", [self.unit], UNITS),
            ("--temporality", [self.temporality], TEMPORALITIES),
        ):
            if unknown := [value for value in values if value is not None and value not in known]:
                raise InputError(f"'{unknown[0]}' is not a value of {option}. {choices(unknown[0], known)}")
        if self.window is not None and self.window < 1:
            raise InputError("--window must be at least 1 day.")
        if self.window and self.unit == NOTE:
            raise InputError("--window follows patients, so it cannot go with --unit note.")

    def check_outcome(self, schema: Schema) -> None:
        """Refuse an outcome that is no type of suicide mention."""
        known = schema.types_of(SUICIDE)
        if unknown := [name for name in self.outcome if name not in known]:
            raise InputError(f"'{unknown[0]}' is not a value of --outcome. {choices(unknown[0], known)}")

    def columns(self) -> list[str]:
        """The columns that the analysis needs beside the mentions."""
        return list(dict.fromkeys([*self.adjust, *filter(None, [self.by])]))


@dataclass
class Units:
    unit: str
    types: list[str]  # those that are tested
    table: pl.DataFrame  # a flag per type and for the outcome, the amounts of text, and the covariates
    amounts: list[str]  # the columns with the log of the amount of text
    left_out: dict[str, int] = field(default_factory=dict)


def covariate(name: str) -> str:
    """A user's column, under a name that cannot clash with ours."""
    return f"column {name}"


def exposure(name: str) -> str:
    """A type's flag, under a name that cannot clash with ours."""
    return f"type {name}"


def build_units(notes: pl.DataFrame, mentions: pl.LazyFrame, schema: Schema, design: Design) -> Units:
    """``notes`` already holds the design's columns, under the names that ``covariate`` gives."""
    unit = _unit_of(notes, design)
    key = f"{unit}_id"
    design.check_outcome(schema)
    types = list(schema.exposures().values())
    positive = _flags_of(mentions, schema, design).select(key, "date", "flag")
    firsts = [pl.col(covariate(name)).drop_nulls().first() for name in design.columns()]
    notes = notes.sort("date", nulls_last=True, maintain_order=True) if firsts else notes

    if design.window is None:
        table = notes.group_by(key).agg(_log_size().alias("text"), *firsts)
        return Units(unit, types, _with_flags(table, key, types, positive, positive), ["text"])

    is_early = pl.col("date") < pl.col("start") + pl.duration(days=design.window)
    notes = notes.with_columns(start=pl.col("date").min().over(key))
    sizes = _log_size(is_early).alias("text"), _log_size(~is_early).alias("later text")
    table = notes.group_by(key).agg(*sizes, pl.col("start").first(), (~is_early).any().alias("followed"), *firsts)
    positive = positive.join(table.lazy().select(key, "start"), on=key)
    early = _with_flags(table.select(key), key, [], positive.head(0), positive.filter(is_early))
    at_risk = table.join(early.filter(~pl.col(OUTCOME)), on=key, how="semi")
    followed = at_risk.filter("followed")
    if followed.is_empty():
        raise InputError(f"No patient without an outcome has a note after {design.window} days. Shorten --window.")
    left_out = {
        f"with an outcome in their first {design.window} days": len(table) - len(at_risk),
        "with no later note": len(at_risk) - len(followed),
    }
    flagged = _with_flags(followed, key, types, positive.filter(is_early), positive.filter(~is_early))
    return Units(unit, types, flagged, ["text", "later text"], left_out)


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


def _log_size(chosen: pl.Expr | None = None) -> pl.Expr:
    sizes = pl.col("characters") if chosen is None else pl.col("characters") * chosen
    return sizes.sum().clip(1).log()


def _flags_of(mentions: pl.LazyFrame, schema: Schema, design: Design) -> pl.LazyFrame:
    """The positive mentions that count, each with the ``flag`` that it sets."""
    lacks_label = pl.col("type").is_null() | pl.col("assertion").is_null()
    if len(mentions.filter(pl.col("category") != CONCEPT, lacks_label).select("type").head(1).collect()):
        raise InputError("These mentions lack types or assertions. Annotate with a model that gives them.")
    flags = [(*kind, exposure(name)) for kind, name in schema.exposures().items()]
    flags += [(SUICIDE, name, OUTCOME) for name in design.outcome]
    counts = pl.col("assertion") == POSITIVE
    if design.temporality:
        counts &= (pl.col("category") == SUICIDE) | (pl.col("temporality") == design.temporality)
    flag_of_type = pl.LazyFrame(flags, ["category", "type", "flag"], orient="row")
    return mentions.filter(counts).join(flag_of_type, on=["category", "type"])


def _with_flags(
    table: pl.DataFrame, key: str, types: list[str], stressors: pl.LazyFrame, outcomes: pl.LazyFrame
) -> pl.DataFrame:
    names = [*map(exposure, types), OUTCOME]
    marked = pl.concat([stressors.filter(pl.col("flag") != OUTCOME), outcomes.filter(flag=OUTCOME)])
    flag = pl.col("flag").cast(pl.Enum(names))
    per_unit = marked.select(key, flag).group_by(key).agg((pl.col("flag") == name).any().alias(name) for name in names)
    joined = table.join(per_unit.collect(engine="streaming"), on=key, how="left")
    return joined.with_columns(pl.col(name).fill_null(False) for name in names)


def typed(values: pl.Series, name: str, *, as_levels: bool = False) -> pl.Series:
    """Numbers if every value is one, else categories."""
    values = values.set(values.str.to_lowercase().is_in(_MISSING).fill_null(False), None)
    if values.is_null().all():
        raise InputError(f"The column '{name}' is empty for every unit.")
    numbers = values.str.replace(r"^(-?\d+),(\d\d?|\d{4,})$", "$1.$2").cast(pl.Float64, strict=False)
    if not as_levels and numbers.null_count() == values.null_count() and numbers.drop_nulls().is_finite().all():
        return numbers
    if not as_levels and 2 * numbers.count() > values.count():
        odd = values.count() - numbers.is_finite().sum()
        raise InputError(
            f"The column '{name}' holds numbers, but {odd:,} of its values are not, as 90+ would be. Mend them."
        )
    if (levels := values.n_unique()) > _MOST_LEVELS:
        cause = "" if as_levels else ", and not all are numbers"
        raise InputError(f"The column '{name}' has {levels:,} values{cause}. Group them into at most {_MOST_LEVELS}.")
    return values
