"""The CRF's features, defined once: training spells them out for crfsuite, and the decoder looks them up.

A channel gives every token a key. A feature is such a key, seen from a token at one of the channel's offsets. Stored
weights depend on how a key is made, so a changed feature needs a new name.
"""

from collections.abc import Collection, Iterator
from enum import Enum
from functools import cache
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.crf.decoder import REACH
from stressorkit.components.crf.patterns import proposed_tags
from stressorkit.formats.rules import CUE
from stressorkit.keys import feature_keys, mix, salt
from stressorkit.mention import CONCEPT, STRESSOR, SUICIDE
from stressorkit.settings import BASELINE, EMBEDDINGS, KNOWLEDGE, PATTERNS
from stressorkit.text.batch import Batch
from stressorkit.text.layers import Layer
from stressorkit.text.vectors import MINUS, PLUS, SignVectors

WINDOW = tuple(range(-REACH, REACH + 1))
_HERE = (0,)
_NEAR = (-1, 0, 1)
_PAIR_STARTS = (-2, -1, 0, 1)  # where an n-gram inside the window can start
_TRIPLE_STARTS = (-2, -1, 0)

_PSYCHIATRIC_CONCEPTS = ("mental_disorder", "psychotropic_medication")
_CLUES_PER_TOKEN = (0.0005, 0.004, 0.012, 0.03)
# The bits of a sentence's topics: one per type of concept, one for a stressor term, and one per word list.
_LAST_CONCEPT_BIT = 5
_STRESSOR_BIT = 6
_FIRST_WORD_LIST_BIT = 8


class Evidence(Enum):
    """What a channel gives away. Training hides each kind now and then, so that the CRF learns to do without."""

    WORD = "word"
    LEXICON = "lexicon"


class Unit(Enum):
    """What a channel has one key for."""

    TOKEN = "token"
    WORD = "distinct word"
    SENTENCE = "sentence"  # whose every token sees the key at offset 0


class Channel(NamedTuple):
    keys: Array  # of one feature; or a row for each of several that are alike
    offsets: tuple[int, ...]
    reveals: Evidence | None = None
    per: Unit = Unit.TOKEN
    only: Array | None = None  # the few tokens that the keys belong to, if not to all

    @property
    def key_rows(self) -> Array:
        """The keys, with a row for each feature."""
        return self.keys if self.keys.ndim == 2 else self.keys[None]

    def token_keys(self, batch: Batch) -> Array:
        """For each feature a key for every token, however the channel holds them."""
        if self.per is Unit.WORD:
            return self.key_rows[:, batch.words.of_token]
        if self.per is Unit.SENTENCE:
            return self.key_rows[:, batch.sentences.of_token]
        if self.only is None:
            return self.key_rows
        keys = np.zeros((1, len(batch.tokens)), np.uint64)
        keys[:, self.only] = self.keys
        return keys


_NO_CHANNEL = Channel(np.empty(0, np.uint64), _HERE, only=np.empty(0, np.int64))


def channels(batch: Batch, stages: Collection[str]) -> Iterator[Channel]:
    """The features of the stages that are switched on."""
    if BASELINE in stages:
        yield from _word_channels(batch)
        yield from _ngram_channels(batch)
        yield from _position_channels(batch)
    if KNOWLEDGE in stages:
        yield from _knowledge_channels(batch)
    if EMBEDDINGS in stages and batch.vectors:
        yield from _embedding_channels(batch, batch.vectors)
    if PATTERNS in stages:
        yield from _pattern_channels(batch, with_terms=KNOWLEDGE in stages)


def _word_channels(batch: Batch) -> Iterator[Channel]:
    words = batch.words
    yield Channel(feature_keys("word", words.forms), WINDOW, Evidence.WORD, per=Unit.WORD)
    yield Channel(feature_keys("part", words.parts_of_speech), WINDOW, per=Unit.WORD)
    for name, affixes in (("prefix", words.prefixes), ("suffix", words.suffixes)):
        for size, keys in enumerate(affixes, 1):
            yield Channel(feature_keys(f"{name} {size}", keys), _HERE, per=Unit.WORD)


def _ngram_channels(batch: Batch) -> Iterator[Channel]:
    last_tokens = batch.sentences.bounds[1:] - 1

    def following(keys: Array) -> Array:
        shifted = np.empty_like(keys)
        shifted[:-1] = keys[1:]
        shifted[last_tokens] = salt("sentence end")
        return shifted

    word = batch.forms
    next_word = following(word)
    two_words = feature_keys("words", word, next_word)
    yield Channel(two_words, _PAIR_STARTS, Evidence.WORD)
    yield Channel(mix(two_words, following(next_word)), _TRIPLE_STARTS, Evidence.WORD)

    part = batch.words.parts_of_speech[batch.words.of_token]
    next_part = following(part)
    two_parts = feature_keys("parts", part, next_part)
    yield Channel(two_parts, _PAIR_STARTS)
    yield Channel(mix(two_parts, following(next_part)), _TRIPLE_STARTS)

    yield Channel(feature_keys("word, part", word, next_part), (-1, 0), Evidence.WORD)
    yield Channel(feature_keys("part, word", part, next_word), (-1, 0), Evidence.WORD)


def _position_channels(batch: Batch) -> Iterator[Channel]:
    sentences = batch.sentences
    yield Channel(feature_keys("shape", batch.tokens.shapes), _NEAR)
    length_bands = np.log2(np.diff(sentences.bounds)).astype(np.uint8)
    band_and_start = (length_bands * 2)[sentences.of_token]
    band_and_start[sentences.bounds[:-1]] += 1
    yield Channel(feature_keys("sentence length and start", band_and_start), _HERE)
    yield Channel(feature_keys("section", batch.section_kinds), _HERE)


def _knowledge_channels(batch: Batch) -> Iterator[Channel]:
    layers = batch.layers
    list_bits = np.zeros(len(batch.tokens), np.uint32)
    for bit, word_list in enumerate(batch.word_lists):
        list_bits[word_list.covered] |= np.uint32(1 << bit)
    topics = _sentence_topics(batch, list_bits)
    answers = batch.answers.codes

    yield Channel(feature_keys("classes", batch.words.classes), WINDOW, per=Unit.WORD)
    yield _sparse("word lists", list_bits, offsets=WINDOW)
    yield _sparse("concept", layers[CONCEPT].types, offsets=WINDOW)
    yield _sparse("cue", layers[CUE].kinds, offsets=WINDOW)
    yield Channel(feature_keys("setting", topics), _HERE, per=Unit.SENTENCE)
    yield Channel(_note_keys(batch)[batch.tokens.notes[batch.sentences.bounds[:-1]]], _HERE, per=Unit.SENTENCE)
    yield _sparse("answer", answers)
    for category in batch.schema.findings:
        layer = layers[category]
        if not len(layer.covered):
            continue
        kinds = _term_kinds(layer, category)
        yield _sparse(category, _term_tags(layer, kinds), offsets=WINDOW, reveals=Evidence.LEXICON)
        yield _sparse(f"{category} type", kinds, layer.types, reveals=Evidence.LEXICON)
        yield _sparse(f"{category} section", kinds, batch.section_kinds, reveals=Evidence.LEXICON)
        yield _sparse(f"{category} answer", kinds, answers, reveals=Evidence.LEXICON)
    yield _sparse("intent", batch.intents, offsets=_NEAR)
    terms = layers[STRESSOR].covered
    for name, of_sentence in (("beside distress", batch.is_beside_distress), ("stressor setting", topics)):
        keys = feature_keys(name, layers[STRESSOR].kinds[terms], of_sentence[batch.sentences.of_token[terms]])
        yield Channel(keys, _HERE, Evidence.LEXICON, only=terms)
    yield _sparse("type section", layers[STRESSOR].types, batch.section_kinds, reveals=Evidence.LEXICON)


def _embedding_channels(batch: Batch, vectors: SignVectors) -> Iterator[Channel]:
    signs = vectors[batch.words.keys].T
    yield Channel(np.take_along_axis(_sign_keys(len(signs)), signs, axis=1), _HERE, per=Unit.WORD)


@cache
def _sign_keys(dimensions: int) -> Array:
    """For each dimension, the key of no sign, of plus and of minus."""
    signs = np.array([[0, PLUS, MINUS]])
    return feature_keys("sign", signs, np.arange(dimensions)[:, None], where=signs > 0)


def _pattern_channels(batch: Batch, *, with_terms: bool) -> Iterator[Channel]:
    proposed = proposed_tags(batch)
    yield _sparse("proposed", proposed, offsets=_NEAR)
    if with_terms:
        yield _sparse("proposed term", proposed, batch.layers[STRESSOR].kinds, reveals=Evidence.LEXICON)


def _sentence_topics(batch: Batch, list_bits: Array) -> Array:
    """Per sentence, bits for what it holds. That decides whether illness or work is a stressor in it."""
    concepts = batch.layers[CONCEPT]
    bits = list_bits.astype(np.uint64) << np.uint64(_FIRST_WORD_LIST_BIT)
    with_bit = concepts.covered[concepts.types[concepts.covered] <= _LAST_CONCEPT_BIT]
    bits[with_bit] |= np.uint64(1) << concepts.types[with_bit]
    bits[batch.layers[STRESSOR].counts_always] |= np.uint64(1 << _STRESSOR_BIT)
    return np.bitwise_or.reduceat(bits, batch.sentences.bounds[:-1])


def _note_keys(batch: Batch) -> Array:
    """A note's length and how psychiatric it is: stressors are a hundred times rarer in an operative note."""
    concepts = batch.layers[CONCEPT]
    names = [None, *batch.schema.types_of(CONCEPT)]
    is_psychiatric = np.array([name in _PSYCHIATRIC_CONCEPTS for name in names])
    clues = batch.count_per_note(concepts.covered[is_psychiatric[concepts.types[concepts.covered]]])
    for layer in (batch.layers[STRESSOR], batch.layers[SUICIDE]):
        clues += batch.count_per_note(layer.firsts[layer.counts_always[layer.firsts]])
    density = np.digitize(clues / np.maximum(batch.note_lengths, 1), _CLUES_PER_TOKEN)
    return feature_keys("note", batch.is_long_note, density)


def _term_kinds(layer: Layer, category: str) -> Array:
    """In a site's category, its own terms cover all its examples, and would teach the CRF to find nothing else."""
    if category in (STRESSOR, SUICIDE):
        return layer.kinds
    return np.where(layer.is_local & layer.counts_always, 0, layer.kinds)


def _term_tags(layer: Layer, kinds: Array) -> Array:
    """The kind of term that covers each token, and whether the token is its first, its last, both or neither."""
    tags = kinds * 4
    first = layer.firsts[kinds[layer.firsts] > 0]
    tags[first] += 1
    tags[first + layer.lengths[first] - 1] += 2
    return tags


def _sparse(
    name: str, values: Array, *more: Array, offsets: tuple[int, ...] = _HERE, reveals: Evidence | None = None
) -> Channel:
    """A feature that only the few tokens with a non-zero value have."""
    (only,) = (values != 0).nonzero()
    if not len(only):
        return _NO_CHANNEL
    return Channel(feature_keys(name, values[only], *(other[only] for other in more)), offsets, reveals, only=only)
