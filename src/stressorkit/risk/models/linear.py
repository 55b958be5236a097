"""Penalised logistic regression."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from stressorkit.compiled import Array
from stressorkit.risk.models.matrix import Examples, SingleLearner, Stack


@dataclass(frozen=True)
class Linear:
    """A logistic regression whose weights apply to the features as they are given."""

    weights: Array
    intercept: float

    def predict(self, features: Array) -> Array:
        # A matrix product would round a row's sum differently from batch to batch.
        return expit(np.einsum("ij,j->i", features, self.weights) + self.intercept)


class LassoLearner(SingleLearner):
    name = "lasso"
    description = "logistic regression with a lasso penalty"
    stored_classes = (Stack, Linear)
    default_size = 4
    size_means = "divisor of the penalty that noise alone rarely overcomes"
    lasso_share = 1.0

    def fit(self, examples: Examples, size: int) -> Linear:
        """Fit on standardised features, and fold that scaling into the weights."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.linear_model import LogisticRegression

        features = examples.features
        labels = examples.labels
        centre = features.mean(axis=0)
        spread = np.maximum(features.std(axis=0), 1e-3)
        noise = np.sqrt(2 * np.log(features.shape[1] + 1) * labels.var() * len(labels))
        model = LogisticRegression(
            C=size / noise, l1_ratio=self.lasso_share, solver="saga", tol=5e-3, max_iter=40, random_state=examples.seed
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit((features - centre) / spread, labels)
        weights = model.coef_[0].astype(np.float64) / spread
        return Linear(weights, float(model.intercept_[0] - weights @ centre))


class ElasticNetLearner(LassoLearner):
    name = "elastic_net"
    description = "logistic regression with an elastic-net penalty that is half lasso"
    lasso_share = 0.5
