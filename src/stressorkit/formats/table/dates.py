"""Dates as people write them. Day-first or month-first is settled by the whole column, never guessed."""

import re
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from functools import cached_property, lru_cache

from stressorkit.errors import InputError

TIME = r"(?:[T ,:]+|\s+at\s+)\d{1,2}:\d\d.*"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})|(\d{4})(\d\d)(\d\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})(?:[/.] ?(\d{1,2})[/.] ?(\d{4}|\d\d)|-(\d{1,2})-(\d{4}))")
_WITH_MONTH_NAME = [
    f"{weekday}{form}".replace("%b", month)
    for weekday in ("", "%A ", "%a ")
    for month in ("%b", "%B")
    for form in ("%d %b %Y", "%b %d %Y", "%d %b %y", "%Y %b %d")
]
_SERIAL = re.compile(r"(\d{4,5})(?:\.\d+)?")
_EXCEL_EPOCH = date(1899, 12, 30)
_LEAST_SERIAL = 2200  # a smaller number is more likely a year


class DateReader:
    """``column`` gives all of the column's values. It is called only if a date could be read both ways."""

    def __init__(self, date_format: str | None = None, column: Callable[[], Iterable[str]] = tuple) -> None:
        if date_format and not (re.search("%[mbB]", date_format) and re.search("%[yY]", date_format)):
            raise InputError("--date-format needs a month and a year, as in %d/%m/%Y. Note that %M is the minute.")
        self._format, self._column = date_format, column
        self._day = lru_cache(100_000)(self._read_day)

    def __call__(self, text: str) -> date:
        return self._day(text)

    def _read_day(self, text: str) -> date:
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
                if is_day_first and not self._has_year_last:
                    raise InputError(
                        "the date could start with the day or the year. Say which with --date-format, "
                        "such as %d/%m/%y or %y.%m.%d."
                    )
                return _not_in_future(date(2000 + year, *((second, first) if is_day_first else (first, second))))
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
    def _numbers(self) -> set[tuple[int, ...]]:
        """The three numbers of each of the column's dates that may end in the year."""
        matches = filter(None, map(_YEAR_LAST.fullmatch, self._column()))
        return {tuple(map(int, filter(None, match.groups()))) for match in matches}

    @cached_property
    def _orders(self) -> set[str]:
        return {order for first, second, _ in self._numbers for order in _orders_of(first, second)}

    @cached_property
    def _has_year_last(self) -> bool:
        """Whether some date ends in what cannot be a day, or starts with what cannot be a recent year."""
        return any(last > 31 or last == 0 or date.today().year % 100 < first <= 31 for first, _, last in self._numbers)


def serial_day(text: str) -> date | None:
    """Excel counts days from 1900, and shows that number in a cell that has lost its format."""
    match = _SERIAL.fullmatch(text)
    return _EXCEL_EPOCH + timedelta(int(match[1])) if match and int(match[1]) >= _LEAST_SERIAL else None


def _not_in_future(day: date) -> date:
    """A year of two digits is the latest that has already come."""
    return day.replace(year=day.year - 100) if day > date.today() else day


def _orders_of(first: int, second: int) -> set[str]:
    return {"day"} if first > 12 else {"month"} if second > 12 else set()


def _day_part(text: str) -> str:
    return re.sub(TIME, "", text.strip()[:100])


def _parse(text: str, form: str) -> date | None:
    try:
        day = datetime.strptime(text, form).date()
    except (ValueError, re.error):
        return None
    return _not_in_future(day) if "%y" in form else day


def day_of_option(given: date | str, option: str) -> date:
    """The date that an option such as ``--as-of`` names."""
    try:
        return date.fromisoformat(str(given)[:10])
    except ValueError:
        raise InputError(f"{option} must be a date such as 2024-01-31.") from None
