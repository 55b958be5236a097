"""Patients and their events, as sorted arrays. A day is a count of days since 1970."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from stressorkit.compiled import Array, jit
from stressorkit.errors import InputError

DAYS_PER_YEAR = 365.25
EARLIEST = -(1 << 19)  # some 1,400 years either way
LATEST = (1 << 19) - 1
_DAY_BITS = 20
AGE_BANDS = ("24 and under", "25 to 44", "45 to 64", "65 and over")
_AGE_BAND_STARTS = (25, 45, 65)


def age_bands(ages: Array) -> pl.Series:
    """The one of ``AGE_BANDS`` that each age falls in."""
    return pl.Series(AGE_BANDS).gather(np.digitize(ages, _AGE_BAND_STARTS))


def to_day(day: date) -> int:
    """The count of days since 1970."""
    return (day - date(1970, 1, 1)).days


def to_date(day: int) -> date:
    """The date so many days after the start of 1970."""
    return date(1970, 1, 1) + timedelta(int(day))


def _as_yyyymmdd(dates: pl.Series) -> pl.Series:
    return dates.dt.year() * 10_000 + dates.dt.month().cast(pl.Int32) * 100 + dates.dt.day()


def patient_days(patients: Array, days: Array | int) -> Array:
    """A patient and a day as one number, which sorts by patient and then by day."""
    return (patients.astype(np.int64) << _DAY_BITS) + (np.clip(days, EARLIEST, LATEST) - EARLIEST)


def patients_of(patient_day: Array) -> Array:
    """The patients that ``patient_days`` packed."""
    return patient_day >> _DAY_BITS


def days_of(patient_day: Array) -> Array:
    """The days that ``patient_days`` packed."""
    return (patient_day & ((1 << _DAY_BITS) - 1)) + EARLIEST


@dataclass(frozen=True)
class Rows:
    """Prediction times. Events up to and including ``day`` may be used; the unit of care began on ``start``."""

    patient: Array
    start: Array
    day: Array

    def __len__(self) -> int:
        return len(self.patient)

    def __getitem__(self, chosen: Array | slice) -> "Rows":
        return Rows(self.patient[chosen], self.start[chosen], self.day[chosen])

    @classmethod
    def union(cls, parts: Sequence["Rows"]) -> "Rows":
        """In order of patient and day, which tell a row from any other."""
        joined = cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in ("patient", "start", "day")))
        return joined[np.unique(joined.patient_day, return_index=True)[1]]

    @property
    def patient_day(self) -> Array:
        """Each row's patient and day as one number that sorts."""
        return patient_days(self.patient, self.day)

    def places_in(self, others: "Rows") -> Array:
        """Where these rows stand among others that hold them all."""
        return np.searchsorted(others.patient_day, self.patient_day)


@dataclass(frozen=True)
class Events:
    """In order of patient and day. The value is a visit's days, a concept's count or a screen's answer, or else NaN."""

    patient_day: Array
    code: Array  # an index into codes
    value: Array
    codes: list[str]

    @classmethod
    def of(cls, patient_day: Array, code: Array, value: Array, codes: list[str]) -> "Events":
        """From arrays in any order. They are sorted in place, since they are the largest of a study."""
        order = np.argsort(patient_day, kind="stable")
        for array in (code, value, patient_day):
            array[:] = array[order]
        return cls(patient_day, code, value, codes)

    def distinct_patient_days(self) -> Array:
        return self.patient_day[np.diff(self.patient_day, prepend=-1) != 0]

    def __getitem__(self, chosen: Array) -> "Events":
        return Events(self.patient_day[chosen], self.code[chosen], self.value[chosen], self.codes)

    def having(self, is_wanted: Callable[[str], bool]) -> "Events":
        """The events whose code is wanted, asking only once for each code."""
        return self[np.array([is_wanted(code) for code in self.codes], np.bool_)[self.code]]

    def between(self, patients: Array, first_day: Array | int, last_day: Array | int) -> tuple[Array, Array]:
        """Where each patient's events from one day to another, both included, start and stop."""
        first = np.searchsorted(self.patient_day, patient_days(patients, first_day))
        return first, np.searchsorted(self.patient_day, patient_days(patients, last_day), side="right")

    def columns_of(self, names: Iterable[str], known_as: Callable[[str], str] = str) -> Array:
        """Per code, its place among the names, or -1. ``known_as`` gives the name that a code goes by."""
        place = {name: index for index, name in enumerate(names)}
        return np.array([place.get(known_as(code), -1) for code in self.codes], np.int32)

    def counts(self, first: Array, stop: Array, columns: Array, width: int, *, by_value: bool = False) -> csr_array:
        """A row per range of events, and their counts in the column of each code."""
        sums, found, bounds = _count(first, stop, self.code, self.value, columns, width, by_value)
        return csr_array((sums, found, bounds), shape=(len(first), width)).sorted_indices()


@jit
def _count(
    firsts: Array, stops: Array, codes: Array, values: Array, columns: Array, width: int, by_value: bool
) -> tuple[Array, Array, Array]:
    room = np.minimum(np.maximum(stops - firsts, 0), width).sum()
    sums = np.zeros(room, np.float32)
    found = np.empty(room, np.int32)
    bounds = np.zeros(len(firsts) + 1, np.int32)
    slot_of = np.full(width, -1, np.int64)
    size = 0
    for row in range(len(firsts)):
        for event in range(firsts[row], stops[row]):
            column = columns[codes[event]]
            if column >= 0:
                if slot_of[column] < bounds[row]:
                    slot_of[column] = size
                    found[size] = column
                    size += 1
                sums[slot_of[column]] += values[event] if by_value and values[event] >= 0 else 1
        bounds[row + 1] = size
    return sums[:size], found[:size], bounds


@dataclass(frozen=True)
class Periods:
    """When patients were in observation: the first and last patient_days of periods that do not touch, in order."""

    start: Array
    end: Array

    def last_day(self, patients: Array) -> Array:
        """EARLIEST for a patient without any period."""
        last = self.end[np.searchsorted(self.start, patient_days(patients, LATEST), side="right") - 1]
        return np.where(patients_of(last) == patients, days_of(last), EARLIEST)


@dataclass(frozen=True)
class Records:
    """A data set. A patient is a row number of ``patients``, whose dates are days."""

    patients: pl.DataFrame  # patient_id, birth, sex, race, ethnicity, death, cause, and the keys of extra tables
    events: Events
    concepts: Events | None = None  # the CUIs and stressor types of the notes
    answers: Events | None = None  # each change in a chart's answers, with its new value
    texts: pl.DataFrame | None = None  # patient_day and text, in order
    tables: dict[str, pl.DataFrame] = field(default_factory=dict)  # each with key and day
    periods: Periods | None = None
    screens: Events | None = None  # those of the notes
    titles: dict[str, str] = field(default_factory=dict)  # of codes, where the data set has its own

    def column(self, name: str, rows: Rows) -> pl.Series:
        """A column of ``patients``, with a value for each row."""
        return self.patients[name].gather(rows.patient)

    def ages(self, rows: Rows) -> Array:
        """In completed years; NaN where the birth is unknown."""
        born = self.column("birth", rows).cast(pl.Date)
        now = pl.Series(rows.day, dtype=pl.Int32).cast(pl.Date)
        years = (_as_yyyymmdd(now) - _as_yyyymmdd(born)) // 10_000
        return years.cast(pl.Float64).to_numpy()

    def number_of(self, patient_id: str) -> int:
        """The patient's place in ``patients``; an unknown id is refused."""
        number = self.patients["patient_id"].index_of(patient_id)
        if number is None:
            raise InputError("The data has no patient with that id, so there is nothing to score.")
        return number

    def first_ages(self, rows: Rows) -> Array:
        """When the unit of care began."""
        return self.ages(Rows(rows.patient, rows.start, rows.start))

    def death_days(self) -> Array:
        """Per patient; LATEST for the living."""
        return self.patients["death"].cast(pl.Int64).fill_null(LATEST).to_numpy()

    def has_causes(self) -> bool:
        """Whether any death has a recorded cause."""
        return not self.patients.drop_nulls(["death", "cause"]).is_empty()

    def through(self, day: int) -> "Records":
        """The records as they stood at the end of a day."""
        patients = self.patients.with_columns(pl.when(pl.col("death") <= day).then(pl.col("death", "cause")))
        return replace(self, patients=patients, events=self.events[days_of(self.events.patient_day) <= day])
