"""The visits of the simulated patients."""

import numpy as np
import polars as pl

from stressorkit.risk.simulation.lives import CRISIS_DAYS, FIRST_DAY, LAST_DAY, YEARS, Lives, poisson_days

OUTPATIENT, EMERGENCY, INPATIENT = 9202, 9203, 9201  # OMOP's concepts
_COPIED_FOR_DAYS = 180


def simulate_visits(lives: Lives, rng: np.random.Generator) -> pl.DataFrame:
    """Each visit in care, with its patient's traits, the crisis that it falls in, and the day of a recent attempt."""
    patients = lives.patients
    who, day = poisson_days(rng, patients["visits_per_year"].to_numpy() * YEARS, FIRST_DAY, LAST_DAY + 1)
    kind = np.where(rng.random(len(who)) < 0.1, EMERGENCY, OUTPATIENT)
    routine = pl.DataFrame({"patient": who, "day": day, "kind": kind})
    # Only an attempt that the hospital saw leaves a code to copy.
    attempts = _in_care(lives.attempts.join(patients, on="patient", maintain_order="left")).select("patient", "day")

    def after(events: pl.DataFrame, share: float, soonest: int, latest: int) -> pl.DataFrame:
        events = events.filter(rng.random(len(events)) < share)
        return events.select("patient", pl.col("day") + rng.integers(soonest, latest + 1, len(events)), kind=OUTPATIENT)

    kinds_of_visit = [
        after(patients.select("patient", day="entry"), 1, 0, 90),
        routine,
        after(routine, 0.05, 1, 3),
        after(lives.crises, 0.8, 0, 20),
        after(attempts, 0.7, 10, _COPIED_FOR_DAYS),
        attempts.with_columns(kind=EMERGENCY, is_attempt=True),
        lives.stays.with_columns(kind=INPATIENT),
    ]
    visits = pl.concat(kinds_of_visit, how="diagonal_relaxed").sort("day", "patient", maintain_order=True)
    visits = visits.with_columns(pl.col("length").fill_null(0), pl.col("is_attempt").fill_null(False))
    for events, name, days in ((lives.crises, "crisis", CRISIS_DAYS - 1), (attempts, "attempt", _COPIED_FOR_DAYS)):
        earlier = events.sort("day", maintain_order=True).with_columns(pl.col("day").alias(name))
        visits = visits.join_asof(earlier, on="day", by="patient", tolerance=days, check_sortedness=False)
    visits = _in_care(visits.join(patients, on="patient", maintain_order="left"))
    return visits.filter(pl.col("day") + pl.col("length") < pl.col("death")).with_row_index("visit", 1)


def _in_care(events: pl.DataFrame) -> pl.DataFrame:
    return events.filter(pl.col("day").is_between("entry", "leaving"))


def sometimes(
    visits: pl.DataFrame, rng: np.random.Generator, share: float, condition: pl.Expr | str | bool = True, *kept: str
) -> pl.DataFrame:
    """A random share of the visits that meet a condition: ``patient``, ``day``, ``visit`` and the kept columns."""
    chosen = visits.lazy().filter(condition).select("patient", "day", "visit", *kept).collect()
    return chosen.filter(rng.random(len(chosen)) < share)
