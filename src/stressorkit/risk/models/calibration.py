"""From a model's score to a probability at the true rate of the outcome."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from stressorkit.compiled import Array

_LEAST_SLOPE = 1e-3  # a score that predicts nothing is flattened, never reversed


def odds_times(risks: Array, factor: float) -> Array:
    """The risks whose odds are so many times those of the given ones."""
    return risks * factor / (1 - risks + risks * factor)


@dataclass(frozen=True)
class Calibration:
    """Both take log odds. Platt's is a logistic regression; the isotonic one is a line through its steps."""

    slope: float
    intercept: float
    steps: Array
    levels: Array

    @classmethod
    def fit(cls, scores: Array, labels: Array, weights: Array) -> "Calibration":
        """Fit both the logistic and the isotonic curve, so that a report can compare them."""
        from sklearn.isotonic import IsotonicRegression
        from sklearn.linear_model import LogisticRegression

        platt = LogisticRegression(C=1e4, solver="newton-cholesky", tol=1e-8).fit(scores[:, None], labels, weights)
        slope = platt.coef_.item()
        intercept = platt.intercept_.item()
        if slope < _LEAST_SLOPE:
            slope = _LEAST_SLOPE
            intercept = logit(np.average(labels, weights=weights)) - _LEAST_SLOPE * scores.mean()
        isotonic = IsotonicRegression().fit(scores, labels, weights)
        return cls(slope, float(intercept), isotonic.X_thresholds_, isotonic.y_thresholds_)

    def with_odds_times(self, factor: float) -> "Calibration":
        """The same curves for an outcome whose odds are so many times as high."""
        return replace(self, intercept=self.intercept + float(np.log(factor)), levels=odds_times(self.levels, factor))

    def apply(self, scores: Array, method: str) -> Array:
        """Probabilities from log odds, by the "isotonic" or else the logistic curve."""
        if method == "isotonic":
            return np.interp(scores, self.steps, self.levels)
        return expit(self.slope * scores + self.intercept)
