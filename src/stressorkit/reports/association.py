"""The forest plot, the distribution of types, and the report that holds both."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from stressorkit.reports import association_text as words
from stressorkit.reports.figures import BLUE, GREY, ORANGE, embedded, new_figure, tidy
from stressorkit.reports.numbers import interval, p_value
from stressorkit.reports.pages import write_page
from stressorkit.stats.association import Association

_MOST_PANELS = 7
_SERIES = (("Crude", "", GREY, -0.17), ("Adjusted", "adjusted_", BLUE, 0.17))


def forest_plot(result: Association) -> Figure:
    """A panel per block of the table; of very many strata, only their summary."""
    blocks = result.blocks()
    blocks = blocks if len(blocks) <= _MOST_PANELS else blocks[:1]
    figure = new_figure(9, 0.5 + 5 * len(blocks))
    panels = figure.subplots(len(blocks), sharex=True, squeeze=False)[:, 0]
    for axes, (stratum, rows) in zip(panels, blocks, strict=True):
        _forest(axes, rows)
        tidy(axes, words.title_of(result, stratum, rows))
    low, high = panels[0].get_xlim()
    panels[0].set_xlim(min(low, 0.45), max(high, 2.2))
    panels[0].xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 1000 else (1,)))
    panels[-1].set_xlabel("Odds ratio of the outcome, with 95% interval (log scale)")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2, frameon=False)
    return figure


def _forest(axes: Axes, rows: pl.DataFrame) -> None:
    places = np.arange(len(rows))
    axes.set_xscale("log")
    axes.axvline(1, color="black", linewidth=0.8)
    for label, prefix, colour, shift in _SERIES:
        ratio, low, high = (rows[prefix + name].to_numpy() for name in ("odds_ratio", "ci_low", "ci_high"))
        axes.hlines(places + shift, low, high, color=colour)
        axes.plot(ratio, places + shift, "s", color=colour, markersize=4.5, label=label)
    axes.set_yticks(places, rows["type"].to_list())
    axes.set_ylim(len(rows) - 0.4, -1.2)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())
    texts = [("Adjusted odds ratio", "q (crude)")]
    for row in rows.iter_rows(named=True):
        shown = interval(row["adjusted_odds_ratio"], row["adjusted_ci_low"], row["adjusted_ci_high"])
        texts.append(
            ("hidden", "")
            if row["both"] is None
            else (shown, p_value(row["q"]) if row["p"] is not None else "not tested")
        )
    for place, pair in enumerate(texts, -1):
        for text, offset in zip(pair, (8, 125), strict=True):
            anchor: dict[str, Any] = {
                "xycoords": ("axes fraction", "data"),
                "textcoords": "offset points",
                "annotation_clip": False,
            }
            axes.annotate(
                text, (1, place), (offset, 0), va="center", fontsize=9, weight=700 if place < 0 else 400, **anchor
            )


def distribution_plot(result: Association) -> Figure:
    rows = result.blocks()[0][1].with_columns(total=pl.col("both") + pl.col("stressor_only"))
    rows = rows.sort("total", "type", descending=[True, False], nulls_last=True)
    figure = new_figure(9, 4.5)
    axes, (both, alone) = figure.subplots(), rows.select("both", "stressor_only").fill_null(0)
    axes.barh(rows["type"], both, color=ORANGE, label="With the outcome")
    bars = axes.barh(rows["type"], alone, left=both, color=BLUE, label="Without it")
    axes.bar_label(
        bars, ["hidden" if total is None else f"{total:,}" for total in rows["total"]], padding=3, fontsize=9
    )
    axes.invert_yaxis()
    axes.set_xlabel(f"{result.unit.title()}s with a positive mention of the type")
    axes.legend(loc="lower right", frameon=False)
    tidy(axes)
    return figure


def write_report(path: Path, result: Association, annotated_by: str) -> None:
    blocks = [
        (
            words.title_of(result, name, rows),
            map(words.cells_of, rows.iter_rows(named=True)),
            words.gaps_of(result, rows),
        )
        for name, rows in result.blocks()
    ]
    write_page(
        path,
        "association.html",
        question=words.question_of(result),
        headings=words.HEADINGS,
        blocks=blocks,
        forest=embedded(forest_plot(result)),
        distribution=embedded(distribution_plot(result)),
        methods=words.methods_of(result, annotated_by),
    )
