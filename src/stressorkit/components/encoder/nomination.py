"""Which sentences the first tier passes on to the second."""

from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import Analysis
from stressorkit.components.encoder.scout import Scout


class Nominations(NamedTuple):
    sentences: Array  # in order
    is_faint: Array  # for each, whether it is left to the scout


def nominate(analysis: Analysis, scout: Scout | None = None) -> Nominations:
    """The sentences that hold a term that always counts, or a token that the CRF does not rule out."""
    batch = analysis.batch
    least = analysis.settings.nomination
    is_possible = np.zeros(len(batch.tokens), np.bool_)
    is_clear = np.zeros(len(batch.tokens), np.bool_)
    for category, tagging in analysis.taggings.items():
        least_clear = max(least, scout.trusted_below) if scout and category in scout.categories else least
        is_possible |= tagging.presence >= least
        is_clear |= (tagging.presence >= least_clear) | batch.layers[category].counts_always
        if category in batch.site_terms:
            is_clear[batch.site_terms[category].covered] = True
    sentences = np.flatnonzero(batch.sentences.any(is_possible | is_clear))
    return Nominations(sentences, ~batch.sentences.any(is_clear)[sentences])
