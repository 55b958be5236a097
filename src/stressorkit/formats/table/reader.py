"""Reading a table of any format, in batches of typed columns, with every row accounted for."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import open_text, suffix_of
from stressorkit.formats.ledger import Account, entered
from stressorkit.formats.table import cells
from stressorkit.formats.table.binary import parquet_sheet, workbook_sheets
from stressorkit.formats.table.columns import Column, Kind, Wanted
from stressorkit.formats.table.delimited import delimited_sheet
from stressorkit.formats.table.json_table import json_sheet
from stressorkit.formats.table.sheet import PASSED_OVER, ROW, Sheet

DELIMITED = (".csv", ".tsv")
JSON_LINES = (".jsonl", ".ndjson")
TABLE_SUFFIXES = (*DELIMITED, *JSON_LINES, ".parquet", ".xlsx")
_TYPES: dict[Kind, pl.DataType] = {Kind.DATE: pl.Date(), Kind.NUMBER: pl.Float64()}


class Batch(NamedTuple):
    """Some rows of one sheet: their number as ``row``, and a column per role, all null where the sheet lacks it."""

    rows: pl.DataFrame
    sheet: Sheet

    def refuse(self, is_bad: pl.Expr, problem: str) -> None:
        """Raise an error that names the first row for which an expression holds."""
        if len(bad := self.rows.filter(is_bad)):
            raise InputError(f"{place_of(self.sheet.name, bad[ROW][0])}: {problem}")


def place_of(name: str, row: int) -> str:
    """A text file has no rows, and numbers its one note 0."""
    return f"{name}, row {row}" if row else name


class Table:
    """Sheets with the same roles. It can be read again and again; its account is that of the latest pass."""

    def __init__(
        self, name: str, sheets: Callable[[Account], Iterable[Sheet]], wanted: Wanted, date_format: str | None = None
    ) -> None:
        self.account = entered(Account(name))
        self._sheets = sheets
        self._wanted = wanted
        self._date_format = date_format

    @classmethod
    def in_files(
        cls, name: str, paths: Sequence[Path], wanted: Wanted, date_format: str | None = None, **layout: Any
    ) -> "Table":
        """``layout`` takes the options of ``delimited_sheet``."""

        def sheets(account: Account) -> Iterator[Sheet]:
            return (sheet for path in paths for sheet in sheets_in(path, wanted, account.skipped, **layout))

        return cls(name, sheets, wanted, date_format)

    def batches(self) -> Iterator[Batch]:
        """Rows that hold no record, such as empty ones, are counted and left out."""
        self.account.restart()
        for sheet in self._sheets(self.account):
            self.account.sources[sheet.name] = sheet.columns
            readers: dict[str, Callable[[pl.Series], pl.Series]] = {}
            for raw in sheet.batches():
                self.account.read += len(raw)
                if PASSED_OVER in raw.columns:
                    for reason, count in raw[PASSED_OVER].drop_nulls().value_counts().iter_rows():
                        self.account.leave_out(reason, count)
                yield Batch(self._typed(_records(raw), sheet, readers), sheet)

    def read(self) -> pl.DataFrame:
        """All of it, for a table that is small enough."""
        return pl.concat(
            [pl.DataFrame(schema=self.schema()), *(batch.rows for batch in self.batches())], how="diagonal"
        )

    def schema(self) -> dict[str, pl.DataType]:
        roles = {role: _TYPES.get(column.kind, pl.String()) for role, column in self._wanted.columns.items()}
        return {ROW: pl.Int64(), **roles}

    def _typed(
        self, raw: pl.DataFrame, sheet: Sheet, readers: dict[str, Callable[[pl.Series], pl.Series]]
    ) -> pl.DataFrame:
        typed = []
        for values in raw.drop(ROW):
            role = values.name
            kind = self._wanted.columns[role].kind if role in self._wanted.columns else Kind.TEXT
            if role not in readers:
                whole_column = partial(_column_of, sheet, role)
                readers[role] = cells.reader_of(
                    kind, whole_column, self._date_format, has_serials=sheet.has_serial_dates
                )
            try:
                unguarded = cells.without_guards(values) if sheet.has_guards and kind != Kind.NOTE else values
                typed.append(readers[role](unguarded).alias(role))
            except cells.BadCellError as error:
                raise InputError(f"{place_of(sheet.name, raw[ROW][error.index])}: {error}") from None
            if kind == Kind.NUMBER and typed[-1].has_nulls() and not values.dtype.is_numeric():
                unread = cells.count_of_values(values.filter(typed[-1].is_null()))
                self.account.note(f"rows whose '{sheet.columns[role]}' is no number", unread)
        lacking = [pl.lit(None, kind).alias(role) for role, kind in self.schema().items() if role not in raw.columns]
        rows = raw.select(ROW).with_columns(*typed, *lacking)
        return rows.select(*self.schema(), pl.exclude(*self.schema()))


def _records(raw: pl.DataFrame) -> pl.DataFrame:
    return raw.filter(pl.col(PASSED_OVER).is_null()).drop(PASSED_OVER) if PASSED_OVER in raw.columns else raw


def _column_of(sheet: Sheet, role: str) -> Iterator[pl.Series]:
    return (_records(raw)[role] for raw in sheet.batches() if role in raw.columns)


def sheets_in(
    path: Path, wanted: Wanted, skipped: list[str], *, encoding: str = "utf-8", stem: str = "", **layout: bool
) -> list[Sheet]:
    """The sheets of a file, whose suffix tells its format."""
    suffix = suffix_of(path)
    if suffix in DELIMITED:
        return [delimited_sheet(partial(open_text, path, encoding), str(path), wanted, stem=stem, **layout)]
    if suffix in JSON_LINES:
        return [json_sheet(partial(open_text, path, encoding), str(path), wanted, stem)]
    if suffix == ".parquet":
        return [parquet_sheet(path, wanted, stem)]
    if suffix == ".xlsx":
        return workbook_sheets(path, wanted, skipped, stem)
    raise InputError(f"{path} is not a table. Its name must end in one of: {', '.join(TABLE_SUFFIXES)}.")


def read_table(
    name: str, path: Path, columns: Mapping[str, Column], date_format: str | None = None, **layout: bool
) -> pl.DataFrame:
    """One file, whole. ``name`` is what the ledger calls it."""
    return Table.in_files(name, [path], Wanted(columns), date_format, **layout).read()
