"""pandas, Polars and Arrow tables, read by the same rules as files."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from stressorkit.errors import InputError
from stressorkit.formats.columns import Column, locate
from stressorkit.formats.notes import NoteOptions, NoteReader
from stressorkit.formats.rows import Row, arrow_rows
from stressorkit.formats.sources import Source

_NAME = "The table"


def _is_pandas(frame: Any) -> bool:
    return "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame)


def notes_of_frame(frame: Any, **options: Any) -> pl.DataFrame:
    if _is_pandas(frame):
        frame = frame.reset_index() if frame.index.name and frame.index.name not in frame else frame
        header = list(map(str, frame.columns))
    elif isinstance(frame, pl.DataFrame | pa.Table | pa.RecordBatch):
        header = list(frame.schema.keys()) if isinstance(frame, pl.DataFrame) else frame.column_names
    else:
        raise InputError(f"Expected a pandas, Polars or Arrow table, not a {type(frame).__name__}.")

    def rows(columns: Sequence[Column]) -> Iterator[Row]:
        names = [None if at is None else header[at] for at in locate(header, columns, _NAME)]
        return arrow_rows(_arrow(frame, list(dict.fromkeys(filter(None, names)))).to_batches(512), names, _NAME)

    reader = NoteReader(lambda: [Source(_NAME, "row", rows)], NoteOptions(**options))
    reader.survey()
    return pl.concat([reader.table([]), *reader.parts()])


def _arrow(frame: Any, names: list[str]) -> pa.Table:
    if not _is_pandas(frame):
        return pa.table(frame.select(names))
    # A column of Python objects may mix numbers with text, which Arrow would refuse in words that quote it.
    return pa.table({n: frame[n].astype("string") if frame[n].dtype == object else frame[n] for n in names})


def like(original: Any, table: pl.DataFrame) -> Any:
    if _is_pandas(original):
        return table.to_pandas()
    return table if isinstance(original, pl.DataFrame) else table.to_arrow()
