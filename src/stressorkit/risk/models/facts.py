"""The facts about a patient that naive Bayes scores."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from stressorkit.compiled import Array
from stressorkit.formats import codes
from stressorkit.risk.diagnoses import MENTAL_HEALTH, MOOD, SUBSTANCE, ccs_group, grouped
from stressorkit.risk.records import EARLIEST, Records, Rows, age_bands
from stressorkit.risk.screens import screen_in
from stressorkit.risk.study import FeatureRules, ModelRules

KINDS = (codes.DIAGNOSIS, codes.DRUG, codes.LAB)
_GROUPS = {"mood": (MOOD,), "substance": (SUBSTANCE,), "mental": MENTAL_HEALTH}


@dataclass(frozen=True)
class Facts:
    """Demographics and codes or, for a simple comparator, only some groups of diagnoses."""

    codes: list[str]
    demographics: list[str]
    groups: list[str]
    by_age_band: bool
    is_grouped: bool = False  # whether a diagnosis counts as its CCS group

    @classmethod
    def of(cls, records: Records, rows: Rows, rules: ModelRules, features: FeatureRules) -> "Facts":
        """The model's groups of diagnoses if it names any, or else the data's codes and these rows' demographics."""
        if rules.groups:
            return cls([], [], list(rules.groups), rules.by_age_band)
        # A screen's codes only say that it was given, and would count that once for each of its items.
        found = [code for code in records.events.codes if code.startswith(KINDS) and not screen_in(code)]
        if features.group_diagnoses:
            found = sorted(set(map(grouped, found)))
        values = [_decades(records, rows), _races(records, rows)] if features.race else [_decades(records, rows)]
        return cls(found, pl.concat(values).unique().sort().to_list(), [], rules.by_age_band, features.group_diagnoses)

    @property
    def coded(self) -> list[str]:
        """The names of those that come from events. They stand before the demographics."""
        return self.groups or self.codes

    @property
    def names(self) -> list[str]:
        return [*self.coded, *self.demographics]

    def columns(self, records: Records) -> Array:
        """Per code of the records, the place of its fact, or -1."""
        if not self.groups:
            return records.events.columns_of(self.codes, grouped if self.is_grouped else str)
        place: dict[int | None, int] = {ccs: at for at, group in enumerate(self.groups) for ccs in _GROUPS[group]}
        return np.array([place.get(ccs_group(code), -1) for code in records.events.codes], np.int32)

    def strata(self, records: Records, rows: Rows) -> pl.Series:
        """Each has partial scores of its own."""
        sex = records.column("sex", rows)
        return sex + ", " + age_bands(records.first_ages(rows)) if self.by_age_band else sex

    def demographic_flags(self, records: Records, rows: Rows) -> csr_array:
        """Which of the demographic facts each row has."""
        if not self.demographics:
            return csr_array((len(rows), 0), dtype=np.float32)
        place = {name: index for index, name in enumerate(self.demographics)}
        values = (_decades(records, rows), _races(records, rows))
        columns = np.array([value.replace_strict(place, default=-1) for value in values], np.int32)
        cells = np.nonzero(columns >= 0)[1].astype(np.int32), columns[columns >= 0]
        return csr_array((np.ones(len(cells[0]), np.float32), cells), shape=(len(rows), len(place)))

    def flags(self, records: Records, rows: Rows) -> csr_array:
        """Which facts each row has by its day."""
        window = records.events.between(rows.patient, EARLIEST, rows.day)
        coded = records.events.counts(*window, self.columns(records), len(self.coded)).sign()
        return csr_array(hstack([coded, self.demographic_flags(records, rows)]))


def _decades(records: Records, rows: Rows) -> pl.Series:
    """Of the age at the start: that at the end would tell that a case's record was cut short."""
    decades = pl.Series(records.first_ages(rows) // 10 * 10).cast(pl.Int32).cast(pl.String)
    return "age at first record: " + decades + "s"


def _races(records: Records, rows: Rows) -> pl.Series:
    return "race: " + records.column("race", rows)
