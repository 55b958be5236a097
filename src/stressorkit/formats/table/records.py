"""Sources that give a record at a time."""

from collections.abc import Callable, Iterable, Iterator

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.json_lines import Record
from stressorkit.formats.table.columns import MissingColumnError, Wanted
from stressorkit.formats.table.sheet import BATCH_BYTES, PASSED_OVER, ROW, Sheet, series_of

Records = Callable[[], Iterator[tuple[int, Record]]]  # each with its number

_COST_OF_A_RECORD = 300  # in characters


def record_sheet(records: Records, name: str, wanted: Wanted, stem: str = "") -> Sheet:
    """Each record is its own header. One that has the key ``PASSED_OVER`` needs no other."""
    columns: dict[str, str] = {}
    for number, first in records():
        if PASSED_OVER not in first:
            columns = keys_of(first, wanted, f"{name}, line {number},")
            break
    return Sheet(name, columns, lambda: batches_of_records(records(), name, wanted, columns), stem)


def keys_of(record: Record, wanted: Wanted, place: str) -> dict[str, str]:
    """The key of each role that a record has."""
    header = list(record)
    return {role: header[at] for role, at in wanted.locate(header, place).items()}


def batches_of_records(
    records: Iterable[tuple[int, Record]], name: str, wanted: Wanted, columns: dict[str, str]
) -> Iterator[pl.DataFrame]:
    """Roles that only later records have are added to ``columns``."""
    known: dict[tuple[str, ...], dict[str, str]] = {}
    held: list[tuple[int, Record, dict[str, str]]] = []
    size = 0
    for number, record in records:
        header = tuple(record)
        if header not in known:
            try:
                is_record = PASSED_OVER not in record
                known[header] = (
                    keys_of(record, wanted, f"{name}, line {number},") if is_record else {PASSED_OVER: PASSED_OVER}
                )
            except MissingColumnError as error:  # the file is a table of this kind, and so not to be skipped
                raise InputError(str(error)) from None
            columns |= {role: key for role, key in known[header].items() if role not in (*columns, PASSED_OVER)}
        held.append((number, record, known[header]))
        text = record.get(known[header].get("text", ""))
        size += _COST_OF_A_RECORD + (len(text) if type(text) is str else 0)
        if size >= BATCH_BYTES:
            yield _batch(held, [*columns, PASSED_OVER], name)
            held = []
            size = 0
    if held:
        yield _batch(held, [*columns, PASSED_OVER], name)


def _batch(held: list[tuple[int, Record, dict[str, str]]], roles: list[str], name: str) -> pl.DataFrame:
    cells = [
        series_of([record[keys[role]] if role in keys else None for _, record, keys in held], role, name)
        for role in roles
    ]
    return pl.DataFrame([pl.Series(ROW, [number for number, _, _ in held], pl.Int64), *cells])
