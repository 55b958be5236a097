"""The ``stressorkit risk`` commands."""

from pathlib import Path
from typing import Annotated, Any

import stressorkit
from stressorkit.cli import options as shared
from stressorkit.cli.options import argument, flag, given, option

Data = Annotated[Path, argument("DATA", "A folder of OMOP, MEDS or plain tables.")]
NotesRun = Annotated[
    list[Path] | None, option("A run or CUI export, in place of the data's notes. Repeat it for more runs.", "RUN")
]


def simulate(
    output: Annotated[Path, shared.output("DATA", "The folder to write.")],
    patients: Annotated[int, option("How many patients.", "N")] = 30_000,
    seed: shared.Seed = 0,
    no_signal: Annotated[bool, flag("--no-signal", "Make outcomes independent of everything.")] = False,
    rate: Annotated[float, option("Multiply the rates of the outcomes.", "X")] = 1.0,
) -> None:
    """Write a fictional OMOP cohort with notes, whose true risks are known."""
    from stressorkit.cli.console import tell

    sizes = stressorkit.risk_simulate(output, patients=patients, seed=seed, signal=not no_signal, rate=rate)
    tell(f"Wrote {output}: {sizes['person']:,} fictional patients with {sizes['note']:,} visits and notes.")


def fit(
    data: Data,
    output: Annotated[Path | None, shared.output("MODEL", "The folder for the models, metrics and report.")] = None,
    study: Annotated[str, option("visit, discharge, lifetime, or your own FILE.toml.", "STUDY")] = "visit",
    notes: NotesRun = None,
    models: Annotated[list[str] | None, option("Fit only these of the study's models.", "NAME...")] = None,
    tune: Annotated[bool, flag("--tune", "Tune each model by cross-validation. Slow.")] = False,
    check: Annotated[bool, flag("--check", "Fit nothing: show the cohort flow and the outcomes by year.")] = False,
    suppress: shared.Suppress = None,
    date_format: shared.DateFormat = None,
    workers: shared.Workers = None,
) -> None:
    """Fit a study's risk models, test them and write a report."""
    options: dict[str, Any] = {"workers": None, **given(**locals())}
    from stressorkit.cli import console, scores

    with console.progress_bar(logged=not check) as progress:
        result = stressorkit.risk_fit(**options, progress=progress)
    for table in result.flow if check else ():
        console.print_table(console.stdout, table.title, table.headings, table.rows)
    if result.metrics is not None and output:
        scores.print_risk_summary(console.stderr, result.metrics)
        console.tell(f"Wrote {output}. The report is {output / 'report.html'}.")
    for remark in result.remarks:
        console.tell(remark)


def score(
    data: Data,
    model: Annotated[Path, option("A folder written by 'risk fit'.", "DIR")],
    output: Annotated[Path, shared.output("FILE", "A table; with --patient, also an .html page.")],
    as_of: Annotated[str | None, option("Score each patient once, from what was known on this day.", "DATE")] = None,
    patient: Annotated[str | None, option("Score only this patient.", "ID")] = None,
    notes: NotesRun = None,
    date_format: shared.DateFormat = None,
    workers: shared.Workers = None,
) -> None:
    """Score a data set with fitted models."""
    options: dict[str, Any] = {"workers": None, **given(**locals())}
    from stressorkit.cli.console import progress_bar, tell

    with progress_bar() as progress:
        scores = stressorkit.risk_score(**options, progress=progress)
    tell(f"Wrote {output} with {len(scores):,} scores.")


def evaluate(
    scores: Annotated[Path, argument("SCORES", "A table with outcome and score, and perhaps patient_id.")],
    threshold: Annotated[list[float] | None, option("A probability at which to flag; repeatable.", "P")] = None,
    output: Annotated[Path | None, shared.output("FILE", "The metrics, as .csv, .jsonl or .parquet.")] = None,
) -> None:
    """Give the metrics of any table of outcomes and scores."""
    from stressorkit.cli.console import result_console
    from stressorkit.cli.scores import print_risk_metrics

    table = stressorkit.risk_evaluate(scores, output, thresholds=threshold or ())
    print_risk_metrics(result_console(table, bool(output)), table)


def study(name: Annotated[str, argument("NAME", "visit, discharge or lifetime.")]) -> None:
    """Print a preset study's TOML, to copy and change."""
    print(stressorkit.study_text(name), end="")
