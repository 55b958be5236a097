"""``stressorkit phenotype``."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError, choices
from stressorkit.formats.files import PathLike, as_paths, optional_path
from stressorkit.formats.ledger import recording
from stressorkit.formats.outputs import check_output
from stressorkit.formats.patients import Patients
from stressorkit.formats.table.dates import day_of_option
from stressorkit.formats.tables import WRITABLE, check_suffix, write_table
from stressorkit.formats.workbook import XLSX, write_workbook
from stressorkit.progress import Progress, quiet
from stressorkit.reports.numbers import counted
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.coded import compare_with_codes, read_codes
from stressorkit.timeline.dictionary import data_dictionary
from stressorkit.timeline.evidence import note_evidence, patient_evidence, with_sentences
from stressorkit.timeline.months import month_table
from stressorkit.timeline.notes import note_table
from stressorkit.timeline.questions import NOTE, PATIENT
from stressorkit.timeline.timeline import Timeline
from stressorkit.timeline.topics import ATTEMPT
from stressorkit.workflows.annotated import Annotated, Source

MONTH = "month"
_TABLES = {PATIENT: Charts.table, NOTE: note_table, MONTH: month_table}
_PAGE = ".html"


@dataclass(frozen=True)
class Phenotypes:
    """``table`` has a row per patient, note or month. ``remarks`` say what the notes could not answer."""

    table: pl.DataFrame
    unit: str
    remarks: list[str]
    codes: pl.DataFrame | None = None  # per answer, the patients that notes alone, codes alone, both and neither find


@recording()
def phenotype(
    source: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    unit: str = PATIENT,
    patients: PathLike | None = None,
    as_of: date | str | None = None,
    codes: PathLike | None = None,
    evidence: PathLike | None = None,
    progress: Progress = quiet,
    **options: Any,
) -> Phenotypes:
    """Answer a chart reviewer's questions, from a run or from notes. The other options are those of ``annotate``."""
    if unit not in _TABLES:
        raise InputError(f"'{unit}' is not a value of --unit. {choices(unit, _TABLES)}")
    day = None if as_of is None else day_of_option(as_of, "--as-of")
    date_format = options.get("date_format")
    given = Source(as_paths(source), options)
    target = optional_path(output)
    evidence_target = optional_path(evidence)
    _check_outputs(target, evidence_target, [*given.inputs(), *as_paths(filter(None, [patients, codes]))])
    known = Patients.read(Path(patients), (), date_format, with_births=True) if patients else None
    births = known.births if known else {}
    if known and not births:
        raise InputError(f"{patients} has no dates of birth. Give it a column 'birth_date', or leave out --patients.")
    coded = read_codes(Path(codes), day, date_format) if codes else None

    annotated = given.annotated(progress)
    progress("Weighing the charts")
    charts = Charts(annotated.timeline(day), births)
    _check_notes(charts.timeline, unit, day)
    if known:
        known.check_ids(charts.timeline.notes["patient_id"])
    table = _TABLES[unit](charts)
    compared = None
    if codes and coded is not None:
        compared = compare_with_codes(table if unit == PATIENT else charts.table(), coded, Path(codes))
    result = Phenotypes(table, unit, _remarks(charts, annotated, unit, day), compared)

    if target:
        progress(f"Writing {target.name}")
        _write(target, result, charts, annotated, day)
    if evidence_target:
        progress("Collecting the evidence")
        _write_evidence(evidence_target, charts, annotated, unit)
    return result


def _check_outputs(target: Path | None, evidence: Path | None, inputs: list[Path]) -> None:
    if target:
        check_suffix(target, (*WRITABLE, XLSX, _PAGE))
        check_output(target, inputs)
    if evidence:
        check_suffix(evidence, (*WRITABLE, XLSX))
        check_output(evidence, inputs)
    if target and evidence and target.resolve() == evidence.resolve():
        raise InputError(f"-o and --evidence both name {target}. Give each a file of its own.")


def _check_notes(timeline: Timeline, unit: str, as_of: date | None) -> None:
    if as_of and timeline.notes.is_empty():
        raise InputError(f"No note is dated {as_of} or earlier. Check --as-of, and that the notes have a date column.")
    if unit == MONTH and not timeline.notes["date"].count():
        raise InputError("--unit month needs dates, and no note has one. Annotate with --date-column.")


def _remarks(charts: Charts, annotated: Annotated, unit: str, as_of: date | None) -> list[str]:
    notes = charts.timeline.notes
    remarks = []
    if unnamed := notes["patient_id"].null_count():
        remarks.append(
            f"No patient id in {counted(unnamed, 'note')}: each is taken as a chart of its own, so nothing is weighed "
            "or counted across them, and 'copied' is empty. Name the column with --patient-column."
        )
    if undated := notes["date"].null_count():
        lost = "they are in no month" if unit == MONTH else "they give no '_first' dates, relative times or 'copied'"
        remarks.append(f"No date in {counted(undated, 'note')}: {lost}. Name the column with --date-column.")
    if as_of:
        left_out = sum(len(part.notes) for part in annotated.parts()) - len(notes)
        remarks.append(f"Left out {counted(left_out, 'note')} dated after {as_of}, or not at all.")
    if "method" not in annotated.schema.details:
        remarks.append(
            "These mentions have no details, so 'methods', 'precipitants', 'firearm_access', 'level' and the screens "
            "are empty, and attempts are hard to count and date. Annotate again with the bundled model for those."
        )
    by_age = charts.support.filter(pl.col("topic") == ATTEMPT, pl.col("age").is_not_null(), pl.col("when").is_null())
    if unit == PATIENT and not charts.births and len(by_age):
        remarks.append(
            f"Attempts of {counted(by_age['patient'].n_unique(), 'patient')} are told by age. "
            "To date and count them, give --patients with a column 'birth_date'."
        )
    return remarks


def _write(path: Path, result: Phenotypes, charts: Charts, annotated: Annotated, as_of: date | None) -> None:
    about = [f"Mentions were found with {annotated.provenance}."]
    if as_of:
        about.append(f"Notes up to {as_of} were used.")
    about += result.remarks
    if path.suffix.lower() == _PAGE:
        from stressorkit.reports.patients import write_patients_page

        write_patients_page(path, charts, annotated.parts(), about, result.codes)
    elif path.suffix.lower() == XLSX:
        sheets = {
            f"{result.unit}s": result.table,
            "dictionary": data_dictionary(result.table.columns, charts.timeline.topics, result.unit),
        }
        if result.codes is not None:
            sheets["codes"] = result.codes
        sheets["about"] = pl.DataFrame({"about": about})
        write_workbook(path, sheets)
    else:
        write_table(path, result.table)


def _write_evidence(path: Path, charts: Charts, annotated: Annotated, unit: str) -> None:
    evidence = note_evidence(charts) if unit == NOTE else patient_evidence(charts)
    parts = with_sentences(evidence, charts, annotated.parts())
    if path.suffix.lower() == XLSX:
        write_workbook(path, {"evidence": pl.concat(parts).sort("patient_id", "answer", maintain_order=True)})
    else:
        write_table(path, parts)
