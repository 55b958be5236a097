"""Cohen's kappa of two sides that each say yes or no."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.stats.intervals import percentile_interval


def kappa(total: Array, agreeing: Array, first_yes: Array, second_yes: Array) -> tuple[float, float, float]:
    """Its value and interval, from counts that hold the sample's own and then those of each replicate.

    Without any disagreement, resampling says nothing of the interval.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        by_chance = (first_yes * second_yes + (total - first_yes) * (total - second_yes)) / total**2
        value, *replicates = (agreeing / total - by_chance) / (1 - by_chance)
    return value, *percentile_interval(np.array(replicates if value < 1 - 1e-9 else []))
