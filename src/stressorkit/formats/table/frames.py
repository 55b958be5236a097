"""pandas, Polars and Arrow tables, which are read by the same rules as files."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import polars as pl
import pyarrow as pa

from stressorkit.errors import InputError
from stressorkit.formats.table.columns import Wanted
from stressorkit.formats.table.sheet import Sheet, columns_at, numbered, series_of

_NAME = "The table"


def _is_pandas(frame: Any) -> bool:
    return "pandas" in sys.modules and isinstance(frame, sys.modules["pandas"].DataFrame)


def frame_sheet(frame: Any, wanted: Wanted) -> Sheet:
    if _is_pandas(frame):
        indices = [name for name in frame.index.names if name and name not in frame]
        frame = frame.reset_index(indices) if indices else frame
        header = list(map(str, frame.columns))
    elif isinstance(frame, pl.DataFrame | pa.Table | pa.RecordBatch):
        header = list(frame.schema.keys()) if isinstance(frame, pl.DataFrame) else frame.column_names
    else:
        raise InputError(f"Expected a pandas, Polars or Arrow table, not a {type(frame).__name__}.")
    return sheet_of_frames(lambda: [frame], header, wanted)


def sheet_of_frames(frames: Callable[[], Iterable[Any]], header: list[str], wanted: Wanted) -> Sheet:
    """Of tables with one header, as Spark hands them over."""
    places = wanted.locate(header, _NAME)
    return Sheet(_NAME, columns_at(header, places), partial(_batches, frames, places), stem="row")


def _batches(frames: Callable[[], Iterable[Any]], places: Mapping[str, int]) -> Iterator[pl.DataFrame]:
    first = 1
    for frame in frames():
        yield numbered(pl.DataFrame([_column(frame, at, role) for role, at in places.items()]), first)
        first += len(frame)


def _column(frame: Any, place: int, role: str) -> pl.Series:
    if _is_pandas(frame):
        cells = frame.iloc[:, place]
        return series_of(cells.astype(object).where(cells.notna(), None), role, _NAME)
    return (frame.to_series(place) if isinstance(frame, pl.DataFrame) else pl.Series(frame.column(place))).alias(role)


def like(original: Any, table: pl.DataFrame) -> Any:
    """A table of the same library as the original."""
    if _is_pandas(original):
        return table.to_pandas()
    return table if isinstance(original, pl.DataFrame) else table.to_arrow()
