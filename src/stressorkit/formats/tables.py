"""Writing tables in the format that a file's suffix names."""

import io
from collections.abc import Iterable
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.outputs import whole_file
from stressorkit.formats.table.cells import NEEDS_GUARD

WRITABLE = (".csv", ".tsv", ".jsonl", ".ndjson", ".parquet")
_NUMBER = r"^[+-]?\d+(\.\d+)?$"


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
    is_formula = text.str.contains(NEEDS_GUARD) & ~text.str.contains(_NUMBER)
    return table.with_columns(pl.when(is_formula).then("'" + text).otherwise(text).name.keep())
