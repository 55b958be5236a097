"""The ``stressorkit risk`` commands."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths, optional_path
from stressorkit.formats.ledger import Ledger, hide_counts_under, ledger_so_far, recording
from stressorkit.formats.outputs import check_output, check_replaceable, whole_folder
from stressorkit.formats.rules import parse_rules
from stressorkit.formats.table.dates import day_of_option
from stressorkit.formats.tables import check_suffix, write_table
from stressorkit.progress import Progress, quiet
from stressorkit.reports.risk.cohort import flow_tables, outcomes_by_year, visits_by_setting
from stressorkit.reports.risk.content import Findings, Table
from stressorkit.reports.risk.page import write_patient, write_report
from stressorkit.risk.assessment import assess, score_rows
from stressorkit.risk.features.catalogue import lack_of
from stressorkit.risk.fitted import Fitted
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.outcomes import unmatched_codes, visits_of
from stressorkit.risk.readers.folder import true_hazards
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.records import Rows, days_of, patients_of, to_date, to_day
from stressorkit.risk.split import check_outcomes, split_cohort
from stressorkit.risk.storage import RISK_FILES, load_models, save_models
from stressorkit.risk.study import parse_study, study_text
from stressorkit.risk.training import Trainer
from stressorkit.stats.risk_metrics import metric_table
from stressorkit.training.sources import bundled_rules
from stressorkit.workflows.risk_data import Source


@dataclass(frozen=True)
class RiskFit:
    """The cohort flow and the outcomes by year; unless it was only a check, also the test set's metrics."""

    flow: list[Table]
    remarks: list[str]
    metrics: pl.DataFrame | None = None
    findings: Findings | None = None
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
    note_paths = as_paths(notes or ())
    text = study_text(str(study))
    plan = parse_study(text, str(study))
    names = plan.with_dependencies([models] if isinstance(models, str) else list(models) or list(plan.models))
    if not check:
        if output is None:
            raise InputError("Name the folder for the model with -o, or only look at the cohort with --check.")
        study_file = [Path(study)] if Path(study).is_file() else []
        check_output(Path(output), [Path(data), *study_file, *note_paths])
        check_replaceable(Path(output), RISK_FILES)

    source = Source(Folder(Path(data), date_format), plan, progress, workers)
    cohort = source.cohort()
    splits = split_cohort(cohort, plan)
    flow = [*flow_tables(cohort, splits, plan, suppress or 0), outcomes_by_year(cohort, suppress or 0)]
    remarks = unmatched_codes(source.records, plan.outcome)
    if check or output is None:
        through = f"Outcomes are taken to be complete through {to_date(cohort.complete_through)}."
        return RiskFit(
            flow, [visits_by_setting(source.records, suppress or 0), through, *remarks], ledger=ledger_so_far()
        )
    try:
        check_outcomes(cohort, splits, plan, suppress or 0)
    except InputError as error:
        raise InputError(" ".join([str(error), *remarks])) from None

    records = source.with_notes(
        {block for name in names for block in plan.models[name].features}, cohort.rows, note_paths
    )
    trainer = Trainer(records, cohort, plan, tune, progress)
    fitted = trainer.fit(names, {horizon: (split.train, split.development) for horizon, split in splits.items()})
    tested = assess(fitted, trainer, splits, show_counts=not suppress)
    progress("Writing the report")
    findings = Findings(trainer, splits, tested, true_hazards(source.folder), _cui_names(), suppress or 0)
    metrics = metric_table({(one.model.name, one.horizon): one.metrics for one in tested})
    scores = (
        score_rows(records, one.rows, one.model.name, one.horizon, one.scored.score).with_columns(
            outcome=one.scored.outcome.astype(np.int8)
        )
        for one in tested
    )
    with whole_folder(Path(output)) as draft:
        save_models(draft, fitted, text, ledger_so_far().to_list())
        write_table(draft / "scores.parquet", scores)
        write_table(draft / "metrics.csv", metrics)
        write_report(draft / "report.html", findings)
    return RiskFit(flow, [*remarks, *trainer.remarks], metrics, findings, ledger_so_far())


def _cui_names() -> dict[str, str]:
    return {
        rule.cui: rule.phrases[0]
        for rule in reversed(parse_rules(bundled_rules()).rules)
        if rule.cui and rule.phrases[0].isascii()
    }


@recording()
def risk_score(
    data: PathLike,
    output: PathLike | None = None,
    *,
    model: PathLike,
    notes: PathLike | Iterable[PathLike] | None = None,
    as_of: date | str | None = None,
    patient: str | None = None,
    date_format: str | None = None,
    workers: int | None = 1,
    progress: Progress = quiet,
) -> pl.DataFrame:
    """Score each row of the study's cohort or, with ``as_of``, each patient once from what was known on that day.

    With ``patient``, only that patient is scored, and the output may be an HTML page.
    """
    target = optional_path(output)
    note_paths = as_paths(notes or ())
    is_page = target is not None and patient is not None and target.suffix.lower() == ".html"
    if target:
        check_suffix(target, [".html"]) if is_page else check_suffix(target)
        check_output(target, [Path(data), Path(model), *note_paths])
    fitted, plan = load_models(Path(model))
    plan = replace(plan, outcome=replace(plan.outcome, outcomes_complete_through=None))
    source = Source(Folder(Path(data), date_format), plan, progress, workers)
    rows = _rows_to_score(source, None if as_of is None else to_day(day_of_option(as_of, "--as-of")))
    if patient is not None:
        rows = rows[(source.records.column("patient_id", rows) == str(patient)).to_numpy()]
    if not len(rows):
        raise InputError(
            f"{'That patient has' if patient else 'The data has'} nothing to score under this study's rules."
        )
    records = source.with_notes(fitted.blocks, rows, note_paths)
    if lacks := [lack for block in fitted.blocks if (lack := lack_of(block, records, plan))]:
        raise InputError(
            f"The model was fitted with {lacks[0]}, which {data} lacks. Add it, or name notes with --notes."
        )

    progress("Scoring")
    scores = pl.concat(
        score_rows(records, rows, one.name, one.horizon, one.probabilities(log_odds, plan))
        for one, log_odds in zip(fitted.models, fitted.log_odds(records, rows, fitted.models), strict=True)
    )
    if target and is_page:
        bayes = _first_bayes(fitted)
        write_patient(target, str(patient), scores, bayes.timeline(records, rows[-1:]) if bayes else None)
    elif target:
        write_table(target, scores)
    return scores


def _rows_to_score(source: Source, as_of: int | None) -> Rows:
    if as_of is None:
        return source.cohort(for_scoring=True).rows
    source.records = source.records.through(as_of)
    records, rules = source.records, source.study.cohort
    if rules.unit == "stay":  # such a model predicts from the day of discharge
        rows = source.cohort(for_scoring=True).rows
        rows = rows[rows.day <= as_of]
        rows = rows[np.diff(rows.patient, append=-1) != 0]
    else:
        visits = visits_of(records).moment
        patients, first = np.unique(patients_of(visits), return_index=True)
        today = np.full(len(patients), as_of)
        rows = Rows(patients, today if rules.unit == "visit" else days_of(visits[first]), today)
        rows = rows[records.ages(rows) >= rules.min_age]
    return rows[records.column("death", rows).is_null().to_numpy()]


def _first_bayes(fitted: Fitted) -> NaiveBayes | None:
    return next((model.predictor for model in fitted.models if isinstance(model.predictor, NaiveBayes)), None)
