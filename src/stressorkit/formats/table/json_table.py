"""JSON Lines as a table. Arrow parses a block of like records; any other block is read a record at a time."""

import io
from collections.abc import Iterator
from functools import partial

import polars as pl
import pyarrow as pa
from pyarrow import json as arrow_json

from stressorkit.errors import InputError
from stressorkit.formats.json_lines import Record, json_records
from stressorkit.formats.limits import LONGEST_LINE
from stressorkit.formats.table.columns import Wanted
from stressorkit.formats.table.delimited import Opener
from stressorkit.formats.table.records import batches_of_records, keys_of
from stressorkit.formats.table.sheet import BATCH_BYTES, Sheet, numbered

_TYPES = {str: pa.string(), type(None): pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


def json_sheet(opener: Opener, name: str, wanted: Wanted, stem: str = "") -> Sheet:
    """Its columns are those of its first record, and any more that later ones bring."""
    with opener() as file:
        lines = (_within_limit(line, name) for line in iter(partial(file.readline, LONGEST_LINE), ""))
        first = next(json_records(lines, name), None)
    columns = keys_of(first[1], wanted, f"{name}, line {first[0]},") if first else {}
    return Sheet(name, columns, partial(_batches, opener, name, wanted, columns), stem)


def _within_limit(line: str, name: str) -> str:
    if len(line) >= LONGEST_LINE:
        raise InputError(f"{name} has a line over the limit of {LONGEST_LINE:,} characters.")
    return line


def _batches(opener: Opener, name: str, wanted: Wanted, columns: dict[str, str]) -> Iterator[pl.DataFrame]:
    next_line = 1
    with opener() as file:
        while block := file.read(BATCH_BYTES // 2):
            lines = io.StringIO(block + _within_limit(file.readline(LONGEST_LINE), name), newline="").readlines()
            _, first = next(json_records(lines, name, next_line), (0, {}))
            if (cells := _of_like_records(lines, first, wanted, columns)) is not None:
                yield numbered(cells, next_line)
            else:
                yield from batches_of_records(json_records(lines, name, next_line), name, wanted, columns)
            next_line += len(lines)


def _of_like_records(lines: list[str], first: Record, wanted: Wanted, columns: dict[str, str]) -> pl.DataFrame | None:
    """None unless every line is a flat record like the first, with text or whole numbers in the sheet's columns."""
    types = {key: _TYPES.get(type(value)) for key, value in first.items()}
    is_plain = all(types.get(key) in (pa.string(), pa.int64()) for key in columns.values())
    if (
        not (columns and is_plain)
        or None in types.values()
        or wanted.others
        or wanted.recognised(first) != len(columns)
    ):
        return None
    content = "".join(lines).encode()
    try:
        table = arrow_json.read_json(
            pa.BufferReader(content),
            arrow_json.ReadOptions(use_threads=False, block_size=len(content) + 1),
            arrow_json.ParseOptions(pa.schema(types), unexpected_field_behavior="error"),
        )
    except (pa.ArrowException, UnicodeError):
        return None
    lacks_key = any(table[key].null_count for role, key in columns.items() if wanted.columns[role].required)
    if lacks_key or len(table) != len(lines):
        return None
    return pl.DataFrame([pl.Series(table[key]).alias(role) for role, key in columns.items()])
