"""The visits of the simulated patients, and what is coded at each."""

from datetime import date

import numpy as np
import polars as pl

from stressorkit.risk.records import to_day
from stressorkit.risk.simulation.lives import CRISIS_DAYS, FIRST_DAY, LAST_DAY, YEARS, Lives, poisson_days

OUTPATIENT, EMERGENCY, INPATIENT = 9202, 9203, 9201
_ICD10_BEGAN = to_day(date(2015, 10, 1))
# Each trait's ICD-9 and ICD-10 code, and its drug.
_CODED = {
    "depression": ("311", "F32.9", "sertraline"),
    "bipolar": ("296.80", "F31.9", "lamotrigine"),
    "borderline": ("301.83", "F60.3", "quetiapine"),
    "opioid": ("304.00", "F11.20", "buprenorphine"),
    "alcohol": ("303.90", "F10.20", "naltrexone"),
    "anxiety": ("300.02", "F41.1", "buspirone"),
    "hypertension": ("401.9", "I10", "lisinopril"),
    "diabetes": ("250.00", "E11.9", "metformin"),
}
_MINOR = (("465.9", "J06.9"), ("724.2", "M54.5"), ("784.0", "R51"), ("530.81", "K21.9"), ("V70.0", "Z00.00"))
_ATTEMPT, _FOLLOW_UP, _ACCIDENT = ("E950.0", "T39.1X2A"), ("E959", "T39.1X2D"), ("E850.4", "T39.1X1A")
_COPIED_FOR_DAYS = 180


def simulate_visits(lives: Lives, rng: np.random.Generator) -> pl.DataFrame:
    """Each visit with its patient's traits, the crisis that it falls in, and the days since an attempt."""
    patients, count = lives.patients, len(lives.patients)
    who, day = poisson_days(rng, patients["visits_per_year"].to_numpy() * YEARS, FIRST_DAY, LAST_DAY + 1)
    routine = pl.DataFrame(
        {"patient": who, "day": day, "kind": np.where(rng.random(len(who)) < 0.1, EMERGENCY, OUTPATIENT)}
    )

    def later(events: pl.DataFrame, share: float, soonest: int, latest: int) -> pl.DataFrame:
        events = events.filter(rng.random(len(events)) < share)
        return events.select("patient", pl.col("day") + rng.integers(soonest, latest + 1, len(events)), kind=OUTPATIENT)

    visits = pl.concat(
        [
            later(pl.DataFrame({"patient": np.arange(count), "day": FIRST_DAY}), 1, 0, 90),
            routine,
            later(routine, 0.05, 1, 3),
            later(lives.crises, 0.8, 0, 20),
            later(lives.attempts, 0.7, 10, _COPIED_FOR_DAYS),
            lives.attempts.with_columns(kind=EMERGENCY, is_attempt=True),
            lives.stays.with_columns(kind=INPATIENT),
        ],
        how="diagonal_relaxed",
    ).with_columns(pl.col("length").fill_null(0), pl.col("is_attempt").fill_null(False))
    visits = visits.sort("day", "patient", maintain_order=True)
    for events, name, days in (
        (lives.crises, "crisis", CRISIS_DAYS - 1),
        (lives.attempts, "attempt", _COPIED_FOR_DAYS),
    ):
        earlier = events.sort("day", maintain_order=True).with_columns(pl.col("day").alias(name))
        visits = visits.join_asof(earlier, on="day", by="patient", tolerance=days, check_sortedness=False)
    visits = visits.join(patients, on="patient", maintain_order="left")
    visits = visits.filter(pl.col("day") + pl.col("length") < pl.col("end"), pl.col("day") <= LAST_DAY)
    return visits.with_row_index("visit", 1)


def _sometimes(visits: pl.DataFrame, rng: np.random.Generator, condition: pl.Expr | str, share: float) -> pl.DataFrame:
    chosen = visits.lazy().filter(condition).select("patient", "day", "visit", "alcohol").collect()
    return chosen.filter(rng.random(len(chosen)) < share)


def simulate_diagnoses(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    is_copied = pl.col("attempt").is_not_null() & (pl.col("kind") == OUTPATIENT)
    rules: list[tuple[pl.Expr | str, float, tuple[str, ...]]] = [
        *((trait, 0.35, codes) for trait, codes in _CODED.items()),
        *((pl.lit(True), 0.12, codes) for codes in _MINOR),
        ("is_attempt", 1, _ATTEMPT),
        (is_copied, 0.5, _ATTEMPT),
        (is_copied, 0.3, _FOLLOW_UP),
        (pl.col("kind") == EMERGENCY, 0.01, _ACCIDENT),
    ]
    return pl.concat(
        _sometimes(visits, rng, condition, share).with_columns(
            code=pl.when(pl.col("day") < _ICD10_BEGAN).then(pl.lit(old)).otherwise(pl.lit(new))
        )
        for condition, share, (old, new, *_) in rules
    )


def simulate_drugs(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    return pl.concat(
        _sometimes(visits, rng, trait, 0.3).with_columns(code=pl.lit(codes[2])) for trait, codes in _CODED.items()
    )


def simulate_labs(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """A liver enzyme that drinking raises, and a sodium that means nothing."""
    tests = []
    for name, mean, spread, low, high, with_alcohol in (("ggt", 30, 10, 5, 50, 35), ("sodium", 140, 3, 135, 145, 0)):
        taken = _sometimes(visits, rng, pl.lit(True), 0.15)
        value = rng.normal(mean, spread, len(taken)) + with_alcohol * taken["alcohol"].to_numpy()
        tests.append(taken.with_columns(code=pl.lit(name), value=value.clip(1).round(), low=low, high=high))
    return pl.concat(tests)
