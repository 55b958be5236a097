"""95% intervals for ratios of counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array

REPLICATES = 1000
_Z = 1.959963984540054


def resampled_counts(clusters: int, replicates: int, seed: int) -> Iterator[Array]:
    """Per bootstrap replicate, how often each cluster is drawn."""
    rng = np.random.default_rng(seed)
    for _ in range(replicates):
        yield np.bincount(rng.integers(0, clusters, clusters), minlength=clusters)


def percentile_interval(replicates: Array) -> tuple[float, float]:
    """Of the replicates in which the statistic is defined."""
    defined = replicates[np.isfinite(replicates)]
    low, high = np.percentile(defined, [2.5, 97.5]) if len(defined) else (np.nan, np.nan)
    return float(low), float(high)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    centre, scale = share + _Z**2 / (2 * count), 1 + _Z**2 / count
    spread = _Z * np.sqrt(share * (1 - share) / count + _Z**2 / (4 * count**2))
    return max(0.0, float((centre - spread) / scale)), min(1.0, float((centre + spread) / scale))


@dataclass(frozen=True)
class Ratio:
    """A ratio's value, and its replicates as they lean low and high."""

    value: float
    lows: Array
    highs: Array
    least_interval: tuple[float, float] = (np.nan, np.nan)

    def estimate(self) -> tuple[float, float, float]:
        if np.isnan(self.value):
            return np.nan, np.nan, np.nan
        low, high = percentile_interval(self.lows)[0], percentile_interval(self.highs)[1]
        return self.value, np.fmin(low, self.least_interval[0]), np.fmax(high, self.least_interval[1])

    def harmonic_mean(self, other: "Ratio") -> "Ratio":
        with np.errstate(invalid="ignore"):
            pairs = (np.float64(self.value), other.value), (self.lows, other.lows), (self.highs, other.highs)
            value, lows, highs = (np.nan_to_num(2 * first * second / (first + second)) for first, second in pairs)
        return Ratio(float(value), lows, highs)


class WeightedSample:
    """Rows of counts, resampled by owner.

    Resampling cannot draw an error that the sample lacks, though one among heavily weighted rows could halve a ratio.
    So each replicate gets Jeffreys's half of an unseen failure for the lower bound, and of a success for the upper.
    """

    def __init__(self, counts: Array, weights: Array, owners: Sequence[str], seed: int) -> None:
        self._counts, self._weights = counts, weights
        distinct, owner_of = np.unique(owners, return_inverse=True)
        draws = (drawn[owner_of] for drawn in resampled_counts(len(distinct), REPLICATES, seed))
        self.totals = np.array([weights @ counts, *((drawn * weights) @ counts for drawn in draws)])  # its own first
        self._unseen = np.random.default_rng(seed).gamma(0.5, size=REPLICATES)

    def ratio(self, part: int, whole: int, *, can_be_anywhere: bool) -> Ratio:
        """Of two columns. A missed mention can be in any row; a false alarm only in one like those that have some."""
        sizes, weights = self._counts[:, whole], self._weights
        if not sizes.any():
            return Ratio(np.nan, np.zeros(REPLICATES), np.zeros(REPLICATES))
        parts, wholes = self.totals[1:, part], self.totals[1:, whole]
        failure = self._unseen * (weights if can_be_anywhere else weights[sizes > 0]).max()
        success = self._unseen * weights[sizes > 0].min()
        value = self.totals[0, part] / self.totals[0, whole]
        wilson = wilson_interval(value, (weights @ sizes) ** 2 / (weights**2 @ sizes))
        return Ratio(value, parts / (wholes + failure), (parts + success) / (wholes + success), wilson)
