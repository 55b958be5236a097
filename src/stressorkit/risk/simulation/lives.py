"""The simulated patients, and the rules of their true risk. docs/simulator.md states the same rules in words."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.risk.records import DAYS_PER_YEAR, to_day

FIRST_DAY, LAST_DAY = to_day(date(2011, 1, 1)), to_day(date(2020, 12, 31))
YEARS = (LAST_DAY - FIRST_DAY) / DAYS_PER_YEAR
CRISIS_DAYS, AFTER_DISCHARGE_DAYS, FIRST_WEEK = 120, 365, 8
NEIGHBOURHOODS, FACILITIES = 200, 20
STRESSORS = ("Financial", "Homeless", "Emotional", "Death", "Relation", "Pressure", "Other")

# Each lasting trait's prevalence, and its log hazard ratios for attempts and for death by suicide.
TRAITS = {
    "depression": (0.25, 0.8, 0.6),
    "bipolar": (0.06, 0.9, 0.8),
    "borderline": (0.04, 1.3, 0.5),
    "opioid": (0.07, 0.9, 0.7),
    "alcohol": (0.12, 0.6, 0.6),
    "anxiety": (0.2, 0.2, 0.0),
    "hypertension": (0.3, 0.0, 0.0),
    "diabetes": (0.12, 0.0, 0.0),
    "male": (0.48, -0.2, 0.8),
    "abused": (0.15, 0.9, 0.3),  # only in the notes
    "hopeless": (0.15, 0.3, 1.4),  # only in the notes
    "lien": (0.12, 0.0, 1.1),  # only in public records
}
_MENTAL = ("depression", "bipolar", "borderline", "opioid", "alcohol")
_CRISES_PER_YEAR, _SUICIDAL_SHARE = 0.3, 0.35
_CRISIS_RATIO, _SUICIDAL_CRISIS_RATIO, _DISCHARGE_RATIO, _DEPRIVATION_EFFECT = 6.0, 30.0, 40.0, 0.3
_FIRST_WEEK_RATIO = 10.0
_ATTEMPTS_PER_YEAR, _SUICIDES_PER_YEAR, _OTHER_DEATHS_PER_YEAR = 0.009, 0.00018, 0.004
_FLAT_ATTEMPTS_PER_YEAR, _FLAT_SUICIDES_PER_YEAR = 0.06, 0.02


@dataclass(frozen=True)
class Lives:
    patients: pl.DataFrame  # patient, birth, the traits, location, site, visits_per_year, end, suicide
    deprivation: Array  # per neighbourhood
    crises: pl.DataFrame  # patient, day, stressor, suicidal
    stays: pl.DataFrame  # patient, day, length
    hazards: pl.DataFrame  # patient, day, stop, attempt, death: per day, constant from day up to stop
    attempts: pl.DataFrame  # patient, day


def poisson_days(
    rng: np.random.Generator, expected: Array, start: Array | int, stop: Array | int
) -> tuple[Array, Array]:
    """The events of Poisson processes: for each, the index of its process and its day."""
    owners = np.repeat(np.arange(len(expected)), rng.poisson(expected))
    starts, stops = (np.broadcast_to(bound, len(expected))[owners] for bound in (start, stop))
    return owners, rng.integers(starts, stops)


def simulate_lives(count: int, rng: np.random.Generator, rate: float, has_signal: bool) -> Lives:
    traits = {name: rng.random(count) < prevalence for name, (prevalence, *_) in TRAITS.items()}
    is_mental = np.any([traits[name] for name in _MENTAL], axis=0)
    location, deprivation = rng.integers(0, NEIGHBOURHOODS, count), rng.normal(size=NEIGHBOURHOODS)

    who, day = poisson_days(rng, np.full(count, _CRISES_PER_YEAR * YEARS), FIRST_DAY, LAST_DAY)
    crises = pl.DataFrame({"patient": who, "day": day, "stressor": rng.integers(0, len(STRESSORS), len(who))})
    crises = crises.with_columns(suicidal=rng.random(len(who)) < _SUICIDAL_SHARE)
    who, day = poisson_days(rng, np.where(is_mental, 0.07, 0.005) * YEARS, FIRST_DAY + 90, LAST_DAY - 30)
    stays = pl.DataFrame({"patient": who, "day": day, "length": rng.integers(2, 21, len(who))})

    hazards = _periods(count, crises, stays)
    if has_signal:
        effects = np.column_stack(list(traits.values())) @ np.array([ratios for _, *ratios in TRAITS.values()])
        own = np.exp(effects + _DEPRIVATION_EFFECT * deprivation[location, None] * [0, 1])[
            hazards["patient"].to_numpy()
        ]
        in_crisis, suicidal, discharged = (
            hazards[name].to_numpy() > 0 for name in ("crisis", "suicidal", "discharged")
        )
        crisis_ratio = np.where(suicidal, _SUICIDAL_CRISIS_RATIO, np.where(in_crisis, _CRISIS_RATIO, 1))
        attempt = _ATTEMPTS_PER_YEAR * own[:, 0] * crisis_ratio
        death = _SUICIDES_PER_YEAR * own[:, 1] * np.where(discharged, _DISCHARGE_RATIO, 1)
        death *= np.where(hazards["first_week"].to_numpy() > 0, _FIRST_WEEK_RATIO, 1)
    else:
        attempt, death = (
            np.full(len(hazards), yearly) for yearly in (_FLAT_ATTEMPTS_PER_YEAR, _FLAT_SUICIDES_PER_YEAR)
        )
    per_day = rate / DAYS_PER_YEAR
    hazards = hazards.select("patient", "day", "stop", attempt=attempt * per_day, death=death * per_day)

    suicide = _first_days(count, _draw(rng, hazards, "death"))
    other_death = FIRST_DAY + rng.exponential(DAYS_PER_YEAR / _OTHER_DEATHS_PER_YEAR, count).astype(np.int64)
    patients = pl.DataFrame({"patient": np.arange(count), **traits, "location": location}).with_columns(
        birth=FIRST_DAY - rng.integers(12 * 365, 75 * 365, count),
        site=rng.integers(0, FACILITIES, count),
        visits_per_year=0.15 + rng.gamma(1.5, 0.25, count) + 0.15 * is_mental,
        end=np.minimum(suicide, other_death),
        suicide=suicide <= other_death,
    )
    return Lives(patients, deprivation, crises, stays, hazards, _draw(rng, hazards, "attempt"))


def _periods(count: int, crises: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Each patient's time, cut wherever a crisis or the year after a discharge begins or ends."""
    day, discharge = pl.col("day"), pl.col("day") + pl.col("length")
    changes = [pl.DataFrame({"patient": np.arange(count), "day": FIRST_DAY}, {"patient": pl.Int64, "day": pl.Int64})]
    for sign, after_crisis, after_discharge in ((1, 0, 0), (-1, CRISIS_DAYS, AFTER_DISCHARGE_DAYS)):
        changes.append(crises.select("patient", day + after_crisis, crisis=sign, suicidal=pl.col("suicidal") * sign))
        changes.append(stays.select("patient", discharge + after_discharge, discharged=sign))
    changes += [stays.select("patient", discharge + days, first_week=sign) for sign, days in ((1, 1), (-1, FIRST_WEEK))]
    states = pl.col("crisis", "suicidal", "discharged", "first_week")
    periods = (
        pl.concat(changes, how="diagonal_relaxed").group_by("patient", "day").agg(states.sum()).sort("patient", "day")
    )
    # A patient's changes sum to zero, so the running sums need no grouping.
    is_last = pl.col("patient").shift(-1).ne_missing(pl.col("patient"))
    stop = pl.when(is_last).then(LAST_DAY + 1).otherwise(day.shift(-1)).clip(upper_bound=LAST_DAY + 1)
    return periods.with_columns(states.cum_sum(), stop=stop).filter(day <= LAST_DAY)


def _draw(rng: np.random.Generator, hazards: pl.DataFrame, name: str) -> pl.DataFrame:
    start, stop = hazards["day"].to_numpy(), hazards["stop"].to_numpy()
    periods, days = poisson_days(rng, hazards[name].to_numpy() * (stop - start), start, stop)
    return pl.DataFrame({"patient": hazards["patient"].gather(periods), "day": days})


def _first_days(count: int, events: pl.DataFrame) -> Array:
    first = np.full(count, 10 * LAST_DAY)
    np.minimum.at(first, events["patient"].to_numpy(), events["day"].to_numpy())
    return first
