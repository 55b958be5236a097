"""The learners that take a matrix. Each has one setting, its size, which ``--tune`` searches."""

import math
import warnings
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import expit

from stressorkit.compiled import Array, jit

# For trees, the fewest rows in a leaf; for penalised regression, the weakness of the penalty; for the LSTM, its units.
DEFAULT_SIZES = {"forest": 16, "lightgbm": 32, "lasso": 4, "elastic_net": 4, "lstm": 32}
_TREES = 100


class Predictor(Protocol):
    def predict(self, features: Array) -> Array:
        """The probability of the outcome, at the training sample's rate."""


@dataclass(frozen=True)
class Linear:
    weights: Array
    intercept: float

    def predict(self, features: Array) -> Array:
        return expit((features * self.weights).sum(axis=1) + self.intercept)


def fit_penalised(features: Array, labels: Array, lasso_share: float, size: int, seed: int) -> Linear:
    """At size 1 the penalty is the one that noise alone rarely overcomes."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    centre, spread = features.mean(axis=0), np.maximum(features.std(axis=0), 1e-3)
    noise = np.sqrt(2 * np.log(features.shape[1] + 1) * labels.var() * len(labels))
    model = LogisticRegression(
        C=size / noise, l1_ratio=lasso_share, solver="saga", tol=5e-3, max_iter=40, random_state=seed
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((features - centre) / spread, labels)
    weights = model.coef_[0].astype(np.float64) / spread
    return Linear(weights, float(model.intercept_[0] - weights @ centre))


@dataclass(frozen=True)
class Forest:
    """scikit-learn's trees as plain arrays, which outlast its versions. A leaf has no children and a probability."""

    roots: Array
    children: Array
    columns: Array
    values: Array  # a threshold, or a leaf's probability

    def predict(self, features: Array) -> Array:
        if self.columns.max() >= features.shape[1] or self.children.max() >= len(self.values):
            raise ValueError("the forest does not fit the features")
        return _average_leaf(np.ascontiguousarray(features), self.roots, self.children, self.columns, self.values)


@jit
def _average_leaf(features: Array, roots: Array, children: Array, columns: Array, values: Array) -> Array:
    means = np.zeros(len(features))
    for row in range(len(features)):
        for node in roots:
            while children[node, 0] > node:
                node = children[node, int(features[row, columns[node]] > values[node])]
            means[row] += values[node]
    return means / len(roots)


def fit_forest(features: Array, labels: Array, size: int, seed: int) -> Forest:
    from sklearn.ensemble import RandomForestClassifier

    # Of thousands of period features few matter, and the usual square root would rarely offer a split one of them.
    tried = max(math.isqrt(features.shape[1]), features.shape[1] // 10)
    forest = RandomForestClassifier(
        _TREES, min_samples_leaf=size, max_features=tried, max_samples=0.5, n_jobs=-1, random_state=seed
    )
    trees = [tree.tree_ for tree in forest.fit(features, labels).estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = [
        np.column_stack([t.children_left, t.children_right]) + root for t, root in zip(trees, roots, strict=True)
    ]
    values = [np.where(tree.children_left < 0, tree.value[:, 0, 1], tree.threshold) for tree in trees]
    return Forest(roots, np.vstack(children), np.concatenate([tree.feature for tree in trees]), np.concatenate(values))


@dataclass(frozen=True)
class Boosted:
    text: str  # LightGBM's own format

    def predict(self, features: Array) -> Array:
        from lightgbm import Booster

        return np.asarray(Booster(model_str=self.text).predict(features))


def fit_boosted(features: Array, labels: Array, size: int, seed: int) -> Boosted:
    import lightgbm

    settings = {
        "objective": "binary",
        "learning_rate": 0.05,
        "num_leaves": 8,
        "min_data_in_leaf": size,
        "lambda_l2": 10,
    }
    settings |= {"feature_fraction": 0.3, "max_bin": 31, "seed": seed, "deterministic": True, "force_col_wise": True}
    booster = lightgbm.train({**settings, "verbose": -1}, lightgbm.Dataset(features, labels.astype(float)), _TREES)
    return Boosted(booster.model_to_string())
