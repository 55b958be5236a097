"""Log ratios of prevalence, each shrunk by its own evidence.

Among thousands of codes, many are seen in a few patients only, and their raw ratios are noise. Here all of them
together tell how large true ratios tend to be, and each gets its posterior mean under that prior. The prior is a
mixture of normal curves around zero, as in Stephens's adaptive shrinkage (Biostatistics 2017).
"""

import numpy as np

from stressorkit.compiled import Array

_LOG_RATIOS = np.arange(-60, 61) / 15
_SPREADS = (0.001, 0.1, 0.2, 0.4, 0.8, 1.6)  # the first stands for no effect
_PSEUDO_COUNTS = np.array([2, 0.2, 0.2, 0.2, 0.2, 0.1])  # keep the prior sensible where there are only a few facts
_ITERATIONS = 300


def shrunk_log_ratios(in_cases: Array, in_controls: Array, cases: Array | int, controls: Array | int) -> Array:
    """From how many of the cases, and of the controls, have each fact. A row per stratum shares one prior.

    A code in one of 100,000 controls and in none of 1,000 cases says next to nothing, while a common one stands:

    >>> shrunk_log_ratios(np.array([0, 400]), np.array([1, 20_000]), 1000, 100_000).round(1) + 0
    array([0. , 0.7])
    """
    counts = np.stack(np.broadcast_arrays(in_cases, in_controls, cases, controls), axis=-1)
    is_informative = (counts[..., :2].sum(axis=-1) > 0) & counts[..., 2:].all(axis=-1)
    distinct, place, facts_each = np.unique(counts[is_informative], axis=0, return_inverse=True, return_counts=True)
    likelihood = _likelihood(*np.hsplit(distinct, 4))
    curves = np.exp(-0.5 * (_LOG_RATIOS / np.array(_SPREADS)[:, None]) ** 2)
    curves /= curves.sum(axis=1, keepdims=True)
    under_curves = likelihood @ curves.T

    shares = _PSEUDO_COUNTS / _PSEUDO_COUNTS.sum()
    for _ in range(_ITERATIONS):
        expected_facts = shares * ((facts_each / (under_curves @ shares)) @ under_curves) + _PSEUDO_COUNTS
        shares = expected_facts / expected_facts.sum()
    posterior = likelihood * (shares @ curves)
    means = np.zeros(is_informative.shape)
    means[is_informative] = (posterior @ _LOG_RATIOS / posterior.sum(axis=1))[place]
    return means


def _likelihood(in_cases: Array, in_controls: Array, cases: Array, controls: Array) -> Array:
    """Per fact and log ratio: how likely it is that so many of those who have the fact are cases."""
    log_odds = _LOG_RATIOS + np.log(cases / controls)
    holders = in_cases + in_controls
    binomial = in_cases * log_odds - holders * np.logaddexp(0, log_odds)
    # The binomial takes counts for Poisson ones, which vary more than those of a common fact do.
    log_likelihood = binomial / np.maximum(1 - holders / (cases + controls), 0.1)
    return np.exp(log_likelihood - log_likelihood.max(axis=1, keepdims=True))
