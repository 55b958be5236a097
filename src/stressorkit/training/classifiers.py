"""Training the first tier's classifiers of type, assertion and temporality."""

import warnings
from collections.abc import Sequence

import numpy as np

from stressorkit.classify.cues import find_cues
from stressorkit.classify.features import SpanView, modifier_features, type_features
from stressorkit.classify.labeller import LABELS
from stressorkit.classify.linear import LinearClassifier
from stressorkit.compiled import Array
from stressorkit.keys import KeyTable
from stressorkit.mention import CONCEPT
from stressorkit.recognize.vectors import SignVectors
from stressorkit.training.examples import Example

_INVERSE_PENALTY = {"type": 0.5, "assertion": 0.3, "temporality": 0.1}


def fit_classifiers(examples: Sequence[Example], vectors: SignVectors | None) -> dict[str, LinearClassifier]:
    views = [SpanView(example.batch, example.spans) for example in examples]
    of_type = np.vstack([type_features(view, vectors) for view in views])
    of_modifiers = np.vstack([modifier_features(view, find_cues(view.batch, view.spans)) for view in views])
    mentions = [mention for example in examples for mention in example.mentions]
    classifiers = {}
    for name in LABELS:
        labels = [None if name == "type" and one.category == CONCEPT else getattr(one, name) for one in mentions]
        given = np.array([label is not None for label in labels], np.bool_)
        features = (of_type if name == "type" else of_modifiers)[given]
        classifiers[name] = _fit(features, np.array(list(filter(None, labels)), str), _INVERSE_PENALTY[name])
    return classifiers


def _fit(features: Array, labels: Array, inverse_penalty: float) -> LinearClassifier:
    from scipy.sparse import csr_array
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    names = np.unique(labels)
    keys, counts = np.unique(features[features != 0], return_counts=True)
    keys = keys[counts > 1]
    if len(names) < 2 or not len(keys):
        return LinearClassifier(names, keys[:0], np.zeros((0, len(names)), np.float32))
    columns = KeyTable(keys).find(features)
    cells = np.nonzero(columns >= 0)[0].astype(np.int32), columns[columns >= 0]
    matrix = csr_array((np.ones(len(cells[0])), cells), shape=(len(features), len(keys)))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        weights = LogisticRegression(C=inverse_penalty, fit_intercept=False, max_iter=200).fit(matrix, labels).coef_.T
    if len(names) == 2:
        weights = np.hstack([-weights / 2, weights / 2])
    used = np.abs(weights).max(axis=1) >= 0.01
    return LinearClassifier(names, keys[used], weights[used].round(3).astype(np.float32))
