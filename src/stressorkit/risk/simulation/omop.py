"""The simulated cohort as OMOP tables, with the extra tables and the true risk beside them."""

from collections.abc import Iterator
from datetime import date

import numpy as np
import polars as pl

from stressorkit.risk.simulation import care, coding
from stressorkit.risk.simulation.lives import FACILITIES, LAST_DAY, Lives, Rates, simulate_lives
from stressorkit.risk.simulation.measurements import simulate_labs, simulate_screens
from stressorkit.risk.simulation.notes import simulate_notes

TABLES = (
    "true_risk", "person", "death", "observation_period", "visit_occurrence", "condition_occurrence", "drug_exposure",
    "measurement", "note", "neighbourhood", "facility", "public_records",
)  # fmt: skip
# OMOP's concepts.
_MALE = 8507
_FEMALE = 8532
_FROM_EHR = 32817
_UTF8 = 32678
_ENGLISH = 4180186

_PERSON_ID = (pl.col("patient") + 1).alias("person_id")
_YEARS = range(2010, 2021)
_CAUSE_DELAY_DAYS = (365, 550)


def _date(day: pl.Expr | str) -> pl.Expr:
    return (pl.col(day) if isinstance(day, str) else day).cast(pl.Int32).cast(pl.Date)


def simulated_tables(
    patients: int, seed: int, *, factors: Rates, has_signal: bool, rare_codes: int, with_notes: bool
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each table with its name, one at a time; the same seed gives the same tables."""
    rng = np.random.default_rng(seed)
    (rare_rng,) = rng.spawn(1)  # so that all else is the same with and without the rare codes
    lives = simulate_lives(patients, rng, factors, has_signal)
    periods = {"start_date": _date("day"), "end_date": _date(pl.col("stop") - 1)}
    yield "true_risk", lives.hazards.select(_PERSON_ID, **periods, attempt_hazard="attempt", death_hazard="death")
    yield "person", _people(lives)
    yield "death", _deaths(lives, rng)
    yield "observation_period", _observation_periods(lives)

    visits = care.simulate_visits(lives, rng)
    yield "visit_occurrence", _visits(visits)
    # A disease has two codes, so diseases make up two thirds of the rare codes.
    diagnoses = [coding.simulate_diagnoses(visits, rng), coding.rare_diagnoses(visits, rare_rng, rare_codes // 3)]
    yield _coded("condition_occurrence", "condition", "condition_start_date", pl.concat(diagnoses))
    drugs = [coding.simulate_drugs(visits, rng), coding.rare_drugs(visits, rare_rng, rare_codes // 3)]
    name, table = _coded("drug_exposure", "drug", "drug_exposure_start_date", pl.concat(drugs))
    yield name, table.with_columns(drug_exposure_end_date="drug_exposure_start_date")
    results = pl.concat([simulate_labs(visits, rng), simulate_screens(visits, rng)], how="diagonal_relaxed")
    name, table = _coded("measurement", "measurement", "measurement_date", results)
    yield name, table.hstack(results.select(value_as_number="value", range_low="low", range_high="high"))
    yield from _indicators(lives, rng)
    if with_notes:
        yield "note", _notes(visits, rng)


def _people(lives: Lives) -> pl.DataFrame:
    born = _date("birth")
    return lives.patients.select(
        _PERSON_ID,
        gender_concept_id=pl.when("male").then(_MALE).otherwise(_FEMALE),
        year_of_birth=born.dt.year(),
        month_of_birth=born.dt.month(),
        day_of_birth=born.dt.day(),
        race_concept_id=0,
        ethnicity_concept_id=0,
        location_id=pl.col("location") + 1,
        care_site_id=pl.col("site") + 1,
        race_source_value="race",
        ethnicity_source_value=pl.col("ethnicity").replace("unknown", None),
    )


def _deaths(lives: Lives, rng: np.random.Generator) -> pl.DataFrame:
    """A registry reports every death, also after a patient has left, but its cause only a year or more later."""
    dead = lives.patients.filter(pl.col("death") <= LAST_DAY)
    has_arrived = pl.col("death") + rng.integers(*_CAUSE_DELAY_DAYS, len(dead)) <= LAST_DAY
    cause = pl.when("suicide").then(pl.lit("X70")).otherwise(pl.lit("I21.9"))
    return dead.select(_PERSON_ID, death_date=_date("death"), cause_source_value=pl.when(has_arrived).then(cause))


def _observation_periods(lives: Lives) -> pl.DataFrame:
    return lives.patients.select(
        _PERSON_ID,
        observation_period_id=_PERSON_ID,
        observation_period_start_date=_date("entry"),
        observation_period_end_date=_date("leaving"),
        period_type_concept_id=_FROM_EHR,
    )


def _visits(visits: pl.DataFrame) -> pl.DataFrame:
    return visits.select(
        _PERSON_ID,
        visit_occurrence_id="visit",
        visit_concept_id="kind",
        visit_start_date=_date("day"),
        visit_end_date=_date(pl.col("day") + pl.col("length")),
        visit_type_concept_id=_FROM_EHR,
        visit_source_value=pl.when(pl.col("kind") == care.INPATIENT).then(pl.lit("psychiatry")),
    )


def _notes(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    return visits.select(
        _PERSON_ID,
        note_id="visit",
        note_date=_date("day"),
        note_type_concept_id=_FROM_EHR,
        note_class_concept_id=0,
        note_text=simulate_notes(visits, rng),
        encoding_concept_id=_UTF8,
        language_concept_id=_ENGLISH,
        visit_occurrence_id="visit",
    )


def _coded(name: str, prefix: str, day: str, events: pl.DataFrame) -> tuple[str, pl.DataFrame]:
    columns: dict[str, int | pl.Expr] = {
        f"{prefix}_concept_id": 0,
        day: _date("day"),
        f"{prefix}_type_concept_id": _FROM_EHR,
    }
    table = events.select(_PERSON_ID, **columns, visit_occurrence_id="visit", **{f"{prefix}_source_value": "code"})
    return name, table.with_row_index(f"{name}_id", 1)


def _indicators(lives: Lives, rng: np.random.Generator) -> Iterator[tuple[str, pl.DataFrame]]:
    """Of these, only deprivation and liens bear on the risk. Some values are missing."""

    def yearly(key: str, count: int) -> pl.DataFrame:
        years = pl.DataFrame({"date": [date(year, 1, 1) for year in _YEARS]})
        return pl.DataFrame({key: np.arange(1, count + 1)}).join(years, how="cross", maintain_order="left_right")

    areas = yearly("location_id", len(lives.deprivation))
    deprivation = np.repeat(lives.deprivation, len(_YEARS)) + rng.normal(0, 0.1, len(areas))
    deprivation[rng.random(len(areas)) < 0.1] = np.nan
    areas = areas.with_columns(deprivation=pl.Series(deprivation).round(2).fill_nan(None))
    yield "neighbourhood", areas.with_columns(parks=rng.poisson(3, len(areas)))
    sites = yearly("care_site_id", FACILITIES)
    yield (
        "facility",
        sites.with_columns(beds=rng.integers(20, 200, len(sites)), setting=rng.choice(["urban", "rural"], len(sites))),
    )
    records = lives.patients.select(_PERSON_ID, date=date(_YEARS[0], 1, 1), liens=pl.col("lien").cast(pl.Int8))
    yield "public_records", records.with_columns(vehicles=rng.poisson(1, len(records)))
