"""Model-agnostic SHAP values, by the sampling of Štrumbelj and Kononenko.

A row is compared with another by turning the other's predictors into its own, one at a time and in random order. Each
predictor is credited with the change that it makes. Every row gets others of its own, so that the luck of one draw
averages out, and predictors on which two rows agree cost nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.models.learner import Matrix
from stressorkit.risk.models.matrix import Stack

_CELLS_AT_ONCE = 10_000_000


@dataclass(frozen=True)
class Explanation:
    """For some training rows, each predictor's part of the prediction. With ``bases`` they add up to it."""

    names: list[str]
    classes: list[str]  # each predictor's block
    features: Array
    values: Array
    bases: Array  # per row, the mean prediction for those that it was compared with

    def shares(self) -> Array:
        """Per predictor, its mean absolute value over the whole model's."""
        return np.abs(self.values).mean(axis=0) / self._whole()

    def class_shares(self) -> dict[str, float]:
        """Per block, the mean absolute sum of its predictors' values over the whole model's."""
        members = {name: np.array(self.classes) == name for name in self.classes}
        return {name: np.abs(self.values[:, at].sum(axis=1)).mean() / self._whole() for name, at in members.items()}

    def _whole(self) -> float:
        return max(float(np.abs(self.values.sum(axis=1)).mean()), 1e-12)

    def main_predictors(self, share: float) -> list[str]:
        """The fewest that together hold a share of the importance."""
        order = np.argsort(-self.shares(), kind="stable")
        held = np.cumsum(self.shares()[order])
        return [self.names[at] for at in order[: np.searchsorted(held, share * held[-1]) + 1]]


def explain(stack: Stack, matrix: Matrix, usable: Array, *, rows: int, others: int, seed: int) -> Explanation:
    """So many of the usable rows of a matrix, each against so many others of them."""
    rng = np.random.default_rng(seed)
    features = matrix.values(stack.columns, usable)
    explained = features[rng.permutation(len(features))[:rows]]
    compared = rng.integers(0, len(features), (len(explained), others))
    players = np.arange(len(stack.columns))
    values, bases = shapley_values(stack.predict_columns, explained, features, compared, players, rng)
    names = [matrix.names[at] for at in stack.columns]
    return Explanation(names, [matrix.blocks[at] for at in stack.columns], explained, values, bases)


def shapley_values(
    predict: Callable[[Array], Array],
    rows: Array,
    others: Array,
    compared: Array,
    players: Array,
    rng: np.random.Generator,
) -> tuple[Array, Array]:
    """Per row, each player's value, and the mean prediction for its others.

    ``compared`` has, for each row, the places of its others. ``players`` numbers the columns; those with one number
    change together.
    """
    owners = np.repeat(np.arange(len(rows)), compared.shape[1])
    partners = compared.ravel()
    count = int(players.max()) + 1
    values = np.zeros((len(rows), count))
    bases = np.zeros(len(rows))
    pairs_at_once = max(1, _CELLS_AT_ONCE // (count * len(players)))
    for start in range(0, len(owners), pairs_at_once):
        some = slice(start, start + pairs_at_once)
        credit, of_others = _credits(predict, rows[owners[some]], others[partners[some]], players, rng)
        np.add.at(values, owners[some], credit)
        np.add.at(bases, owners[some], of_others)
    return values / compared.shape[1], bases / compared.shape[1]


def _credits(
    predict: Callable[[Array], Array], rows: Array, others: Array, players: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """For pairs of a row and another: the change that each player makes on its turn, and the other's prediction."""
    differs = np.zeros((len(rows), players.max() + 1), np.bool_)
    pair, column = np.nonzero(rows != others)
    differs[pair, players[column]] = True
    order = np.argsort(np.where(differs, rng.random(differs.shape), 2), axis=1)
    turn = np.argsort(order, axis=1).astype(np.int32)

    # Each pair's path starts at the other, and takes a step per player that differs.
    lengths = differs.sum(axis=1) + 1
    starts = np.cumsum(lengths) - lengths
    pair = np.repeat(np.arange(len(rows)), lengths)
    step = np.arange(len(pair)) - starts[pair]
    predictions = predict(np.where(turn[:, players][pair] < step[:, None], rows[pair], others[pair]))

    credit = np.zeros(differs.shape)
    moved = np.flatnonzero(step > 0)
    credit[pair[moved], order[pair[moved], step[moved] - 1]] = predictions[moved] - predictions[moved - 1]
    return credit, predictions[starts]
