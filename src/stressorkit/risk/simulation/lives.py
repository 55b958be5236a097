"""The simulated patients, and the rules of their true risk. docs/simulator.md states the same rules in words."""

from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.risk.records import DAYS_PER_YEAR, to_day

FIRST_DAY = to_day(date(2011, 1, 1))
LAST_DAY = to_day(date(2020, 12, 31))
YEARS = (LAST_DAY - FIRST_DAY) / DAYS_PER_YEAR
CRISIS_DAYS = 120
NEIGHBOURHOODS = 200
FACILITIES = 20
STRESSORS = ("Financial", "Homeless", "Emotional", "Death", "Relation", "Pressure", "Other")


class Trait(NamedTuple):
    """Its effects are log hazard ratios."""

    prevalence: float
    on_attempts: float
    on_death: float


class Rates(NamedTuple):
    """Of attempts, and of death by suicide."""

    attempts: float
    suicides: float


TRAITS = {
    "depression": Trait(0.25, 0.8, 0.6),
    "bipolar": Trait(0.06, 0.9, 0.8),
    "borderline": Trait(0.04, 1.3, 0.5),
    "opioid": Trait(0.07, 0.9, 0.7),
    "alcohol": Trait(0.12, 0.6, 0.6),
    "anxiety": Trait(0.2, 0.2, 0.0),
    "hypertension": Trait(0.3, 0.0, 0.0),
    "diabetes": Trait(0.12, 0.0, 0.0),
    "male": Trait(0.48, -0.2, 0.8),
    "abused": Trait(0.15, 0.9, 0.3),  # only in the notes
    "hopeless": Trait(0.15, 0.3, 1.4),  # only in the notes
    "lien": Trait(0.12, 0.0, 1.1),  # only in public records
}
_MENTAL = ("depression", "bipolar", "borderline", "opioid", "alcohol")

_BASE_PER_YEAR = Rates(0.009, 0.00018)
_WITHOUT_SIGNAL_PER_YEAR = Rates(0.05, 0.04)
_OTHER_DEATHS_PER_YEAR = 0.004
# These bring attempts to about 0.1% in the 90 days after a visit, and suicides to 0.26% in the year after a stay.
REAL_RATES = Rates(0.06, 0.045)

_CRISES_PER_YEAR = 0.3
_SUICIDAL_SHARE = 0.35
_CRISIS_RATIO = 6.0
_SUICIDAL_CRISIS_RATIO = 30.0
_AFTER_DISCHARGE_DAYS = 365
_DISCHARGE_RATIO = 40.0
_FIRST_WEEK_RATIO = 10.0
_DEPRIVATION_EFFECT = 0.3

# Neither race nor ethnicity bears on the risk, but one group leaves sooner, which must not look protective.
_RACES = {"white": 0.55, "black": 0.2, "asian": 0.1, "other": 0.15}
_ETHNICITIES = {"not hispanic": 0.75, "hispanic": 0.2, "unknown": 0.05}
LEAVES_SOONER = "other"
_THERE_FROM_THE_START = 0.5
_MEAN_YEARS_IN_CARE = 14.0
_MEAN_YEARS_IF_SOONER = 3.5


@dataclass(frozen=True)
class Lives:
    """Crises, stays and attempts go on while a patient is out of the hospital's sight."""

    patients: pl.DataFrame  # patient, birth, the traits, race, ethnicity, location, site, visits_per_year, and:
    # entry and leaving, the first and last day in care; death, a day that may be far off; and suicide, its cause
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


def simulate_lives(count: int, rng: np.random.Generator, factors: Rates, has_signal: bool) -> Lives:
    """``factors`` multiply the hazards."""
    patients = _people(count, rng)
    deprivation = rng.normal(size=NEIGHBOURHOODS)
    is_mental = patients.select(pl.any_horizontal(_MENTAL)).to_series().to_numpy()

    who, day = poisson_days(rng, np.full(count, _CRISES_PER_YEAR * YEARS), FIRST_DAY, LAST_DAY)
    crises = pl.DataFrame({"patient": who, "day": day, "stressor": rng.integers(0, len(STRESSORS), len(who))})
    crises = crises.with_columns(suicidal=rng.random(len(who)) < _SUICIDAL_SHARE)
    who, day = poisson_days(rng, np.where(is_mental, 0.1, 0.007) * YEARS, FIRST_DAY + 90, LAST_DAY - 30)
    stays = pl.DataFrame({"patient": who, "day": day, "length": rng.integers(2, 21, len(who))})

    periods = _periods(count, crises, stays)
    attempt, death = _yearly_hazards(periods, patients, deprivation) if has_signal else _WITHOUT_SIGNAL_PER_YEAR
    hazards = periods.select(
        "patient",
        "day",
        "stop",
        attempt=attempt * factors.attempts / DAYS_PER_YEAR,
        death=death * factors.suicides / DAYS_PER_YEAR,
    )

    entry = patients["entry"].to_numpy()
    suicide = _first_days_after(entry, _draw(rng, hazards, "death"))
    other_death = entry + 1 + rng.exponential(DAYS_PER_YEAR / _OTHER_DEATHS_PER_YEAR, count).astype(np.int64)
    patients = patients.with_columns(
        visits_per_year=0.3 + rng.gamma(1.5, 0.35, count) + 0.2 * is_mental,
        death=np.minimum(suicide, other_death),
        suicide=suicide <= other_death,
    )
    patients = patients.with_columns(leaving=pl.min_horizontal("leaving", "death", LAST_DAY))
    return Lives(patients, deprivation, crises, stays, hazards, _draw(rng, hazards, "attempt"))


def _people(count: int, rng: np.random.Generator) -> pl.DataFrame:
    def drawn(shares: dict[str, float]) -> pl.Series:
        return pl.Series(list(shares)).gather(rng.choice(len(shares), count, p=list(shares.values())))

    race = drawn(_RACES)
    entry = np.where(rng.random(count) < _THERE_FROM_THE_START, FIRST_DAY, rng.integers(FIRST_DAY, LAST_DAY, count))
    years_in_care = rng.exponential(np.where(race == LEAVES_SOONER, _MEAN_YEARS_IF_SOONER, _MEAN_YEARS_IN_CARE))
    return pl.DataFrame(
        {
            "patient": np.arange(count),
            **{name: rng.random(count) < trait.prevalence for name, trait in TRAITS.items()},
            "race": race,
            "ethnicity": drawn(_ETHNICITIES),
            "birth": FIRST_DAY - rng.integers(12 * 365, 75 * 365, count),
            "location": rng.integers(0, NEIGHBOURHOODS, count),
            "site": rng.integers(0, FACILITIES, count),
            "entry": entry,
            "leaving": entry + (years_in_care * DAYS_PER_YEAR).astype(np.int64),
        }
    )


def _yearly_hazards(periods: pl.DataFrame, patients: pl.DataFrame, deprivation: Array) -> tuple[Array, Array]:
    """Of an attempt and of death by suicide, in each period."""
    has_trait = patients.select(list(TRAITS)).to_numpy()
    on_attempts = has_trait @ np.array([trait.on_attempts for trait in TRAITS.values()])
    on_death = has_trait @ np.array([trait.on_death for trait in TRAITS.values()])
    on_death += _DEPRIVATION_EFFECT * deprivation[patients["location"].to_numpy()]

    def ratio(state: str, during: float, otherwise: Array | float = 1.0) -> Array:
        return np.where(periods[state].to_numpy() > 0, during, otherwise)

    patient = periods["patient"].to_numpy()
    of_crises = ratio("suicidal", _SUICIDAL_CRISIS_RATIO, ratio("crisis", _CRISIS_RATIO))
    of_stays = ratio("discharged", _DISCHARGE_RATIO) * ratio("first_week", _FIRST_WEEK_RATIO)
    return (
        _BASE_PER_YEAR.attempts * np.exp(on_attempts)[patient] * of_crises,
        _BASE_PER_YEAR.suicides * np.exp(on_death)[patient] * of_stays,
    )


def _periods(count: int, crises: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    """Each patient's time, cut wherever a crisis or the year after a discharge begins or ends."""
    day = pl.col("day")
    discharge = day + pl.col("length")
    suicidal = pl.col("suicidal").cast(pl.Int32)
    changes = [
        pl.DataFrame({"patient": np.arange(count), "day": FIRST_DAY}, {"patient": pl.Int64, "day": pl.Int64}),
        crises.select("patient", day, crisis=1, suicidal=suicidal),
        crises.select("patient", day + CRISIS_DAYS, crisis=-1, suicidal=-suicidal),
        stays.select("patient", discharge, discharged=1),
        stays.select("patient", discharge + _AFTER_DISCHARGE_DAYS, discharged=-1),
        stays.select("patient", discharge + 1, first_week=1),
        stays.select("patient", discharge + 8, first_week=-1),
    ]
    states = pl.col("crisis", "suicidal", "discharged", "first_week")
    periods = (
        pl.concat(changes, how="diagonal_relaxed").group_by("patient", "day").agg(states.sum()).sort("patient", "day")
    )
    # A patient's changes sum to zero, so the running sums need no grouping.
    is_last = pl.col("patient").shift(-1).ne_missing(pl.col("patient"))
    stop = pl.when(is_last).then(LAST_DAY + 1).otherwise(day.shift(-1)).clip(upper_bound=LAST_DAY + 1)
    return periods.with_columns(states.cum_sum(), stop=stop).filter(day <= LAST_DAY)


def _draw(rng: np.random.Generator, hazards: pl.DataFrame, name: str) -> pl.DataFrame:
    start = hazards["day"].to_numpy()
    stop = hazards["stop"].to_numpy()
    periods, days = poisson_days(rng, hazards[name].to_numpy() * (stop - start), start, stop)
    return pl.DataFrame({"patient": hazards["patient"].gather(periods), "day": days})


def _first_days_after(entry: Array, events: pl.DataFrame) -> Array:
    """Far in the future for a patient without any."""
    patient = events["patient"].to_numpy()
    day = events["day"].to_numpy()
    is_later = day > entry[patient]
    first = np.full(len(entry), 100 * LAST_DAY)
    np.minimum.at(first, patient[is_later], day[is_later])
    return first
