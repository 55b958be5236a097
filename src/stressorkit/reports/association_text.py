"""An association analysis in words: its denominators, its gaps and its methods."""

from importlib.metadata import version
from typing import Any

import polars as pl

from stressorkit.reports.numbers import MISSING, count, counted, decimal, interval, listed, p_value
from stressorkit.stats.association import ALL_STRATA, CELLS, Association
from stressorkit.stats.characteristics import share
from stressorkit.stats.design import NOTE
from stressorkit.timeline.dictionary import readable
from stressorkit.version import __version__

HEADINGS = (
    "Stressor",
    "With the outcome",
    "Without it",
    "Adjusted odds ratio (95% CI)",
    "p",
    "q",
    "Named as precipitant",
)
CRUDE_HEADINGS = (
    "Type", "Both", "Stressor only", "Outcome only", "Neither", "χ²", "p", "q", "Fisher p", "Odds ratio (95% CI)",
)  # fmt: skip
_OUTCOMES = {
    "ideation": "suicidal ideation",
    "attempt": "suicide attempt",
    "self_harm": "self-harm",
    "death": "death by suicide",
    "unspecified": "unspecified suicidality",
}


def cells_of(row: dict[str, Any]) -> list[str]:
    """A row under ``HEADINGS``."""
    exposed = None if row["both"] is None else row["both"] + row["stressor_only"]
    return [
        readable(row["type"]),
        *exposure_shares(row),
        interval(row["adjusted_odds_ratio"], row["adjusted_ci_low"], row["adjusted_ci_high"]),
        p_value(row["adjusted_p"]),
        p_value(row["adjusted_q"]),
        share(row["precipitant"], exposed) if exposed and row["precipitant"] is not None else MISSING,
    ]


def exposure_shares(row: dict[str, Any]) -> list[str]:
    """How many of the units with the outcome have the stressor, and how many of those without."""
    pairs = [(row["both"], row["suicide_only"]), (row["stressor_only"], row["neither"])]
    return [share(exposed, exposed + others) if exposed or others else MISSING for exposed, others in pairs]


def crude_cells_of(row: dict[str, Any]) -> list[str]:
    """A row under ``CRUDE_HEADINGS``."""
    return [
        row["type"],
        *(count(row[cell]) for cell in CELLS),
        decimal(row["chi2"], 1),
        p_value(row["p"]),
        p_value(row["q"]),
        p_value(row["fisher_p"]),
        interval(row["odds_ratio"], row["ci_low"], row["ci_high"]),
    ]


def outcome_of(result: Association) -> str:
    """The outcome's name."""
    design = result.design
    named = listed([_OUTCOMES.get(name, name) for name in design.outcome], "or")
    return result.outcome_column or (f"new {named}" if design.window else named)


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
    design = result.design
    untested = rows.filter(pl.col("p").is_null())
    is_hidden = pl.col("both").is_null()
    is_absent = pl.col("both") + pl.col("stressor_only") == 0
    is_small = pl.min_horizontal(CELLS) < design.min_cell
    reasons = {
        f"Hidden, as a count under {design.suppress} could be worked out": is_hidden,
        f"No test, as no {result.unit} has it": is_absent,
        f"No chi-square test, as a cell is under {design.min_cell}": ~is_absent & is_small,
        "No test, as the stressor or the outcome does not vary": ~is_absent & ~is_small,
    }
    types_by_reason = {reason: untested.filter(chosen)["type"] for reason, chosen in reasons.items()}
    return [f"{reason}: {', '.join(types)}." for reason, types in types_by_reason.items() if len(types)]


def question_of(result: Association) -> list[str]:
    """What was compared, and who was left out."""
    design = result.design
    stressors = f"{design.temporality} stressors" if design.temporality else "stressors"
    if design.window:
        question = f"This compares {stressors} in the first {design.window} days of notes with a later first event."
    else:
        question = f"This measures what is documented together, not cause or order: {stressors} and the outcome."
    outcome = (
        f"the column '{result.outcome_column}' of the table of patients"
        if result.outcome_column
        else outcome_of(result)
    )
    caveat = "Illness, work and the like count as stressors only where a note ties them to distress."
    lines = [question, f"The outcome is {outcome}.", caveat]
    lines += [f"Left out: {_shown(result, n)} {result.unit}s {reason}." for reason, n in result.left_out.items() if n]
    if result.incomplete:
        number = "the" if design.suppress else f"{result.incomplete:,}"
        lines.append(f"The adjusted ratios leave out {number} {result.unit}s that lack a covariate.")
    return lines


def methods_of(result: Association, annotated_by: str) -> str:
    """A paragraph for a paper's methods, from the options that the analysis ran with."""
    design = result.design
    amounts = "the log of the characters outside sentences with a mention"
    amounts = amounts if result.unit == NOTE else f"the log of the number of notes and of {amounts}"
    amounts += ", in and after the window" if design.window else ""
    splines = f"natural cubic splines, with up to {counted(result.spline_degrees, 'degree')} of freedom, of {amounts}"
    kinds = {name: "linear" if name in result.numeric_covariates else "categorical" for name in design.columns()}
    covariates = listed([f"{name} ({kind})" for name, kind in kinds.items()], "and") if kinds else ""
    sentences = [
        f"Stressors and suicide mentions were found with {annotated_by}.",
        "Negated, conditional and uncertain mentions and those about other people were not counted.",
        f"The unit was the {result.unit}, each counted once.",
        (
            "Its statements, with any positive suicide screens, were weighed together by their credibility, "
            "and an answer was yes from a probability of 0.5. Copied sentences and templates counted once."
        ),
        *_choices_of(result),
        (
            f"Adjusted odds ratios come from one logistic regression for each of {result.table['type'].n_unique()} "
            f"types, which controls for {f'{covariates}, and for ' if covariates else ''}{splines}."
        ),
        "They have 95% Wald intervals and Wald tests.",
        (
            "Crude tables were tested with Pearson's chi-square without continuity correction, unless a cell was under "
            f"{design.min_cell}."
        ),
        "For each kind of test, q is the Benjamini-Hochberg false discovery rate over the types tested.",
    ]
    if design.by:
        sentences.append(f"Strata of {design.by} were combined by the Cochran-Mantel-Haenszel test and odds ratio.")
    if design.suppress:
        sentences.append(f"Counts from 1 to {design.suppress - 1}, and figures that would reveal them, are hidden.")
    return " ".join([*sentences, f"The analysis used stressorkit {__version__} and SciPy {version('scipy')}."])


def _choices_of(result: Association) -> list[str]:
    """A sentence for the outcome, and for each option that changed who or what was counted."""
    design = result.design
    taken_from = ", from a table of patients" if result.outcome_column else ""
    sentences = [f"The outcome was {outcome_of(result)}{taken_from}."]
    if design.temporality:
        sentences.append(f"Only {design.temporality} stressors were counted.")
    if design.window:
        sentences.append(
            f"Stressors were taken from each patient's first {design.window} days of notes, and the outcome from later "
            "notes that told of present ideation or of an act within the past 30 days."
        )
    sentences += [f"Left out were {_shown(result, n)} {result.unit}s {why}." for why, n in result.left_out.items() if n]
    if result.incomplete:
        sentences.append(f"{result.unit.title()}s that lacked a covariate were left out of the regressions.")
    return sentences


def _shown(result: Association, number: int) -> str:
    least = result.design.suppress or 0
    return f"fewer than {least}" if number < least else f"{number:,}"
