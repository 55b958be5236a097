"""Whether the risks can be taken at their word."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from stressorkit.reports.numbers import count, decimal
from stressorkit.reports.risk.content import (
    HIDDEN,
    OBSERVED_OVER_EXPECTED,
    SLOPE,
    Report,
    Section,
    Table,
    percent,
    shown,
    within,
)
from stressorkit.reports.risk.curves import calibration_plot
from stressorkit.risk.assessment import Evaluation
from stressorkit.stats.risk_metrics import bootstrap_metrics
from stressorkit.stats.score_groups import Scored

CALIBRATION = "Calibration"
UPDATING = "The updated model"
_ICI = ("ici_over_rate", None)


def calibration_section(report: Report) -> Section:
    """Spiegelhalter's z and the ICI of each model, and the main model's deciles of risk."""
    text = (
        "Spiegelhalter's z lies within ±1.96 for a calibrated model. The ICI is the mean gap between the predicted "
        "risk and the smoothed outcome, here over the outcome's rate."
    )
    section = Section(CALIBRATION, [text])
    for horizon, group in report.results.by_horizon(own_only=True).items():
        figures = [_figures(report, evaluation) for evaluation in group]
        rows = [
            [evaluation.model.name, *map(decimal, own.values())] for evaluation, own in zip(group, figures, strict=True)
        ]
        section.items.append(Table(within(horizon), ("Model", *figures[0]), rows))
    section.items += [_deciles(report, evaluation) for evaluation in report.results.of_main_model()]
    return section


def _figures(report: Report, evaluation: Evaluation) -> dict[str, float]:
    def metric(name: str, scored: Scored) -> float:
        return float(bootstrap_metrics(scored, replicates=0)[name, None][0])

    figures = {}
    if training := report.results.training:
        held = training.held_out[evaluation.model.key]
        calibrated = evaluation.model.calibrated(held.log_odds, report.results.study)
        figures["z held out, before calibration"] = metric("spiegelhalter_z", held.scored(expit(held.log_odds)))
        figures["z held out, after"] = metric("spiegelhalter_z", held.scored(calibrated))
        figures["z in the test, before"] = metric(
            "spiegelhalter_z", replace(evaluation.scored, score=expit(evaluation.log_odds))
        )
    figures["z in the test, after" if training else "z"] = evaluation.metrics["spiegelhalter_z", None][0]
    assert evaluation.model.calibration
    for method in ("logistic", "isotonic"):
        risks = evaluation.model.calibration.apply(evaluation.log_odds, method)
        figures[f"ICI, {method}"] = metric("ici_over_rate", replace(evaluation.scored, score=risks))
    return figures


def _deciles(report: Report, evaluation: Evaluation) -> Table:
    scored = evaluation.scored
    # Rows with equal scores share a decile.
    decile = np.searchsorted(np.quantile(scored.score, np.arange(1, 10) / 10), scored.score)
    present = np.unique(decile)[::-1]
    sizes = np.bincount(decile)[present].tolist()
    expected = np.bincount(decile, scored.score)[present]
    observed = np.bincount(decile, scored.outcome)[present].astype(int).tolist()
    hidden = report.hidden_rows([[cases, size - cases] for cases, size in zip(observed, sizes, strict=True)])
    rows = []
    for at, number in enumerate(present + 1):
        cells = [
            count(sizes[at]),
            percent(expected[at] / sizes[at]),
            percent(observed[at] / sizes[at]),
            count(observed[at]),
        ]
        rows.append([str(number), *([HIDDEN] * len(cells) if hidden[at] else cells)])
    title = f"Deciles of risk {within(evaluation.horizon).lower()}, by '{evaluation.model.name}'"
    return Table(title, ("Decile", "Rows", "Predicted", "Observed", "Outcomes"), rows, is_folded=True)


def updating_section(report: Report) -> Section:
    """The figures before and after recalibration; empty if there was none."""
    results = report.results
    section = Section(UPDATING)
    if not results.recalibrated:
        return section
    section.items.append(
        "Recalibration leaves the ranking as it is. A risk is now the logistic function of the intercept plus the "
        "slope times the model's log odds, unless the study's calibration is isotonic. The figures after it are "
        "cross-validated."
    )
    headings = ["Model", "Intercept", "Slope"]
    headings += [
        f"{name}, {when}" for name in ("O/E", "Calibration slope", "ICI over the rate") for when in ("before", "after")
    ]
    for horizon, group in results.by_horizon(own_only=True).items():
        updated = [evaluation for evaluation in results.recalibrated if evaluation.horizon == horizon]
        rows = []
        for before, after in zip(group, updated, strict=True):
            calibration = after.model.calibration
            assert calibration
            figures = (
                shown(evaluation.metrics[key], 2)
                for key in (OBSERVED_OVER_EXPECTED, SLOPE, _ICI)
                for evaluation in (before, after)
            )
            rows.append([before.model.name, decimal(calibration.intercept), decimal(calibration.slope), *figures])
        section.items += [Table(within(horizon), headings, rows), calibration_plot(report, updated, "recalibrated")]
    return section
