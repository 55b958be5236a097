"""Fitting one model to a matrix: screening, folds, stacking and tuning."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.models.learners import (
    DEFAULT_SIZES,
    Boosted,
    Forest,
    Linear,
    Predictor,
    fit_boosted,
    fit_forest,
    fit_penalised,
)
from stressorkit.risk.models.lstm import Recurrent, Sequence, fit_recurrent
from stressorkit.risk.models.naive_bayes import Facts, NaiveBayes
from stressorkit.risk.models.screening import Screen
from stressorkit.risk.split import Sample

STACKED = ("elastic_net", "forest", "lightgbm")
_DOUBLINGS = (1, 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class Stack:
    """Learners that read the same columns, and their non-negative weights. Most models have just one."""

    columns: Array
    learners: dict[str, Predictor]
    weights: Array

    def predict_columns(self, chosen: Array) -> Array:
        weighted = zip(self.weights, self.learners.values(), strict=True)
        return np.sum([weight * learner.predict(chosen) for weight, learner in weighted if weight], axis=0)

    def predict(self, features: Array) -> Array:
        return self.predict_columns(features if len(self.columns) == features.shape[1] else features[:, self.columns])


@dataclass(frozen=True)
class Fitter:
    features: Array
    sample: Sample
    learner: str
    seed: int
    size: int | None = None
    is_screened: bool = False
    sequence: Sequence | None = None
    candidates: Array | None = None  # the columns that may be used, if not all
    selected: Array | None = None  # further columns, which skip screening

    @cached_property
    def _screen(self) -> Screen:
        features = self.features if self.candidates is None else self.features[:, self.candidates]
        return Screen(features, self.sample.labels, self.sample.folds)

    def _columns(self, without: int | None) -> Array:
        columns = np.arange(self.features.shape[1]) if self.candidates is None else self.candidates
        if self.is_screened and len(columns):
            columns = columns[self._screen.passing(without)]
        return columns if self.selected is None else np.union1d(columns, self.selected)

    def fit(self, weights: Array | None = None, without: int | None = None) -> Stack:
        """On all folds, or all but one; screening too sees only those."""
        rows = self.sample.folds != without
        columns = self._columns(without)
        is_whole = without is None and len(columns) == self.features.shape[1]
        features = self.features if is_whole else self.features[np.ix_(rows, columns)]
        names = STACKED if self.learner == "super_learner" else (self.learner,)
        learners = {name: self._fit_one(name, features, rows) for name in names}
        return Stack(columns, learners, np.ones(1) if weights is None else weights)

    def _fit_one(self, name: str, features: Array, rows: Array) -> Predictor:
        labels, size = self.sample.labels[rows], self.size or DEFAULT_SIZES[name]
        if name == "lstm":
            assert self.sequence
            return fit_recurrent(features, labels, self.sample.folds[rows], self.sequence, size, self.seed)
        if name in ("lasso", "elastic_net"):
            return fit_penalised(features, labels, 1.0 if name == "lasso" else 0.5, size, self.seed)
        return (fit_forest if name == "forest" else fit_boosted)(features, labels, size, self.seed)

    def out_of_fold(self) -> Array:
        """A column per learner, with its prediction for each row from the other folds."""
        predictions = np.empty((len(self.features), len(STACKED) if self.learner == "super_learner" else 1))
        for fold in np.unique(self.sample.folds):
            stack, rows = self.fit(without=fold), self.sample.folds == fold
            held_out = self.features[np.ix_(rows, stack.columns)]
            predictions[rows] = np.column_stack([learner.predict(held_out) for learner in stack.learners.values()])
        return predictions

    def tuned(self) -> "Fitter":
        """With the size that has the best cross-validated AUPRC, on a grid that doubles and then a linear one."""
        from sklearn.metrics import average_precision_score

        scores: dict[int, float] = {}

        def best_of(sizes: tuple[int, ...]) -> int:
            for size in set(sizes) - set(scores):
                predicted = replace(self, size=size).out_of_fold().mean(axis=1)
                scores[size] = average_precision_score(self.sample.labels, predicted, sample_weight=self.sample.weights)
            return max(sorted(scores), key=scores.__getitem__)

        rough = best_of(_DOUBLINGS)
        return replace(self, size=best_of(tuple(max(1, round(rough * share)) for share in (0.75, 1.25, 1.5))))


def log_loss(predictions: Array, labels: Array) -> float:
    return float(-np.log(np.clip(np.where(labels, predictions, 1 - predictions), 1e-9, None)).mean())


def stacking_weights(predictions: Array, labels: Array) -> Array:
    """The mixture with the least out-of-fold log loss. Each learner alone is a candidate too, so it is never worse."""
    from scipy.optimize import minimize

    count = predictions.shape[1]
    solved = minimize(
        lambda weights: log_loss(predictions @ weights, labels),
        np.full(count, 1 / count),
        method="SLSQP",
        bounds=[(0, 1)] * count,
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1},
        options={"ftol": 1e-10},
    ).x
    solved = np.where(solved > 1e-6, solved, 0)
    return min([*np.eye(count), solved / solved.sum()], key=lambda weights: log_loss(predictions @ weights, labels))


# What a stored model may hold of predictors.
PREDICTOR_CLASSES = (Stack, Linear, Forest, Boosted, Recurrent, Sequence, NaiveBayes, Facts)
