"""The pairs of mentions that a link could join, and what its classifier sees of each."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import NO_TOKEN, SpanContext, clipped
from stressorkit.components.spans import Spans
from stressorkit.keys import feature_keys, string_keys
from stressorkit.schema import Link
from stressorkit.text.batch import Batch

_TARGETS_PER_SIDE = 3
_FARTHEST = 3  # sentences
_WORDS_BETWEEN = 8  # that are read from each end
_NEAR_WORDS = 4
_GAP_BANDS = (2, 4, 8, 16, 32)


class Pairs(NamedTuple):
    """Rows of spans, in the order of their sources."""

    source: Array
    target: Array
    rank: Array  # 0 for the next target after the source, -1 for the last one before it, and so on


def candidate_pairs(batch: Batch, spans: Spans, link: Link) -> Pairs:
    """Each span of the link's source category with the nearest few of its target category."""
    sources = np.flatnonzero(spans.within(link.source))
    targets = np.flatnonzero(spans.within(link.target))
    ranks = np.arange(-_TARGETS_PER_SIDE, _TARGETS_PER_SIDE)
    places = np.searchsorted(spans.first[targets], spans.first[sources])[:, None] + ranks
    rows, columns = np.nonzero((places >= 0) & (places < len(targets)))
    pairs = Pairs(sources[rows], targets[places[rows, columns]], ranks[columns])

    notes = batch.tokens.notes[spans.first]
    sentences = batch.sentences.of_token[spans.first]
    is_near = np.abs(sentences[pairs.source] - sentences[pairs.target]) <= _FARTHEST
    is_kept = is_near & (notes[pairs.source] == notes[pairs.target]) & (pairs.source != pairs.target)
    return Pairs(*(column[is_kept] for column in pairs))


def pair_features(batch: Batch, spans: Spans, labels: Mapping[str, Array], pairs: Pairs) -> Array:
    """A row of keys per pair. ``labels`` holds each span's type, assertion and temporality."""
    source = SpanContext(batch, spans[pairs.source])
    target = SpanContext(batch, spans[pairs.target])
    sentence_of = batch.sentences.of_token
    apart = (sentence_of[target.spans.first] - sentence_of[source.spans.first])[:, None]
    rank = pairs.rank[:, None]
    follows = rank >= 0
    gap_first = np.minimum(source.spans.stop, target.spans.stop)[:, None]
    gap_stop = np.maximum(source.spans.first, target.spans.first)[:, None]
    after_first = clipped(gap_first + np.arange(_WORDS_BETWEEN), gap_first, gap_stop)
    before_second = clipped(gap_stop - 1 - np.arange(_WORDS_BETWEEN), gap_first, gap_stop)
    sections = batch.sections.of_token
    columns = [
        feature_keys("sentences apart", apart),
        feature_keys("rank", rank, apart == 0),
        feature_keys("gap", np.digitize(gap_stop - gap_first, _GAP_BANDS), follows),
        feature_keys("same section", sections[source.spans.first, None] == sections[target.spans.first, None]),
        feature_keys("source section", batch.section_kinds[source.spans.first, None]),
        source.bag("after the first", after_first, follows, apart == 0),
        source.bag("before the second", before_second, follows, apart == 0),
        source.bag("before the source", source.left[:, :_NEAR_WORDS]),
        source.bag("after the source", source.right[:, :_NEAR_WORDS]),
        target.bag("target word", target.inside),
    ]
    left = source.words(source.left)
    columns.append(feature_keys("source pair", left[:, :-1], left[:, 1:], where=source.left[:, :-1] != NO_TOKEN))
    for name in ("type", "assertion", "temporality"):
        keys = string_keys(label or "" for label in labels[name])[:, None]
        columns.append(feature_keys(f"source {name}", keys[pairs.source]))
        columns.append(feature_keys(f"target {name}", keys[pairs.target]))
        if name != "type":
            columns.append(feature_keys(f"both {name}", keys[pairs.source], keys[pairs.target]))
    return np.hstack(columns)
