"""Parquet files and Excel workbooks."""

import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import polars as pl
import pyarrow as pa

from stressorkit.errors import InputError
from stressorkit.formats.limits import LARGEST_WORKBOOK, LONGEST_NOTE
from stressorkit.formats.table.columns import TITLE_ROWS, MissingColumnError, Wanted
from stressorkit.formats.table.sheet import BATCH_BYTES, ROW, Sheet, columns_at, numbered, reason_to_pass_over

_MOST_ROWS_AT_ONCE = 250_000
_MOST_NOTES_AT_ONCE = 2048  # a dictionary page can make a row group look far smaller than its text
_MOST_BYTES_PER_CHARACTER = 4


@contextmanager
def _reading(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    """A library's own message could quote a cell, so it is not relayed."""
    if not path.is_file():
        raise InputError(f"Cannot read {path}: no such file.")
    caught: tuple[type[Exception], ...] = (*errors, OSError, UnicodeError)
    try:
        yield
    except caught:
        raise InputError(f"{path} is not a whole {kind} file: it is damaged, locked or of another format.") from None


def parquet_sheet(path: Path, wanted: Wanted, stem: str = "") -> Sheet:
    import pyarrow.parquet as pq

    with _reading(path, "Parquet", pa.ArrowException):
        header = pq.read_schema(path).names
    columns = {role: header[at] for role, at in wanted.locate(header, str(path)).items()}
    return Sheet(str(path), columns, partial(_parquet_batches, path, columns), stem)


def _parquet_batches(path: Path, columns: Mapping[str, str]) -> Iterator[pl.DataFrame]:
    import pyarrow.parquet as pq

    with (
        _reading(path, "Parquet", pa.ArrowException),
        pq.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file,
    ):
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0) + 1
        if row_bytes > _MOST_BYTES_PER_CHARACTER * LONGEST_NOTE:
            raise InputError(f"{path} has a row over the limit of {LONGEST_NOTE:,} characters. Split it into notes.")
        most = _MOST_NOTES_AT_ONCE if "text" in columns else _MOST_ROWS_AT_ONCE
        first = 1
        for batch in file.iter_batches(min(BATCH_BYTES // row_bytes + 1, most), columns=list(set(columns.values()))):
            yield numbered(
                pl.DataFrame(batch).select(
                    pl.nth(batch.column_names.index(name)).alias(role) for role, name in columns.items()
                ),
                first,
            )
            first += len(batch)


def workbook_sheets(path: Path, wanted: Wanted, skipped: list[str], stem: str = "") -> list[Sheet]:
    """Every sheet that has the columns, numbered on from one to the next. The others are added to ``skipped``."""
    import fastexcel

    with _reading(path, "xlsx", fastexcel.FastExcelError, zipfile.BadZipFile):
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > LARGEST_WORKBOOK:
                raise InputError(f"{path} unpacks to over {LARGEST_WORKBOOK:,} bytes, the limit. Save it as CSV.")
        book = fastexcel.read_excel(path)
        tables = {
            name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string").to_polars()
            for name in book.sheet_names
        }

    sheets: list[Sheet] = []
    others: dict[str, tuple[int, MissingColumnError]] = {}  # how many columns each has, and why that is too few
    widths = set()
    rows_above = 0
    for name, table in tables.items():
        head = [[cell or "" for cell in row] for row in table.head(TITLE_ROWS).iter_rows()]
        try:
            header_row, header = wanted.header_among(enumerate(head, 1), str(path))
            places = wanted.locate(header, str(path))
            if not places:
                raise MissingColumnError(f"{path} has none of the columns {', '.join(wanted.columns)}.")
        except MissingColumnError as error:
            others[name] = max(map(wanted.recognised, head), default=0), error
            continue
        cells = table[header_row:].select(
            reason_to_pass_over(list(map(pl.nth, range(table.width))), header),
            *(pl.nth(at).alias(role) for role, at in places.items()),
        )
        rows = [numbered(cells, rows_above + header_row + 1).select(ROW, pl.exclude(ROW))]
        sheets.append(
            Sheet(f"{path}, sheet '{name}'", columns_at(header, places), rows.__iter__, stem, has_serial_dates=True)
        )
        rows_above += len(table)
        widths.add(table.width)
    if not sheets:
        raise next(iter(others.values()))[1]
    for name, (recognised, _) in others.items():
        lacks_one_column = recognised >= max(len(sheets[0].columns) - 1, 2)
        if lacks_one_column or tables[name].width in widths:
            raise InputError(f"{path}: the sheet '{name}' looks like more rows. Give it the same header, or remove it.")
    skipped += [label for name in others if (label := f"{path}, sheet '{name}'") not in skipped]
    return sheets
