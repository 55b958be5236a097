"""What all learners on a matrix share: choosing columns, folds, stacking and tuning."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np

from stressorkit.compiled import Array, clipped_log_odds
from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.risk.models.learner import Fold, Learner, Matrix, Task, Trained
from stressorkit.risk.models.screening import MANY_CODES, Screen
from stressorkit.risk.models.stacking import log_loss, stacking_weights
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import ModelRules, Study

SUREST = 1e-6  # how near to 0 or 1 a prediction is taken to be
_CODED = tuple(f"{kind}/" for kind in (codes.DIAGNOSIS, codes.DRUG, codes.PROCEDURE, codes.LAB))
_DOUBLINGS = (1, 2, 4, 8, 16, 32, 64, 128)


class Estimator(Protocol):
    """What a single learner fits: a map from features to probabilities."""

    def predict(self, features: Array) -> Array:
        """The probability of the outcome, at the training sample's rate."""


@dataclass(frozen=True)
class Stack:
    """Estimators that read the same columns, and their non-negative weights. Most models have just one."""

    columns: Array
    learners: dict[str, Estimator]
    weights: Array

    def predict_columns(self, chosen: Array) -> Array:
        """From its own columns alone."""
        weighted = zip(self.weights, self.learners.values(), strict=True)
        return np.sum([weight * estimator.predict(chosen) for weight, estimator in weighted if weight], axis=0)

    def log_odds(self, records: Records, rows: Rows, matrix: Matrix) -> Array:
        return clipped_log_odds(self.predict_columns(matrix.values(self.columns)), SUREST)


@dataclass(frozen=True)
class Examples:
    """What one estimator is fitted on."""

    features: Array
    labels: Array
    folds: Array
    blocks: list[str]  # of each column
    study: Study

    @property
    def seed(self) -> int:
        return self.study.training.seed


class MatrixLearner(Learner):
    """It fits one estimator, or a stack of several."""

    @property
    @abstractmethod
    def members(self) -> tuple["SingleLearner", ...]:
        """The learners whose estimators make up its stack."""

    def check(self, rules: ModelRules, study: Study) -> None:
        """Refuse unmatched patients, where the length of a record would give the outcome away."""
        if study.cohort.unit == "patient" and not study.is_matched:
            raise InputError(
                "without 'cohort.match_controls' only a case's record is cut short, and any learner but naive_bayes "
                "would learn just that."
            )

    def train(self, task: Task) -> Trained:
        """Fit every member, and weigh several by their out-of-fold predictions."""
        fitter = _Fitter(task, self.members)
        size = fitter.best_size() if task.tune else task.rules.size
        sample = task.sample
        counts = (len(sample.rows), int(sample.labels.sum()))
        stack = fitter.fit(size)
        if len(self.members) == 1 and not task.cross_validate:
            return Trained(stack, sample.offset, *counts, size)

        fold_stacks, predictions = fitter.cross_validate(size)
        stacked = np.empty(len(predictions))
        for fold in fold_stacks:
            is_in = sample.folds == fold
            stacked[is_in] = predictions[is_in] @ stacking_weights(predictions[~is_in], sample.labels[~is_in])
        losses = {
            member.name: log_loss(own, sample.labels) for member, own in zip(self.members, predictions.T, strict=True)
        }
        return Trained(
            replace(stack, weights=stacking_weights(predictions, sample.labels)),
            sample.offset,
            *counts,
            size,
            out_of_fold=clipped_log_odds(stacked, SUREST) + sample.offset,
            fold_predictors=dict(fold_stacks),
            losses=losses | {self.name: log_loss(stacked, sample.labels)},
        )


class SingleLearner(MatrixLearner):
    """A learner with one estimator, which can stand alone or join a stack."""

    default_size: ClassVar[int]  # of its one setting, which ``--tune`` searches
    size_means: ClassVar[str]

    @property
    def members(self) -> tuple["SingleLearner", ...]:
        return (self,)

    @abstractmethod
    def fit(self, examples: Examples, size: int) -> Estimator:
        """An estimator of these examples; ``size_means`` says what ``size`` sets."""


@dataclass(frozen=True)
class _Fitter:
    task: Task
    members: tuple[SingleLearner, ...]

    @cached_property
    def _candidates(self) -> Array:
        selection = self.task.selection
        return selection.candidates if selection else np.arange(len(self.task.matrix.names))

    @cached_property
    def _screen(self) -> Screen:
        sample = self.task.sample
        return Screen(self.task.matrix, self._candidates, sample.labels, sample.folds)

    @cached_property
    def _codes(self) -> Array:
        """The candidates that count a diagnosis, a drug, a procedure or a test."""
        names = self.task.matrix.names
        return self._candidates[[names[column].startswith(_CODED) for column in self._candidates]]

    @cached_property
    def _screen_of_codes(self) -> Screen:
        sample = self.task.sample
        return Screen(self.task.matrix, self._codes, sample.labels, sample.folds, by_rank=False)

    def _columns(self, without: Fold) -> Array:
        columns = self._candidates
        if self.task.rules.screen and len(columns):
            columns = self._screen.passing(without)
        elif len(columns) > MANY_CODES and len(self._codes) > MANY_CODES:
            columns = np.union1d(np.setdiff1d(columns, self._codes), self._screen_of_codes.strongest_codes(without))
        return np.union1d(columns, self.task.selection.columns[without]) if self.task.selection else columns

    def fit(self, size: int | None, without: Fold = None) -> Stack:
        """With equal weights. Screening and selection too see only the folds that are fitted on."""
        sample = self.task.sample
        matrix = self.task.matrix
        rows = sample.folds != without
        columns = self._columns(without)
        features = matrix.values(columns, rows)
        blocks = [matrix.blocks[column] for column in columns]
        examples = Examples(features, sample.labels[rows], sample.folds[rows], blocks, self.task.study)
        estimators = {member.name: member.fit(examples, size or member.default_size) for member in self.members}
        return Stack(columns, estimators, np.full(len(estimators), 1 / len(estimators)))

    def cross_validate(self, size: int | None) -> tuple[dict[int, Stack], Array]:
        """The stack without each fold, and a column per member with each row's prediction from the other folds."""
        folds = self.task.sample.folds
        stacks = {fold: self.fit(size, without=fold) for fold in np.unique(folds).tolist()}
        predictions = np.empty((len(folds), len(self.members)))
        for fold, stack in stacks.items():
            held_out = self.task.matrix.values(stack.columns, folds == fold)
            predictions[folds == fold] = np.column_stack(
                [learner.predict(held_out) for learner in stack.learners.values()]
            )
        return stacks, predictions

    def best_size(self) -> int:
        """By cross-validated AUPRC, on a grid that doubles and then a linear one."""
        from sklearn.metrics import average_precision_score

        sample = self.task.sample
        scores: dict[int, float] = {}

        def best_of(sizes: tuple[int, ...]) -> int:
            for size in set(sizes) - set(scores):
                predicted = self.cross_validate(size)[1].mean(axis=1)
                scores[size] = average_precision_score(sample.labels, predicted, sample_weight=sample.weights)
            return max(sorted(scores), key=scores.__getitem__)

        rough = best_of(_DOUBLINGS)
        return best_of(tuple(max(1, round(rough * share)) for share in (0.75, 1.25, 1.5)))
