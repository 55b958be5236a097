"""Cohen's kappa of two sides that each say yes or no."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.stats.intervals import Estimate, percentile_interval

_PERFECT = 1 - 1e-9


def kappa(total: Array, agreeing: Array, first_yes: Array, second_yes: Array) -> Estimate:
    """From counts that hold the sample's own and then those of each replicate."""
    with np.errstate(invalid="ignore", divide="ignore"):
        by_chance = (first_yes * second_yes + (total - first_yes) * (total - second_yes)) / total**2
        kappas = (agreeing / total - by_chance) / (1 - by_chance)
    if kappas[0] < _PERFECT:
        return Estimate(kappas[0], *percentile_interval(kappas[1:]))
    return Estimate(kappas[0], np.nan, np.nan)  # without any disagreement, resampling says nothing of the interval
