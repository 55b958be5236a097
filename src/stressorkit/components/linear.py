"""A multinomial logistic regression over feature keys: the first tier's classifier of spans."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.formats.arrays import pack, unpack
from stressorkit.keys import NO_KEY, KeyTable

_LEAST_WEIGHT = 0.01  # smaller ones only make the model larger


@dataclass(frozen=True)
class LinearClassifier:
    labels: Array  # strings; none if the corpus gave none
    keys: Array
    weights: Array  # [key, label]

    @classmethod
    def fit(cls, features: Array, labels: list[str], inverse_penalty: float) -> "LinearClassifier":
        """Learn from a row of keys per label. A key that occurs only once is left out."""
        from scipy.sparse import csr_array
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        names = np.unique(np.array(labels, str))
        keys, counts = np.unique(features[features != NO_KEY], return_counts=True)
        keys = keys[counts > 1]
        if len(names) < 2 or not len(keys):
            return cls(names, keys[:0], np.zeros((0, len(names)), np.float32))
        columns = KeyTable(keys).find(features)
        rows = np.nonzero(columns >= 0)[0].astype(np.int32)
        matrix = csr_array((np.ones(len(rows)), (rows, columns[columns >= 0])), shape=(len(features), len(keys)))
        regression = LogisticRegression(C=inverse_penalty, fit_intercept=False, max_iter=200)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            weights = regression.fit(matrix, np.array(labels, str)).coef_.T
        if len(names) == 2:  # scikit-learn then gives only the second label's log odds
            weights = np.hstack([-weights / 2, weights / 2])
        is_used = np.abs(weights).max(axis=1) >= _LEAST_WEIGHT
        return cls(names, keys[is_used], weights[is_used].round(3).astype(np.float32))

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def column_of(self) -> dict[str, int]:
        """Each label's column among the logits."""
        return {label: column for column, label in enumerate(self.labels.tolist())}

    def logits(self, features: Array) -> Array:
        """Per row of keys, a logit for each label."""
        return _sum_rows(self._table.find(features), self.weights)

    def best(self, logits: Array) -> Array:
        """The likeliest label of each row; None, if no label was learned."""
        if not len(self.labels):
            return np.full(len(logits), None)
        return self.labels.astype(object)[logits.argmax(axis=1)]


def pack_classifiers(classifiers: Mapping[str, LinearClassifier]) -> bytes:
    """Named classifiers as the bytes of one file."""
    parts = ("labels", "keys", "weights")
    return pack({f"{name}.{part}": getattr(one, part) for name, one in classifiers.items() for part in parts})


def unpack_classifiers(content: bytes) -> dict[str, LinearClassifier]:
    """The inverse of ``pack_classifiers``."""
    parts: dict[str, dict[str, Array]] = {}
    for full_name, array in unpack(content).items():
        name, part = full_name.split(".")
        parts.setdefault(name, {})[part] = array
    return {name: LinearClassifier(**arrays) for name, arrays in parts.items()}


@jit
def _sum_rows(rows: Array, weights: Array) -> Array:
    sums = np.zeros((len(rows), weights.shape[1]), np.float32)
    for index in range(len(rows)):
        for row in rows[index]:
            if row >= 0:
                for label in range(weights.shape[1]):
                    sums[index, label] += weights[row, label]
    return sums
