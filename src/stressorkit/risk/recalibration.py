"""Fitting a model's calibration and cutoffs anew, to the rows that it was validated on."""

from dataclasses import replace

import numpy as np

from stressorkit.risk.assessment import Evaluation, evaluate
from stressorkit.risk.fitted import FittedModel
from stressorkit.risk.models.calibration import Calibration
from stressorkit.risk.sample import Sample
from stressorkit.risk.study import Study
from stressorkit.risk.training import HeldOut, calibrated


def recalibrate(evaluation: Evaluation, study: Study) -> tuple[FittedModel, Evaluation]:
    """The updated model, and its figures from folds, since a calibration always suits its own rows."""
    sample = Sample.draw(evaluation.rows, evaluation.scored.outcome, study.training, whole=True)
    log_odds = evaluation.log_odds
    model = calibrated(evaluation.model, HeldOut(sample, log_odds), study)
    risks = np.empty(len(log_odds))
    for fold in np.unique(sample.folds):
        is_in = sample.folds == fold
        calibration = Calibration.fit(log_odds[~is_in], sample.labels[~is_in], sample.weights[~is_in])
        risks[is_in] = calibration.apply(log_odds[is_in], study.training.calibration)
    scored = replace(evaluation.scored, score=risks)
    return model, evaluate(model, evaluation.horizon, evaluation.rows, log_odds, scored, study)
