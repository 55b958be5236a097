"""A chart reviewer's table of answers, as typed in a spreadsheet."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.columns import PATIENT_NAMES, Column, MissingColumnError
from stressorkit.formats.files import open_lines, suffix_of
from stressorkit.formats.rows import JSON_LINES, TABLE_SUFFIXES, Row, json_records, read_rows, record_rows
from stressorkit.formats.tables import table_of

_YES = ("yes", "y", "true", "t", "1", "1.0", "x", "positive", "present")
_NO = ("no", "n", "false", "f", "0", "0.0", "negative", "absent", "denied", "unstated", "not stated", "not documented")
NOT_JUDGED = ("?", "na", "n/a", "nan", "null", "unknown", "unclear", "unsure", "-")
NONE = "none"  # in a column of lists, a list that is known to be empty

_IDS = {"patient_id": Column(PATIENT_NAMES, required=False), "note_id": Column(("note_id",), required=False)}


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
        with closing(read_rows(path, [Column((*PATIENT_NAMES, "note_id"))], allow_short_rows=True)) as rows:  # type: ignore[type-var]
            next(rows, None)
    except MissingColumnError:
        return False
    return True


def read_answers(path: Path, names: Sequence[str]) -> pl.DataFrame:
    """``row``, both ids, ``weight``, and the named columns, as text. A column that the file lacks is all null."""
    columns = _IDS | {name: Column((name,), required=False) for name in ("weight", *names)}
    return table_of(_rows(path, list(columns.values())), columns)


def _rows(path: Path, columns: list[Column]) -> Iterator[Row]:
    if suffix_of(path) not in JSON_LINES:
        yield from read_rows(path, columns, allow_short_rows=True)
        return
    with open_lines(path) as lines:
        records = (
            (
                number,
                {
                    key: ";".join(map(str, value)) or NONE if isinstance(value, list) else value
                    for key, value in record.items()
                },
            )
            for number, record in json_records(lines, str(path))
        )
        yield from record_rows(records, columns, str(path))
