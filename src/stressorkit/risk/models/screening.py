"""Screening: choosing predictors by what each shows alone, in folds that did not set its direction."""

import numpy as np
from scipy.stats import norm, rankdata

from stressorkit.compiled import Array
from stressorkit.risk.models.learner import Matrix

MOST_PREDICTORS = 150
# Among thousands of codes the few that matter are drowned, above all for a network, and trees take long to find them.
MANY_CODES = 200
MOST_CODES = 500
FEWEST_CODES = 40


class Screen:
    """Holds each fold's statistic, so that any set of folds can be screened without the others."""

    def __init__(self, matrix: Matrix, columns: Array, labels: Array, folds: Array, *, by_rank: bool = True) -> None:
        """By rank, the statistic is Mann and Whitney's, which tests the AUC. Otherwise it compares means."""
        self._columns = columns
        self._folds = np.unique(folds)
        self._excess = np.zeros((len(self._folds), len(columns)))  # of the cases over the mean
        self._variance = np.zeros_like(self._excess)
        for index, fold in enumerate(self._folds):
            is_case = labels[folds == fold]
            values = matrix.values(columns, folds == fold)
            if by_rank:
                values = rankdata(values, axis=0)
            self._excess[index] = (values[is_case] - values.mean(axis=0)).sum(axis=0)
            self._variance[index] = values.var(axis=0) * is_case.sum() * (~is_case).sum() / max(len(is_case) - 1, 1)

    def z_scores(self, without: int | None = None) -> Array:
        """Each fold is scored in the direction that the others show."""
        excess = self._excess[self._folds != without]
        agreeing = (excess * np.sign(excess.sum(axis=0) - excess)).sum(axis=0)
        return agreeing / np.sqrt(np.maximum(self._variance[self._folds != without].sum(axis=0), 1e-12))

    def passing(self, without: int | None = None) -> Array:
        """The columns whose cross-validated AUC is significantly above one half, or else the best one."""
        return self._best(without, norm.isf(0.05), 1, MOST_PREDICTORS)

    def strongest_codes(self, without: int | None = None) -> Array:
        """The bar is high, since there are so many, and one patient's rows repeat them."""
        return self._best(without, 4, FEWEST_CODES, MOST_CODES)

    def _best(self, without: int | None, least_z: float, fewest: int, most: int) -> Array:
        z = self.z_scores(without)
        count = np.clip(np.count_nonzero(z > least_z), fewest, most)
        return self._columns[np.sort(np.argsort(-z, kind="stable")[:count])]
