"""Finding a data set's tables in its folder. They are read by the same rules as notes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import files_below, suffix_of
from stressorkit.formats.table.columns import Column, Kind, Wanted, optional, plain_name
from stressorkit.formats.table.reader import TABLE_SUFFIXES, Table

_ROWS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Folder:
    """Where a data set's tables lie, and how they write their dates."""

    path: Path
    date_format: str | None = None

    def files(self, *names: str) -> list[Path]:
        """The file, or the folder of parts, that has one of the names in any letter case."""
        found = [
            entry
            for entry in sorted(self.path.iterdir())
            if plain_name(entry.name.split(".")[0]) in map(plain_name, names)
            and (entry.is_dir() or suffix_of(entry) in TABLE_SUFFIXES)
        ]
        if len(found) > 1:
            raise InputError(f"{self.path} holds both {found[0].name} and {found[1].name}. Keep one.")
        if found and found[0].is_dir():
            return [path for path in files_below(found[0]) if not path.name.startswith("_")]  # as Spark's _SUCCESS
        return found

    def table(self, name: str, columns: Mapping[str, Column], *, others: bool = False, **layout: bool) -> Table:
        """Every file of its folder must be a table, so that no part is lost."""
        return Table.in_files(name, self.files(name), Wanted(columns, others), self.date_format, **layout)


def in_days(rows: pl.DataFrame) -> pl.DataFrame:
    """With each date as a count of days since 1970."""
    return rows.cast({pl.Date: pl.Int32})


def birth_day(year: str, month: str | None = None, day: str | None = None) -> pl.Expr:
    """From the columns of its parts. Where the month or day is unknown or impossible, it is the middle of the year."""

    def of(*parts: pl.Expr) -> pl.Expr:
        written = pl.format("{}-{}-{}", *(part.cast(pl.Int64, strict=False) for part in parts))
        return pl.when(parts[0].is_between(1, 9999)).then(written).str.to_date("%Y-%m-%d", strict=False)

    midyear = of(pl.col(year), pl.lit(7), pl.lit(1))
    exact = of(pl.col(year), pl.col(month), pl.col(day).replace(0, None).fill_null(1)) if month and day else midyear
    return pl.coalesce(exact, midyear).cast(pl.Int32)


def batches_of(table: Table) -> Iterator[pl.DataFrame]:
    """Its rows, with dates as days, in batches large enough to be worth a query."""
    held: list[pl.DataFrame] = []
    for batch in table.batches():
        held.append(in_days(batch.rows))
        if sum(map(len, held)) >= _ROWS_AT_ONCE:
            yield pl.concat(held, rechunk=True)
            held = []
    if held:
        yield pl.concat(held, rechunk=True)


def result_columns(value: tuple[str, ...], low: str, high: str) -> dict[str, Column]:
    """Those of a laboratory result, which ``lab_code`` takes."""
    names = {"value": value, "low": (low,), "high": (high,)}
    return {role: optional(*names[role], kind=Kind.NUMBER) for role in names}


def lab_code(test: pl.Expr) -> pl.Expr:
    """``lab/TEST/low``, ``normal`` or ``high``, from the columns value, low and high; without a range, ``lab/TEST``."""
    value, low, high = map(pl.col, ("value", "low", "high"))
    is_ranged = value.is_not_null() & (low.is_not_null() | high.is_not_null())
    result = pl.when(value < low).then(pl.lit("low")).when(value > high).then(pl.lit("high"))
    with_result = pl.concat_str(test, result.when(is_ranged).then(pl.lit("normal")), separator="/", ignore_nulls=True)
    return pl.when(test.is_not_null()).then(with_result)
