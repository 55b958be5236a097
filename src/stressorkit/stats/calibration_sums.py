"""The measures of calibration that are sums over patients, so that a bootstrap replicate only weighs them anew."""

import warnings

import numpy as np
from scipy.special import expit

from stressorkit.compiled import Array, clipped_log_odds

_SUREST = 1e-9
_LEAST_SPREAD = 0.01  # of the log odds


class CalibrationSums:
    """Spiegelhalter's z, the calibration slope, and observed over expected outcomes."""

    def __init__(self, outcome: Array, risk: Array, patient: Array, weight: Array) -> None:
        patient_of = np.unique(patient, return_inverse=True)[1]

        def per_patient(terms: Array) -> Array:
            return np.bincount(patient_of, terms)

        deviation = weight * (outcome - risk) * (1 - 2 * risk)
        self._slope, influence = _slope_and_influence(outcome, clipped_log_odds(risk, _SUREST), weight)
        sums = [
            per_patient(weight * outcome),
            per_patient(weight * risk),
            per_patient(deviation),
            per_patient(weight**2 * (1 - 2 * risk) ** 2 * risk * (1 - risk)),
            per_patient(deviation) ** 2,
            per_patient(deviation**2),
            per_patient(influence),
        ]
        self._sums = np.array(sums)

    def metrics(self, drawn: Array) -> dict[str, Array]:
        """For each column of how often the patients are drawn."""
        observed, expected, deviation, variance, squares_of_patients, squares_of_rows, shift = self._sums @ drawn
        # One outcome follows several visits, so a patient's rows err together. With one row each, this is 1.
        design_effect = np.maximum(squares_of_patients / squares_of_rows, 1)
        return {
            "spiegelhalter_z": deviation / np.sqrt(variance * design_effect),
            "calibration_slope": self._slope + shift,
            "observed_over_expected": observed / expected,
        }


def _slope_and_influence(outcome: Array, log_odds: Array, weight: Array) -> tuple[float, Array]:
    """The slope of a logistic regression of the outcome on the log odds, and how much each row moves it.

    A replicate's slope is then one Newton step from this one.
    """
    from sklearn.linear_model import LogisticRegression

    is_case = outcome.astype(np.bool_)
    cases = log_odds[is_case]
    controls = log_odds[~is_case]
    do_overlap = len(cases) and len(controls) and cases.min() < controls.max() and controls.min() < cases.max()
    spread = log_odds.std()
    if not do_overlap or spread < _LEAST_SPREAD:  # the slope is then infinite, or means nothing
        return np.nan, np.zeros(len(outcome))
    standard = (log_odds - log_odds.mean()) / spread
    with warnings.catch_warnings(action="ignore"):
        fit = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(standard[:, None], is_case, weight)
    fitted = expit(fit.coef_.item() * standard + fit.intercept_.item())
    information = weight * fitted * (1 - fitted)
    centred = standard - np.average(standard, weights=information)
    influence = weight * (is_case - fitted) * centred / (information @ centred**2)
    return fit.coef_.item() / spread, influence / spread
