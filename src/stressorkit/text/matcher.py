"""Matching all phrases of all lexicons in one pass.

The phrases form a trie whose nodes are known by the key of the words that lead to them, so it is one hash table.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.formats.phrases import CLASS_MARK
from stressorkit.keys import KeyMap, KeyTable, find_row, mix, salt, string_keys
from stressorkit.text.sentences import HYPHEN, LONGEST_SENTENCE, Sentences
from stressorkit.text.tokens import JOINED, NEW_NOTE, PUNCTUATION, Tokens, tokenize
from stressorkit.text.words import Words

_ROOT = salt("root")
_PHRASES_AT_ONCE = 100_000
_ONE = np.uint64(1)


@dataclass(frozen=True)
class Matches:
    """Per layer, the leftmost longest matches, which do not overlap. Both arrays have a column per token."""

    values: Array  # the value of the phrase that covers the token, or -1
    lengths: Array  # the length of the match that starts at the token, or 0


class PhraseMatcher:
    """Finds phrases whatever their case, within a sentence, ignoring a hyphen between two words."""

    def __init__(self, phrases: Sequence[str], values: Array, layers: Array, layer_count: int, classes: Sequence[str]):
        self._class_keys = string_keys(CLASS_MARK + name for name in classes)
        class_bits = KeyMap(self._class_keys, _ONE << np.arange(len(classes), dtype=np.uint64))
        self._nodes = KeyTable(np.array([_ROOT]))
        edges, ends = [], []
        for start in range(0, max(len(phrases), 1), _PHRASES_AT_ONCE):
            tokens = tokenize(phrases[start : start + _PHRASES_AT_ONCE])
            paths, parents = _paths(tokens.keys, tokens.marks, tokens.shapes, tokens.gaps)
            nodes = self._nodes.add(paths)
            edges.append((self._nodes.find(parents), class_bits[tokens.keys]))
            last = np.flatnonzero(np.diff(tokens.notes, append=-1))
            ends.append((nodes[last], start + tokens.notes[last]))
        self._class_edges = np.zeros(self._nodes.size, np.uint64)
        for parents, bits in edges:
            np.bitwise_or.at(self._class_edges, parents, bits)
        self._endings = np.full((self._nodes.size, layer_count), -1, np.int32)
        for nodes, phrase in ends:
            self._endings[nodes, layers[phrase]] = values[phrase]

    def match(self, tokens: Tokens, words: Words, sentences: Sentences) -> Matches:
        trie = (self._nodes.slots, self._nodes.rows, self._class_edges, self._class_keys, self._endings)
        spelling = (tokens.marks, tokens.shapes, tokens.gaps)
        return Matches(*_match(words.of_token, words.keys, words.classes, sentences.bounds, *spelling, *trie))


@inline
def _is_inner_hyphen(token: int, stop: int, marks: Array, shapes: Array, gaps: Array) -> bool:
    if marks[token] != HYPHEN or gaps[token] != JOINED or token + 1 >= stop or gaps[token + 1] == NEW_NOTE:
        return False
    return shapes[token - 1] != PUNCTUATION and shapes[token + 1] != PUNCTUATION


@jit
def _paths(keys: Array, marks: Array, shapes: Array, gaps: Array) -> tuple[Array, Array]:
    """Per token of the phrases, the key of its node and of the node before."""
    paths, parents = np.empty_like(keys), np.empty_like(keys)
    for token in range(len(keys)):
        parents[token] = _ROOT if gaps[token] == NEW_NOTE else paths[token - 1]
        skipped = _is_inner_hyphen(token, len(keys), marks, shapes, gaps)
        paths[token] = parents[token] if skipped else mix(parents[token], keys[token])
    return paths, parents


@jit
def _match(
    word_of: Array, keys: Array, classes: Array, bounds: Array, marks: Array, shapes: Array, gaps: Array,
    slots: Array, rows: Array, class_edges: Array, class_keys: Array, endings: Array,
) -> tuple[Array, Array]:  # fmt: skip
    layer_count = endings.shape[1]
    values = np.full((layer_count, len(word_of)), -1, np.int32)
    lengths = np.zeros((layer_count, len(word_of)), np.uint8)
    can_start = classes & class_edges[0] != 0
    for word, key in enumerate(keys):
        can_start[word] |= find_row(slots, rows, mix(_ROOT, key)) >= 0

    # Nodes still to be extended, each with the token that comes next.
    depth = LONGEST_SENTENCE * (len(class_keys) + 1)
    open_paths, open_nodes, open_tokens = (
        np.empty(depth, np.uint64),
        np.empty(depth, np.int32),
        np.empty(depth, np.int64),
    )
    for sentence in range(len(bounds) - 1):
        stop = bounds[sentence + 1]
        for start in range(bounds[sentence], stop):
            if not can_start[word_of[start]]:
                continue
            open_paths[0], open_nodes[0], open_tokens[0], pending = _ROOT, 0, start, 1
            while pending:
                pending -= 1
                path, node, token = open_paths[pending], open_nodes[pending], open_tokens[pending]
                token += token > start and _is_inner_hyphen(token, stop, marks, shapes, gaps)
                symbol, bits, bit = keys[word_of[token]], classes[word_of[token]] & class_edges[node], 0
                while True:
                    child_path = mix(path, symbol)
                    child = find_row(slots, rows, child_path)
                    if child >= 0:
                        _record(values, lengths, endings, child, start, token + 1)
                        if token + 1 < stop:
                            open_paths[pending], open_nodes[pending], open_tokens[pending] = (
                                child_path,
                                child,
                                token + 1,
                            )
                            pending += 1
                    if not bits:
                        break
                    while not bits & _ONE:
                        bits, bit = bits >> _ONE, bit + 1
                    symbol, bits = class_keys[bit], bits ^ _ONE
    return values, lengths


@inline
def _record(values: Array, lengths: Array, endings: Array, node: int, start: int, stop: int) -> None:
    """Keep the phrases that end at a node, unless an earlier match covers the start or a longer one begins there."""
    for layer in range(endings.shape[1]):
        value = endings[node, layer]
        if value < 0 or (values[layer, start] >= 0 and not lengths[layer, start]):
            continue
        if stop - start > lengths[layer, start] or (
            stop - start == lengths[layer, start] and value > values[layer, start]
        ):
            lengths[layer, start] = stop - start
            for token in range(start, stop):
                values[layer, token] = value
