"""Opening a data set's tables lazily, with the same tolerance as for notes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.columns import Column, locate, plain_name
from stressorkit.formats.dates import DateReader
from stressorkit.formats.files import files_below, open_text, suffix_of
from stressorkit.formats.rows import DELIMITED, delimited_layout, head_of

_SUFFIXES = (*DELIMITED, ".parquet")
_TIME = r"[T ]\d{1,2}:\d\d.*"


def required(*names: str) -> Column:
    return Column(names)


def optional(*names: str) -> Column:
    return Column(names, required=False)


@contextmanager
def reading(name: object) -> Iterator[None]:
    """Polars's own messages quote cells, so they are not relayed."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        cause = "it is damaged, a quote is stray, or a row has too many cells"
        raise InputError(f"Cannot read {name} ({type(error).__name__}): {cause}.") from None


@dataclass(frozen=True)
class Folder:
    path: Path
    date_format: str | None = None

    def files(self, *names: str) -> list[Path]:
        """The file, or the folder of parts, that has one of the names in any letter case."""
        found = [
            entry
            for entry in sorted(self.path.iterdir())
            if plain_name(entry.name.split(".")[0]) in map(plain_name, names)
            and (entry.is_dir() or suffix_of(entry) in (*_SUFFIXES, ".jsonl", ".xlsx"))
        ]
        if len(found) > 1:
            raise InputError(f"{self.path} holds both {found[0].name} and {found[1].name}. Keep one.")
        return files_below(found[0]) if found and found[0].is_dir() else found

    def scan(self, files: list[Path], columns: Mapping[str, Column], *, others: bool = False) -> pl.LazyFrame:
        """The columns under the given names, and with ``others`` the rest too. ``*_day`` is a day, all else text."""
        tables = [self._scan(path, columns, others) for path in files if suffix_of(path) in _SUFFIXES]
        if not tables:
            raise InputError(f"{files[0] if files else self.path} is not a CSV or Parquet table.")
        return pl.concat(tables, how="diagonal_relaxed")

    def _scan(self, path: Path, columns: Mapping[str, Column], others: bool) -> pl.LazyFrame:
        with reading(path):
            if suffix_of(path) == ".parquet":
                table = pl.scan_parquet(path, glob=False)
            else:
                with open_text(path) as lines:
                    skipped, separator, *_ = delimited_layout(head_of(lines), list(columns.values()), str(path))
                table = pl.scan_csv(path, separator=separator, skip_lines=skipped, infer_schema=False, glob=False)
                table = table.filter(pl.any_horizontal(pl.all().str.strip_chars() != ""))
            schema = table.collect_schema()
            header = schema.names()
            places = dict(zip(columns, locate(header, list(columns.values()), str(path)), strict=True))
            if others:
                places |= {f"column {name}": at for at, name in enumerate(header) if at not in places.values()}
            selected = []
            for name, at in places.items():
                column = pl.lit(None, pl.String) if at is None else pl.nth(at)
                kind = pl.String() if at is None else schema[header[at]]
                if not name.endswith("_day") or name not in columns:
                    selected.append(_as_text(column, kind).alias(name))
                elif at is None or kind.is_temporal():
                    selected.append(column.cast(pl.Date).cast(pl.Int32).alias(name))
                else:
                    selected.append(self._days(table, column, f"{path}, column '{header[at]}'").alias(name))
            return table.with_columns(selected).select(list(places))

    def _days(self, table: pl.LazyFrame, column: pl.Expr, place: str) -> pl.Expr:
        """Each distinct spelling of a day is read once."""
        spelling = column.cast(pl.String).str.replace(_TIME, "")
        spellings = table.select(spelling.unique()).collect(engine="streaming").to_series().drop_nulls().to_list()
        read = DateReader(self.date_format, lambda: spellings)
        days = pl.Series([read(text, lambda: place) for text in spellings], dtype=pl.Date).cast(pl.Int32)
        return spelling.replace_strict(pl.Series(spellings, dtype=pl.String), days, default=None, return_dtype=pl.Int32)


def _as_text(column: pl.Expr, kind: pl.DataType) -> pl.Expr:
    if kind.is_integer():
        return column.cast(pl.String)
    text = column.fill_nan(None).cast(pl.String).str.strip_suffix(".0") if kind.is_float() else column.cast(pl.String)
    return text.str.strip_chars().replace(["", "NULL", "\\N"], [None] * 3)


def number(name: str) -> pl.Expr:
    return pl.col(name).str.replace(",", ".").cast(pl.Float64, strict=False)


def lab_code(test: pl.Expr) -> pl.Expr:
    """``lab/TEST/low``, ``normal`` or ``high``, from the columns value, low and high; without a range, ``lab/TEST``."""
    value, low, high = number("value"), number("low"), number("high")
    is_ranged = value.is_not_null() & (low.is_not_null() | high.is_not_null())
    result = pl.when(value < low).then(pl.lit("low")).when(value > high).then(pl.lit("high"))
    return pl.concat_str(test, result.when(is_ranged).then(pl.lit("normal")), separator="/", ignore_nulls=True)
