"""The compiled loops that decode a CRF. A test holds their labels and marginals to crfsuite's.

They work in odds against the tag O, which spares logarithms. So O has the value 1 throughout, and is not stored.
"""

from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.components.spans import Tag

REACH = 2  # how many tokens on each side a feature is seen from
STEEPEST = 60.0  # beyond this score, a product of odds could overflow
START = 3  # the row of transitions out of the start of a sentence

_TAG_COUNT = 3
_B = 0  # the columns of scores and odds
_I = 1


class _Odds(NamedTuple):
    begin: float
    inside: float


@jit
def add_rows(sums: Array, places: Array, rows: Array, weights: Array) -> None:
    """Add each row of the weights to the sums at its place. The row -1 is an unknown feature."""
    for index, row in enumerate(rows):
        if row >= 0:
            place = places[index]
            for column in range(weights.shape[1]):
                sums[place, column] += weights[row, column]


@jit
def sum_windows(sums: Array, bounds: Array, category_count: int) -> Array:
    """The scores [category, token, B or I]: what each token of the window holds for the offset it is seen at."""
    scores = np.zeros((category_count, len(sums), 2), np.float32)
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        for offset in range(-REACH, REACH + 1):
            for category in range(category_count):
                column = 2 * ((offset + REACH) * category_count + category)
                for token in range(max(first, first - offset), min(stop, stop - offset)):
                    scores[category, token, _B] += sums[token + offset, column + _B]
                    scores[category, token, _I] += sums[token + offset, column + _I]
    return scores


@inline
def _flow(odds: _Odds, moves: Array, to: int) -> float:
    return moves[Tag.OUTSIDE, to] + odds.begin * moves[Tag.BEGIN, to] + odds.inside * moves[Tag.INSIDE, to]


@inline
def _advance(odds: _Odds, moves: Array) -> _Odds:
    """The odds at the next token, before its own features count."""
    scale = 1 / _flow(odds, moves, Tag.OUTSIDE)
    return _Odds(scale * _flow(odds, moves, Tag.BEGIN), scale * _flow(odds, moves, Tag.INSIDE))


@jit
def decode(token_odds: Array, moves: Array, bounds: Array) -> tuple[Array, Array]:
    """The best tags by Viterbi, and the marginals by forward-backward. ``moves`` are the odds of transitions."""
    tags = np.zeros(len(token_odds), np.uint8)
    marginals = np.empty((len(token_odds), _TAG_COUNT), np.float32)
    forward = np.empty((len(token_odds), 2))
    backward_moves = moves[:START].T.copy()
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        odds = _Odds(moves[START, Tag.BEGIN], moves[START, Tag.INSIDE])
        for token in range(first, stop):
            odds = _Odds(odds.begin * token_odds[token, _B], odds.inside * token_odds[token, _I])
            forward[token, _B] = odds.begin
            forward[token, _I] = odds.inside
            odds = _advance(odds, moves)

        odds = _Odds(1.0, 1.0)
        expected_tagged = 0.0
        for token in range(stop - 1, first - 1, -1):
            outside = 1 / (1 + forward[token, _B] * odds.begin + forward[token, _I] * odds.inside)
            marginals[token, Tag.OUTSIDE] = outside
            marginals[token, Tag.BEGIN] = outside * forward[token, _B] * odds.begin
            marginals[token, Tag.INSIDE] = outside * forward[token, _I] * odds.inside
            expected_tagged += 1 - outside
            odds = _Odds(odds.begin * token_odds[token, _B], odds.inside * token_odds[token, _I])
            odds = _advance(odds, backward_moves)

        if expected_tagged >= 0.5:  # below it, all O has over half of the probability and so is the best path
            _viterbi(token_odds[first:stop], moves, tags[first:stop])
    return tags, marginals


@jit
def _viterbi(token_odds: Array, moves: Array, tags: Array) -> None:
    """Write one sentence's best path into ``tags``."""
    best = np.zeros((len(token_odds), _TAG_COUNT))
    came_from = np.zeros((len(token_odds), _TAG_COUNT), np.uint8)
    best[0] = moves[START]
    for token in range(len(token_odds)):
        if token > 0:
            for tag in range(_TAG_COUNT):
                for before in range(_TAG_COUNT):
                    value = best[token - 1, before] * moves[before, tag]
                    if value > best[token, tag]:
                        best[token, tag] = value
                        came_from[token, tag] = before
        scale = 1 / best[token, Tag.OUTSIDE]
        best[token, Tag.OUTSIDE] = 1.0
        best[token, Tag.BEGIN] *= scale * token_odds[token, _B]
        best[token, Tag.INSIDE] *= scale * token_odds[token, _I]
    tag = best[-1].argmax()
    for token in range(len(token_odds) - 1, -1, -1):
        tags[token] = tag
        tag = came_from[token, tag]
