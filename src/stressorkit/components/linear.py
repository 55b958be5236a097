"""A multinomial logistic regression over feature keys: the first tier's classifier of spans."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array, jit, softmax
from stressorkit.components.examples import Example
from stressorkit.components.training_on import NOTICEABLE_ERROR, freedom_of, indicator_matrix, softmax_change
from stressorkit.formats.arrays import pack, unpack
from stressorkit.keys import NO_KEY, KeyTable

_LEAST_WEIGHT = 0.01  # smaller ones only make the model larger


class LabelledRows(NamedTuple):
    """What a classifier learns from: a row for each span, or for each pair of spans."""

    features: Array  # keys
    labels: Array  # strings
    is_rehearsed: Array  # as the row's ``Example`` is
    importance: Array

    @classmethod
    def of(cls, examples: Sequence[Example], features: Sequence[Array], labels: Sequence[str | None]) -> "LabelledRows":
        """From the features of each example, and the labels of all their rows. A row labelled None is left out."""
        counts = [len(rows) for rows in features]
        is_labelled = np.array([label is not None for label in labels], np.bool_)
        return cls(
            features=np.vstack(features)[is_labelled],
            labels=np.array([label for label in labels if label is not None], str),
            is_rehearsed=np.repeat([example.is_rehearsed for example in examples], counts)[is_labelled],
            importance=np.repeat([example.importance for example in examples], counts)[is_labelled],
        )


@dataclass(frozen=True)
class LinearClassifier:
    labels: Array  # strings; none if the corpus gave none
    keys: Array
    weights: Array  # [key, label]

    @classmethod
    def fit(
        cls, rows: LabelledRows, inverse_penalty: float, earlier: "LinearClassifier | None" = None
    ) -> "LinearClassifier":
        """Learn afresh, or train on from an ``earlier`` classifier. Afresh, a key that counts only once is left out."""
        if earlier:
            return earlier._trained_on(rows, inverse_penalty) if len(rows.labels) else earlier

        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        names = np.unique(rows.labels)
        features = rows.features
        is_key = features != NO_KEY
        keys, key_numbers = np.unique(features[is_key], return_inverse=True)
        keys = keys[np.bincount(key_numbers, np.repeat(rows.importance, is_key.sum(axis=1))) > 1]
        if len(names) < 2 or not len(keys):
            return cls(names, keys[:0], np.zeros((0, len(names)), np.float32))
        matrix = indicator_matrix(KeyTable(keys).find(features), len(keys)).astype(np.float64)
        matrix.sum_duplicates()
        regression = LogisticRegression(C=inverse_penalty, fit_intercept=False, max_iter=200)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            weights = regression.fit(matrix, rows.labels, rows.importance).coef_.T
        if len(names) == 2:  # scikit-learn then gives only the second label's log odds
            weights = np.hstack([-weights / 2, weights / 2])
        is_used = np.abs(weights).max(axis=1) >= _LEAST_WEIGHT
        return cls(names, keys[is_used], weights[is_used].round(3).astype(np.float32))

    def _trained_on(self, rows: LabelledRows, inverse_penalty: float) -> "LinearClassifier":
        """The classifier after a site's rows, with any labels that they bring."""
        labels = np.append(self.labels, np.setdiff1d(rows.labels, self.labels))
        new_labels = ((0, 0), (0, len(labels) - len(self.labels)))
        logits = np.pad(self.logits(rows.features), new_labels)
        wanted = (rows.labels[:, None] == labels).astype(np.float32)
        if len(self.labels):
            wanted[rows.is_rehearsed] = np.pad(softmax(self.logits(rows.features[rows.is_rehearsed])), new_labels)
        is_wrong = ~rows.is_rehearsed & (np.abs(wanted - softmax(logits)).max(axis=1) > NOTICEABLE_ERROR)
        changing = np.setdiff1d(rows.features[is_wrong], [NO_KEY])
        matrix = indicator_matrix(KeyTable(changing).find(rows.features), len(changing))
        freedom = freedom_of(matrix, rows.is_rehearsed)
        change = softmax_change((matrix * freedom).tocsr(), logits, wanted, rows.importance, 1 / inverse_penalty)

        keys = np.union1d(self.keys, changing)
        weights = np.zeros((len(keys), len(labels)), np.float32)
        weights[np.searchsorted(keys, self.keys), : len(self.labels)] = self.weights
        weights[np.searchsorted(keys, changing)] += (freedom[:, None] * change).round(3)
        return LinearClassifier(labels, keys, weights)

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
    return pack(
        {f"{name}.{part}": getattr(classifier, part) for name, classifier in classifiers.items() for part in parts}
    )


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
