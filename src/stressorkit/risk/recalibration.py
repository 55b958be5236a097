"""Adapting a model's calibration and cutoffs to the rows that it is validated on."""

from dataclasses import replace

import numpy as np

from stressorkit.risk.assessment import Evaluation, evaluate
from stressorkit.risk.fitted import FittedModel, FittedStudy
from stressorkit.risk.models.calibration import Calibration, odds_times
from stressorkit.risk.sample import Sample
from stressorkit.risk.study import Study
from stressorkit.risk.training import HeldOut, calibrated


def for_time_observed(fitted: FittedStudy, years: float | None) -> tuple[FittedStudy, list[str]]:
    """The models with their risks for so many years, and a remark on that.

    A matched study of patients has no horizon, so a site that observes its patients for less time would otherwise
    seem to have fewer outcomes than predicted.
    """
    own_years = fitted.origins[-1].matched_years if fitted.origins else None
    if not (years and own_years) or round(years, 1) == round(own_years, 1):
        return fitted, []
    factor = years / own_years
    models = []
    for model in fitted.models:
        assert model.calibration
        cutoffs = odds_times(np.array(model.cutoffs), factor).tolist()
        models.append(replace(model, calibration=model.calibration.with_odds_times(factor), cutoffs=cutoffs))
    remark = (
        f"The model's risks are for {own_years:.1f} years in observation. To judge them, their odds were scaled to the "
        f"{years:.1f} years of this data."
    )
    return replace(fitted, models=models), [remark]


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
