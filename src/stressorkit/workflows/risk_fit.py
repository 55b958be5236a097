"""``stressorkit risk fit``."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths
from stressorkit.formats.ledger import Ledger, hide_counts_under, ledger_so_far, recording
from stressorkit.formats.outputs import check_output, whole_folder
from stressorkit.formats.tables import write_table
from stressorkit.progress import Progress, quiet
from stressorkit.reports.risk.content import Table
from stressorkit.reports.risk.flow import flow_tables, outcomes_by_year, visits_by_setting
from stressorkit.reports.risk.methods import follow_up_in_words
from stressorkit.reports.risk.page import REPORT_FILES, check_report_folder, write_report
from stressorkit.risk.assessment import score_table
from stressorkit.risk.design import Design
from stressorkit.risk.outcomes import unmatched_codes
from stressorkit.risk.provenance import origin_of
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.records import Rows
from stressorkit.risk.results import Results
from stressorkit.risk.runnable import blocks_of, runnable_models
from stressorkit.risk.simulation.truth import true_risks_of
from stressorkit.risk.split import check_outcomes, judged_rows
from stressorkit.risk.storage import MODEL_FILES, StoredModels, save_models
from stressorkit.risk.study_file import study_text
from stressorkit.risk.study_parser import parse_study
from stressorkit.risk.training import TrainingRows, train
from stressorkit.workflows.risk_data import Source

RESULT_FILES = ("scores.parquet", "metrics.csv", *REPORT_FILES)


@dataclass(frozen=True)
class RiskFit:
    """The cohort flow and the outcomes by year; unless it was only a check, also the metrics of the judged rows."""

    flow: list[Table]
    remarks: list[str]
    metrics: pl.DataFrame | None = None
    results: Results | None = None
    ledger: Ledger = field(default_factory=Ledger)


@recording()
def risk_fit(
    data: PathLike,
    output: PathLike | None = None,
    *,
    study: PathLike = "visit",
    notes: PathLike | Iterable[PathLike] | None = None,
    models: Iterable[str] = (),
    tune: bool = False,
    check: bool = False,
    suppress: int | None = None,
    date_format: str | None = None,
    workers: int | None = 1,
    progress: Progress = quiet,
) -> RiskFit:
    """Fit a study's models, and write them with their test scores, metrics and report. ``check`` fits nothing."""
    hide_counts_under(suppress)
    suppress = suppress or 0
    note_paths = as_paths(notes or ())
    text = study_text(str(study))
    plan = parse_study(text, str(study))
    named = [models] if isinstance(models, str) else list(models)
    wanted = plan.with_dependencies(named or list(plan.models))
    if not check:
        if output is None:
            raise InputError("Name the folder for the model with -o, or only look at the cohort with --check.")
        runnable_models(plan, named, lacking={})  # to refuse before the data is read
        study_file = [Path(study)] if Path(study).is_file() else []
        check_output(Path(output), [Path(data), *study_file, *note_paths])
        check_report_folder(Path(output), [*MODEL_FILES, *RESULT_FILES])

    source = Source(Folder(Path(data), date_format), plan, progress, workers)
    cohort = source.cohort()
    design = Design.for_fitting(cohort, source.records, plan)
    flow = [*flow_tables(design, plan, suppress), outcomes_by_year(cohort, suppress)]
    remarks = unmatched_codes(source.records, plan.outcome)
    if check or output is None:
        about_data = [visits_by_setting(source.records, suppress), *follow_up_in_words(cohort.follow_up)]
        return RiskFit(flow, [*about_data, *cohort.follow_up.doubts, *remarks], ledger=ledger_so_far())
    try:
        check_outcomes(cohort, design.splits, plan, suppress)
    except InputError as error:
        raise InputError(" ".join([str(error), *follow_up_in_words(cohort.follow_up)[:1], *remarks])) from None

    rows = TrainingRows.of(cohort, design.splits, plan)
    judged = judged_rows(design.splits)
    used = Rows.union([*(sample.rows for sample in rows.samples.values()), *rows.development.values(), judged])
    records = source.with_notes(blocks_of(plan, wanted), used, note_paths, screens_of=judged)
    training = train(records, cohort, plan, rows, named, tune, progress)
    fitted = replace(training.fitted, origins=[origin_of(training.fitted, records, design, plan)])
    results = replace(
        Results.judged(fitted, records, design, plan, progress),
        training=training,
        remarks=[*remarks, *training.remarks],
        true_risks=true_risks_of(source.folder, records, design, plan),
    )
    progress("Writing the report")
    with whole_folder(Path(output)) as draft:
        save_models(draft, StoredModels(fitted, plan, text), ledger_so_far().to_list())
        write_results(draft, results, suppress)
    return RiskFit(flow, results.all_remarks(), results.metrics(), results, ledger_so_far())


def write_results(folder: Path, results: Results, suppress: int) -> None:
    """The scores of the judged rows, their metrics, and the report."""
    scores = (
        score_table(
            results.records, evaluation.rows, evaluation.model.name, evaluation.horizon, evaluation.scored.score
        ).with_columns(outcome=evaluation.scored.outcome.astype(np.int8))
        for evaluation in results.evaluations
    )
    write_table(folder / "scores.parquet", scores)
    write_table(folder / "metrics.csv", results.metrics())
    write_report(folder, results, suppress)
