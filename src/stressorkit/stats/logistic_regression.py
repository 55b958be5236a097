"""Logistic regression with standard errors, which scikit-learn does not give. A test holds it to statsmodels."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import orth
from scipy.special import expit, log_expit

from stressorkit.compiled import Array

_MOST_STEPS = 100
_MOST_HALVINGS = 30
_SETTLED = 1e-9  # a step that gains less log likelihood is the last


class LogisticFit(NamedTuple):
    coefficients: Array
    errors: Array


def fit_logistic(design: Array, cases: Array, sizes: Array) -> LogisticFit | None:
    """By Newton's method, for rows that each hold ``cases`` among ``sizes`` units. None, if it does not settle.

    Columns may depend on each other. Where a column separates the outcomes, its error comes out very large.
    """
    basis = orth(design.T @ design)
    independent = design @ basis

    def log_likelihood(coefficients: Array) -> float:
        log_odds = independent @ coefficients
        return cases @ log_expit(log_odds) + (sizes - cases) @ log_expit(-log_odds)

    coefficients = np.zeros(basis.shape[1])
    for _ in range(_MOST_STEPS):
        log_odds = independent @ coefficients
        variances = sizes * expit(log_odds) * expit(-log_odds)
        covariance = _inverse((independent.T * variances) @ independent)
        gradient = independent.T @ (cases - sizes * expit(log_odds))
        step = covariance @ gradient
        if gradient @ step / 2 < _SETTLED:
            return LogisticFit(basis @ (coefficients + step), np.sqrt(np.diag(basis @ covariance @ basis.T)))
        so_far = log_likelihood(coefficients)
        for _ in range(_MOST_HALVINGS):
            if log_likelihood(coefficients + step) >= so_far:
                break
            step /= 2
        coefficients += step
    return None


def _inverse(information: Array) -> Array:
    """A direction in which the data say next to nothing gets a huge variance; a pseudo-inverse would give it none."""
    values, directions = np.linalg.eigh(information)
    return (directions / np.maximum(values, values.max() * 1e-15)) @ directions.T
