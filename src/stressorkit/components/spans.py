"""Runs of tokens, and the tags that mark them."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.text.layers import Layer
from stressorkit.text.tokens import Tokens


class Tag(IntEnum):
    OUTSIDE = 0
    BEGIN = 1
    INSIDE = 2


TAG_NAMES = ("O", "B", "I")


@dataclass(frozen=True)
class Spans:
    """Runs of tokens from ``first`` up to ``stop``, as columns. The score is NaN where a rule alone found the span."""

    first: Array
    stop: Array
    category: Array  # of names
    score: Array

    @classmethod
    def of(cls, first: Array, stop: Array, category: str) -> "Spans":
        """Spans of one category, without scores."""
        categories = np.empty(len(first), object)
        categories.fill(category)
        return cls(first.astype(np.int64), stop.astype(np.int64), categories, np.full(len(first), np.nan))

    @classmethod
    def none(cls) -> "Spans":
        """No spans."""
        return _NO_SPANS

    @classmethod
    def matched(cls, layer: Layer, category: str, where: Array | None = None) -> "Spans":
        """The matches of a layer; with ``where``, those that start at a flagged token."""
        first = layer.firsts if where is None else layer.firsts[where[layer.firsts]]
        return cls.of(first, first + layer.lengths[first], category)

    @classmethod
    def tagged(cls, tags: Array, sentence_of_token: Array, category: str) -> "Spans":
        """The spans that tags mark. One also begins after an untagged token, and in a new sentence."""
        return cls.of(*_tagged_runs(tags, sentence_of_token), category)

    @classmethod
    def covering(cls, tokens: Tokens, notes: Array, starts: Array, ends: Array, categories: list[str]) -> "Spans":
        """The tokens that each range of a note's characters touches; none, if it holds only white space."""
        first = np.searchsorted(tokens.ends, tokens.note_starts[notes] + starts, side="right")
        stop = np.searchsorted(tokens.starts, tokens.note_starts[notes] + ends)
        return cls(first, stop, np.array(categories, object), np.full(len(first), np.nan))

    @classmethod
    def join(cls, *parts: "Spans") -> "Spans":
        """All the spans, in the order of the text; where two start together, in the order of the parts."""
        joined = cls(
            np.concatenate([part.first for part in parts]),
            np.concatenate([part.stop for part in parts]),
            np.concatenate([part.category for part in parts]),
            np.concatenate([part.score for part in parts]),
        )
        return joined[np.argsort(joined.first, kind="stable")]

    def __len__(self) -> int:
        return len(self.first)

    def __getitem__(self, chosen: Array) -> "Spans":
        return Spans(self.first[chosen], self.stop[chosen], self.category[chosen], self.score[chosen])

    def within(self, category: str) -> Array:
        """Which spans are of the category."""
        return self.category == category

    def tags(self, token_count: int) -> Array:
        """A ``Tag`` for every token of the batch."""
        return _tags(self.first, self.stop, token_count)

    def peak(self, values: Array) -> Array:
        """The highest of the tokens' values in each span."""
        return _peak(self.first, self.stop, values)

    def scored(self, presence: Array) -> "Spans":
        """The spans, each scored by its likeliest token."""
        return replace(self, score=self.peak(presence).astype(np.float64))

    def overlapped(self, others: "Spans") -> tuple[Array, Array]:
        """Per span, the range of ``others`` that share a token with it. The others must be in order and apart."""
        return np.searchsorted(others.stop, self.first, side="right"), np.searchsorted(others.first, self.stop)

    def overlaps(self, others: "Spans") -> Array:
        """Which spans share a token with one of ``others``, which must be in order and apart."""
        begin, end = self.overlapped(others)
        return end > begin

    def fill_in(self, others: "Spans") -> "Spans":
        """These spans, plus those of the others that overlap none of them."""
        return Spans.join(self, others[~others.overlaps(self)]) if len(others) else self


_NO_SPANS = Spans.of(np.empty(0), np.empty(0), "")


@jit
def _tagged_runs(tags: Array, sentence_of: Array) -> tuple[Array, Array]:
    firsts = []
    stops = []
    for token in range(len(tags)):
        if not tags[token]:
            continue
        follows_tagged = token > 0 and tags[token - 1] and sentence_of[token - 1] == sentence_of[token]
        if tags[token] == Tag.BEGIN or not follows_tagged:
            firsts.append(token)
            stops.append(token + 1)
        else:
            stops[-1] = token + 1
    return np.array(firsts), np.array(stops)


@jit
def _tags(firsts: Array, stops: Array, token_count: int) -> Array:
    tags = np.zeros(token_count, np.uint8)
    for span in range(len(firsts)):
        for token in range(firsts[span], stops[span]):
            tags[token] = Tag.BEGIN if token == firsts[span] else Tag.INSIDE
    return tags


@jit
def _peak(firsts: Array, stops: Array, values: Array) -> Array:
    peaks = np.zeros(len(firsts), np.float32)
    for span in range(len(firsts)):
        for token in range(firsts[span], stops[span]):
            peaks[span] = max(peaks[span], values[token])
    return peaks
