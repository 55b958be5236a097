"""ROC, precision-recall, calibration and decision curves. The main model's have a band."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from stressorkit.compiled import Array
from stressorkit.reports.figures import BLUE, GREY, new_figure, tidy
from stressorkit.reports.risk.content import AUROC, Plot, Report, file_name, flagging_counts, within
from stressorkit.risk.assessment import POSITIVE, Evaluation
from stressorkit.risk.features.block import LEAST_PATIENTS
from stressorkit.stats.intervals import percentile_interval
from stressorkit.stats.risk_metrics import Metrics, bootstrap_metrics, calibration_curve

# A curve joins points that lie many rows apart, so that it shows no single patient's step.
_SHARES_FLAGGED = np.concatenate([np.geomspace(0.003, 0.1, 14), np.linspace(0.15, 1, 18)])
_DECISION_POINTS = 30
_HISTOGRAM_BARS = 40
_OTHER_COLOURS = (
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
    "#d55e00",
    "#6b4c9a",
    "#8c6d31",
)  # safe for the colour-blind
_BASELINE_MARKERS = "s^D"
_REFERENCE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}
_BAND = "The band is the main model's pointwise 95% interval."


class _Curves:
    """One model's metrics along its cutoffs, and along the thresholds of the decision curve."""

    def __init__(self, report: Report, evaluation: Evaluation, thresholds: list[float]) -> None:
        least_share = max(LEAST_PATIENTS, report.suppress) / len(evaluation.rows)
        shares = _SHARES_FLAGGED[least_share <= _SHARES_FLAGGED]
        self.cutoffs = _far_apart(
            report, evaluation, np.quantile(evaluation.scored.score, 1 - shares, method="lower").tolist()
        )
        self.thresholds = _far_apart(report, evaluation, thresholds[::-1])[::-1]
        self._metrics: Metrics = bootstrap_metrics(
            evaluation.scored,
            cutoffs=self.cutoffs,
            thresholds=thresholds,
            calibration=False,
            replicates=report.fewer_replicates if report.results.is_main(evaluation) else 0,
            seed=report.results.study.training.seed,
        )

    def along(self, name: str, points: list[float]) -> Array:
        """A row per point: the value, and then its replicates."""
        width = len(self._metrics[AUROC])
        return np.array([self._metrics[name, point] for point in points]).reshape(-1, width)


def _far_apart(report: Report, evaluation: Evaluation, falling: list[float]) -> list[float]:
    """Without the cutoffs from which, or from the step to which, a small count could be read."""
    if not report.suppress:
        return falling
    kept = []
    last = flagging_counts(evaluation.scored, np.inf)
    for cutoff in falling:
        counts = flagging_counts(evaluation.scored, cutoff)
        if not report.is_small(*counts, *np.abs(np.subtract(counts, last))):
            kept.append(cutoff)
            last = counts
    return kept


def curves(report: Report, group: list[Evaluation]) -> Iterator[Plot]:
    """Of the models of one horizon."""
    horizon = group[0].horizon
    rate = group[0].scored.outcome.mean()
    thresholds = np.linspace(0, min(5 * rate, 0.9), _DECISION_POINTS + 1)[1:].tolist()
    roc, precision, decision = (new_figure(5.4, 5.2).subplots() for _ in range(3))
    for evaluation, style in _styled(report, group):
        own = _Curves(report, evaluation, thresholds)
        caught = own.along("sensitivity", own.cutoffs)
        false_alarms = 1 - own.along("specificity", own.cutoffs)[:, 0]
        _draw(roc, np.append(0, false_alarms), np.pad(caught, ((1, 0), (0, 0))), style)
        _draw(precision, caught[:, 0], own.along("ppv", own.cutoffs), style)
        _draw(decision, np.array(own.thresholds), own.along("standardized_net_benefit", own.thresholds), style)
    _mark_baselines(report, group[0], roc, precision)

    roc.plot([0, 1], [0, 1], **_REFERENCE)
    roc.set(xlabel="False-positive rate", ylabel="Sensitivity", xlim=(0, 1), ylim=(0, 1))
    precision.axhline(rate, **_REFERENCE)
    precision.set(xlabel="Sensitivity", ylabel="PPV", xlim=(0, 1), ylim=(0, None))
    decision.plot(
        thresholds, own.along("standardized_net_benefit_all", thresholds)[:, 0], label="treating all", **_REFERENCE
    )
    decision.axhline(0, color="black", linewidth=0.8)
    decision.set(xlabel="Risk at which to act", ylabel="Standardised net benefit", xlim=(0, None), ylim=(-0.1, 1))
    decision.xaxis.set_major_formatter(PercentFormatter(1))

    when = within(horizon).lower()
    yield Plot(file_name("roc", horizon), f"ROC curves {when}. {_BAND}", _finished(roc))
    yield Plot(
        file_name("precision-recall", horizon),
        f"PPV against sensitivity {when}. The dashed line is the outcome's rate.",
        _finished(precision),
    )
    yield calibration_plot(report, group, "calibration")
    yield Plot(
        file_name("decision", horizon),
        f"Decision curves {when}. Treating nobody has a net benefit of zero.",
        _finished(decision),
    )


def calibration_plot(report: Report, group: list[Evaluation], kind: str) -> Plot:
    """Observed against predicted risk for the models of one horizon; ``kind`` names its file."""
    figure = new_figure(5.4, 5.2)
    axes, below = figure.subplots(2, sharex=True, height_ratios=(4, 1))
    for evaluation, style in _styled(report, group):
        replicates = report.fewer_replicates if report.results.is_main(evaluation) else 0
        _draw(axes, *calibration_curve(evaluation.scored, replicates, report.results.study.training.seed), style)

    risks = next(judged for judged in group if report.results.is_main(judged)).scored.score
    top = min(1.0, max(1.05 * np.quantile(risks, 0.995), 2 * group[0].scored.outcome.mean()))
    sizes, borders = np.histogram(risks.clip(max=top), _HISTOGRAM_BARS, (0, top))
    below.stairs(np.where(sizes >= report.suppress, sizes, 0), borders, fill=True, color=BLUE, alpha=0.6)
    below.set(xlabel="Predicted risk", ylabel="Rows", yscale="log", ylim=(0.7, None))
    below.xaxis.set_major_formatter(PercentFormatter(1))
    tidy(below)
    axes.plot([0, top], [0, top], **_REFERENCE)
    axes.set(ylabel="Observed risk (loess)", xlim=(0, top), ylim=(0, min(1.0, 1.3 * top)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    horizon = group[0].horizon
    caption = (
        f"Calibration {within(horizon).lower()}, over a histogram of the main model's risks. Its last bar holds all "
        "higher ones."
    )
    return Plot(file_name(kind, horizon), caption, _finished(axes))


def _styled(report: Report, group: list[Evaluation]) -> Iterator[tuple[Evaluation, dict[str, Any]]]:
    """The main model first."""
    for place, evaluation in enumerate(sorted(group, key=lambda judged: not report.results.is_main(judged))):
        label = evaluation.model.name.replace("$", r"\$").lstrip("_")  # which Matplotlib would take for its own marks
        if place == 0:
            yield evaluation, {"label": label, "color": BLUE, "linewidth": 2.2, "zorder": 3}
        else:
            yield (
                evaluation,
                {"label": label, "color": _OTHER_COLOURS[(place - 1) % len(_OTHER_COLOURS)], "linewidth": 1.1},
            )


def _draw(axes: Axes, across: Array, values: Array, style: dict[str, Any]) -> None:
    """``values`` has a row per point: the value, and then any replicates."""
    axes.plot(across, values[:, 0], marker="o" if len(np.unique(across)) == 1 else "", **style)
    if len(values) and values.shape[1] > 1:
        low, high = np.transpose([percentile_interval(replicates) for replicates in values[:, 1:]])
        axes.fill_between(across, low, high, color=style["color"], alpha=0.18, linewidth=0)


def _mark_baselines(report: Report, like: Evaluation, roc: Axes, precision: Axes) -> None:
    baselines = report.results.baselines_at(like.horizon)
    for baseline, marker in zip(baselines, _BASELINE_MARKERS, strict=False):
        if not report.gives_away(baseline.scored, POSITIVE):
            caught, specificity, ppv = (
                baseline.metrics[name, POSITIVE][0] for name in ("sensitivity", "specificity", "ppv")
            )
            style: dict[str, Any] = {"label": baseline.name, "color": "black", "markersize": 5, "zorder": 4}
            roc.plot(1 - specificity, caught, marker, **style)
            precision.plot(caught, ppv, marker, **style)


def _finished(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure
    tidy(axes)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    return figure
