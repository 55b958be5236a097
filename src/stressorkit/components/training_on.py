"""What it means for any component to train on from its earlier weights.

The weights change as little as will fit a site's labels. Beside those, the component rehearses some bundled notes, on
which it must go on saying what it said before. So where the site has nothing to correct, nothing changes.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from stressorkit.compiled import Array, softmax

# A weight may change only if it bears on a label whose probability is off by this much.
NOTICEABLE_ERROR = 0.1

_ITERATIONS = 30
_COMMON = 20  # the uses in rehearsed text that double the penalty on changing a feature's weight


def smallest_change(
    loss_and_gradient: Callable[[Array], tuple[float, Array]], shape: tuple[int, ...], penalty: float
) -> Array:
    """The change of weights that minimizes a loss plus ``penalty`` times half its squared length."""
    from scipy.optimize import minimize

    def penalized(flat: Array) -> tuple[float, Array]:
        loss, gradient = loss_and_gradient(flat.reshape(shape).astype(np.float32))
        return loss + penalty / 2 * float(flat @ flat), gradient.ravel() + penalty * flat

    start = np.zeros(shape)
    if not start.size:
        return start.astype(np.float32)
    best = minimize(penalized, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _ITERATIONS})
    return best.x.reshape(shape).astype(np.float32)


def softmax_change(
    features: Any, logits: Array, wanted: Array, importance: Array, penalty: float, may_change: Array | bool = True
) -> Array:
    """For a softmax regression that gives ``logits`` now, and should give the probabilities ``wanted``.

    ``features`` is a dense or sparse matrix, with a row per example. ``may_change`` flags labels.
    """
    weighted = (importance[:, None] * wanted).astype(np.float32)
    weights = importance[:, None].astype(np.float32)

    def loss_and_gradient(change: Array) -> tuple[float, Array]:
        predicted = softmax(logits + features @ change)
        loss = -(weighted * np.log(predicted + 1e-30)).sum(dtype=np.float64)
        return float(loss), (features.T @ (weights * predicted - weighted)) * may_change

    return smallest_change(loss_and_gradient, (features.shape[1], logits.shape[1]), penalty)


def freedom_of(features: Any, is_rehearsed: Array) -> Array:
    """Per column of a sparse matrix, from 0 to 1, how freely its weight may change.

    The change of a common feature reaches much text that is not rehearsed, so corrections are made with rare ones.
    To scale a column by its freedom, and then its fitted change too, is to raise its penalty.
    """
    uses = features.T @ is_rehearsed.astype(np.float32)
    return 1 / np.sqrt(1 + uses / _COMMON)


def indicator_matrix(columns: Array, width: int) -> Any:
    """A sparse matrix with a 1 in each column that a row names. A negative number names none."""
    from scipy.sparse import csr_array

    is_set = columns >= 0
    row_bounds = np.append(0, np.cumsum(is_set.sum(axis=1))).astype(np.int32)
    ones = np.ones(row_bounds[-1], np.float32)
    return csr_array((ones, columns[is_set], row_bounds), shape=(len(columns), width))
