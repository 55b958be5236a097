"""Scored rows, pooled into the fewest groups that keep every metric exact.

A bootstrap replicate is then only a new weight per group, and all replicates of a batch are computed at once.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from stressorkit.compiled import Array
from stressorkit.stats.intervals import resampled_counts
from stressorkit.stats.loess import loess, loess_kernel

_LOESS_BINS = 200
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Scored:
    """A row per prediction."""

    outcome: Array
    score: Array
    patient: Array
    weight: Array | None = None

    @property
    def weights(self) -> Array:
        """1 for every row, if none were given."""
        return np.ones(len(self.score)) if self.weight is None else self.weight

    def __getitem__(self, chosen: Array) -> "Scored":
        weight = None if self.weight is None else self.weight[chosen]
        return Scored(self.outcome[chosen], self.score[chosen], self.patient[chosen], weight)


class Counts(NamedTuple):
    """A row per group, and a column per replicate."""

    controls: Array
    cases: Array


class ScoreGroups:
    """Runs of rows, from the highest score down, and per patient what each run holds.

    A run ends around each score that a case has, at each threshold, and at the edge of each bin of the loess.
    """

    def __init__(self, scored: Scored, thresholds: Sequence[float]) -> None:
        order = np.argsort(-scored.score, kind="stable")
        score = scored.score[order]
        is_case = scored.outcome[order].astype(np.bool_)
        weight = scored.weights[order]
        patients, patient_of_row = np.unique(scored.patient[order], return_inverse=True)

        # A level is the rows of one score.
        level_of_row = np.cumsum(np.diff(score, prepend=np.inf) != 0) - 1
        level_starts = np.flatnonzero(np.diff(level_of_row, prepend=-1))
        share_above = (np.cumsum(weight) - weight)[level_starts] / weight.sum()
        bin_of_level = (share_above * _LOESS_BINS).astype(np.int64)
        has_case = np.bincount(level_of_row, is_case) > 0
        thresholds_reached = np.searchsorted(np.sort(thresholds), score[level_starts], side="right")
        follows_edge = has_case[:-1] | (np.diff(bin_of_level) != 0) | (np.diff(thresholds_reached) != 0)
        opens_group = has_case | np.append(True, follows_edge)
        group_of_row = (np.cumsum(opens_group) - 1)[level_of_row]

        self.scores = score[level_starts[opens_group]]  # the highest of each group
        self._bin_starts = np.flatnonzero(np.diff(bin_of_level[opens_group], prepend=-1))
        bin_of_row = np.unique(bin_of_level, return_inverse=True)[1][level_of_row]
        self._bin_weights = np.bincount(bin_of_row, weight)
        self.bin_scores = np.bincount(bin_of_row, weight * score) / self._bin_weights

        # A row for the controls of each group, and then one for the cases of each.
        cells = (group_of_row + len(self.scores) * is_case, patient_of_row)
        self._members = csr_array((weight, cells), shape=(2 * len(self.scores), len(patients)))

    def draws(self, replicates: int, seed: int) -> Iterator[Array]:
        """Batches of columns that say how often each patient is drawn. The first column has everyone once."""
        patient_count = self._members.shape[1]
        columns = itertools.chain([np.ones(patient_count)], resampled_counts(patient_count, replicates, seed))
        batch_size = max(1, _CELLS_AT_ONCE // max(self._members.shape))
        while batch := list(itertools.islice(columns, batch_size)):
            yield np.ascontiguousarray(np.array(batch, np.float32).T, np.float64)

    def counts(self, drawn: Array) -> Counts:
        """For one batch of ``draws``."""
        return Counts(*(self._members @ drawn).reshape(2, len(self.scores), -1))

    def bin_sizes(self, counts: Counts) -> Array:
        """Per bin of the loess and replicate, the number of rows."""
        return np.add.reduceat(counts.controls + counts.cases, self._bin_starts)

    def smoothed_outcome(self, counts: Counts) -> Array:
        """Per bin and replicate, the loess of the outcome."""
        cases = np.add.reduceat(counts.cases, self._bin_starts)
        return loess(self._kernel, self.bin_scores, self.bin_sizes(counts), cases)

    @cached_property
    def _kernel(self) -> Array:
        return loess_kernel(self.bin_scores, self._bin_weights)
