"""95% intervals for ratios of counts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array

REPLICATES = 1000
Z_95 = 1.959963984540054


class Estimate(NamedTuple):
    """A figure with its 95% interval. Whatever is not defined is NaN."""

    value: float
    low: float
    high: float


UNDEFINED = Estimate(np.nan, np.nan, np.nan)


def resampled_counts(clusters: int, replicates: int, seed: int) -> Iterator[Array]:
    """Per bootstrap replicate, how often each cluster is drawn."""
    rng = np.random.default_rng(seed)
    for _ in range(replicates):
        yield np.bincount(rng.integers(0, clusters, clusters), minlength=clusters)


def percentile_interval(replicates: Array) -> tuple[float, float]:
    """Of the replicates in which the statistic is defined."""
    defined = replicates[np.isfinite(replicates)]
    if not len(defined):
        return np.nan, np.nan
    low, high = np.percentile(defined, [2.5, 97.5])
    return float(low), float(high)


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    """Wilson's score interval of a share of ``count`` units."""
    centre = share + Z_95**2 / (2 * count)
    spread = Z_95 * np.sqrt(share * (1 - share) / count + Z_95**2 / (4 * count**2))
    scale = 1 + Z_95**2 / count
    return max(0.0, float((centre - spread) / scale)), min(1.0, float((centre + spread) / scale))


@dataclass(frozen=True)
class Ratio:
    """A ratio's value, and its replicates as they lean low and high."""

    value: float
    lows: Array
    highs: Array
    least_interval: tuple[float, float] = (np.nan, np.nan)

    def estimate(self) -> Estimate:
        """The interval is that of the replicates, widened to ``least_interval``."""
        if np.isnan(self.value):
            return UNDEFINED
        low, _ = percentile_interval(self.lows)
        _, high = percentile_interval(self.highs)
        least_low, least_high = self.least_interval
        return Estimate(self.value, np.fmin(low, least_low), np.fmax(high, least_high))

    def harmonic_mean(self, other: "Ratio") -> "Ratio":
        """As F1 is of precision and recall. It is 0 where either is 0 or not defined."""
        return Ratio(
            value=float(_harmonic_mean(np.array(self.value), np.array(other.value))),
            lows=_harmonic_mean(self.lows, other.lows),
            highs=_harmonic_mean(self.highs, other.highs),
        )


def _harmonic_mean(first: Array, second: Array) -> Array:
    with np.errstate(invalid="ignore"):
        return np.nan_to_num(2 * first * second / (first + second))


class WeightedSample:
    """Rows of counts, resampled by owner.

    Resampling cannot draw an error that the sample lacks, though one among heavily weighted rows could halve a ratio.
    So each replicate gets Jeffreys's half of an unseen failure for the lower bound, and of a success for the upper.
    """

    def __init__(self, counts: Array, weights: Array, owners: Sequence[str], seed: int) -> None:
        self._counts = counts
        self._weights = weights
        distinct, owner_of = np.unique(owners, return_inverse=True)
        draws = (drawn[owner_of] for drawn in resampled_counts(len(distinct), REPLICATES, seed))
        # The sample's own totals come first, and then those of each replicate.
        self.totals = np.array([weights @ counts, *((drawn * weights) @ counts for drawn in draws)])
        self._unseen = np.random.default_rng(seed).gamma(0.5, size=REPLICATES)

    def ratio(self, part: int, whole: int, *, can_be_anywhere: bool) -> Ratio:
        """Of two columns. A missed mention can be in any row; a false alarm only in one like those that have some."""
        sizes = self._counts[:, whole]
        if not sizes.any():
            return Ratio(np.nan, np.zeros(REPLICATES), np.zeros(REPLICATES))
        weights = self._weights
        failure = self._unseen * (weights if can_be_anywhere else weights[sizes > 0]).max()
        success = self._unseen * weights[sizes > 0].min()
        parts = self.totals[1:, part]
        wholes = self.totals[1:, whole]
        value = self.totals[0, part] / self.totals[0, whole]
        effective_size = (weights @ sizes) ** 2 / (weights**2 @ sizes)  # Kish's
        return Ratio(
            value=value,
            lows=parts / (wholes + failure),
            highs=(parts + success) / (wholes + success),
            least_interval=wilson_interval(value, effective_size),
        )
