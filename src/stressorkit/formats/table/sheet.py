"""What every format of table gives the reader."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.limits import without_surrogates

ROW = "row"  # the column with each row's number in its file
PASSED_OVER = "passed over"  # the column with the reason, for a row that is no record
BATCH_BYTES = 8_000_000

_LARGEST_EXACT_FLOAT = 2**53


@dataclass(frozen=True)
class Sheet:
    """Rows under one header. Each batch has ``ROW``, the cells of the roles found, and perhaps ``PASSED_OVER``."""

    name: str  # for messages
    columns: dict[str, str]  # the header's name for each role
    batches: Callable[[], Iterator[pl.DataFrame]]
    stem: str = ""  # from which ids are made for notes that have none
    has_guards: bool = False  # whether an apostrophe may keep a spreadsheet from running a cell
    has_serial_dates: bool = False


def columns_at(header: Sequence[str], places: Mapping[str, int]) -> dict[str, str]:
    """The value of ``Sheet.columns``."""
    return {role: header[at].strip() for role, at in places.items()}


def numbered(cells: pl.DataFrame, first: int) -> pl.DataFrame:
    """With ``ROW``, counted from ``first``."""
    return cells.with_columns((pl.int_range(pl.len()) + first).alias(ROW))


def reason_to_pass_over(cells: Sequence[pl.Expr], header: Sequence[str]) -> pl.Expr:
    """For the rows of a typed or printed table that hold no record. ``header`` has the name of each of the cells."""
    is_empty = pl.all_horizontal(~cell.str.contains(r"\S").fill_null(False) for cell in cells)
    is_header = pl.all_horizontal(cell.fill_null("") == name for cell, name in zip(cells, header, strict=True))
    is_rule = pl.all_horizontal(cell.str.contains(r"^\s*[-=]{2,}\s*$") for cell in cells)
    reason = pl.when(is_empty).then(pl.lit("empty")).when(is_header).then(pl.lit("repeats of the header"))
    return reason.when(is_rule).then(pl.lit("lines of dashes")).alias(PASSED_OVER)


def series_of(values: Iterable[Any], role: str, place: str) -> pl.Series:
    """Python's values of any type, as text."""
    texts = [
        value if value is None or (type(value) is str and value.isascii()) else _text_of(value, role, place)
        for value in values
    ]
    return pl.Series(role, texts, pl.String)


def _text_of(value: Any, role: str, place: str) -> str | None:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float | Decimal):
        if not math.isfinite(value):
            return None
        is_exact = isinstance(value, Decimal) or abs(value) < _LARGEST_EXACT_FLOAT
        return str(int(value)) if is_exact and value == int(value) else str(value)
    if isinstance(value, list) and all(isinstance(one, str) and re.fullmatch(r"[\w ]{1,40}", one) for one in value):
        return ";".join(value) or "none"  # a list of names, as our own tables join them
    if isinstance(value, bytes | list | dict):
        raise InputError(f"{place}: a cell of '{role}' holds binary or nested content. Export it as plain text.")
    return without_surrogates(str(value))
