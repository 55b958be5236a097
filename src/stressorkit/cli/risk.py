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
    real_rates: Annotated[bool, flag("--real-rates", "Make outcomes as rare as in life.")] = False,
    rare_codes: Annotated[int, option("How many codes that bear on nothing.", "N")] = 15_000,
) -> None:
    """Write a fictional OMOP cohort with notes, whose true risks are known."""
    from stressorkit.cli.console import tell

    sizes = stressorkit.risk_simulate(
        output,
        patients=patients,
        seed=seed,
        signal=not no_signal,
        rate=rate,
        real_rates=real_rates,
        rare_codes=rare_codes,
    )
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
        scores.print_risk_summary(console.stderr, result.metrics, "On the test set")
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

    remarks: list[str] = []
    with progress_bar() as progress:
        scores = stressorkit.risk_score(**options, progress=progress, remark=remarks.append)
    tell(f"Wrote {output} with {len(scores):,} scores.")
    for remark in remarks:
        tell(remark)


def validate(
    data: Data,
    model: Annotated[Path, option("A folder written by 'risk fit'.", "DIR")],
    output: Annotated[Path, shared.output("FOLDER", "The folder for the metrics and the report.")],
    since: Annotated[str | None, option("Judge only the rows from this day on.", "DATE")] = None,
    recalibrate: Annotated[
        bool, flag("--recalibrate", "Also make FOLDER a model that is calibrated to this data.")
    ] = False,
    complete_through: Annotated[
        str | None, option("The last day of complete outcomes. By default the data tells.", "DATE")
    ] = None,
    notes: NotesRun = None,
    suppress: shared.Suppress = None,
    date_format: shared.DateFormat = None,
    workers: shared.Workers = None,
) -> None:
    """Judge fitted models at another site or in later years."""
    options: dict[str, Any] = {"workers": None, **given(**locals())}
    from stressorkit.cli import console, scores

    with console.progress_bar(logged=True) as progress:
        result = stressorkit.risk_validate(**options, progress=progress)
    assert result.metrics is not None
    scores.print_risk_summary(console.stderr, result.metrics, "On this data")
    console.tell(f"Wrote {output}. The report is {output / 'report.html'}.")
    if recalibrate:
        console.tell(f"The figures above are from before recalibration. Use the updated model as --model {output}.")
    for remark in result.remarks:
        console.tell(remark)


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
