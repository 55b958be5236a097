"""What drives the predictions."""

import textwrap
from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import rankdata

from stressorkit.compiled import Array
from stressorkit.reports.figures import new_figure, tidy
from stressorkit.reports.numbers import count, interval
from stressorkit.reports.risk.content import Plot, Report, Section, Table, file_name, within
from stressorkit.reports.risk.names import named
from stressorkit.risk.fitted import Key
from stressorkit.risk.models.importance import BOOTSTRAPS, CuiImportances
from stressorkit.risk.models.shapley import Explanation
from stressorkit.risk.study import Horizon

_SHOWN = 15


def driver_sections(report: Report) -> Iterator[Section]:
    """The importance of concepts, and the SHAP values of each explained model; a validation has neither."""
    training = report.results.training
    if not training:
        return
    if training.cui_importances:
        text = (
            f"Mean decrease in impurity in separate forests on TF-IDF totals, over {BOOTSTRAPS} bootstraps of the "
            "patients."
        )
        yield Section(
            "Importance of concepts", [text, *(_concepts(*item) for item in training.cui_importances.items())]
        )
    for number, (key, explanation) in enumerate(training.explanations.items(), 1):
        yield _shap(report, key, explanation, number)


def _concepts(horizon: Horizon, importances: CuiImportances) -> Table:
    mean = importances.replicates.mean(axis=0)
    low, high = np.percentile(importances.replicates, [2.5, 97.5], axis=0)
    top = np.argsort(-mean)[:_SHOWN]
    rows = [(named(importances.cuis[at]), interval(mean[at], low[at], high[at], places=3)) for at in top]
    return Table(within(horizon), ("Concept", "Importance"), rows)


def _shap(report: Report, key: Key, explanation: Explanation, number: int) -> Section:
    text = (
        f"Mean absolute SHAP values of {count(len(explanation.values))} training rows, as a share of the whole "
        "model's. Predictors and classes partly cancel each other, so shares may add up to more than 100%."
    )
    shares = explanation.shares()
    top = np.argsort(-shares, kind="stable")[:_SHOWN]
    names = [named(explanation.names[at], report.results.records) for at in top]
    by_class = [(name, f"{share:.0%}") for name, share in explanation.class_shares().items()]
    by_predictor = [(name, f"{share:.0%}") for name, share in zip(names, shares[top], strict=True)]
    caption = f"The SHAP values of the leading predictors of '{key.name}'. Each dot is a training row."
    return Section(
        f"What drives '{key.name}' {within(key.horizon).lower()}",
        [
            text,
            Table("By class", ("Class", "Share"), by_class),
            Table("By predictor", ("Predictor", "Share"), by_predictor),
            Plot(file_name(f"shap-{number}", key.horizon), caption, _bee_swarm(explanation, top, names)),
        ],
    )


def _bee_swarm(explanation: Explanation, top: Array, names: list[str]) -> Figure:
    figure = new_figure(10, 1.2 + 0.34 * len(top))
    axes = figure.subplots()
    rng = np.random.default_rng(0)
    for place, column in enumerate(top):
        values = explanation.values[:, column]
        ranks = rankdata(explanation.features[:, column], method="dense")
        sizes, borders = np.histogram(values, 40, (explanation.values.min(), explanation.values.max()))
        crowding = np.sqrt(sizes[np.digitize(values, borders[1:-1])] / sizes.max())
        heights = place + rng.uniform(-0.38, 0.38, len(values)) * crowding
        colours = (ranks - 1) / max(ranks.max() - 1, 1)
        dots = axes.scatter(values, heights, 5, colours, cmap="coolwarm", vmin=0, vmax=1, linewidths=0, rasterized=True)
    labels = [textwrap.shorten(name, 60, placeholder="…") for name in names]
    axes.set_yticks(range(len(top)), labels, parse_math=False, fontsize=9)
    axes.invert_yaxis()
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set_xlabel("SHAP value: change in the prediction before calibration")
    figure.colorbar(dots, label="The predictor's value", aspect=40).set_ticks([0, 1], labels=["low", "high"])
    tidy(axes)
    return figure
