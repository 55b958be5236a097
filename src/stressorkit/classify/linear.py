"""A multinomial logistic regression over feature keys."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.keys import KeyTable


@dataclass(frozen=True)
class LinearClassifier:
    labels: Array  # strings; none if the corpus gave none
    keys: Array
    weights: Array  # [key, label]

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    def scores(self, features: Array) -> Array:
        """Per row of keys, a logit for each label."""
        return _sum_rows(self._table.find(features), self.weights)


@jit
def _sum_rows(rows: Array, weights: Array) -> Array:
    sums = np.zeros((len(rows), weights.shape[1]), np.float32)
    for index in range(len(rows)):
        for row in rows[index]:
            if row >= 0:
                for label in range(weights.shape[1]):
                    sums[index, label] += weights[row, label]
    return sums
