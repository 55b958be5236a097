"""pandas, Polars and Arrow tables, read by the same rules as files."""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from stressorkit.errors import InputError
from stressorkit.formats.columns import Column, locate
from stressorkit.formats.notes import NoteOptions, NoteReader
from stressorkit.formats.rows import Row, column_rows
from stressorkit.formats.sources import Source

_NAME, _ROWS_AT_ONCE = "The table", 4096


def _is_pandas(frame: Any) -> bool:
    return "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame)


def notes_of_frame(frame: Any, **options: Any) -> pl.DataFrame:
    if _is_pandas(frame):
        indices = [name for name in frame.index.names if name and name not in frame]
        frame = frame.reset_index(indices) if indices else frame
        header = list(map(str, frame.columns))
    elif isinstance(frame, pl.DataFrame | pa.Table | pa.RecordBatch):
        header = list(frame.schema.keys()) if isinstance(frame, pl.DataFrame) else frame.column_names
    else:
        raise InputError(f"Expected a pandas, Polars or Arrow table, not a {type(frame).__name__}.")

    def rows(columns: Sequence[Column]) -> Iterator[Row]:
        places = locate(header, columns, _NAME)
        starts = range(0, len(frame), _ROWS_AT_ONCE)
        return column_rows(
            ([None if at is None else _cells(frame, at, start) for at in places] for start in starts), _NAME
        )

    reader = NoteReader(lambda: [Source(_NAME, "row", rows)], NoteOptions(**options))
    reader.survey()
    return pl.concat([reader.table([]), *reader.parts()])


def _cells(frame: Any, column: int, start: int) -> list[Any]:
    if _is_pandas(frame):
        cells = frame.iloc[start : start + _ROWS_AT_ONCE, column]
        return cells.astype(object).where(cells.notna(), None).tolist()
    if isinstance(frame, pl.DataFrame):
        return frame.to_series(column).slice(start, _ROWS_AT_ONCE).to_list()
    return frame.column(column).slice(start, _ROWS_AT_ONCE).to_pylist()


def like(original: Any, table: pl.DataFrame) -> Any:
    if _is_pandas(original):
        return table.to_pandas()
    return table if isinstance(original, pl.DataFrame) else table.to_arrow()
