"""Platt's scaling, which turns a span's raw probability into the chance that it is a true mention."""

from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array

_SUREST = 1e-4  # how near to 0 or 1 a raw probability is taken to be


class PlattScaling(NamedTuple):
    slope: float
    intercept: float

    @classmethod
    def fit(cls, scores: Array, is_true: Array) -> "PlattScaling":
        """Learn from the raw scores of spans in notes that were not trained on."""
        from sklearn.linear_model import LogisticRegression

        fitted = LogisticRegression(C=100).fit(_log_odds(scores)[:, None], is_true)
        return cls(round(fitted.coef_.item(), 4), round(fitted.intercept_.item(), 4))

    def apply(self, scores: Array) -> Array:
        """The calibrated scores."""
        return 1 / (1 + np.exp(-self.slope * _log_odds(scores) - self.intercept))


def _log_odds(probabilities: Array) -> Array:
    clipped = np.clip(probabilities, _SUREST, 1 - _SUREST)
    return np.log(clipped / (1 - clipped))
