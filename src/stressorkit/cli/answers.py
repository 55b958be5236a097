"""Answers about patients on a terminal, and their scores."""

import sys
from pathlib import Path

import polars as pl
from rich.console import Console

from stressorkit.cli.console import print_rows, print_table, stderr, stdout, tell
from stressorkit.reports.numbers import count, counted, interval
from stressorkit.reports.phenotypes import ANSWER_HEADINGS, CODE_HEADINGS, answer_counts, code_counts
from stressorkit.stats.answer_scores import ALL, CELLS
from stressorkit.timeline.questions import NOTE, PATIENT
from stressorkit.workflows.evaluate_answers import AnswerEvaluation
from stressorkit.workflows.phenotype import MONTH, Phenotypes

_ROWS_SHOWN = 12
_COLUMNS_SHOWN = {
    PATIENT: ("patient_id", "notes", "ideation", "attempt", "attempts", "last_attempt", "methods", "precipitants"),
    NOTE: ("note_id", "date", "ideation", "level", "new_attempt", "phq9", "phq9_item9", "cssrs"),
    MONTH: ("month", "seen", "ideation_flagged", "ideation_new", "attempt_flagged", "attempt_new"),
}


def print_phenotypes(result: Phenotypes, output: Path | None, evidence: Path | None) -> None:
    """The table goes to a file or a pipe. A person at a terminal sees its first rows."""
    table = result.table
    if not output and sys.stdout.isatty():
        shown = table.select(_COLUMNS_SHOWN[result.unit]).head(_ROWS_SHOWN)
        cells = shown.select(pl.all().cast(pl.String).fill_null("")).rows()
        title = f"{len(shown)} of {counted(len(table), result.unit)}; -o FILE writes all rows and columns"
        print_table(stdout, title, shown.columns, cells)
    elif not output:
        print_rows(table)
    if result.unit != MONTH:
        print_table(stderr, f"Answers for {counted(len(table), result.unit)}", ANSWER_HEADINGS, answer_counts(table))
    if result.codes is not None:
        print_table(stderr, "Patients found by notes and by codes", CODE_HEADINGS, code_counts(result.codes))
    for remark in result.remarks:
        tell(remark)
    if output:
        holds_text = " It holds sentences from the notes." if output.suffix.lower() == ".html" else ""
        tell(f"Wrote {output}.{holds_text}")
    if evidence:
        tell(f"Wrote {evidence}. It holds sentences from the notes.")


def print_answer_scores(console: Console, result: AnswerEvaluation) -> None:
    scores = result.scores.filter(pl.col("n") > 0)
    is_stratified = "stratum" in scores.columns
    weighting = "weighted for sampling" if result.is_weighted else "unweighted"
    for stratum in scores.partition_by("stratum") if is_stratified else [scores]:
        whose = stratum["stratum"][0] if is_stratified else counted(result.count, result.unit)
        rows = stratum.filter(pl.col("true_positive").is_not_null()).to_dicts()
        if rows:
            figures = ([row["answer"], *_figures(row, "ppv", "sensitivity", "specificity", "npv")] for row in rows)
            headings = ("Answer", "PPV", "Sensitivity", "Specificity", "NPV")
            print_table(console, f"Per {result.unit}, {weighting}, with 95% intervals: {whose}", headings, figures)
            cells = ([row["answer"], *(count(row[cell]) for cell in CELLS)] for row in rows)
            headings = ("Answer", "Both", "Ours only", "Reviewer only", "Neither")
            print_table(console, "Counts of yes, unweighted", headings, cells)
        if rows := stratum.filter(pl.col("true_positive").is_null()).to_dicts():
            figures = ([row["answer"], *_figures(row, "accuracy"), count(row["n"])] for row in rows)
            print_table(console, f"Other answers: {whose}", ("Answer", "Agreement", "Judged"), figures)
    if result.is_agreement:
        print_agreement(console, result)
    if len(result.errors):
        console.print(f"\n{counted(len(result.errors), 'disagreement')}; --errors FILE lists them.", style="bold")
    for remark in result.remarks:
        tell(remark)


def print_agreement(console: Console, result: AnswerEvaluation) -> None:
    scores = result.scores.filter(stratum=ALL) if "stratum" in result.scores.columns else result.scores
    rows = (
        [row["answer"], *_figures(row, "kappa", "accuracy"), count(row["n"])] for row in scores.to_dicts() if row["n"]
    )
    title = f"Agreement on {counted(result.count, result.unit)}, with 95% intervals"
    print_table(console, title, ("Answer", "Kappa", "Same answer", "Judged by both"), rows)


def _figures(row: dict[str, float | None], *metrics: str) -> list[str]:
    return [interval(row[name], row[f"{name}_ci_low"], row[f"{name}_ci_high"]) for name in metrics]
