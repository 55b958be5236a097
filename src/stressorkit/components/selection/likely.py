"""Spans from each token's probabilities, where there is no best path to follow."""

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.components.analysis import Tagging
from stressorkit.components.spans import Spans, Tag


def likely_spans(tagging: Tagging, sentence_of_token: Array, threshold: float, category: str) -> Spans:
    """Each run of tokens whose likeliest reaches the threshold, as far as tokens stay half as likely as that one."""
    tags = _likely_tags(tagging.probabilities, tagging.presence, sentence_of_token, threshold)
    return Spans.tagged(tags, sentence_of_token, category)


@jit
def _likely_tags(probabilities: Array, presence: Array, sentence_of: Array, threshold: float) -> Array:
    tags = np.zeros(len(presence), np.uint8)
    first = 0
    while first < len(presence):
        stop = first + 1
        if presence[first] >= threshold / 2:
            while stop < len(presence) and sentence_of[stop] == sentence_of[first]:
                begins_anew = probabilities[stop, Tag.BEGIN] > probabilities[stop, Tag.INSIDE]
                if begins_anew or presence[stop] < threshold / 2:
                    break
                stop += 1
            _tag_around_peak(presence[first:stop], threshold, tags[first:stop])
        first = stop
    return tags


@inline
def _tag_around_peak(presence: Array, threshold: float, tags: Array) -> None:
    peak = presence.argmax()
    if presence[peak] >= threshold:
        first = peak
        while first > 0 and presence[first - 1] >= presence[peak] / 2:
            first -= 1
        stop = peak + 1
        while stop < len(presence) and presence[stop] >= presence[peak] / 2:
            stop += 1
        tags[first:stop] = Tag.INSIDE.value
        tags[first] = Tag.BEGIN
