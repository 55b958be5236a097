"""Runs of tokens, and how they come from tags and probabilities."""

from dataclasses import dataclass, replace

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.mention import CATEGORIES
from stressorkit.text.batch import Layer
from stressorkit.text.tokens import Tokens

OUTSIDE, BEGIN, INSIDE = range(3)
TAGS = ("O", "B", "I")


@dataclass(frozen=True)
class Spans:
    """Runs of tokens from ``first`` up to ``stop``. The score is NaN where a rule alone found the span."""

    first: Array
    stop: Array
    category: Array  # an index into CATEGORIES
    score: Array

    @classmethod
    def of(cls, first: Array, stop: Array, category: str, score: Array | None = None) -> "Spans":
        score = np.full(len(first), np.nan) if score is None else score
        codes = np.full(len(first), CATEGORIES.index(category))
        return cls(first.astype(np.int64), stop.astype(np.int64), codes, score)

    @classmethod
    def matched(cls, layer: Layer, category: str, where: Array) -> "Spans":
        """The matches of a layer that start at a flagged token."""
        first = layer.covered[(layer.lengths[layer.covered] > 0) & where[layer.covered]]
        return cls.of(first, first + layer.lengths[first], category)

    @classmethod
    def covering(cls, tokens: Tokens, notes: Array, starts: Array, ends: Array, categories: Array) -> "Spans":
        """The tokens that each range of characters touches; none, if it holds only white space."""
        first = np.searchsorted(tokens.ends, tokens.note_starts[notes] + starts, side="right")
        stop = np.searchsorted(tokens.starts, tokens.note_starts[notes] + ends)
        return cls(first, stop, categories.astype(np.int64), np.full(len(first), np.nan))

    @classmethod
    def join(cls, *parts: "Spans") -> "Spans":
        """All the spans, in the order of the text."""
        joined = cls(*(np.concatenate(column) for column in zip(*(vars(part).values() for part in parts), strict=True)))
        return joined[np.lexsort((joined.category, joined.first))]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Array) -> "Spans":
        return Spans(self.first[chosen], self.stop[chosen], self.category[chosen], self.score[chosen])

    def within(self, category: str) -> Array:
        return np.equal(self.category, CATEGORIES.index(category))

    def tags(self, token_count: int) -> Array:
        return _tags(self.first, self.stop, token_count)

    def peak(self, values: Array) -> Array:
        """The highest of the tokens' values in each span."""
        return _peak(self.first, self.stop, values.astype(np.float32, copy=False))

    def scored(self, presence: Array) -> "Spans":
        return replace(self, score=self.peak(presence).astype(np.float64))

    def overlaps(self, other: "Spans") -> Array:
        """Which of these spans share a token with one of ``other``, whose spans are in order and apart."""
        return np.searchsorted(other.first, self.stop) > np.searchsorted(other.stop, self.first, side="right")

    def fill_in(self, others: "Spans") -> "Spans":
        """These spans, plus those of the others that overlap none of them."""
        return Spans.join(self, others[~others.overlaps(self)])


def spans_of_tags(tags: Array, sentence_of: Array, category: str) -> Spans:
    tagged = np.flatnonzero(tags)
    # A span also begins after an untagged token, and in a new sentence.
    begins = (tags[tagged] == BEGIN) | (np.diff(tagged + sentence_of[tagged], prepend=-2) > 1)
    return Spans.of(tagged[begins], tagged[np.roll(begins, -1)] + 1, category)


def likely_spans(probabilities: Array, sentence_of: Array, threshold: float, category: str) -> Spans:
    """Each run of tokens whose likeliest reaches the threshold, as far as tokens stay half as likely as that one."""
    return spans_of_tags(_likely_tags(probabilities, sentence_of, threshold), sentence_of, category)


@jit
def _likely_tags(probabilities: Array, sentence_of: Array, threshold: float) -> Array:
    count = len(probabilities)
    tags, presence = np.zeros(count, np.uint8), 1 - probabilities[:, OUTSIDE]
    first = 0
    while first < count:
        stop, top = first + 1, first
        if presence[first] >= threshold / 2:
            while stop < count and sentence_of[stop] == sentence_of[first] and presence[stop] >= threshold / 2:
                if probabilities[stop, BEGIN] > probabilities[stop, INSIDE]:
                    break
                top, stop = stop if presence[stop] > presence[top] else top, stop + 1
        if presence[top] >= threshold:
            left, right = top, top + 1
            while left > first and presence[left - 1] >= presence[top] / 2:
                left -= 1
            while right < stop and presence[right] >= presence[top] / 2:
                right += 1
            tags[left:right], tags[left] = INSIDE, BEGIN
        first = stop
    return tags


@jit
def _tags(firsts: Array, stops: Array, token_count: int) -> Array:
    tags = np.zeros(token_count, np.uint8)
    for index in range(len(firsts)):
        for token in range(firsts[index], stops[index]):
            tags[token] = BEGIN if token == firsts[index] else INSIDE
    return tags


@jit
def _peak(firsts: Array, stops: Array, values: Array) -> Array:
    peaks = np.zeros(len(firsts), np.float32)
    for index in range(len(firsts)):
        for token in range(firsts[index], stops[index]):
            peaks[index] = max(peaks[index], values[token])
    return peaks
