"""``stressorkit risk validate``."""

import json
from collections.abc import Iterable
from dataclasses import replace
from datetime import date
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths
from stressorkit.formats.ledger import hide_counts_under, ledger_so_far, recording
from stressorkit.formats.outputs import check_output, whole_folder
from stressorkit.formats.table.dates import day_of_option
from stressorkit.progress import Progress, quiet
from stressorkit.reports.risk.flow import flow_tables, outcomes_by_year
from stressorkit.reports.risk.page import check_report_folder
from stressorkit.risk.design import Design
from stressorkit.risk.outcomes import unmatched_codes
from stressorkit.risk.provenance import origin_of, unseen_rows
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.recalibration import for_time_observed
from stressorkit.risk.recalibration import recalibrate as recalibrate_model
from stressorkit.risk.records import EARLIEST, to_date, to_day
from stressorkit.risk.results import Results
from stressorkit.risk.simulation.truth import true_risks_of
from stressorkit.risk.split import check_outcomes, judged_rows
from stressorkit.risk.storage import MODEL_FILES, load_models, save_models
from stressorkit.risk.vocabulary import coverage_in_words
from stressorkit.version import __version__
from stressorkit.workflows.risk_data import Source
from stressorkit.workflows.risk_fit import RESULT_FILES, RiskFit, write_results

_RECORD = "validation.json"  # also tells the folder from a fitted model's, which must not be replaced


@recording()
def risk_validate(
    data: PathLike,
    output: PathLike,
    *,
    model: PathLike,
    notes: PathLike | Iterable[PathLike] | None = None,
    since: date | str | None = None,
    complete_through: date | str | None = None,
    recalibrate: bool = False,
    suppress: int | None = None,
    date_format: str | None = None,
    workers: int | None = 1,
    progress: Progress = quiet,
) -> RiskFit:
    """Judge fitted models at another site or in later years, and write the scores, metrics and report.

    Rows that the models learned from are left out. With ``recalibrate``, the output is also an updated model.
    """
    hide_counts_under(suppress)
    suppress = suppress or 0
    note_paths = as_paths(notes or ())
    first_day = EARLIEST if since is None else to_day(day_of_option(since, "--since"))
    through = None if complete_through is None else day_of_option(complete_through, "--complete-through")
    check_output(Path(output), [Path(data), Path(model), *note_paths])
    check_report_folder(Path(output), [_RECORD, *MODEL_FILES, *RESULT_FILES])
    stored = load_models(Path(model))
    fitted = stored.fitted
    # The study's own end of follow-up, like its split, was a fact about other data.
    study = stored.study.changed(outcome={"outcomes_complete_from": None, "outcomes_complete_through": through})

    source = Source(Folder(Path(data), date_format), study, progress, workers)
    cohort, remarks = unseen_rows(source.cohort(), source.records, fitted, study, first_day)
    if not len(cohort.rows):
        reasons = "; ".join(reason for reason, count in cohort.excluded.items() if count)
        raise InputError(f"No row of {data} is left to judge the model on. Left out were rows {reasons}.")
    design = Design.for_validation(cohort, source.records, study, first_day)
    check_outcomes(cohort, design.splits, study, suppress)
    fitted, on_scaling = for_time_observed(fitted, design.matched_years)
    judged = judged_rows(design.splits)
    records = source.for_models(fitted, judged, note_paths, screens_of=judged)

    results = Results.judged(fitted, records, design, study, progress)
    updates = []
    if recalibrate:
        updates = [
            recalibrate_model(evaluation, study) for evaluation in results.evaluations if evaluation.is_own_horizon
        ]
    results = replace(
        results,
        recalibrated=[evaluation for _, evaluation in updates],
        remarks=[*remarks, *on_scaling, *unmatched_codes(records, study.outcome), *coverage_in_words(fitted, records)],
        true_risks=true_risks_of(source.folder, records, design, study),
    )
    progress("Writing the report")
    ledger = ledger_so_far().to_list()
    with whole_folder(Path(output)) as draft:
        record = {"package_version": __version__, "since": since and str(to_date(first_day)), "ledger": ledger}
        (draft / _RECORD).write_text(json.dumps(record), "utf-8")
        write_results(draft, results, suppress)
        if recalibrate:
            origins = [*fitted.origins, origin_of(fitted, records, design, study)]
            updated = replace(fitted, models=[model for model, _ in updates], origins=origins)
            save_models(draft, replace(stored, fitted=updated), ledger)
    flow = [*flow_tables(design, study, suppress), outcomes_by_year(cohort, suppress)]
    return RiskFit(flow, results.all_remarks(), results.metrics(), results, ledger_so_far())
