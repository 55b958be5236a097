"""Who the rows are: the groups by which a report describes them and judges fairness."""

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.risk.diagnoses import GROUP, grouped, title_of
from stressorkit.risk.features.block import common_levels
from stressorkit.risk.records import EARLIEST, Records, Rows, age_bands

Levels = dict[str, Array]  # which rows each level holds

# Anxiety, mood, personality, psychosis, alcohol, other substances, and self-injury or thoughts of it.
_DESCRIBED_GROUPS = (651, 657, 658, 659, 660, 661, 662)
_RARE = "other"
DIAGNOSED = "Diagnosed so far"


class Demographics:
    """A race or ethnicity that is rare in the cohort is not named."""

    def __init__(self, records: Records, cohort_rows: Rows) -> None:
        self._records = records
        patients = np.unique(cohort_rows.patient)
        self._common = {
            name: common_levels(records.patients[name].gather(patients), patients) for name in ("race", "ethnicity")
        }

    def of(self, rows: Rows) -> dict[str, Levels]:
        """By the name of each demographic. One that is never recorded is left out."""
        columns = {"Sex": self._records.column("sex", rows), "Age": age_bands(self._records.first_ages(rows))}
        for name, common in self._common.items():
            if common != ["unknown"]:
                values = self._records.column(name, rows)
                columns[name.capitalize()] = values.set(~values.is_in(common), _RARE)
        return {name: _levels(values) for name, values in columns.items()}


def _levels(values: pl.Series) -> Levels:
    return {level: (values == level).to_numpy() for level in values.unique().sort()}


def described(demographics: Demographics, records: Records, rows: Rows) -> dict[str, Levels]:
    """The demographics, and the main groups of diagnoses. Unlike the former's levels, those overlap."""
    return demographics.of(rows) | {DIAGNOSED: earlier_diagnoses(records, rows, _DESCRIBED_GROUPS)}


def earlier_diagnoses(records: Records, rows: Rows, groups: tuple[int, ...]) -> Levels:
    """By the title of each CCS group, the rows that have had one of its diagnoses by their day."""
    names = [f"{GROUP}{group}" for group in groups]
    columns = records.events.columns_of(names, grouped)
    members = records.events[(columns >= 0)[records.events.code]]
    counts = members.counts(*members.between(rows.patient, EARLIEST, rows.day), columns, len(names))
    return dict(zip((title_of(name) or name for name in names), counts.astype(np.bool_).toarray().T, strict=True))
