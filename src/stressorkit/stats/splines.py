"""Letting an amount of notes or text have any smooth effect in a regression."""

import numpy as np
import polars as pl
from scipy.interpolate import CubicSpline

_MOST_DEGREES = 4
_EVENTS_PER_DEGREE = 15


def degrees_of_freedom(events: int, amounts: int) -> int:
    """For each amount's spline: as many as the rarer outcome can bear, and at least a straight line."""
    return int(np.clip(events // (_EVENTS_PER_DEGREE * max(amounts, 1)), 1, _MOST_DEGREES))


def log_spline(amounts: pl.Series, degrees: int) -> list[pl.Series]:
    """The columns of a natural cubic spline of log(1 + amount), with its knots at evenly spaced quantiles."""
    values = np.log1p(amounts.to_numpy().astype(float))
    knots = np.unique(np.quantile(values, np.linspace(0, 1, degrees + 1)))
    if len(knots) < 2:
        return []
    basis = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")(values)
    return [pl.Series(f"{amounts.name} {number}", basis[:, number]) for number in range(1, len(knots))]
