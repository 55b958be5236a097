"""A chart reviewer's table of answers, as typed in a spreadsheet."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import open_lines, suffix_of
from stressorkit.formats.json_lines import json_records
from stressorkit.formats.table.columns import PATIENT, PATIENT_NAMES, Column, Kind, MissingColumnError, Wanted, optional
from stressorkit.formats.table.reader import JSON_LINES, TABLE_SUFFIXES, read_table, sheets_in

_YES = ("yes", "y", "true", "t", "1", "1.0", "x", "positive", "present")
_NO = ("no", "n", "false", "f", "0", "0.0", "negative", "absent", "denied", "unstated", "not stated", "not documented")
NOT_JUDGED = ("?", "na", "n/a", "nan", "null", "unknown", "unclear", "unsure", "-")
NONE = "none"  # in a column of lists, a list that is known to be empty

_IDS = {"patient_id": PATIENT.optional(), "note_id": optional("note_id", kind=Kind.ID)}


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
        with open_lines(path) as lines:
            _, first = next(json_records(lines, str(path)), (0, {"text": ""}))
        return first.keys().isdisjoint(("mentions", "text"))
    if suffix != ".tsv":
        return True
    try:
        sheets_in(path, Wanted({"id": Column((*PATIENT_NAMES, "note_id"))}, takes_first=True), [])
    except MissingColumnError:
        return False
    return True


def read_answers(path: Path, names: Sequence[str]) -> pl.DataFrame:
    """``row``, both ids, ``weight``, and the named columns, as text. A column that the file lacks is all null."""
    return read_table(
        "answers", path, _IDS | {name: optional(name) for name in ("weight", *names)}, allow_short_rows=True
    )
