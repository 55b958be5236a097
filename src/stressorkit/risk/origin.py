"""What a model keeps of the data that it was fitted on, so that it can be compared with other data."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.risk.records import Records
from stressorkit.stats.samples import fractions_of

_MARKED_PATIENTS = 200
_DISTINCT_MARKS = 2048


@dataclass(frozen=True)
class Marks:
    """Tells whether other data holds the same patients, without telling who they are.

    Some patients are picked by lot, and each leaves one of so few marks that a tenth of all people would match one.
    """

    highest_lot: float
    marks: list[int]

    @classmethod
    def of(cls, records: Records) -> "Marks":
        """The marks of the patients with the lowest lots."""
        lots, marks = _lots_and_marks(records)
        highest = float(np.sort(lots)[:_MARKED_PATIENTS][-1])
        return cls(highest, np.unique(marks[lots <= highest]).tolist())

    def are_in(self, records: Records) -> bool:
        """Whether the records hold clearly more of the marks than chance would give."""
        lots, marks = _lots_and_marks(records)
        found = np.zeros(_DISTINCT_MARKS, np.bool_)
        found[marks[lots <= self.highest_lot]] = True
        by_chance = found.mean()
        # A quarter of the way from chance to certainty, so that a part of the same patients is noticed too.
        return bool(found[self.marks].mean() - by_chance > max((1 - by_chance) / 4, 0.1))


def _lots_and_marks(records: Records) -> tuple[Array, Array]:
    people = records.patients.select(pl.format("{} {}", "patient_id", pl.col("birth").fill_null(0))).to_series()
    return fractions_of(people, "lot"), (fractions_of(people, "mark") * _DISTINCT_MARKS).astype(np.int64)


@dataclass(frozen=True)
class Origin:
    """A summary of the data that a model was fitted or recalibrated on, which names no patient."""

    marks: Marks
    last_day: int  # whose outcomes it learned from
    first_test_day: int | None  # None if no row was held out, as in a recalibration
    matched_years: float | None  # the time in observation that its risks are for, in a matched study of patients
    shares: dict[str, float]  # of its rows with each characteristic that is not rare
    coverage: dict[str, float]  # per kind of code, the share of events that the model knows
