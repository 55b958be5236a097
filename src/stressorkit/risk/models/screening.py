"""Screening: a predictor passes if its cross-validated AUC alone is significantly above one half."""

import numpy as np
from scipy.stats import norm, rankdata

from stressorkit.compiled import Array

MOST_PREDICTORS = 150


class Screen:
    """Holds each fold's Mann-Whitney statistic, so that any set of folds can be screened without the others."""

    def __init__(self, features: Array, columns: Array, labels: Array, folds: Array) -> None:
        self._columns = columns
        self._folds = np.unique(folds)
        self._excess = np.zeros((len(self._folds), len(columns)))  # of the cases' ranks over their mean
        self._variance = np.zeros_like(self._excess)
        for index, fold in enumerate(self._folds):
            is_case = labels[folds == fold]
            ranks = rankdata(features[np.ix_(folds == fold, columns)], axis=0) - (len(is_case) + 1) / 2
            self._excess[index] = ranks[is_case].sum(axis=0)
            self._variance[index] = ranks.var(axis=0) * is_case.sum() * (~is_case).sum() / max(len(is_case) - 1, 1)

    def z_scores(self, without: int | None = None) -> Array:
        """Each fold is scored in the direction that the others show."""
        excess = self._excess[self._folds != without]
        agreeing = (excess * np.sign(excess.sum(axis=0) - excess)).sum(axis=0)
        return agreeing / np.sqrt(np.maximum(self._variance[self._folds != without].sum(axis=0), 1e-12))

    def passing(self, without: int | None = None) -> Array:
        """The columns that pass, or else the best one."""
        z = self.z_scores(without)
        best = np.argsort(-z, kind="stable")[:MOST_PREDICTORS]
        return self._columns[np.sort(best[: max(1, np.count_nonzero(z[best] > norm.isf(0.05)))])]
