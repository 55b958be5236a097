"""What drives the predictions, and when the outcomes come."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import rankdata

from stressorkit.reports.figures import BLUE, new_figure, tidy
from stressorkit.reports.numbers import count, interval
from stressorkit.reports.risk.content import HIDDEN, Findings, Section, Table, within
from stressorkit.risk.models.explain import Explanation
from stressorkit.risk.records import LATEST

_SHOWN, _MONTHS = 15, 12


def driver_sections(findings: Findings) -> Iterator[Section]:
    trainer = findings.trainer
    if trainer.cui_importances:
        text = "Mean decrease in impurity in separate forests on TF-IDF totals, over 100 bootstraps of the patients."
        section = Section("Importance of concepts", text)
        for horizon, (cuis, importances) in trainer.cui_importances.items():
            mean, (low, high) = importances.mean(axis=0), np.percentile(importances, [2.5, 97.5], axis=0)
            rows = [
                (findings.named(cuis[at]), interval(mean[at], low[at], high[at], places=3))
                for at in np.argsort(-mean)[:_SHOWN]
            ]
            section.items.append(Table(within(horizon), ("Concept", "Importance"), rows))
        yield section
    for (name, horizon), explanation in trainer.explanations.items():
        if trainer.study.models[name].explain:
            yield _shap(f"What drives '{name}' {within(horizon).lower()}", explanation)
    if trainer.study.cohort.unit == "stay":
        yield _hazard(findings)


def _shap(title: str, explanation: Explanation) -> Section:
    text = (
        f"Mean absolute SHAP values of {len(explanation.values)} training rows, as a share of the whole model's. "
        "Predictors and classes partly cancel each other, so shares may add up to more than 100%."
    )
    shares = explanation.shares()
    top = np.argsort(-shares, kind="stable")[:_SHOWN]
    by_class = Table(
        "By class", ("Class", "Share"), [(name, f"{n:.0%}") for name, n in explanation.class_shares().items()]
    )
    by_predictor = Table(
        "By predictor", ("Predictor", "Share"), [(explanation.names[at], f"{shares[at]:.0%}") for at in top]
    )
    return Section(title, text, [by_class, by_predictor, _bee_swarm(explanation, top)])


def _bee_swarm(explanation: Explanation, top: np.ndarray) -> Figure:
    figure = new_figure(9, 1.2 + 0.32 * len(top))
    axes, rng = figure.subplots(), np.random.default_rng(0)
    for place, column in enumerate(top):
        values, ranks = explanation.values[:, column], rankdata(explanation.features[:, column], method="dense")
        sizes, borders = np.histogram(values, 40, (explanation.values.min(), explanation.values.max()))
        crowding = np.sqrt(sizes[np.digitize(values, borders[1:-1])] / sizes.max())
        heights = place + rng.uniform(-0.38, 0.38, len(values)) * crowding
        dots = axes.scatter(values, heights, 9, (ranks - 1) / max(ranks.max() - 1, 1), cmap="coolwarm", vmin=0, vmax=1)
    axes.set_yticks(range(len(top)), [explanation.names[at] for at in top], parse_math=False, fontsize=9)
    axes.invert_yaxis()
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_xlabel("SHAP value: change in the prediction before calibration")
    figure.colorbar(dots, label="The predictor's value", aspect=40).set_ticks([0, 1], labels=["low", "high"])
    tidy(axes)
    return figure


def _hazard(findings: Findings) -> Section:
    """Death from another cause ends the time at risk, and counts as no outcome in the cumulative incidence."""
    cohort, horizon = findings.trainer.cohort, findings.trainer.study.horizons[-1] or 0
    rows = cohort.rows[cohort.is_complete(horizon)]
    to_outcome = cohort.days_to_outcome(rows)
    to_death = findings.trainer.records.column("death", rows).fill_null(LATEST).to_numpy() - rows.day
    borders = np.unique(np.linspace(0, horizon, _MONTHS + 1).round().astype(int))
    events = np.diff([(to_outcome <= day).sum() for day in borders])
    at_risk = np.array([(np.minimum(to_outcome, to_death) > day).sum() for day in borders[:-1]])
    hazard, incidence = 1e5 * events / at_risk, 1e5 * np.cumsum(events) / len(rows)
    hidden = findings.hidden_rows([[n] for n in events])
    lines = []
    for at in range(len(events)):
        own = [HIDDEN] * 2 if hidden[at] else [count(events[at]), f"{hazard[at]:,.0f}"]
        so_far = HIDDEN if hidden[: at + 1].any() else f"{incidence[at]:,.0f}"
        lines.append([f"{borders[at] + 1} to {borders[at + 1]}", *own, so_far])
    section = Section("Hazard after discharge", "Per 100,000 stays of the whole cohort.")
    section.items.append(Table("", ("Days", "Outcomes", "Hazard", "Cumulative incidence"), lines))
    if not hidden.any():
        figure = new_figure(9, 3)
        left, right = figure.subplots(1, 2)
        left.stairs(hazard, borders, color=BLUE, fill=True)
        right.plot(borders, [0, *incidence], color=BLUE)
        for axes, title in ((left, "Hazard per period"), (right, "Cumulative incidence")):
            axes.set(xlabel="Days after discharge", ylabel="Per 100,000")
            tidy(axes, title)
        section.items.append(figure)
    return section
