"""95% intervals for ratios of counts."""

from collections.abc import Iterator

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
