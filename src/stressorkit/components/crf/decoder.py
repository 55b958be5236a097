"""The compiled loops that decode a CRF. A test holds their labels and marginals to crfsuite's.

They work in odds against the tag O, which spares logarithms. So O has the value 1 throughout, and is not stored.
"""

from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.components.spans import Tag
from stressorkit.keys import find_row

REACH = 2  # how many tokens on each side a feature is seen from
STEEPEST = 60.0  # beyond this score, a product of odds could overflow
START = 3  # the row of transitions out of the start of a sentence

_TAG_COUNT = 3
_B = 0  # the columns of scores and odds
_I = 1


class _Odds(NamedTuple):
    begin: float
    inside: float


class WeightTable(NamedTuple):
    slots: Array  # with ``rows``, the hash table from a key to its row of the weights
    rows: Array
    weights: Array  # a row holds B and I for each category, at each offset in turn


@jit
def add_weights(
    sums: Array, places: Array, keys: Array, table: WeightTable, first_column: int, stop_column: int
) -> None:
    """Add some columns of each key's weights to the sums at its place. ``keys`` has a row for each feature."""
    # Flat arrays and unsigned indices spare each addition its checks, and let the processor do many at once.
    flat_sums = sums.ravel()
    flat_weights = table.weights.ravel()
    width = np.uint64(sums.shape[1])
    rows = np.empty(len(places), np.int32)
    for feature in range(len(keys)):
        # All lookups come first, so that the processor can wait for several parts of the table at once.
        for index in range(len(places)):
            rows[index] = find_row(table.slots, table.rows, keys[feature, index])
        for index, row in enumerate(rows):
            if row >= 0:
                into = np.uint64(places[index]) * width
                out_of = np.uint64(row) * width
                for column in range(np.uint64(first_column), np.uint64(stop_column)):
                    flat_sums[into + column] += flat_weights[out_of + column]


@jit
def sum_windows(per_token: Array, per_sentence: Array, bounds: Array, category_count: int) -> Array:
    """The scores [category, token, B or I]: what each token of the window holds for the offset it is seen at."""
    scores = np.empty((category_count, len(per_token), 2), np.float32)
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        for token in range(first, stop):
            for category in range(category_count):
                own_column = 2 * (REACH * category_count + category)
                begin = per_sentence[sentence, own_column + _B]
                inside = per_sentence[sentence, own_column + _I]
                for offset in range(-REACH, REACH + 1):
                    if first <= token + offset < stop:
                        column = own_column + 2 * offset * category_count
                        begin += per_token[token + offset, column + _B]
                        inside += per_token[token + offset, column + _I]
                scores[category, token, _B] = begin
                scores[category, token, _I] = inside
    return scores


def odds_of(scores: Array) -> Array:
    """The odds of B and I against O, by a token's own features."""
    return np.exp(np.clip(scores, -STEEPEST, STEEPEST))


@inline
def _with_token(odds: _Odds, token_odds: Array, token: int) -> _Odds:
    return _Odds(odds.begin * token_odds[token, _B], odds.inside * token_odds[token, _I])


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
    forward = np.empty((len(token_odds), 2))  # with the token's own odds
    backward = np.empty((len(token_odds), 2))  # without them
    backward_moves = moves[:START].T.copy()
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        from_start = _Odds(moves[START, Tag.BEGIN], moves[START, Tag.INSIDE])
        from_end = _Odds(1.0, 1.0)
        # Each step waits for a division in the one before, so the two passes take turns.
        for token in range(first, stop):
            from_start = _with_token(from_start, token_odds, token)
            forward[token, _B] = from_start.begin
            forward[token, _I] = from_start.inside
            from_start = _advance(from_start, moves)
            mirrored = stop - 1 - (token - first)
            backward[mirrored, _B] = from_end.begin
            backward[mirrored, _I] = from_end.inside
            from_end = _advance(_with_token(from_end, token_odds, mirrored), backward_moves)

        expected_tagged = 0.0
        for token in range(first, stop):
            begin = forward[token, _B] * backward[token, _B]
            inside = forward[token, _I] * backward[token, _I]
            outside = 1 / (1 + begin + inside)
            marginals[token, Tag.OUTSIDE] = outside
            marginals[token, Tag.BEGIN] = outside * begin
            marginals[token, Tag.INSIDE] = outside * inside
            expected_tagged += 1 - outside

        if expected_tagged >= 0.5:  # below it, all O has over half of the probability and so is the best path
            _viterbi(token_odds[first:stop], moves, tags[first:stop])
    return tags, marginals


@jit
def log_normalizers(token_odds: Array, moves: Array, bounds: Array) -> Array:
    """Per token, its part of the log of the summed weight of all its sentence's paths. Training needs it."""
    parts = np.empty(len(token_odds))
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        odds = _Odds(moves[START, Tag.BEGIN], moves[START, Tag.INSIDE])
        for token in range(first, stop):
            odds = _with_token(odds, token_odds, token)
            is_last = token == stop - 1
            parts[token] = np.log(1 + odds.begin + odds.inside if is_last else _flow(odds, moves, Tag.OUTSIDE))
            odds = _advance(odds, moves)
    return parts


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
