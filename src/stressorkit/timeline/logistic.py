"""Small logistic models over columns, and their bundled weights."""

import functools
import json
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum
from importlib import resources
from typing import NamedTuple

import polars as pl

WEIGHTS_FILE = "weights.json"
Weights = Mapping[str, Mapping[str, float]]  # by the name of a model, and of its feature

LIKELY = 0.5  # from here on, a statement or an answer is taken as true
_SUREST = 0.002  # how near to 0 or 1 a probability is taken to be


class Effect(Enum):
    """The least and greatest weight that a feature may get. Its direction is known, and only its size is fitted."""

    RAISES = (0.0, None)
    LOWERS = (None, 0.0)
    EITHER = (None, None)


class Feature(NamedTuple):
    """A number or flag, which counts as 0 where it is null. Without evidence, its weight stays at ``expected``."""

    value: pl.Expr
    effect: Effect
    expected: float = 0.0


def raises(value: pl.Expr, expected: float = 0.0) -> Feature:
    """A feature that can only speak for the outcome."""
    return Feature(value, Effect.RAISES, expected)


def lowers(value: pl.Expr, expected: float = 0.0) -> Feature:
    """A feature that can only speak against the outcome."""
    return Feature(value, Effect.LOWERS, expected)


def either(value: pl.Expr) -> Feature:
    """A feature whose direction is left to the data."""
    return Feature(value, Effect.EITHER)


INTERCEPT = {"intercept": either(pl.lit(1.0))}


@dataclass(frozen=True)
class Logistic:
    """A named set of features, whose weights are fitted elsewhere."""

    name: str
    features: Mapping[str, Feature]

    def columns(self) -> dict[str, pl.Expr]:
        """Each feature as a number."""
        return {name: feature.value.cast(pl.Float32).fill_null(0) for name, feature in self.features.items()}

    def probability(self, weights: Weights) -> pl.Expr:
        """The chance of the outcome in each row."""
        log_odds = pl.sum_horizontal(column * weights[self.name][name] for name, column in self.columns().items())
        return 1 / (1 + (-log_odds).exp())


def logit(probability: pl.Expr) -> pl.Expr:
    """The log odds, kept finite."""
    clipped = probability.clip(_SUREST, 1 - _SUREST)
    return (clipped / (1 - clipped)).log()


@functools.cache
def bundled_weights() -> dict[str, Weights]:
    """The weights for each way of reading notes: see ``weights_for``."""
    return json.loads(resources.files(__package__).joinpath(WEIGHTS_FILE).read_bytes())
