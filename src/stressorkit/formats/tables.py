"""Writing tables in the format that a file's suffix names, and reading small ones whole."""

import functools
import io
from collections.abc import Iterable, Mapping
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.columns import Column
from stressorkit.formats.dates import DateReader
from stressorkit.formats.files import whole_file
from stressorkit.formats.rows import Row, read_rows

WRITABLE = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
_FORMULA, _NUMBER = r"^\s*[=+\-@]|^[\t\r]", r"^[+-]?\d+(\.\d+)?$"


def check_suffix(path: Path, allowed: Iterable[str] = WRITABLE) -> None:
    if path.suffix.lower() not in allowed:
        raise InputError(f"Cannot tell how to write {path}. Its name must end in one of: {', '.join(allowed)}.")


def write_table(path: Path, parts: pl.DataFrame | Iterable[pl.DataFrame]) -> None:
    """Write one table, or the parts of one, of which there must be at least one."""
    check_suffix(path)
    suffix, parts = path.suffix.lower(), iter([parts] if isinstance(parts, pl.DataFrame) else parts)
    with whole_file(path) as draft, draft.open("wb") as file:
        if suffix == ".parquet":
            _write_parquet(file, parts)
            return
        for index, part in enumerate(parts):
            if suffix in (".csv", ".tsv"):
                text = _inert(part).write_csv(include_header=not index, separator="," if suffix == ".csv" else "\t")
            else:
                text = part.write_ndjson()
            file.write(text.encode())


def _write_parquet(file: io.BufferedWriter, parts: Iterable[pl.DataFrame]) -> None:
    import pyarrow.parquet as pq

    tables = (part.to_arrow() for part in parts)
    first = next(tables)
    with pq.ParquetWriter(file, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)


def _inert(table: pl.DataFrame) -> pl.DataFrame:
    """An apostrophe before text that a spreadsheet would run as a formula."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return table.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())


def read_table(path: Path, columns: Mapping[str, Column]) -> pl.DataFrame:
    """The columns as text under the given names, with empty cells null, and each row's number as ``row``."""
    return table_of(read_rows(path, list(columns.values())), columns)


def table_of(rows: Iterable[Row], names: Iterable[str]) -> pl.DataFrame:
    """The table that ``read_table`` gives, from rows that were read in another way."""
    cleaned = [[number, *((cell and str(cell).strip()) or None for cell in cells)] for number, cells in rows]
    return pl.DataFrame(cleaned, {"row": pl.Int64, **dict.fromkeys(names, pl.String)}, orient="row")


def read_dates(table: pl.DataFrame, column: str, path: Path, date_format: str | None = None) -> pl.Series:
    """A column of a table from ``read_table``, as dates. Each distinct spelling is read once."""
    spellings = table.drop_nulls(column).unique(column, keep="first", maintain_order=True).select(column, "row")
    read = DateReader(date_format, lambda: spellings[column])
    days = [read(text, functools.partial("{}, row {}".format, path, row)) for text, row in spellings.iter_rows()]
    return table[column].replace_strict(
        spellings[column], pl.Series(days, dtype=pl.Date), default=None, return_dtype=pl.Date
    )
