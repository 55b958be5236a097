"""Matching all phrases of all lexicons in one pass.

The phrases form a trie. A node is known by its path, the key of the words that lead to it, so the trie is one hash
table. An edge is a word or a word class, so a token can take several edges at once.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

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
    class_keys: Array  # per word class
    endings: Array  # per node and layer, the value of the phrase that ends there, or -1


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
            edges.append((nodes.find(parent_paths), bit_of_class[tokens.keys]))
            last_tokens = np.flatnonzero(np.diff(tokens.notes, append=-1))
            ends.append((node_of_token[last_tokens], start + tokens.notes[last_tokens]))

        class_edges = np.zeros(nodes.size, np.uint64)
        for parents, bits in edges:
            np.bitwise_or.at(class_edges, parents, bits)
        endings = np.full((nodes.size, layer_count), -1, np.int32)
        for last_nodes, phrase_numbers in ends:
            endings[last_nodes, layers[phrase_numbers]] = values[phrase_numbers]
        self._trie = _Trie(nodes.slots, nodes.rows, class_edges, class_keys, endings)

    def match(self, layout: Layout, words: Words, sentences: Sentences) -> Matches:
        """Find the phrases in a batch."""
        return _match(self._trie, _Text(words.of_token, words.keys, words.classes, sentences.bounds), layout)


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
def _match(trie: _Trie, text: _Text, layout: Layout) -> Matches:
    shape = (trie.endings.shape[1], len(text.word_of_token))
    found = Matches(np.full(shape, -1, np.int32), np.zeros(shape, np.uint8))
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
                        _record(found, trie.endings, child, start, token + 1)
                        if token + 1 < stop:
                            open_paths[height] = child_path
                            open_nodes[height] = child
                            next_tokens[height] = token + 1
                            height += 1
                    if not untried_classes:
                        break
                    bit = _lowest_bit(untried_classes)
                    untried_classes ^= _ONE << bit
                    edge = trie.class_keys[bit]
    return found


@inline
def _lowest_bit(bits: np.uint64) -> np.uint64:
    position = np.uint64(0)
    while not (bits >> position) & _ONE:
        position += _ONE
    return position


@inline
def _record(found: Matches, endings: Array, node: int, start: int, stop: int) -> None:
    """Keep the phrases that end at a node, unless an earlier match covers the start or a better one begins there."""
    length = stop - start
    for layer in range(endings.shape[1]):
        value = endings[node, layer]
        if value < 0:
            continue
        held_value = found.values[layer, start]
        held_length = found.lengths[layer, start]
        is_inside_earlier = held_value >= 0 and held_length == 0
        is_better = length > held_length or (length == held_length and value > held_value)
        if is_better and not is_inside_earlier:
            found.lengths[layer, start] = length
            for token in range(start, stop):
                found.values[layer, token] = value
