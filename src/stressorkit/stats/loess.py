"""A locally linear curve of an outcome's rate against the score, on rows that are pooled into bins."""

import numpy as np

from stressorkit.compiled import Array

_SPAN = 0.75  # the share of the rows that each point of the curve draws on


def loess_kernel(scores: Array, weights: Array) -> Array:
    """Per bin, tricube weights over the nearest bins that hold the span's share of the rows."""
    distances = np.abs(scores[:, None] - scores)
    nearest_first = distances.argsort(axis=1)
    last_within_span = (np.cumsum(weights[nearest_first], axis=1) >= _SPAN * weights.sum()).argmax(axis=1)
    radius = np.take_along_axis(distances, nearest_first, axis=1)[np.arange(len(scores)), last_within_span]
    relative = (distances / np.maximum(radius, 1e-300)[:, None]).clip(max=1)
    return (1 - relative**3) ** 3


def loess(kernel: Array, scores: Array, sizes: Array, cases: Array) -> Array:
    """The rate at each bin, for each column of counts, by weighted least squares around that bin."""
    offsets = scores - scores[:, None]
    total_weight = kernel @ sizes
    sum_of_offsets = (kernel * offsets) @ sizes
    sum_of_squares = (kernel * offsets**2) @ sizes
    sum_of_cases = kernel @ cases
    sum_of_products = (kernel * offsets) @ cases
    determinant = total_weight * sum_of_squares - sum_of_offsets**2
    has_slope = determinant > 1e-9 * total_weight * sum_of_squares
    on_line = (sum_of_squares * sum_of_cases - sum_of_offsets * sum_of_products) / determinant
    return np.where(has_slope, on_line, sum_of_cases / total_weight).clip(0, 1)
