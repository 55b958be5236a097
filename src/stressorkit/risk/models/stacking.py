"""Weighing the members of a stack by their out-of-fold predictions."""

import numpy as np

from stressorkit.compiled import Array


def log_loss(predictions: Array, labels: Array) -> float:
    """The mean negative log likelihood, clipped so that a sure mistake stays finite."""
    return float(-np.log(np.clip(np.where(labels, predictions, 1 - predictions), 1e-9, None)).mean())


def stacking_weights(predictions: Array, labels: Array) -> Array:
    """The mixture of the columns that has the least log loss. The weights are not negative, and add up to one."""
    from scipy.optimize import minimize

    count = predictions.shape[1]
    if count == 1:
        return np.ones(1)
    solved = minimize(
        lambda weights: log_loss(predictions @ weights, labels),
        np.full(count, 1 / count),
        method="SLSQP",
        bounds=[(0, 1)] * count,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        options={"ftol": 1e-10},
    ).x
    solved = np.where(solved > 1e-6, solved, 0)
    return solved / solved.sum()
