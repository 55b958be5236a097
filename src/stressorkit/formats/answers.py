"""A chart reviewer's answers, as typed in a spreadsheet or saved from the review page."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import suffix_of
from stressorkit.formats.json_lines import Record
from stressorkit.formats.ledger import unrecorded
from stressorkit.formats.limits import shown_id
from stressorkit.formats.saved_review import first_record, is_done, records_of, stratum_of
from stressorkit.formats.table.columns import PATIENT, PATIENT_NAMES, Column, Kind, MissingColumnError, Wanted, optional
from stressorkit.formats.table.reader import JSON_LINES, TABLE_SUFFIXES, read_table, sheets_in
from stressorkit.sampling import Stratum
from stressorkit.schema import Category, MentionType, Schema, bundled_schema

_YES = ("yes", "y", "true", "t", "1", "1.0", "x", "positive", "present")
_NO = ("no", "n", "false", "f", "0", "0.0", "negative", "absent", "denied", "unstated", "not stated", "not documented")
NOT_JUDGED = ("?", "na", "n/a", "nan", "null", "unknown", "unclear", "unsure", "-")
NONE = "none"  # in a column of lists, a list that is known to be empty

_IDS = {"patient_id": PATIENT.optional(), "note_id": optional("note_id", kind=Kind.ID)}
_ONLY_OURS = {name: optional(name) for name in ("first_note", "attempt_score", "ideation_score", "copied")}
_NOT_TYPES = ("family_suicide", "attempts", "last_attempt", "methods", "precipitants")


def yes_or_no(values: pl.Series, place: str, rows: pl.Series | None = None) -> pl.Series:
    """True or false, and null where nobody could tell. What a chart leaves unstated is no yes."""
    words = values.str.to_lowercase()
    meanings = dict.fromkeys(_YES, True) | dict.fromkeys(_NO, False)
    is_unknown = ~words.is_in([*meanings, *NOT_JUDGED]).fill_null(True)
    if is_unknown.any():
        where = f" in row {rows.filter(is_unknown)[0]}" if rows is not None else f" ({is_unknown.sum():,} times)"
        raise InputError(f"{place} holds something else than yes or no{where}. Write yes, no, 1, 0, or nothing.")
    return words.replace_strict(meanings, default=None, return_dtype=pl.Boolean)


def holds_answers(path: Path) -> bool:
    """Whether a file is a table of answers rather than a labelled corpus, which JSON Lines and TSV can be too."""
    suffix = suffix_of(path)
    if suffix not in TABLE_SUFFIXES or not path.is_file():
        return False
    if suffix in JSON_LINES:
        first = first_record(path)
        return bool(first) and first.keys().isdisjoint(("mentions", "text"))
    if suffix != ".tsv":
        return True
    try:
        sheets_in(path, Wanted({"id": Column((*PATIENT_NAMES, "note_id"))}, takes_first=True), [])
    except MissingColumnError:
        return False
    return True


def is_phenotype_table(path: Path) -> bool:
    """Whether a table of answers is ours, by the columns that no reviewer fills in."""
    if _is_saved(path):
        return False
    with unrecorded():
        own = read_table("answers", path, _IDS | _ONLY_OURS, allow_short_rows=True)
    return any(own[name].count() for name in _ONLY_OURS)


def read_answers(path: Path, names: Sequence[str]) -> tuple[pl.DataFrame, dict[str, Stratum]]:
    """``row``, both ids, ``weight``, and the named columns, as text. A column that the file lacks is all null.

    A file from the review page also gives each patient's stratum.
    """
    columns = _IDS | {name: optional(name) for name in ("weight", *names)}
    if not _is_saved(path):
        return read_table("answers", path, columns, allow_short_rows=True), {}
    rows = []
    strata = {}
    for number, record in records_of(path):
        place = f"{path}, line {number}"
        if is_done(record, place):
            answers = _saved_answers(record, place)
            if unknown := answers.keys() - names:
                raise InputError(f"{place}: the run has no answer {shown_id(min(unknown))}. Name the reviewed run.")
            rows.append(answers | {"row": number, "patient_id": record["patient_id"]})
            if stratum := stratum_of(record, place):
                strata[record["patient_id"]] = stratum
    if not rows:
        raise InputError(f"{path} holds no finished chart. A patient counts only once they are marked done.")
    return pl.DataFrame(rows, {"row": pl.Int64} | dict.fromkeys(columns, pl.String)), strata


def schema_of_answers(paths: Sequence[Path]) -> Schema:
    """Without a run, a site's own types are known only from the questions that its review page asked."""
    bundled = bundled_schema()
    known = {*_NOT_TYPES, *bundled.type_columns().values()}
    own_types: dict[str, MentionType] = {}
    for path in filter(_is_saved, paths):
        for number, record in records_of(path):
            asked = _saved_answers(record, f"{path}, line {number}")
            own_types |= {name: MentionType() for name in asked if name not in known}
    return replace(bundled, categories=bundled.categories | {"own": Category(types=own_types)})


def _is_saved(path: Path) -> bool:
    return isinstance(first_record(path).get("answers"), dict)


def _saved_answers(record: Record, place: str) -> dict[str, str]:
    answers = record.get("answers")
    has_patient = isinstance(record.get("patient_id"), str)
    if not (has_patient and isinstance(answers, dict) and all(isinstance(answer, str) for answer in answers.values())):
        raise InputError(f"{place}: its patient or answers are damaged. Save the review again from its page.")
    return answers
