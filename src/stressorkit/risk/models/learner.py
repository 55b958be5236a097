"""What a learner is given, and what it gives back. ``registry.py`` lists them all."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.features.block import Block
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.sample import Sample
from stressorkit.risk.study import Horizon, ModelRules, Study

Fold = int | None  # the one that is left out, or None for a fit on all of them
_ROWS_AT_ONCE = 10_000


@dataclass(frozen=True)
class Matrix:
    """The features of some rows, with each column's name and block. Those of several models share their memory."""

    stored: Array
    places: Array  # of its columns among the stored ones
    names: list[str]
    blocks: list[str]

    @classmethod
    def of(cls, blocks: Mapping[str, Block], records: Records, rows: Rows) -> "Matrix":
        """Compute the blocks side by side, a batch of rows at a time to save memory."""
        names = {block: fitted.names for block, fitted in blocks.items()}
        stored = np.empty((len(rows), sum(map(len, names.values()))), np.float32)
        start = 0
        for block, fitted in blocks.items():
            stop = start + len(names[block])
            for first in range(0, len(rows), _ROWS_AT_ONCE):
                some = slice(first, first + _ROWS_AT_ONCE)
                stored[some, start:stop] = fitted.transform(records, rows[some])
            start = stop
        columns = [(name, block) for block, own in names.items() for name in own]
        return cls(stored, np.arange(start), [name for name, _ in columns], [block for _, block in columns])

    def of_blocks(self, wanted: list[str]) -> "Matrix":
        """The columns of some blocks, in the order given."""
        columns = [column for block in wanted for column, own in enumerate(self.blocks) if own == block]
        names = [self.names[column] for column in columns]
        return Matrix(self.stored, self.places[columns], names, [self.blocks[column] for column in columns])

    def values(self, columns: Array, rows: Array | None = None) -> Array:
        """A copy of some columns, in all rows or in those that are flagged."""
        if rows is None or rows.all():
            return np.take(self.stored, self.places[columns], axis=1)
        return self.stored[np.ix_(rows, self.places[columns])]


class Predictor(Protocol):
    """A fitted model before its calibration: a dataclass of plain values and arrays, so that it can be stored."""

    def log_odds(self, records: Records, rows: Rows, matrix: Matrix) -> Array:
        """Each row's score, before the offset and the calibration."""


@dataclass(frozen=True)
class Selection:
    """The predictors that other models found important, chosen anew without each fold."""

    columns: dict[Fold, Array]
    candidates: Array  # the columns that those models did not have


@dataclass(frozen=True)
class Task:
    """One model at one horizon. Nothing in it comes from the test rows."""

    study: Study
    rules: ModelRules
    horizon: Horizon
    records: Records
    sample: Sample
    matrix: Matrix  # of the sample
    cross_validate: bool
    tune: bool = False
    selection: Selection | None = None


@dataclass(frozen=True)
class Trained:
    """A predictor, with what calibration and the report need to know of its fitting."""

    predictor: Predictor
    offset: float  # turns its log odds into those of the whole cohort
    rows_seen: int
    outcomes_seen: int
    size: int | None = None
    out_of_fold: Array | None = None  # the sample's log odds, each from the other folds, offset included
    fold_predictors: dict[int, Predictor] = field(default_factory=dict)
    losses: dict[str, float] = field(default_factory=dict)  # out of fold, of a stack and each of its members


class Learner(ABC):
    """A kind of model that a study can name, and how to fit it."""

    name: ClassVar[str]  # in a study file
    description: ClassVar[str]  # for a report's methods
    stored_classes: ClassVar[tuple[type, ...]]  # what its predictor is made of
    extra: ClassVar[str | None] = None  # the package and extra that it needs
    takes_every_row: ClassVar[bool] = False  # rather than a sample

    @abstractmethod
    def check(self, rules: ModelRules, study: Study) -> None:
        """Refuse settings that it cannot run with."""

    def blocks(self, rules: ModelRules) -> list[str]:
        """The blocks of features that it wants as a matrix."""
        return rules.features

    @abstractmethod
    def train(self, task: Task) -> Trained:
        """Fit on the task's sample, with out-of-fold scores if the task asks for them."""
