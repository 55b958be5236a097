"""Dates as people write them. Day-first or month-first is settled by the whole column, never guessed."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime
from functools import cached_property, lru_cache

from stressorkit.errors import InputError

_TIME = re.compile(r"(?:[T ,:]+|\s+at\s+)\d{1,2}:\d\d.*")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})(?:[/.] ?(\d{1,2})[/.] ?(\d{4}|\d\d)|-(\d{1,2})-(\d{4}))")
_WITH_MONTH_NAME = [
    f"{weekday}{form}".replace("%b", month)
    for weekday in ("", "%A ", "%a ")
    for month in ("%b", "%B")
    for form in ("%d %b %Y", "%b %d %Y", "%d %b %y", "%Y %b %d")
]
MISSING = ("", "null", "na", "n/a", "nan", "nat", "none", "\\n")


class DateReader:
    """``column`` gives all of the column's values. It is called only if a date could be read both ways."""

    def __init__(self, date_format: str | None = None, column: Callable[[], Iterable[object]] = tuple) -> None:
        if date_format and not (re.search("%[mbB]", date_format) and re.search("%[yY]", date_format)):
            raise InputError("--date-format needs a month and a year, as in %d/%m/%Y. Note that %M is the minute.")
        self._format, self._column = date_format, column
        self._day = lru_cache(100_000)(self._read_day)

    def __call__(self, value: str | date | None, place: Callable[[], str]) -> date | None:
        if value is None or isinstance(value, date):
            return value.date() if isinstance(value, datetime) else value
        try:
            return self._day(value if self._format or len(value) <= 10 else _day_part(value))
        except InputError as error:
            raise InputError(f"{place()}: {error}") from None

    def _read_day(self, text: str) -> date | None:
        text = text.strip()
        if text.lower() in MISSING:
            return None
        for form in [self._format] if self._format else []:
            if (day := _parse(text, form) or _parse(_day_part(text), form)) is not None:
                return day
        try:
            return self._read_unaided(_day_part(text))
        except InputError:
            raise
        except ValueError:
            remedy = (
                "Check it against --date-format." if self._format else "Write it as 2024-01-31, or give --date-format."
            )
            raise InputError(f"the date cannot be read. {remedy}") from None

    def _read_unaided(self, text: str) -> date:
        if match := _YEAR_FIRST.fullmatch(text):
            year, month, day = map(int, filter(None, match.groups()))
            return date(year, month, day)
        if (match := _YEAR_LAST.fullmatch(text)) and not self._format:
            first, second, year = map(int, filter(None, match.groups()))
            is_day_first = self._is_day_first(first, second)
            if year < 100:
                if is_day_first and "/" in text:
                    raise InputError(
                        "the date could start with the day or the year. Use --date-format %d/%m/%y or %y/%m/%d."
                    )
                year += 2000 if 2000 + year <= date.today().year else 1900
            return date(year, second, first) if is_day_first else date(year, first, second)
        words = " ".join(re.findall(r"\d+|[^\W\d]{3,}", text))
        for form in _WITH_MONTH_NAME:
            if (named := _parse(words, form)) is not None:
                return named
        raise ValueError

    def _is_day_first(self, first: int, second: int) -> bool:
        orders = self._orders or _orders_of(first, second)
        if len(orders) > 1:
            raise InputError("the column mixes day-first and month-first dates. Write them all one way.")
        if not orders and first != second:
            raise InputError(
                "the date could be day-first or month-first. Say which with --date-format %d/%m/%Y or %m/%d/%Y."
            )
        return "day" in orders

    @cached_property
    def _orders(self) -> set[str]:
        matches = (_YEAR_LAST.fullmatch(_day_part(value)) for value in self._column() if isinstance(value, str))
        return {order for m in matches if m for order in _orders_of(int(m[1]), int(m[2] or m[4]))}


def _orders_of(first: int, second: int) -> set[str]:
    return {"day"} if first > 12 else {"month"} if second > 12 else set()


def _day_part(text: str) -> str:
    return _TIME.sub("", text.strip()[:100])


def _parse(text: str, form: str) -> date | None:
    try:
        return datetime.strptime(text, form).date()
    except (ValueError, re.error):
        return None


def day_of_option(given: date | str, option: str) -> date:
    """The date that an option such as ``--as-of`` names."""
    try:
        return date.fromisoformat(str(given)[:10])
    except ValueError:
        raise InputError(f"{option} must be a date such as 2024-01-31.") from None
