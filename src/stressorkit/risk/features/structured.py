"""Demographics, and counts of diagnoses, drugs, procedures and visits."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats import codes
from stressorkit.risk.features.block import common_codes, common_levels, lookback
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import FeatureRules

_KINDS = (codes.DIAGNOSIS, codes.DRUG, codes.PROCEDURE, codes.VISIT)


@dataclass(frozen=True)
class Structured:
    codes: list[str]
    levels: dict[str, list[str]]  # of sex and race
    listed_drugs: list[str]
    days: int

    @classmethod
    def fit(cls, records: Records, rows: Rows, rules: FeatureRules) -> "Structured":
        common = common_codes(records.events, rows, rules.lookback_days, _KINDS, rules.most_codes)
        levels = {name: common_levels(records.column(name, rows).to_list(), rows.patient) for name in ("sex", "race")}
        return cls(common, levels, rules.listed_drugs, rules.lookback_days)

    @property
    def names(self) -> list[str]:
        levels = [f"{name}: {level}" for name, levels in self.levels.items() for level in levels]
        return ["age", "days in care", *levels, *["listed drugs"] * bool(self.listed_drugs), *self.codes]

    def transform(self, records: Records, rows: Rows) -> Array:
        events, window = records.events, lookback(records.events, rows, self.days)
        columns = [records.ages(rows), rows.day - rows.start]
        for name, levels in self.levels.items():
            columns += [(records.column(name, rows) == level).to_numpy() for level in levels]
        if self.listed_drugs:
            is_listed = codes.code_list(self.listed_drugs, [codes.DRUG])
            listed = [code for code in events.codes if is_listed(code)]
            columns.append(np.diff(events.counts(*window, events.columns_of(listed), len(listed)).indptr))
        counts = events.counts(*window, events.columns_of(self.codes), len(self.codes)).toarray()
        return np.hstack([np.column_stack(columns), counts], dtype=np.float32)
