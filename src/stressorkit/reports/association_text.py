"""An association analysis in words: its denominators, its gaps and its methods."""

from importlib.metadata import version
from typing import Any

import polars as pl

from stressorkit.reports.numbers import count, decimal, interval, p_value
from stressorkit.stats.association import ALL_STRATA, CELLS, Association
from stressorkit.version import __version__

HEADINGS = (
    "Type",
    "Both",
    "Stressor only",
    "Outcome only",
    "Neither",
    "χ²",
    "p",
    "q",
    "Fisher p",
    "Odds ratio (95% CI)",
    "Adjusted (95% CI)",
)


def cells_of(row: dict[str, Any]) -> list[str]:
    return [
        row["type"],
        *(count(row[cell]) for cell in CELLS),
        decimal(row["chi2"], 1),
        p_value(row["p"]),
        p_value(row["q"]),
        p_value(row["fisher_p"]),
        interval(row["odds_ratio"], row["ci_low"], row["ci_high"]),
        interval(row["adjusted_odds_ratio"], row["adjusted_ci_low"], row["adjusted_ci_high"]),
    ]


def title_of(result: Association, stratum: str | None, rows: pl.DataFrame) -> str:
    """The denominators, taken from a visible row so that they give no hidden count away."""
    name = "" if stratum is None else f"{result.design.by} = {stratum}: "
    name = f"All strata of {result.design.by} (Cochran-Mantel-Haenszel): " if stratum == ALL_STRATA else name
    visible = rows.drop_nulls("both").select(CELLS)
    if visible.is_empty():
        return f"{name}every row is hidden"
    both, stressor_only, suicide_only, neither = visible.row(0)
    cases = both + suicide_only
    return f"{name}{cases + stressor_only + neither:,} {result.unit}s, {cases:,} with the outcome"


def gaps_of(result: Association, rows: pl.DataFrame) -> list[str]:
    """Why some types have no test."""
    design, untested = result.design, rows.filter(pl.col("p").is_null())
    is_hidden, is_absent = pl.col("both").is_null(), pl.col("both") + pl.col("stressor_only") == 0
    is_small = pl.min_horizontal(CELLS) < design.min_cell
    reasons = {
        f"Hidden, as a count under {design.suppress} could be worked out": is_hidden,
        f"Not tested, as no {result.unit} has it": is_absent,
        f"Not tested, as a cell is under {design.min_cell}": ~is_absent & is_small,
        "Not tested, as the stressor or the outcome does not vary": ~is_absent & ~is_small,
    }
    listed = {reason: untested.filter(chosen)["type"] for reason, chosen in reasons.items()}
    return [f"{reason}: {', '.join(types)}." for reason, types in listed.items() if len(types)]


def question_of(result: Association) -> list[str]:
    """What was compared, and who was left out."""
    design = result.design
    outcome = f"a positive mention of {_listed(design.outcome, 'or')}"
    stressors = f"positive {design.temporality} stressors" if design.temporality else "positive stressors"
    if design.window:
        question = f"This compares {stressors} in the first {design.window} days of notes with a later first outcome."
    else:
        question = f"This measures what is documented together, not cause or order: {stressors} and the outcome."
    caveat = "Illness, work and the like count as stressors only where a note ties them to distress."
    lines = [question, f"The outcome is {outcome}.", caveat]
    lines += [f"Left out: {_shown(result, n)} patients {reason}." for reason, n in result.left_out.items() if n]
    if result.incomplete:
        number = "the" if design.suppress else f"{result.incomplete:,}"
        lines.append(f"The adjusted ratios leave out {number} {result.unit}s that lack a covariate.")
    return lines


def methods_of(result: Association, annotated_by: str) -> str:
    design = result.design
    amount = "the log of the amount of text" + (" in and after the window" if design.window else "")
    kinds = {name: "linear" if name in result.numeric_covariates else "categorical" for name in design.columns()}
    sentences = [
        f"Stressors and suicide mentions were found with {annotated_by}.",
        "Negated, conditional and uncertain mentions and those about other people were not counted.",
        f"The unit was the {result.unit}, each counted once.",
        (
            f"Each of {result.table['type'].n_unique()} types was tested against the outcome with Pearson's "
            f"chi-square without continuity correction, unless a cell was under {design.min_cell}; q is the "
            "Benjamini-Hochberg false discovery rate over the types tested."
        ),
        (
            "Odds ratios have 95% Wald intervals. Adjusted ones come from one logistic regression per type that "
            f"controls for {_listed([amount, *(f'{name} ({kind})' for name, kind in kinds.items())], 'and')}."
        ),
    ]
    if design.by:
        sentences.append(f"Strata of {design.by} were combined by the Cochran-Mantel-Haenszel test and odds ratio.")
    if design.suppress:
        sentences.append(f"Counts from 1 to {design.suppress - 1}, and figures that would reveal them, are hidden.")
    libraries = f"SciPy {version('scipy')} and statsmodels {version('statsmodels')}"
    return " ".join([*sentences, f"The analysis used stressorkit {__version__}, {libraries}."])


def _shown(result: Association, number: int) -> str:
    least = result.design.suppress or 0
    return f"fewer than {least}" if number < least else f"{number:,}"


def _listed(names: Any, conjunction: str) -> str:
    *others, last = names
    return f"{', '.join(others)} {conjunction} {last}" if others else last
