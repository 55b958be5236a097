"""What drives a model: SHAP values, and the importance of single CUIs."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from stressorkit.compiled import Array
from stressorkit.risk.models.fitting import Stack
from stressorkit.risk.split import Sample

_EXPLAINED, _BACKGROUND = 150, 12
_BOOTSTRAPS, _TREES_EACH, _ROWS_EACH = 100, 4, 3000


@dataclass(frozen=True)
class Explanation:
    """For some training rows, each predictor's share of the prediction. With ``base`` they add up to it."""

    names: list[str]
    classes: list[str]  # each predictor's block
    features: Array
    values: Array
    base: float

    def shares(self) -> Array:
        """Per predictor, its mean absolute value over the whole model's."""
        return np.abs(self.values).mean(axis=0) / self._whole()

    def class_shares(self) -> dict[str, float]:
        members = {name: np.array(self.classes) == name for name in self.classes}
        return {name: np.abs(self.values[:, at].sum(axis=1)).mean() / self._whole() for name, at in members.items()}

    def _whole(self) -> float:
        return max(float(np.abs(self.values.sum(axis=1)).mean()), 1e-12)

    def main_predictors(self, share: float) -> list[str]:
        """The fewest that together hold a share of the importance."""
        order = np.argsort(-self.shares(), kind="stable")
        held = np.cumsum(self.shares()[order])
        return [self.names[at] for at in order[: np.searchsorted(held, share * held[-1]) + 1]]


def explain(stack: Stack, features: Array, names: list[str], classes: list[str], seed: int) -> Explanation:
    """Model-agnostic SHAP, by permuting the predictors forwards and backwards."""
    import shap

    rng = np.random.default_rng(seed)
    background, rows = (
        features[np.ix_(rng.permutation(len(features))[:n], stack.columns)] for n in (_BACKGROUND, _EXPLAINED)
    )
    base = float(stack.predict_columns(background).mean())
    if len(stack.columns) == 1:
        values = stack.predict_columns(rows)[:, None] - base
    else:
        # shap takes nearly equal values for equal, which trees do not, so it is given pointers to the values instead.
        table = np.vstack([background, rows])
        pointers = (table[:, None] == table).argmax(axis=1).astype(float)

        def predict(masked: Array) -> Array:
            return stack.predict_columns(np.take_along_axis(table, masked.astype(int), axis=0))

        explainer = shap.PermutationExplainer(predict, pointers[: len(background)], seed=seed)
        evaluations = 2 * len(stack.columns) + 1
        values = explainer(pointers[len(background) :], max_evals=evaluations, batch_size=10_000, silent=True).values
    return Explanation([names[at] for at in stack.columns], [classes[at] for at in stack.columns], rows, values, base)


def impurity_importances(weighted: csr_array, sample: Sample, seed: int) -> Array:
    """Per bootstrap of the patients, a small forest's mean decrease in impurity for each column."""
    from sklearn.ensemble import RandomForestClassifier

    rng, (patients, patient_of) = np.random.default_rng(seed), np.unique(sample.rows.patient, return_inverse=True)
    importances = []
    for replicate in range(_BOOTSTRAPS):
        drawn = np.bincount(rng.integers(0, len(patients), len(patients)), minlength=len(patients))[patient_of]
        rows = rng.permutation(np.repeat(np.arange(len(drawn)), drawn))[:_ROWS_EACH]
        forest = RandomForestClassifier(_TREES_EACH, min_samples_leaf=16, random_state=seed + replicate)
        importances.append(forest.fit(weighted[rows], sample.labels[rows]).feature_importances_)
    return np.array(importances)
