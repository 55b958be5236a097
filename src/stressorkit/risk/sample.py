"""The rows that a model learns from: all or most of those with the outcome, and a sample of the rest."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.records import Rows
from stressorkit.risk.study import TrainingRules

_LEAST_ROWS = 12_000
_MOST_ROWS = 80_000
_SAMPLED_SHARE = 0.03


@dataclass(frozen=True)
class Sample:
    """Rows, of which each stands for ``weights`` rows, in folds that keep a patient together."""

    rows: Rows
    labels: Array
    weights: Array
    folds: Array

    @classmethod
    def draw(cls, rows: Rows, labels: Array, rules: TrainingRules, *, whole: bool = False) -> "Sample":
        """Up to a third of a sample is rows with the outcome."""
        rng = np.random.default_rng(rules.seed)
        usual_size = rules.rows or int(np.clip(_SAMPLED_SHARE * len(rows), _LEAST_ROWS, _MOST_ROWS))
        size = len(rows) if whole else usual_size
        cases = np.flatnonzero(labels)
        controls = np.flatnonzero(~labels)
        case_count = min(len(cases), max(size // 3, size - len(controls), 1))
        control_count = min(len(controls), max(size - case_count, 1))
        drawn = [rng.choice(cases, case_count, replace=False), rng.choice(controls, control_count, replace=False)]
        chosen = np.sort(np.concatenate(drawn))
        weights = np.where(labels[chosen], len(cases) / case_count, len(controls) / control_count)
        return cls(rows[chosen], labels[chosen], weights, deal_folds(rows[chosen], labels[chosen], rules.folds, rng))

    @property
    def offset(self) -> float:
        """What undoes the sampling, in log odds."""
        return float(np.log(self.weights[self.labels][0] / self.weights[~self.labels][0]))


def deal_folds(rows: Rows, labels: Array, count: int, rng: np.random.Generator) -> Array:
    """Dealing out the patients with an outcome first gives every fold its share of them."""
    patients, patient_of = np.unique(rows.patient, return_inverse=True)
    order = np.lexsort((rng.random(len(patients)), np.bincount(patient_of, labels) == 0))
    return (np.argsort(order) % count)[patient_of]
