"""Matching all phrases of all lexicons in one pass.

The phrases form a trie. A node is known by its path, the key of the words that lead to it, so the trie is one hash
table. An edge is a word or a word class, so a token can take several edges at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from stressorkit.compiled import Array, inline, jit
from stressorkit.formats.phrases import CLASS_MARK
from stressorkit.keys import KeyMap, KeyTable, find_row, mix, salt, string_keys
from stressorkit.text.layout import Gap, Layout, Mark, Shape
from stressorkit.text.sentences import LONGEST_SENTENCE, Sentences
from stressorkit.text.tokens import tokenize
from stressorkit.text.words import Words

_ROOT_PATH = salt("root")
_ROOT_NODE = 0
_PHRASES_AT_ONCE = 100_000
_ONE = np.uint64(1)


class Matches(NamedTuple):
    """Per layer, the leftmost longest matches. Both arrays have a row per layer and a column per token."""

    values: Array  # the value of the phrase that covers the token, or -1
    lengths: Array  # the length of the match that starts at the token, or 0


class _Trie(NamedTuple):
    slots: Array  # with ``rows``, the hash table from a path to its node
    rows: Array
    class_edges: Array  # per node, a bit for each word class that leads on from it
    word_edges: Array  # per node, a bit for each ``_word_bit`` that leads on from it, which spares most lookups
    class_keys: Array  # per word class
    # The phrases that end at node i are those from ending_bounds[i] up to ending_bounds[i + 1], one to a layer.
    ending_bounds: Array
    ending_layers: Array
    ending_values: Array


class _Text(NamedTuple):
    word_of_token: Array
    word_keys: Array
    word_classes: Array
    sentence_bounds: Array


class PhraseMatcher:
    """Finds phrases whatever their case, within a sentence, ignoring a hyphen between two words.

    Each phrase has a value and a layer. Of two equal matches in a layer, that with the higher value wins.
    """

    def __init__(self, phrases: Sequence[str], values: Array, layers: Array, layer_count: int, classes: Sequence[str]):
        class_keys = string_keys(CLASS_MARK + name for name in classes)
        bit_of_class = KeyMap(class_keys, _ONE << np.arange(len(classes), dtype=np.uint64))
        nodes = KeyTable(np.array([_ROOT_PATH]))
        edges = []
        ends = []
        for start in range(0, max(len(phrases), 1), _PHRASES_AT_ONCE):
            tokens = tokenize(phrases[start : start + _PHRASES_AT_ONCE])
            paths, parent_paths = _paths(tokens.keys, tokens.layout(np.zeros(len(tokens), np.uint8)))
            node_of_token = nodes.add(paths)
            edges.append((nodes.find(parent_paths), bit_of_class[tokens.keys], _word_bit(tokens.keys)))
            last_tokens = np.flatnonzero(np.diff(tokens.notes, append=-1))
            ends.append((node_of_token[last_tokens], start + tokens.notes[last_tokens]))

        class_edges = np.zeros(nodes.size, np.uint64)
        word_edges = np.zeros(nodes.size, np.uint64)
        for parents, class_bits, word_bits in edges:
            np.bitwise_or.at(class_edges, parents, class_bits)
            np.bitwise_or.at(word_edges, parents, word_bits)
        endings = np.full((nodes.size, layer_count), -1, np.int32)
        for last_nodes, phrase_numbers in ends:
            endings[last_nodes, layers[phrase_numbers]] = values[phrase_numbers]
        ending_nodes, ending_layers = np.nonzero(endings >= 0)
        bounds = np.searchsorted(ending_nodes, np.arange(nodes.size + 1)).astype(np.int32)
        ending_values = endings[ending_nodes, ending_layers]
        self._trie = _Trie(
            nodes.slots,
            nodes.rows,
            class_edges,
            word_edges,
            class_keys,
            bounds,
            ending_layers.astype(np.int32),
            ending_values,
        )
        self._layer_count = layer_count

    def match(self, layout: Layout, words: Words, sentences: Sentences) -> Matches:
        """Find the phrases in a batch."""
        shape = (self._layer_count, len(words.of_token))
        found = Matches(np.full(shape, -1, np.int32), np.zeros(shape, np.uint8))
        _match(self._trie, _Text(words.of_token, words.keys, words.classes, sentences.bounds), layout, found)
        return found


@register_jitable
def _word_bit(key: Any) -> Any:
    """One of 64 bits, chosen by a word's key."""
    return _ONE << (key & np.uint64(63))


@inline
def _is_inner_hyphen(layout: Layout, hyphen: int, stop: int) -> bool:
    after = hyphen + 1
    if layout.gaps[hyphen] != Gap.JOINED or after >= stop or layout.gaps[after] == Gap.NEW_NOTE:
        return False
    return layout.shapes[hyphen - 1] != Shape.PUNCTUATION and layout.shapes[after] != Shape.PUNCTUATION


@jit
def _paths(keys: Array, layout: Layout) -> tuple[Array, Array]:
    """Per token of the phrases, the path of its node and of the node before."""
    paths = np.empty_like(keys)
    parents = np.empty_like(keys)
    for token in range(len(keys)):
        parents[token] = _ROOT_PATH if layout.gaps[token] == Gap.NEW_NOTE else paths[token - 1]
        if layout.marks[token] == Mark.HYPHEN and _is_inner_hyphen(layout, token, len(keys)):
            paths[token] = parents[token]
        else:
            paths[token] = mix(parents[token], keys[token])
    return paths, parents


@jit
def _words_that_start_phrases(trie: _Trie, text: _Text) -> Array:
    can_start = text.word_classes & trie.class_edges[_ROOT_NODE] != 0
    for word, key in enumerate(text.word_keys):
        can_start[word] |= find_row(trie.slots, trie.rows, mix(_ROOT_PATH, key)) >= 0
    return can_start


@jit
def _match(trie: _Trie, text: _Text, layout: Layout, found: Matches) -> None:
    can_start = _words_that_start_phrases(trie, text)

    # A stack of the nodes that are still to be extended, each with the token that comes next.
    depth = LONGEST_SENTENCE * (len(trie.class_keys) + 1)
    open_paths = np.empty(depth, np.uint64)
    open_nodes = np.empty(depth, np.int32)
    next_tokens = np.empty(depth, np.int64)
    for sentence in range(len(text.sentence_bounds) - 1):
        stop = text.sentence_bounds[sentence + 1]
        for start in range(text.sentence_bounds[sentence], stop):
            if not can_start[text.word_of_token[start]]:
                continue
            open_paths[0] = _ROOT_PATH
            open_nodes[0] = _ROOT_NODE
            next_tokens[0] = start
            height = 1
            while height:
                height -= 1
                path = open_paths[height]
                token = next_tokens[height]
                if token > start and layout.marks[token] == Mark.HYPHEN and _is_inner_hyphen(layout, token, stop):
                    token += 1
                word = text.word_of_token[token]
                untried_classes = text.word_classes[word] & trie.class_edges[open_nodes[height]]
                edge = text.word_keys[word]  # the word itself first, and then each of its classes
                while True:
                    child_path = mix(path, edge)
                    child = find_row(trie.slots, trie.rows, child_path)
                    if child >= 0:
                        if trie.ending_bounds[child] < trie.ending_bounds[child + 1]:
                            _record(found, trie, child, start, token + 1)
                        if token + 1 < stop and _may_go_on(trie, child, text, layout, token + 1):
                            open_paths[height] = child_path
                            open_nodes[height] = child
                            next_tokens[height] = token + 1
                            height += 1
                    if not untried_classes:
                        break
                    others = untried_classes & (untried_classes - _ONE)
                    edge = trie.class_keys[round(np.log2(untried_classes ^ others))]  # of the lowest bit
                    untried_classes = others


@inline
def _may_go_on(trie: _Trie, node: int, text: _Text, layout: Layout, token: int) -> bool:
    word = text.word_of_token[token]
    edges = (trie.word_edges[node] & _word_bit(text.word_keys[word])) | (
        trie.class_edges[node] & text.word_classes[word]
    )
    return (edges != 0) | (layout.marks[token] == Mark.HYPHEN)


@inline
def _record(found: Matches, trie: _Trie, node: int, start: int, stop: int) -> None:
    """Keep the phrases that end at a node, unless an earlier match covers the start or a better one begins there."""
    length = stop - start
    for ending in range(trie.ending_bounds[node], trie.ending_bounds[node + 1]):
        layer = trie.ending_layers[ending]
        value = trie.ending_values[ending]
        held_value = found.values[layer, start]
        held_length = found.lengths[layer, start]
        is_inside_earlier = held_value >= 0 and held_length == 0
        is_better = length > held_length or (length == held_length and value > held_value)
        if is_better and not is_inside_earlier:
            found.lengths[layer, start] = length
            for token in range(start, stop):
                found.values[layer, token] = value
