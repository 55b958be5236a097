"""Naive Bayes over the whole record: each fact adds its partial score once, on the day that it first appears."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, hstack

from stressorkit.compiled import Array, jit
from stressorkit.formats import codes
from stressorkit.risk.ccs import ccs_group
from stressorkit.risk.records import EARLIEST, LATEST, Records, Rows, days_of

_KINDS = (codes.DIAGNOSIS, codes.DRUG, codes.LAB)
GROUPS = {"mood": (657,), "substance": (661,), "mental": (*range(650, 664), 670)}
_AGE_BANDS, _BAND_NAMES = (25, 45, 65), ("24 and under", "25 to 44", "45 to 64", "65 and over")


def age_bands(ages: Array) -> pl.Series:
    return pl.Series(_BAND_NAMES).gather(np.digitize(ages, _AGE_BANDS))


@dataclass(frozen=True)
class Facts:
    """What the model scores: demographics and codes or, for a simple comparator, only some groups of diagnoses."""

    codes: list[str]
    demographics: list[str]
    groups: list[str]
    by_age_band: bool

    @classmethod
    def of(cls, records: Records, rows: Rows, groups: list[str], by_age_band: bool) -> "Facts":
        if groups:
            return cls([], [], groups, by_age_band)
        found = [code for code in records.events.codes if code.startswith(_KINDS)]
        return cls(found, sorted(set(pl.concat(_demographics(records, rows)))), [], by_age_band)

    @property
    def names(self) -> list[str]:
        return [*(self.groups or self.codes), *self.demographics]

    def columns(self, records: Records) -> Array:
        if not self.groups:
            return records.events.columns_of(self.codes)
        place = {ccs: index for index, group in enumerate(self.groups) for ccs in GROUPS[group]}
        return np.array([place.get(ccs_group(code), -1) for code in records.events.codes], np.int32)  # type: ignore[arg-type]

    def strata(self, records: Records, rows: Rows) -> pl.Series:
        sex = records.column("sex", rows)
        return sex + ", " + age_bands(_first_ages(records, rows)) if self.by_age_band else sex

    def demographic_flags(self, records: Records, rows: Rows) -> csr_array:
        place = {name: index for index, name in enumerate(self.demographics)}
        values = _demographics(records, rows) if place else []
        columns = np.array([value.replace_strict(place, default=-1) for value in values], np.int64).reshape(
            -1, len(rows)
        )
        cells = np.nonzero(columns >= 0)[1], columns[columns >= 0]
        return csr_array((np.ones(len(cells[0]), np.float32), cells), shape=(len(rows), len(place)))

    def flags(self, records: Records, rows: Rows) -> csr_array:
        """Which facts each row has by its day."""
        window = records.events.between(rows.patient, EARLIEST, rows.day)
        coded = records.events.counts(*window, self.columns(records), len(self.groups or self.codes)).sign()
        return csr_array(hstack([coded, self.demographic_flags(records, rows)]))


def _first_ages(records: Records, rows: Rows) -> Array:
    """The age at the start: that at the end would tell that a case's record was cut short."""
    return records.ages(Rows(rows.patient, rows.start, rows.start))


def _demographics(records: Records, rows: Rows) -> list[pl.Series]:
    decades = pl.Series(_first_ages(records, rows) // 10 * 10).cast(pl.Int32).cast(pl.String)
    return ["race: " + records.column("race", rows), "age at first record: " + decades + "s"]


@dataclass(frozen=True)
class NaiveBayes:
    facts: Facts
    strata: list[str]
    partial_scores: Array  # [stratum, fact]
    uses_highest: bool  # whether a row's score is the highest that it ever reached, rather than its last

    @classmethod
    def fit(cls, facts: Facts, flags: csr_array, strata: pl.Series, labels: Array, uses_highest: bool) -> "NaiveBayes":
        """The log of a fact's prevalence in cases over that in controls, with half a count added to each cell."""
        names, scores = sorted(strata.unique()), []
        for name in names:
            sides = [(strata == name).to_numpy() & (labels == side) for side in (True, False)]
            holders = [side.astype(np.float64) @ flags for side in sides]
            cases, controls = ((held + 0.5) / (side.sum() + 1) for held, side in zip(holders, sides, strict=True))
            # A fact that training never saw says nothing, though the two halves of a count would make it seem to.
            scores.append(np.log(cases / controls) * (holders[0] + holders[1] > 0))
        return cls(facts, names, np.array(scores), uses_highest)

    def _weights(self, records: Records, rows: Rows) -> tuple[Array, Array, Array]:
        """The partial scores with a last row of zeros, each row's place in them, and its score before any event."""
        place = {name: index for index, name in enumerate(self.strata)}
        stratum = self.facts.strata(records, rows).replace_strict(place, default=-1, return_dtype=pl.Int64).to_numpy()
        weights = np.pad(self.partial_scores, ((0, 1), (0, 0)))
        static = weights[:, weights.shape[1] - len(self.facts.demographics) :]
        return weights, stratum, (self.facts.demographic_flags(records, rows) @ static.T)[np.arange(len(rows)), stratum]

    def follow(self, records: Records, rows: Rows, threshold: Array | float = np.inf) -> tuple[Array, Array, Array]:
        """Each row's last and highest running score, and the first day on which it passed the threshold."""
        events, limits = records.events, np.broadcast_to(np.asarray(threshold, np.float64), len(rows)).copy()
        window = events.between(rows.patient, EARLIEST, rows.day)
        inputs = (events.moment, events.code, self.facts.columns(records), *self._weights(records, rows), limits)
        last, highest, crossing = _follow(*window, *inputs)
        return last, highest, np.where(crossing < 0, LATEST, days_of(crossing))

    def score(self, records: Records, rows: Rows) -> Array:
        return self.follow(records, rows)[1 if self.uses_highest else 0]

    def timeline(self, records: Records, row: Rows) -> pl.DataFrame:
        """One row's facts in order, each with its day and partial score."""
        events, (weights, (stratum,), _) = records.events, self._weights(records, row)
        (first,), (stop,) = events.between(row.patient, EARLIEST, row.day)
        static = (
            self.facts.demographic_flags(records, row).indices + len(self.facts.names) - len(self.facts.demographics)
        )
        days = days_of(events.moment[first:stop])
        facts = pl.DataFrame(
            {
                "day": np.append(np.full(len(static), days[0] if len(days) else row.start[0]), days),
                "column": np.append(static, self.facts.columns(records)[events.code[first:stop]]),
            }
        ).filter(pl.col("column") >= 0, pl.col("column").is_first_distinct())
        columns = facts["column"].to_numpy()
        return facts.select(
            "day", fact=pl.Series(self.facts.names).gather(columns), partial_score=weights[stratum, columns]
        )


@jit
def _follow(
    firsts: Array, stops: Array, moments: Array, codes: Array, columns: Array,
    weights: Array, strata: Array, initial: Array, thresholds: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    last, highest, crossing = initial.copy(), initial.copy(), np.full(len(firsts), -1, np.int64)
    counted_for = np.full(weights.shape[1], -1, np.int64)
    for row in range(len(firsts)):
        best, today = -np.inf, 0.0
        for event in range(firsts[row], stops[row]):
            column = columns[codes[event]]
            if column >= 0 and counted_for[column] != row:
                counted_for[column] = row
                today += weights[strata[row], column]
            # A day's events have no order, so the score is read only at the day's end.
            if event + 1 == stops[row] or moments[event + 1] != moments[event]:
                last[row], today = round(last[row] + today, 9), 0.0
                highest[row] = best = max(best, last[row])
                if crossing[row] < 0 and best > thresholds[row]:
                    crossing[row] = moments[event]
    return last, highest, crossing
