"""Gradient-boosted trees, by LightGBM."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.models.matrix import Examples, SingleLearner, Stack

_TREES = 100
_SETTINGS = {
    "objective": "binary",
    "learning_rate": 0.05,
    "num_leaves": 8,
    "lambda_l2": 10,
    "feature_fraction": 0.3,
    "max_bin": 31,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@dataclass(frozen=True)
class Boosted:
    """Fitted trees, kept as text so that they can be stored without pickling."""

    text: str  # LightGBM's own format

    @cached_property
    def _booster(self) -> Any:
        from lightgbm import Booster

        return Booster(model_str=self.text)

    def predict(self, features: Array) -> Array:
        return np.asarray(self._booster.predict(features))


class BoostedLearner(SingleLearner):
    name = "lightgbm"
    description = f"LightGBM with {_TREES} trees of {_SETTINGS['num_leaves']} leaves"
    stored_classes = (Stack, Boosted)
    default_size = 32
    size_means = "fewest rows in a leaf"

    def fit(self, examples: Examples, size: int) -> Boosted:
        import lightgbm

        settings = _SETTINGS | {"min_data_in_leaf": size, "seed": examples.seed}
        dataset = lightgbm.Dataset(examples.features, examples.labels.astype(float))
        return Boosted(lightgbm.train(settings, dataset, _TREES).model_to_string())
