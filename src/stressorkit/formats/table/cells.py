"""The one set of rules for missing values, ids, numbers and dates. Each works on a whole column."""

from collections.abc import Callable, Iterable
from functools import cached_property

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.table.columns import Kind
from stressorkit.formats.table.dates import TIME, DateReader, serial_day

# What databases write for no value. In text, "NA" and "None" can be categories, but they are no id, date or number.
_NULLS = ("", "NULL", "\\N")
_NOT_A_VALUE = ("null", "\\n", "na", "n/a", "nan", "nat", "none", "<na>", "#n/a")
# Our CSV puts an apostrophe before what a spreadsheet would run, and before what already has such a guard.
NEEDS_GUARD = r"^'*(?:\s*[=+\-@]|[\t\r])"
_LONGEST_ID = 255


class BadCellError(InputError):
    """A cell that cannot be read. Its table adds the place."""

    def __init__(self, is_bad: pl.Series, problem: str) -> None:
        super().__init__(problem)
        self.index = int(is_bad.arg_true()[0])


def refuse(is_bad: pl.Series, problem: str) -> None:
    if is_bad.any():
        raise BadCellError(is_bad, problem)


def as_text(values: pl.Series) -> pl.Series:
    """Any column as text. Whole numbers often come as floats, from pandas or a database."""
    if values.dtype == pl.Binary or values.dtype.is_nested() or values.dtype == pl.Object:
        refuse(values.is_not_null(), f"'{values.name}' holds binary or nested content. Export it as plain text.")
        return pl.Series(values.name, [None] * len(values), pl.String)
    if values.dtype.is_float() or values.dtype.is_decimal():
        finite = values.fill_nan(None) if values.dtype.is_float() else values
        return finite.cast(pl.String).str.replace(r"\.0+$", "")
    return values.cast(pl.String)


def texts(values: pl.Series) -> pl.Series:
    """Without white space at the ends, and null where there is no value."""
    stripped = as_text(values).str.strip_chars()
    return stripped.set(stripped.is_in(_NULLS).fill_null(False), None)


def _values(values: pl.Series) -> pl.Series:
    stripped = texts(values)
    return stripped.set(stripped.str.to_lowercase().is_in(_NOT_A_VALUE).fill_null(False), None)


def without_guards(values: pl.Series) -> pl.Series:
    is_guarded = values.str.starts_with("'").fill_null(False)
    return (
        values.str.slice(1).zip_with(is_guarded & values.str.contains(NEEDS_GUARD).fill_null(False), values)
        if is_guarded.any()
        else values
    )


def notes(values: pl.Series) -> pl.Series:
    """As they are written, and empty where there is no value."""
    written = as_text(values).fill_null("")
    return written.set(written.is_in(_NULLS), "")


def ids(values: pl.Series) -> pl.Series:
    """Text that keeps its leading zeros. 123.0 is 123."""
    if values.dtype.is_integer():
        return values.cast(pl.String)
    written = _values(values)
    if values.dtype.is_float():
        is_rounded = values.abs() >= 2 ** (24 if values.dtype == pl.Float32 else 53)
    else:
        is_rounded = written.str.contains(r"^\d(?:[.,]\d+)?[eE]\+\d+$")
    refuse(
        is_rounded & written.is_not_null(),
        f"the {values.name} has been rounded, as in 1.23E+11, so different ones would merge. Export it as text.",
    )
    refuse(
        (written.str.len_bytes() > _LONGEST_ID) | written.str.contains(r"\n|(?:\S+\s+){2}\p{Ll}\S*\s"),
        f"the {values.name} reads like a sentence. Put text with a line break in quotes, or name the right column.",
    )
    return (
        written.str.replace(r"^(\d+)\.0+$", "$1")
        if written.str.ends_with(".0").any() or written.str.ends_with(".00").any()
        else written
    )


class NumberReader:
    """``column`` gives all of a column's values. It is called only for a number with two readings, as 1,200."""

    _TWO_READINGS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
    _DECIMAL_COMMA = r"^[-+]?(?:\d*,(?:\d\d?|\d{4,})|(?:0|\d{4,}|\d{1,3}(?:\.\d{3})+),\d+|\d{1,3}(?:\.\d{3}){2,})$"
    _DECIMAL_POINT = r"^[-+]?(?:\d*\.(?:\d\d?|\d{4,})|(?:0|\d{4,}|\d{1,3}(?:,\d{3})+)\.\d+|\d{1,3}(?:,\d{3}){2,})$"

    def __init__(self, column: Callable[[], Iterable[pl.Series]]) -> None:
        self._column = column

    def __call__(self, values: pl.Series) -> pl.Series:
        """Null for what is no number."""
        if values.dtype.is_numeric():
            return values.cast(pl.Float64).fill_nan(None)
        written = _values(values).str.replace_all(r"[\s'’](\d{3})\b", "$1")  # thousands, as in 1 200
        is_open = written.str.contains(self._TWO_READINGS).fill_null(False)
        has_comma = written.str.contains(self._DECIMAL_COMMA).fill_null(False)
        if is_open.any():
            marks = self._decimal_marks
            if len(marks) != 1:  # with nothing else to go by, a point is a decimal point
                is_doubtful = is_open & written.str.contains(",", literal=True)
                refuse(
                    is_doubtful, f"the comma in '{values.name}' could mark thousands or decimals. Write 1200 or 1.2."
                )
            has_comma |= is_open & (marks == {","})
        with_point = written.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
        is_grouped = is_open | written.str.contains(self._DECIMAL_POINT).fill_null(False)
        plain = with_point.zip_with(
            has_comma, written.str.replace_all(",", "", literal=True).zip_with(is_grouped, written)
        )
        return plain.cast(pl.Float64, strict=False).fill_nan(None)

    @cached_property
    def _decimal_marks(self) -> set[str]:
        patterns = {",": self._DECIMAL_COMMA, ".": self._DECIMAL_POINT}
        parts = (_values(part) for part in self._column())
        return {mark for part in parts for mark, pattern in patterns.items() if part.str.contains(pattern).any()}


class DayReader:
    """``column`` gives all of a column's values. It is called only for a date that has two readings."""

    def __init__(
        self, column: Callable[[], Iterable[pl.Series]], date_format: str | None, *, has_serials: bool
    ) -> None:
        self._read = DateReader(
            date_format,
            lambda: (one for part in column() for one in _values(part).str.replace(TIME, "").drop_nulls().unique()),
        )
        self._has_format = date_format is not None
        self._has_serials = has_serials

    def __call__(self, values: pl.Series) -> pl.Series:
        if values.dtype in (pl.Date, pl.Datetime):
            return values.dt.date()
        written = _values(values)
        written = written if self._has_format else written.str.replace(TIME, "")
        spellings = written.drop_nulls().unique(maintain_order=True)
        days = [self._day(spelling, written) for spelling in spellings]
        return written.replace_strict(spellings, pl.Series(days, dtype=pl.Date), default=None, return_dtype=pl.Date)

    def _day(self, spelling: str, written: pl.Series) -> object:
        try:
            return (self._has_serials and serial_day(spelling)) or self._read(spelling)
        except InputError as error:
            raise BadCellError(written == spelling, str(error)) from None


def reader_of(
    kind: Kind, column: Callable[[], Iterable[pl.Series]], date_format: str | None, *, has_serials: bool
) -> Callable[[pl.Series], pl.Series]:
    """The rule for one column of one sheet."""
    if kind == Kind.DATE:
        return DayReader(column, date_format, has_serials=has_serials)
    return NumberReader(column) if kind == Kind.NUMBER else {Kind.TEXT: texts, Kind.ID: ids, Kind.NOTE: notes}[kind]


def numbers(values: pl.Series) -> pl.Series:
    """A whole column that is at hand."""
    return NumberReader(lambda: [values])(values)


def count_of_values(values: pl.Series) -> int:
    """How many cells could be an id, a date or a number."""
    return _values(values).count()
