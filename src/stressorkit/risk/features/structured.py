"""Demographics, and counts of diagnoses, drugs, procedures and visits."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array, hstack

from stressorkit.compiled import Array
from stressorkit.formats import codes
from stressorkit.risk.diagnoses import GROUP, grouped
from stressorkit.risk.features.block import common_codes, common_levels, commonest, lookback
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import FeatureRules

KINDS = (codes.DIAGNOSIS, codes.DRUG, codes.PROCEDURE, codes.VISIT)
_WHOLE_LIFE_DAYS = 50_000
_ICD9 = f"{codes.DIAGNOSIS}/ICD9/"
_ICD10 = f"{codes.DIAGNOSIS}/ICD10/"


@dataclass(frozen=True)
class Structured:
    """Age, days in care, demographics, and how often each common code occurs in the look-back."""

    codes: list[str]
    levels: dict[str, list[str]]  # of sex, and perhaps of race
    listed_drugs: list[str]
    days: int
    groups: list[str] = field(default_factory=list)  # of diagnoses, which outlast a change of ICD version or of site

    @classmethod
    def fit(cls, records: Records, rows: Rows, rules: FeatureRules, *, whole_record: bool = False) -> "Structured":
        """Of the whole record, laboratory results count too."""
        events = records.events
        days = _WHOLE_LIFE_DAYS if whole_record else rules.lookback_days
        common = common_codes(events, rows, days, (*KINDS, codes.LAB) if whole_record else KINDS, rules.most_codes)
        demographics = ("sex", "race") if rules.race else ("sex",)
        levels = {name: common_levels(records.column(name, rows), rows.patient) for name in demographics}
        groups = []
        if rules.group_diagnoses:
            if any(code.startswith(_ICD10) for code in events.codes):
                # A model that leant on these would lose its footing when they stop. Their groups go on.
                common = [code for code in common if not (code.startswith(_ICD9) and grouped(code) != code)]
            groups = sorted({group for group in map(grouped, events.codes) if group.startswith(GROUP)})
            counts = events.counts(*lookback(events, rows, days), events.columns_of(groups, grouped), len(groups))
            groups = [groups[column] for column in commonest(counts, rows.patient, None)]
        return cls(common, levels, rules.listed_drugs, days, groups)

    @property
    def names(self) -> list[str]:
        levels = [f"{name}: {level}" for name, levels in self.levels.items() for level in levels]
        listed = ["listed drugs"] if self.listed_drugs else []
        return ["age", "days in care", *levels, *listed, *self.codes, *self.groups]

    def transform(self, records: Records, rows: Rows) -> Array:
        events = records.events
        window = lookback(events, rows, self.days)
        columns = [records.ages(rows), rows.day - rows.start]
        for name, levels in self.levels.items():
            columns += [(records.column(name, rows) == level).to_numpy() for level in levels]
        if self.listed_drugs:
            listed = list(filter(codes.code_list(self.listed_drugs, [codes.DRUG]), events.codes))
            columns.append(np.diff(events.counts(*window, events.columns_of(listed), len(listed)).indptr))
        counts = [
            csr_array(np.column_stack(columns).astype(np.float32)),
            events.counts(*window, events.columns_of(self.codes), len(self.codes)),
            events.counts(*window, events.columns_of(self.groups, grouped), len(self.groups)),
        ]
        return hstack(counts, format="csr").toarray()
