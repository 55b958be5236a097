"""A study's fitted models, and how they score rows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.features.block import Block
from stressorkit.risk.models.calibration import Calibration
from stressorkit.risk.models.learner import Matrix, Predictor
from stressorkit.risk.origin import Origin
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import Horizon, Study

_CELLS_AT_ONCE = 20_000_000  # the features of all rows would not fit in memory


class Key(NamedTuple):
    """What tells one fitted model from the others."""

    name: str
    horizon: Horizon


@dataclass(frozen=True)
class FittedModel:
    """One model at one horizon, with what turns its scores into risks."""

    name: str
    horizon: Horizon
    blocks: list[str]
    predictor: Predictor
    offset: float = 0.0  # undoes the sampling, in log odds
    calibration: Calibration | None = None
    cutoffs: list[float] = field(default_factory=list)  # the risks that gave the study's specificities before the test

    @property
    def key(self) -> Key:
        return Key(self.name, self.horizon)

    def calibrated(self, log_odds: Array, study: Study) -> Array:
        """The probabilities for these log odds, by the study's method of calibration."""
        assert self.calibration
        return self.calibration.apply(log_odds, study.training.calibration)


@dataclass(frozen=True)
class FittedStudy:
    """All that scoring needs: the models, and the blocks of features that they share."""

    blocks: dict[str, Block]
    models: list[FittedModel]  # in rising order of horizon
    leader: str | None = None  # the model that did best before the test set was looked at
    origins: list[Origin] = field(default_factory=list)  # where it was fitted, and then recalibrated

    @property
    def main_model(self) -> str:
        """The name of the model that reports lead with: the leader, or else the first."""
        return self.leader or self.models[0].name

    @property
    def training_origin(self) -> Origin | None:
        """A model of format 1 or 2 has no leader, and no origin but where it was recalibrated."""
        return self.origins[0] if self.leader and self.origins else None

    def matrix(self, records: Records, rows: Rows, blocks: list[str]) -> Matrix:
        """The rows' features in the named blocks."""
        return Matrix.of({name: self.blocks[name] for name in blocks}, records, rows)

    def log_odds(self, records: Records, rows: Rows) -> dict[Key, Array]:
        """Each model's scores before calibration. A block is computed once for all the models that read it."""
        blocks = list(dict.fromkeys(name for model in self.models for name in model.blocks))
        width = sum(len(self.blocks[name].names) for name in blocks)
        size = max(1, _CELLS_AT_ONCE // max(width, 1))
        scores = {model.key: np.empty(len(rows)) for model in self.models}
        for start in range(0, len(rows), size):
            some = slice(start, start + size)
            matrix = self.matrix(records, rows[some], blocks)
            for model in self.models:
                log_odds = model.predictor.log_odds(records, rows[some], matrix.of_blocks(model.blocks))
                scores[model.key][some] = log_odds + model.offset
        return scores

    def risks(self, log_odds: dict[Key, Array], study: Study) -> dict[Key, Array]:
        """Probabilities. Each horizon has its own model, but a risk is never below that within fewer days."""
        risks = {}
        so_far: dict[str, Array] = {}
        for model in self.models:
            own = model.calibrated(log_odds[model.key], study)
            risks[model.key] = so_far[model.name] = np.maximum(own, so_far.get(model.name, own))
        return risks
