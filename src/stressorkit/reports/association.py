"""The forest plot, the distribution of types, and the report that holds both."""

import textwrap
from collections.abc import Iterable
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
from stressorkit.stats.association import CELLS, Association
from stressorkit.stats.characteristics import HIDDEN, share
from stressorkit.timeline.dictionary import readable

_MOST_PANELS = 7
_SERIES = (("Adjusted", "adjusted_", BLUE, -0.12, 5.5), ("Crude", "", GREY, 0.2, 3.5))
_ROW_HEIGHT = 0.34  # inches
# Each column of text beside a panel: its heading, and how many points to the right it starts.
_TEXT_COLUMNS = {"With the\noutcome": 8, "Without\nit": 88, "Adjusted odds\nratio (95% CI)": 172, "q": 285}


def forest_plot(result: Association) -> Figure:
    """A panel per block of the table; of very many strata, only their summary. Types with no ratio are named below."""
    blocks = result.blocks()
    blocks = blocks if len(blocks) <= _MOST_PANELS else blocks[:1]
    has_ratio = pl.col("odds_ratio").is_not_null() | pl.col("adjusted_odds_ratio").is_not_null()
    heights = [len(rows.filter(has_ratio)) + 2 for _, rows in blocks]
    figure = new_figure(10.5, 1.3 + 0.6 * len(blocks) + _ROW_HEIGHT * sum(heights))
    panels = figure.subplots(len(blocks), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (stratum, rows) in zip(panels, blocks, strict=True):
        _forest(axes, rows.filter(has_ratio).sort("adjusted_odds_ratio", descending=True, nulls_last=True))
        tidy(axes, words.title_of(result, stratum, rows))
    low, high = panels[0].get_xlim()
    panels[0].set_xlim(min(low, 0.45), max(high, 2.2))
    panels[0].xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 300 else (1,)))
    panels[-1].set_xlabel(f"Odds ratio of {words.outcome_of(result)} (log scale)", parse_math=False)
    missing = ", ".join(map(readable, blocks[0][1].filter(~has_ratio)["type"]))
    figure.legend(
        *panels[0].get_legend_handles_labels(),
        loc="outside lower center",
        ncols=2,
        frameon=False,
        title=textwrap.fill(f"Too few for a ratio: {missing}.", 130).replace("$", r"\$") if missing else None,
        title_fontsize=9,
    )
    return figure


def _forest(axes: Axes, rows: pl.DataFrame) -> None:
    places = np.arange(len(rows))
    axes.set_xscale("log")
    axes.axvline(1, color="black", linewidth=0.8)
    for label, prefix, colour, shift, size in _SERIES:
        ratio, low, high = (rows[prefix + name].to_numpy() for name in ("odds_ratio", "ci_low", "ci_high"))
        axes.hlines(places + shift, low, high, color=colour, linewidth=size / 3.5)
        axes.plot(ratio, places + shift, "s", color=colour, markersize=size, label=f"{label}, with 95% interval")
    axes.set_yticks(places, list(map(readable, rows["type"])), parse_math=False)
    axes.set_ylim(len(rows) - 0.4, -1.8)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())

    def write(place: float, texts: Iterable[str], weight: int) -> None:
        anchor: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
        for text, offset in zip(texts, _TEXT_COLUMNS.values(), strict=True):
            axes.annotate(
                text, (1, place), (offset, 0), va="center", fontsize=9, weight=weight, annotation_clip=False, **anchor
            )

    write(-1.15, _TEXT_COLUMNS, 700)
    for place, row in enumerate(rows.iter_rows(named=True)):
        adjusted = interval(row["adjusted_odds_ratio"], row["adjusted_ci_low"], row["adjusted_ci_high"])
        write(place, [*words.exposure_shares(row), adjusted, p_value(row["adjusted_q"])], 400)


def distribution_plot(result: Association) -> Figure:
    """A bar per type of stressor, split into those with the outcome and those without."""
    rows = result.blocks()[0][1].with_columns(total=pl.col("both") + pl.col("stressor_only"))
    rows = rows.sort("total", "type", descending=[True, False], nulls_last=True)
    figure = new_figure(9, 4.5)
    axes = figure.subplots()
    both, alone = rows.select("both", "stressor_only").fill_null(0)
    places = np.arange(len(rows))
    axes.set_yticks(places, list(map(readable, rows["type"])), parse_math=False)
    axes.barh(places, both, color=ORANGE, label="With the outcome")
    bars = axes.barh(places, alone, left=both, color=BLUE, label="Without it")
    axes.bar_label(
        bars, ["hidden" if total is None else f"{total:,}" for total in rows["total"]], padding=3, fontsize=9
    )
    axes.invert_yaxis()
    axes.set_xlabel(f"{result.unit.title()}s with the stressor")
    axes.legend(loc="lower right", frameon=False)
    tidy(axes)
    return figure


def write_report(path: Path, result: Association, annotated_by: str) -> None:
    """One offline page with the tables, both plots and the methods."""
    blocks = [
        {
            "title": words.title_of(result, name, rows),
            "adjusted": list(map(words.cells_of, rows.iter_rows(named=True))),
            "crude": list(map(words.crude_cells_of, rows.iter_rows(named=True))),
            "gaps": words.gaps_of(result, rows),
        }
        for name, rows in result.blocks()
    ]
    write_page(
        path,
        "association.html",
        outcome=words.outcome_of(result),
        question=words.question_of(result),
        characteristics=[*result.characteristics.rows(), *_stressor_rows(result)],
        headings=words.HEADINGS,
        crude_headings=words.CRUDE_HEADINGS,
        blocks=blocks,
        forest=embedded(forest_plot(result)),
        distribution=embedded(distribution_plot(result)),
        methods=words.methods_of(result, annotated_by),
    )


def _stressor_rows(result: Association) -> Iterable[tuple[str, ...]]:
    """The rest of Table 1, from the tested table, so that it shows no count which that hides."""
    for row in result.table.unique("type", keep="first", maintain_order=True).iter_rows(named=True):
        if row["both"] is None:
            yield readable(row["type"]), HIDDEN, HIDDEN, HIDDEN
        else:
            of_all = share(row["both"] + row["stressor_only"], sum(row[cell] for cell in CELLS))
            yield readable(row["type"]), *words.exposure_shares(row), of_all
