"""Streaming the rows of a table, in any of the formats that users bring."""

import csv
import itertools
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

from stressorkit.errors import InputError
from stressorkit.formats.columns import Column, MissingColumnError, locate, recognised
from stressorkit.formats.files import open_lines, suffix_of

Row = tuple[int, list[Any]]  # its number in the file, and a cell per column asked for: a string, a date or None
Record = dict[str, Any]

DELIMITED, JSON_LINES = (".csv", ".tsv"), (".jsonl", ".ndjson")
TABLE_SUFFIXES = (*DELIMITED, *JSON_LINES, ".parquet", ".xlsx")

_TITLE_ROWS = 30
_LONGEST_CELL = 2**28


def read_rows(
    path: Path, columns: Sequence[Column], encoding: str = "utf-8", *, allow_short_rows: bool = False
) -> Iterator[Row]:
    """The rows below the header, less empty ones. Short rows, which leave off empty cells, are usual in typed files."""
    suffix = suffix_of(path)
    if suffix not in TABLE_SUFFIXES:
        raise InputError(f"{path} is not a table. Its name must end in one of: {', '.join(TABLE_SUFFIXES)}.")
    if suffix == ".parquet":
        yield from _parquet_rows(path, columns)
    elif suffix == ".xlsx":
        yield from _sheet_rows(path, columns)
    else:
        with open_lines(path, encoding) as lines:
            if suffix in JSON_LINES:
                yield from record_rows(json_records(lines, str(path)), columns, str(path))
            else:
                yield from delimited_rows(lines, columns, str(path), allow_short_rows=allow_short_rows)


def json_records(lines: Iterable[str], name: str) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(f"{name}, line {number}: not a JSON object. Each line must hold one whole object.")
            yield number, record


def record_rows(records: Iterable[tuple[int, Record]], columns: Sequence[Column], name: str) -> Iterator[Row]:
    keys: Any = None
    for number, record in records:
        if keys is None or record.keys() != keys:
            header = list(record)
            try:
                chosen = [
                    None if at is None else header[at] for at in locate(header, columns, f"{name}, line {number},")
                ]
            except MissingColumnError as error:
                raise (error if keys is None else InputError(str(error))) from None
            keys = record.keys()
        cells = [None if key is None else record[key] for key in chosen]
        yield number, [cell if cell is None or type(cell) is str else _cell(cell, name, number) for cell in cells]


def column_rows(batches: Iterable[list[list[Any] | None]], name: str) -> Iterator[Row]:
    """The rows of batches of columns, in which a column that the table lacks is None."""
    numbers = itertools.count(1)
    for batch in batches:
        columns = [itertools.repeat(None) if column is None else column for column in batch]
        for cells, number in zip(zip(*columns, strict=False), numbers, strict=False):
            yield number, [cell if cell is None or type(cell) is str else _cell(cell, name, number) for cell in cells]


def _cell(value: Any, name: str, number: int) -> str | date | None:
    if isinstance(value, date):
        return value
    if isinstance(value, float | Decimal):  # whole numbers often come so, from pandas or a database
        return None if not math.isfinite(value) else str(int(value)) if value == int(value) else str(value)
    if isinstance(value, bytes | list | dict):
        raise InputError(f"{name}, row {number}: a cell holds binary or nested content. Export it as plain text.")
    return str(value)


def find_header(
    candidates: Iterable[tuple[Any, list[str]]], columns: Sequence[Column], name: str
) -> tuple[Any, list[str], list[int | None]]:
    """Of the tagged rows, the first that names the most columns.

    One name is not enough below a row as wide, since a cell of the data can say "Note" too.
    """
    rows = [(tag, cells, width) for tag, cells in candidates if (width := sum(bool(cell.strip()) for cell in cells))]
    if not rows:
        raise MissingColumnError(f"{name} is empty: it has not even a header.")
    best = max(rows, key=lambda row: (recognised(row[1], columns), row[2] > 1))
    if recognised(best[1], columns) < 2:
        best = next(row for row in rows if row is best or row[2] >= max(best[2], 2))
    return best[0], best[1], locate(best[1], columns, name)


def delimited_layout(head: list[str], columns: Sequence[Column], name: str) -> tuple[int, str, list[str], list[Any]]:
    """From a file's first lines: how many stand above the header, the separator, the header and the columns' places."""

    def candidates() -> Iterator[tuple[Any, list[str]]]:
        for index, line in enumerate(head):
            splits = [(separator, next(csv.reader([line[:10_000]], delimiter=separator), [])) for separator in ",\t;|"]
            separator, cells = max(splits, key=lambda split: len(split[1]))
            yield (index, separator), cells

    (skipped, separator), header, places = find_header(candidates(), columns, name)
    return skipped, separator, header, places


def head_of(lines: Iterable[str]) -> list[str]:
    return list(itertools.islice(lines, _TITLE_ROWS))


def delimited_rows(
    lines: Iterable[str], columns: Sequence[Column], name: str, *, allow_short_rows: bool = False
) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    head = head_of(lines)
    skipped, separator, header, places = delimited_layout(head, columns, name)
    named = max(index for index, cell in enumerate(header) if cell.strip()) + 1
    number, line = skipped + 1, 0
    reader = csv.reader(itertools.chain(head[number:], lines), delimiter=separator, strict=True)
    try:
        for cells in reader:
            if reader.line_num - line > 1 and _holds_next_row(cells, separator):
                raise csv.Error
            number, line = number + 1, reader.line_num
            if not any(map(str.strip, cells)) or cells == header:
                continue
            if allow_short_rows:
                cells += [""] * (named - len(cells))
            if len(cells) < named or any(cells[named:]):
                raise InputError(
                    f"{name}, row {number}: it has {len(cells)} cells, but the header has {named}. "
                    "Text that holds a separator, a quote or a line break must be in quotes."
                )
            yield number, [None if place is None else cells[place] for place in places]
    except csv.Error:
        raise InputError(
            f"{name}, row {number + 1}: a quote is stray or never closed. Inside quoted text, a quote must be doubled."
        ) from None


def _holds_next_row(cells: list[str], separator: str) -> bool:
    """Two stray quotes make a valid cell of all the rows between them. The next id at a line's start gives it away."""
    stem = cells[0].rstrip("0123456789")
    digits = cells[0][len(stem) :]
    if not 0 < len(digits) < 20:
        return False
    following = f"\n{stem}{int(digits) + 1:0{len(digits)}}{separator}"
    rests = (cell.partition(following)[2].partition("\n")[0] for cell in cells if following in cell)
    return any(rest.count(separator) >= len(cells) - 2 and not rest.startswith((" ", "000")) for rest in rests)


def _binary(path: Path, kind: str, read: Callable[[], Iterator[Row]], errors: type[Exception]) -> Iterator[Row]:
    if not path.is_file():
        raise InputError(f"Cannot read {path}: no such file.")
    try:
        yield from read()
    except (errors, OSError, UnicodeError):
        raise InputError(f"{path} is not a whole {kind} file: it is damaged, locked or of another format.") from None


def _parquet_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    def read() -> Iterator[Row]:
        with pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            header = file.schema_arrow.names
            names = [None if at is None else header[at] for at in locate(header, columns, str(path))]
            wanted = list(dict.fromkeys(filter(None, names)))
            batches = file.iter_batches(512, columns=wanted, use_threads=False)
            yield from column_rows(
                ([name and batch[name].to_pylist() for name in names] for batch in batches), str(path)
            )  # type: ignore[misc]

    return _binary(path, "Parquet", read, pa.ArrowException)


def _sheet_rows(path: Path, columns: Sequence[Column]) -> Iterator[Row]:
    """The rows of every sheet that has the columns, numbered on from one sheet to the next."""
    import fastexcel

    def read() -> Iterator[Row]:
        book, above = fastexcel.read_excel(path), 0
        failures: dict[str, tuple[int, MissingColumnError]] = {}
        widths = set()
        for sheet in book.sheet_names:
            table = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string").to_polars()
            head = ((at, [cell or "" for cell in row]) for at, row in enumerate(table.head(_TITLE_ROWS).iter_rows(), 1))
            try:
                skipped, header, places = find_header(head, columns, str(path))
            except MissingColumnError as error:
                failures[sheet] = table.width, error
                continue
            for number, cells in enumerate(table[skipped:].iter_rows(), above + skipped + 1):
                if any(cell and cell.strip() for cell in cells) and list(cells) != header:
                    yield number, [None if place is None else cells[place] for place in places]
            above += len(table)
            widths.add(table.width)
        if not above:
            raise next(iter(failures.values()))[1]
        if alike := [sheet for sheet, (width, _) in failures.items() if width in widths]:
            raise InputError(
                f"{path}: the sheet '{alike[0]}' looks like more rows. Give it the same header, or remove it."
            )

    return _binary(path, "xlsx", read, fastexcel.FastExcelError)
