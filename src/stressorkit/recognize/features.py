"""The CRF's features, defined once: training spells them out for crfsuite, and the decoder looks them up.

A channel gives every token a key. A feature is such a key, seen from a token at one of the channel's offsets.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats.rules import CUE
from stressorkit.keys import feature_keys, mix, salt
from stressorkit.mention import CONCEPT, CONCEPT_TYPES, STRESSOR, SUICIDE
from stressorkit.recognize.patterns import proposed_tags
from stressorkit.recognize.vectors import SignVectors
from stressorkit.settings import BASELINE, EMBEDDINGS, KNOWLEDGE, PATTERNS
from stressorkit.text.batch import ALWAYS_KIND, Batch, Layer

REACH = 2
WINDOW = tuple(range(-REACH, REACH + 1))
_HERE, _NEAR = (0,), (-1, 0, 1)
_PAIRS, _TRIPLES = (-2, -1, 0, 1), (-2, -1, 0)  # where an n-gram inside the window can start

_PSYCHIATRIC = [CONCEPT_TYPES.index(name) + 1 for name in ("mental_disorder", "psychotropic_medication")]
SHORT_NOTE = 80  # tokens
_CLUES_PER_TOKEN = (0.0005, 0.004, 0.012, 0.03)

# What a channel gives away, and so when training hides it.
WORD, LEXICON = "word", "lexicon"


@dataclass(frozen=True)
class Channel:
    keys: Array
    offsets: tuple[int, ...]
    reveals: str | None = None
    per_word: bool = False  # whether the keys are per distinct word rather than per token
    only: Array | None = None  # the few tokens that the keys belong to, if not to all

    def token_keys(self, batch: Batch) -> Array:
        if self.only is None:
            return self.keys[batch.words.of_token] if self.per_word else self.keys
        keys = np.zeros(len(batch.tokens), np.uint64)
        keys[self.only] = self.keys
        return keys


def channels(batch: Batch, stages: Collection[str], vectors: SignVectors | None) -> Iterator[Channel]:
    if BASELINE in stages:
        yield from _baseline(batch)
    if KNOWLEDGE in stages:
        yield from _knowledge(batch)
    if EMBEDDINGS in stages and vectors is not None:
        yield from _embeddings(batch, vectors)
    if PATTERNS in stages:
        yield from _patterns(batch, with_terms=KNOWLEDGE in stages)


def _baseline(batch: Batch) -> Iterator[Channel]:
    words, sentences = batch.words, batch.sentences
    yield Channel(feature_keys("word", words.forms), WINDOW, WORD, per_word=True)
    yield Channel(feature_keys("part", words.parts_of_speech), WINDOW, per_word=True)
    for name, affixes in (("prefix", words.prefixes), ("suffix", words.suffixes)):
        for size, keys in enumerate(affixes, 1):
            yield Channel(feature_keys(f"{name} {size}", keys), _HERE, per_word=True)

    def following(keys: Array) -> Array:
        shifted = np.roll(keys, -1)
        shifted[sentences.bounds[1:] - 1] = salt("sentence end")
        return shifted

    word, part = batch.forms, words.parts_of_speech[words.of_token]
    next_word, next_part = following(word), following(part)
    two_words, two_parts = feature_keys("words", word, next_word), feature_keys("parts", part, next_part)
    yield Channel(two_words, _PAIRS, WORD)
    yield Channel(mix(two_words, following(next_word)), _TRIPLES, WORD)
    yield Channel(two_parts, _PAIRS)
    yield Channel(mix(two_parts, following(next_part)), _TRIPLES)
    yield Channel(feature_keys("word, part", word, next_part), (-1, 0), WORD)
    yield Channel(feature_keys("part, word", part, next_word), (-1, 0), WORD)
    yield Channel(feature_keys("shape", batch.tokens.shapes), _NEAR)

    lengths = np.diff(sentences.bounds)
    place = (np.log2(lengths).astype(np.uint8) * 2)[sentences.of_token]
    place[sentences.bounds[:-1]] += 1
    yield Channel(feature_keys("sentence length and start", place), _HERE)
    yield Channel(feature_keys("section", batch.section_kinds), _HERE)


def _knowledge(batch: Batch) -> Iterator[Channel]:
    layers, sentences = batch.layers, batch.sentences
    yield Channel(feature_keys("classes", batch.words.classes), WINDOW, per_word=True)

    lists = np.zeros(len(batch.tokens), np.uint32)
    for bit, name in enumerate(batch.language.word_lists):
        lists[layers[name].covered] |= np.uint32(1 << bit)
    yield _sparse("word lists", lists, offsets=WINDOW)
    yield _sparse("concept", layers[CONCEPT].types, offsets=WINDOW)
    yield _sparse("cue", layers[CUE].kinds, offsets=WINDOW)

    # What else the sentence is about decides whether illness or work is a stressor in it.
    concepts = layers[CONCEPT].types
    setting = lists.astype(np.uint64) << np.uint64(8)
    setting[layers[CONCEPT].covered] |= np.uint64(1) << concepts[layers[CONCEPT].covered]
    setting[layers[STRESSOR].kinds == ALWAYS_KIND] |= np.uint64(2 << len(CONCEPT_TYPES))
    setting = np.bitwise_or.reduceat(setting, sentences.bounds[:-1])[sentences.of_token]
    yield Channel(feature_keys("setting", setting), _HERE)

    yield Channel(_note_keys(batch)[batch.tokens.notes], _HERE)

    answers = batch.answers.of_token * 2 + batch.answers.certain
    yield _sparse("answer", answers)
    for category in (STRESSOR, SUICIDE):
        layer = layers[category]
        tags = _term_tags(layer)
        yield _sparse(category, tags, offsets=WINDOW, reveals=LEXICON)
        yield _sparse(f"{category} type", layer.kinds, layer.types, reveals=LEXICON)
        yield _sparse(f"{category} section", layer.kinds, batch.section_kinds, reveals=LEXICON)
        yield _sparse(f"{category} answer", layer.kinds, answers, reveals=LEXICON)
    stressors = layers[STRESSOR]
    yield _sparse("stressor setting", stressors.kinds, setting, reveals=LEXICON)
    yield _sparse("type section", stressors.types, batch.section_kinds, reveals=LEXICON)


def _embeddings(batch: Batch, vectors: SignVectors) -> Iterator[Channel]:
    signs = np.ascontiguousarray(vectors[batch.words.keys].T)
    keys = feature_keys("sign", signs, np.arange(len(signs))[:, None], where=signs > 0)
    for dimension in keys:
        yield Channel(dimension, _HERE, per_word=True)


def _patterns(batch: Batch, *, with_terms: bool) -> Iterator[Channel]:
    proposed = proposed_tags(batch)
    yield _sparse("proposed", proposed, offsets=_NEAR)
    if with_terms:
        yield _sparse("proposed term", proposed, batch.layers[STRESSOR].kinds, reveals=LEXICON)


def _note_keys(batch: Batch) -> Array:
    """A note's length and how psychiatric it is: stressors are a hundred times rarer in an operative note."""
    notes, count = batch.tokens.notes, len(batch.tokens.note_starts)
    concepts = batch.layers[CONCEPT]
    psychiatric = concepts.covered[np.isin(concepts.types[concepts.covered], _PSYCHIATRIC)]
    clues = np.bincount(notes[psychiatric], minlength=count)
    for layer in (batch.layers[STRESSOR], batch.layers[SUICIDE]):
        clues += np.bincount(notes[(layer.lengths > 0) & (layer.kinds == ALWAYS_KIND)], minlength=count)
    sizes = np.bincount(notes, minlength=count)
    return feature_keys("note", sizes > SHORT_NOTE, np.digitize(clues / np.maximum(sizes, 1), _CLUES_PER_TOKEN))


def _term_tags(layer: Layer) -> Array:
    """The kind of term that covers each token, and whether the token is its first, its last, both or neither."""
    tags = layer.kinds * 4
    first = layer.covered[layer.lengths[layer.covered] > 0]
    tags[first] += 1
    tags[first + layer.lengths[first] - 1] += 2
    return tags


def _sparse(
    name: str, values: Array, *more: Array, offsets: tuple[int, ...] = _HERE, reveals: str | None = None
) -> Channel:
    """A feature that only the few tokens with a non-zero value have."""
    only = np.flatnonzero(values != 0)
    return Channel(feature_keys(name, values[only], *(other[only] for other in more)), offsets, reveals, only=only)
