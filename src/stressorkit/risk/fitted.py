"""A study's fitted models, and how they score rows."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.features.block import Block
from stressorkit.risk.models.calibration import Calibration, log_odds
from stressorkit.risk.models.fitting import Stack
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import Study

_CELLS_AT_ONCE = 30_000_000  # the features of all rows would not fit in memory


@dataclass(frozen=True)
class FittedModel:
    name: str
    horizon: int | None
    blocks: list[str]
    predictor: Stack | NaiveBayes
    offset: float = 0.0  # undoes the sampling, in log odds
    calibration: Calibration | None = None

    def probabilities(self, log_odds: Array, study: Study) -> Array:
        assert self.calibration
        return self.calibration.apply(log_odds, study.training.calibration)


@dataclass(frozen=True)
class Fitted:
    blocks: dict[str, Block]
    models: list[FittedModel]

    def log_odds(self, records: Records, rows: Rows, models: list[FittedModel]) -> list[Array]:
        """Each model's scores before calibration. A block is computed once for all the models that read it."""
        names = list(dict.fromkeys(name for model in models for name in model.blocks))
        size = max(1, _CELLS_AT_ONCE // sum(len(self.blocks[name].names) for name in names)) if names else len(rows) + 1
        scores = [np.empty(len(rows)) for _ in models]
        for start in range(0, len(rows), size):
            part = rows[start : start + size]
            matrices = {name: self.blocks[name].transform(records, part) for name in names}
            for model, result in zip(models, scores, strict=True):
                if isinstance(model.predictor, NaiveBayes):
                    result[start : start + size] = model.predictor.score(records, part)
                else:
                    features = np.hstack([matrices[name] for name in model.blocks])
                    result[start : start + size] = log_odds(model.predictor.predict(features))
        return [result + model.offset for model, result in zip(models, scores, strict=True)]
