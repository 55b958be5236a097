"""ROC, precision-recall, calibration and decision curves."""

import numpy as np
from matplotlib.figure import Figure

from stressorkit.reports.figures import GREY, new_figure, tidy
from stressorkit.risk.assessment import Tested
from stressorkit.stats.risk_metrics import bootstrap_metrics, calibration_curve

# A curve joins points that lie many rows apart, so that it shows no single patient's step.
_SHARES_FLAGGED = np.concatenate([np.geomspace(0.003, 0.1, 14), np.linspace(0.15, 1, 18)])
_DECISION_POINTS = 30


def curves(group: list[Tested]) -> Figure:
    figure = new_figure(12, 3.6)
    roc, precision, calibration, decision = figure.subplots(1, 4)
    rate = group[0].scored.outcome.mean()
    thresholds = np.linspace(0, min(5 * rate, 0.9), _DECISION_POINTS + 1)[1:].tolist()
    for one in group:
        cutoffs = np.quantile(one.scored.score, 1 - _SHARES_FLAGGED, method="lower").tolist()
        metrics = bootstrap_metrics(one.scored, cutoffs=cutoffs, thresholds=thresholds, calibration=False, replicates=0)
        caught, specificity, ppv = (
            np.ravel([metrics[name, at] for at in cutoffs]) for name in ("sensitivity", "specificity", "ppv")
        )
        roc.plot([0, *(1 - specificity)], [0, *caught], label=one.model.name)
        precision.plot(caught, ppv)
        calibration.plot(*calibration_curve(one.scored))
        decision.plot(thresholds, [metrics["standardized_net_benefit", at][0] for at in thresholds])
    dashed = {"color": GREY, "linestyle": "--", "linewidth": 1}
    roc.axline((0, 0), slope=1, **dashed)  # type: ignore[arg-type]
    precision.axhline(rate, **dashed)  # type: ignore[arg-type]
    calibration.axline((0, 0), slope=1, **dashed)  # type: ignore[arg-type]
    treating_all = [metrics["standardized_net_benefit_all", at][0] for at in thresholds]
    decision.plot(thresholds, treating_all, label="chance, ideal calibration, or treating all", **dashed)  # type: ignore[arg-type]
    precision.set_ylim(bottom=0)
    decision.set_ylim(-0.1, 1)
    for axes, title, across, up in (
        (roc, "ROC", "1 - specificity", "Sensitivity"),
        (precision, "Precision and recall", "Sensitivity", "PPV"),
        (calibration, "Calibration (loess)", "Predicted risk", "Observed risk"),
        (decision, "Decision curve", "Threshold", "Standardised net benefit"),
    ):
        tidy(axes, title)
        axes.set(xlabel=across, ylabel=up)
    figure.legend(loc="outside lower center", ncols=min(len(group) + 1, 6), frameon=False, fontsize=9)
    return figure
