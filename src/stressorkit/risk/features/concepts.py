"""The notes' CUIs: TF-IDF, reduced by LSA, as totals or period by period."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from stressorkit.compiled import Array, jit
from stressorkit.formats import codes
from stressorkit.risk.features.block import common_codes, lookback
from stressorkit.risk.records import Events, Records, Rows
from stressorkit.risk.study import FeatureRules


def concepts_in(records: Records) -> Events:
    """The CUIs and stressor types of the notes, which must have been read already."""
    assert records.concepts is not None
    return records.concepts


@dataclass(frozen=True)
class ConceptSpace:
    """Fitted on the totals of the look-back, and then applied to any period."""

    cuis: list[str]
    idf: Array
    components: Array

    @classmethod
    def fit(cls, records: Records, rows: Rows, rules: FeatureRules, seed: int) -> "ConceptSpace | None":
        """Learn the IDF and the LSA components, or give None if no CUI is common enough."""
        from sklearn.feature_extraction.text import TfidfTransformer
        from sklearn.utils.extmath import randomized_svd

        events = concepts_in(records)
        if not (cuis := common_codes(events, rows, rules.lookback_days, (codes.CUI,), None)):
            return None
        counts = events.counts(
            *lookback(events, rows, rules.lookback_days), events.columns_of(cuis), len(cuis), by_value=True
        )
        weighting = TfidfTransformer().fit(counts)
        directions = randomized_svd(weighting.transform(counts), min(rules.components, len(cuis)), random_state=seed)[2]
        return cls(cuis, weighting.idf_.astype(np.float32), np.ascontiguousarray(directions.T, np.float32))

    def weighted(self, events: Events, first: Array, stop: Array) -> csr_array:
        """A TF-IDF vector of unit length for each range of events."""
        counts = events.counts(first, stop, events.columns_of(self.cuis), len(self.cuis), by_value=True)
        counts.data *= self.idf[counts.indices]
        lengths = np.sqrt(counts.power(2).sum(axis=1))
        counts.data /= np.repeat(np.maximum(lengths, 1e-12), np.diff(counts.indptr))
        return counts


@dataclass(frozen=True)
class ConceptPeriods:
    """A vector per period, the latest first. A period without concepts is all zeros."""

    space: ConceptSpace
    kind: str  # totals, windows or epochs
    periods: int
    period_days: int  # a window's length, or the gap that parts two epochs
    days: int

    @classmethod
    def of(cls, space: ConceptSpace, kind: str, rules: FeatureRules) -> "ConceptPeriods":
        """With the number and length of periods that the study sets for this kind."""
        lengths = {"totals": rules.lookback_days, "windows": rules.window_days, "epochs": rules.epoch_gap_days}
        return cls(space, kind, 1 if kind == "totals" else rules.periods, lengths[kind], rules.lookback_days)

    @property
    def names(self) -> list[str]:
        components = range(1, self.space.components.shape[1] + 1)
        return [f"{self.kind} {period}, component {at}" for period in range(1, self.periods + 1) for at in components]

    def transform(self, records: Records, rows: Rows) -> Array:
        """The LSA components of each row's periods, side by side."""
        events = concepts_in(records)
        first, stop = lookback(events, rows, self.days)
        if self.kind == "epochs":
            borders = _epoch_borders(events.patient_day, first, stop, self.periods, self.period_days)
        else:
            last_days = rows.day[:, None] - self.period_days * np.arange(self.periods + 1)
            borders = np.maximum(events.between(rows.patient[:, None], 0, last_days)[1], first[:, None])
        weighted = self.space.weighted(events, borders[:, 1:].ravel(), borders[:, :-1].ravel())
        return (weighted @ self.space.components).reshape(len(rows), -1)


@jit
def _epoch_borders(patient_days: Array, firsts: Array, stops: Array, periods: int, gap: int) -> Array:
    """Per row, going back in time: where each epoch stops, and last where the oldest starts."""
    borders = np.empty((len(firsts), periods + 1), np.int64)
    for row in range(len(firsts)):
        event = stops[row]
        for period in range(periods + 1):
            borders[row, period] = event
            event = max(event - 1, firsts[row])
            while event > firsts[row] and patient_days[event] - patient_days[event - 1] <= gap:
                event -= 1
    return borders
