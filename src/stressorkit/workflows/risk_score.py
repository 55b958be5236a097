"""``stressorkit risk score``."""

from collections.abc import Callable, Iterable
from datetime import date
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths, optional_path
from stressorkit.formats.ledger import recording
from stressorkit.formats.outputs import check_output
from stressorkit.formats.table.dates import day_of_option
from stressorkit.formats.tables import check_suffix, write_table
from stressorkit.progress import Progress, quiet
from stressorkit.reports.risk.patient import write_patient
from stressorkit.risk.assessment import score_table
from stressorkit.risk.patient import comparison_rows, story_of
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.records import Rows, to_day
from stressorkit.risk.scoring import as_of_day, doubts_about_day, is_within_horizon, of_one_patient
from stressorkit.risk.storage import load_models
from stressorkit.risk.vocabulary import coverage_in_words
from stressorkit.workflows.risk_data import Source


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
    remark: Callable[[str], object] | None = None,
) -> pl.DataFrame:
    """Score each row of the study's cohort or, with ``as_of``, each patient once from what was known on that day.

    With ``patient``, only that patient is scored, and the output may be an HTML page. ``remark``, such as ``print``,
    is told who was left out, and how much of the data's codes the model knows.
    """
    target = optional_path(output)
    note_paths = as_paths(notes or ())
    is_page = target is not None and patient is not None and target.suffix.lower() == ".html"
    if target:
        if not is_page:
            check_suffix(target)
        check_output(target, [Path(data), Path(model), *note_paths])
    today = None if as_of is None else to_day(day_of_option(as_of, "--as-of"))
    stored = load_models(Path(model))
    fitted = stored.fitted
    study = stored.study

    source = Source(Folder(Path(data), date_format), study, progress, workers, through=today)
    if today is not None and not len(source.records.events.patient_day):
        raise InputError(f"{data} holds nothing from before --as-of {as_of}.")
    everyone = source.cohort(for_scoring=True)
    if today is not None:
        everyone = as_of_day(everyone, source.records, study, today)
    number = None if patient is None else source.records.number_of(str(patient))
    cohort = everyone if number is None else of_one_patient(everyone, number)
    left_out = "; ".join(f"{reason} ({count:,})" for reason, count in cohort.excluded.items() if count)
    if not (len(cohort.rows) or is_page):
        reasons = f" Left out were rows {left_out}." if left_out else ""
        raise InputError(
            f"{'That patient' if patient else 'The data'} has nothing to score under this study's rules.{reasons}"
        )

    rows = cohort.rows
    others = comparison_rows(everyone.rows, number) if is_page and number is not None else rows[:0]
    records = source.for_models(fitted, Rows.union([rows, others]), note_paths)
    progress("Scoring")
    story = None
    if is_page and number is not None:
        story = story_of(number, cohort, others, records, fitted, study)
        risks_by_model = story.risks_on(rows.day)
    else:
        risks_by_model = fitted.risks(fitted.log_odds(records, rows), study)
    tables = []
    for key, risks in risks_by_model.items():
        table = score_table(records, rows, key.name, key.horizon, risks)
        tables.append(table.filter(is_within_horizon(rows, key.horizon, today)))
    scores = pl.concat(tables)

    doubts = [] if today is None else doubts_about_day(rows, records, today)
    coverage = coverage_in_words(fitted, records)
    remarks = [*doubts, *coverage]
    if target and story:
        write_patient(target, story, doubts, coverage)
    elif target:
        write_table(target, scores)
    if left_out:
        remarks.append(f"Not scored were rows {left_out}.")
    if remark:
        for sentence in remarks:
            remark(sentence)
    return scores
