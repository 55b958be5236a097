"""Decoding linear-chain CRFs over B, I, O: crfsuite's labels and marginals, from flat arrays.

The stressor and the suicide CRF read the same features, so one table holds the weights of both.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.keys import KeyTable
from stressorkit.mention import STRESSOR, SUICIDE
from stressorkit.recognize.features import REACH, WINDOW, Channel
from stressorkit.recognize.spans import BEGIN, INSIDE, OUTSIDE
from stressorkit.text.batch import Batch

TAGGED = (STRESSOR, SUICIDE)
# Only differences between tags matter, so a row holds B and I less O, per offset and category.
_SCORES = 2 * len(TAGGED)
_ROW = len(WINDOW) * _SCORES
STEEPEST = 60.0  # beyond this score, a product of odds could overflow
START = 3  # the row of transitions out of the start of a sentence


@dataclass(frozen=True)
class Tagging:
    tags: Array  # the likeliest sequence
    probabilities: Array  # each token's marginal probability of O, B and I


@dataclass(frozen=True)
class Crf:
    keys: Array
    weights: Array  # [key, offset, category, B or I]
    transitions: Array  # [category, from, to]

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def _rows(self) -> Array:
        """Padded to a multiple of eight, which the processor adds at once."""
        return np.pad(self.weights.reshape(-1, _ROW), ((0, 0), (0, -_ROW % 8)))

    def tag(self, batch: Batch, features: Iterable[Channel]) -> dict[str, Tagging]:
        per_word, per_token = (
            np.zeros((len(of), self._rows.shape[1]), np.float32) for of in (batch.words.keys, batch.tokens)
        )
        everywhere = np.arange(len(batch.tokens))
        for channel in features:
            places = everywhere if channel.only is None else channel.only
            _add_rows(per_word if channel.per_word else per_token, places, self._table.find(channel.keys), self._rows)
        per_token += per_word.take(batch.words.of_token, axis=0)
        bounds = batch.sentences.bounds
        odds = np.exp(np.clip(_spread(per_token, bounds), -STEEPEST, STEEPEST))
        return {
            category: Tagging(*_decode(odds, 2 * index, np.exp(self.transitions[index]), bounds))
            for index, category in enumerate(TAGGED)
        }


@jit
def _add_rows(sums: Array, places: Array, rows: Array, weights: Array) -> None:
    for index, row in enumerate(rows):
        if row >= 0:
            place = places[index]
            for column in range(weights.shape[1]):
                sums[place, column] += weights[row, column]


@jit
def _spread(rows: Array, bounds: Array) -> Array:
    """Each token's scores: what every token of its window holds for the offset at which it is seen."""
    scores = np.zeros((len(rows), _SCORES), np.float32)
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        for offset in range(-REACH, REACH + 1):
            column = (offset + REACH) * _SCORES
            for token in range(max(first, first - offset), min(stop, stop - offset)):
                for score in range(_SCORES):
                    scores[token, score] += rows[token + offset, column + score]
    return scores


@inline
def _step(outside: float, begin: float, inside: float, moves: Array, to: int) -> float:
    return outside * moves[OUTSIDE, to] + begin * moves[BEGIN, to] + inside * moves[INSIDE, to]


@jit
def _decode(odds: Array, column: int, moves: Array, bounds: Array) -> tuple[Array, Array]:
    """Forward-backward and Viterbi. Each step is scaled so that O has the value 1."""
    tags, marginals = np.zeros(len(odds), np.uint8), np.empty((len(odds), 3), np.float32)
    forward, backward_moves = np.empty((len(odds), 2)), moves[:START].T.copy()
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        begin, inside = moves[START, BEGIN], moves[START, INSIDE]
        for token in range(first, stop):
            begin, inside = begin * odds[token, column], inside * odds[token, column + 1]
            forward[token, 0], forward[token, 1] = begin, inside
            scale = 1 / _step(1.0, begin, inside, moves, OUTSIDE)
            begin, inside = (
                scale * _step(1.0, begin, inside, moves, BEGIN),
                scale * _step(1.0, begin, inside, moves, INSIDE),
            )
        begin, inside, expected_tagged = 1.0, 1.0, 0.0
        for token in range(stop - 1, first - 1, -1):
            outside = 1 / (1 + forward[token, 0] * begin + forward[token, 1] * inside)
            marginals[token, OUTSIDE] = outside
            marginals[token, BEGIN] = outside * forward[token, 0] * begin
            marginals[token, INSIDE] = outside * forward[token, 1] * inside
            expected_tagged += 1 - outside
            begin, inside = begin * odds[token, column], inside * odds[token, column + 1]
            scale = 1 / _step(1.0, begin, inside, backward_moves, OUTSIDE)
            begin, inside = (
                scale * _step(1.0, begin, inside, backward_moves, BEGIN),
                scale * _step(1.0, begin, inside, backward_moves, INSIDE),
            )
        if expected_tagged >= 0.5:  # below it, all O has over half of the probability and so is the best path
            _viterbi(odds[first:stop], column, moves, tags[first:stop])
    return tags, marginals


@jit
def _viterbi(odds: Array, column: int, moves: Array, tags: Array) -> None:
    best, came_from = np.ones((len(odds), 3)), np.zeros((len(odds), 3), np.uint8)
    best[0] = moves[START]
    for token in range(len(odds)):
        for tag in range(3):
            for before in range(3 if token else 0):
                value = best[token - 1, before] * moves[before, tag]
                if before == 0 or value > best[token, tag]:
                    best[token, tag], came_from[token, tag] = value, before
        scale = 1 / best[token, OUTSIDE]
        best[token, OUTSIDE] = 1.0
        best[token, BEGIN] *= scale * odds[token, column]
        best[token, INSIDE] *= scale * odds[token, column + 1]
    tag = best[-1].argmax()
    for token in range(len(odds) - 1, -1, -1):
        tags[token], tag = tag, came_from[token, tag]
