"""Finding dates and ages in a sentence, and working out relative times from the note's date."""

import calendar
import re
from collections.abc import Callable, Iterator
from datetime import date
from typing import NamedTuple

from dateutil.relativedelta import relativedelta, weekday

from stressorkit.components.measures.numbers import NUMBER, value_of

# English whatever the machine's locale, which the calendar module follows.
_MONTHS = "january february march april may june july august september october november december".split()
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_MONTH_NAME = rf"(?P<month>{'|'.join(_MONTHS)}|{'|'.join(_SHORT_MONTHS)}|sept)"
_MONTH = rf"{_MONTH_NAME}\b\.?"
_YEAR = r"(?P<year>(?:19|20)\d\d)(?![\d/:]|\s?(?:mg|mcg|ml|units|h|hrs|hours)\b)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?\b"
_SINCE = r"(?:in|since|last|this|of|early|late|mid|until|back in|past)[ -]"
_UNIT = r"(?P<unit>years?|yrs?|y|months?|mos?|weeks?|wks?|days?|d|nights?)"
_AFTER_ACT = r"(?:(?<=attempt )|(?<=overdose )|(?<=ingestion )|(?<=\bod )|(?<=\bsa ))"
_SINCE_ACT = r"since(?= (?:\w+ ){0,3}(?:attempt|suicid|overdos|od\b|sa\b|tried))"
_AGO = rf"(?:ago|back|pta|post(?!.?(?:op|partum))|s/p|{_SINCE_ACT}|(?:out|on) from)\b"
_MONTH_AFTER_SEASON = {"spring": 6, "summer": 9, "fall": 12, "autumn": 12}
_UNITS = {"y": "years", "m": "months", "w": "weeks", "d": "days", "n": "days"}
_PRECISION_OF_UNIT = {"years": 4, "months": 7, "weeks": 10, "days": 10}  # characters of an ISO date
_UNIT_OF_DENOMINATOR = {"7": "days", "52": "weeks", "12": "months"}  # 3/52 is British for three weeks
_LATELY = 31  # days
_OLDEST = 110


class Measure(NamedTuple):
    """A value that a stretch of text gives."""

    start: int
    end: int
    value: str | int | None  # None for a time that cannot be worked out


def _month_number(match: re.Match[str]) -> int:
    written = match["month"]
    return int(written) if written.isdecimal() else _SHORT_MONTHS.index(written[:3]) + 1


def _full_year(written: str, today: date | None) -> int | None:
    if len(written) == 4:
        return int(written)
    return today.year - (today.year - int(written)) % 100 if today else None


def _is_day_first(match: re.Match[str], today: date | None) -> bool:
    """The month comes first, unless that cannot be, or only the other order gives a day shortly before the note."""
    first, second = int(match["month"]), int(match["day"])
    has_year = "year" in match.re.groupindex
    if has_year and match.start("year") < match.start("month"):
        return False
    if first > len(_MONTHS) or second > len(_MONTHS) or today is None or 0 in (first, second):
        return first > len(_MONTHS)
    year = _full_year(match.groupdict().get("year") or str(today.year), today) or today.year
    month_first_age, day_first_age = ((today - date(year, *order)).days for order in ((first, second), (second, first)))
    is_possible = month_first_age >= 0 or not has_year
    return day_first_age >= 0 and not 0 <= month_first_age <= _LATELY and (day_first_age <= _LATELY or not is_possible)


def _month_last_year(match: re.Match[str], today: date | None) -> str | None:
    return f"{today.year - 1}-{_month_number(match):02}" if today else None


def _last_month_named(match: re.Match[str], today: date | None) -> str | None:
    """ "Last June", written in June, is a year ago."""
    return (
        _month_last_year(match, today)
        if today and _month_number(match) == today.month
        else _calendar_date(match, today)
    )


def _last_season(match: re.Match[str], today: date | None) -> str | None:
    """The year of the latest such season that is well over, in the northern hemisphere."""
    return str(today.year - (today.month <= _MONTH_AFTER_SEASON[match["season"]])) if today else None


def _fraction_ago(match: re.Match[str], today: date | None) -> str | None:
    return _back(today, _UNIT_OF_DENOMINATOR[match["denominator"]], int(match["count"]))


def _calendar_date(match: re.Match[str], today: date | None) -> str | None:
    """A date without a year is the latest one up to the note's."""
    given = match.groupdict()
    month = _month_number(match)
    day = int(given["day"]) if given.get("day") else None
    if day and given["month"].isdecimal() and _is_day_first(match, today):
        day, month = month, day
    if given.get("year"):
        year = _full_year(given["year"], today)
    else:
        year = today.year - ((month, day or 0) > (today.month, today.day)) if today else None
    if not year or not 1 <= month <= len(_MONTHS):
        return None
    if day is None:
        return f"{year}-{month:02}"
    return f"{year}-{month:02}-{day:02}" if 1 <= day <= calendar.monthrange(year, month)[1] else None


def _year(match: re.Match[str], today: date | None) -> str | None:
    year = _full_year(match["year"], today)
    return str(year) if year else None


def _back(today: date | None, unit: str, count: int) -> str | None:
    if today is None:
        return None
    day = today - relativedelta(**{unit: count})  # type: ignore[arg-type]
    return day.isoformat()[: _PRECISION_OF_UNIT[unit]]


def _month_of(day: str | None) -> str | None:
    return day and day[: _PRECISION_OF_UNIT["months"]]


def _ago(match: re.Match[str], today: date | None) -> str | None:
    return _back(today, _UNITS[match["unit"][0]], value_of(match["count"]))


def _last_or_this(match: re.Match[str], today: date | None) -> str | None:
    return _back(today, _UNITS[match["unit"][0]], int(match["which"] == "last"))


def _weekday(match: re.Match[str], today: date | None) -> str | None:
    latest_before = relativedelta(days=-1, weekday=weekday(_WEEKDAYS.index(match["weekday"]), -1))
    return (today + latest_before).isoformat() if today else None


# Where two match the same text, the earlier one wins.
_DATES: list[tuple[str, Callable[[re.Match[str], date | None], str | None]]] = [
    (r"(?P<year>(?:19|20)\d\d)-(?P<month>\d\d?)-(?P<day>\d\d?)\b", _calendar_date),
    (r"(?P<month>\d\d?)(?P<mark>[/-])(?P<day>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)\b", _calendar_date),
    (r"(?P<count>\d\d?)/(?P<denominator>7|52|12) (?:ago|post)\b", _fraction_ago),
    (rf"(?P<day>[0-3]?\d)-?{_MONTH_NAME}-?(?P<year>(?:19|20)\d\d|(?<=-)\d\d)\b", _calendar_date),
    (rf"(?:in )?{_MONTH} (?:of )?last (?:year|yr)\b", _month_last_year),
    (rf"last {_MONTH}(?!,? (?:of )?\d)", _last_month_named),
    (rf"{_MONTH} '(?P<year>\d\d)\b", _calendar_date),
    (rf"{_MONTH} {_DAY}(?:,? {_YEAR})?", _calendar_date),
    (rf"{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?", _calendar_date),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar_date),
    (rf"(?P<month>\d\d?)/{_YEAR}", _calendar_date),
    (r"(?:on|since|night of|morning of) (?P<month>\d\d?)/(?P<day>\d\d?)(?![\d/])", _calendar_date),
    # Right after an act, 4/18 is its day; but 1/2 may be of a bottle, and 2/2 is "secondary to".
    (rf"{_AFTER_ACT}(?:of )?(?![1-3]/[2-4]\b)(?P<month>\d\d?)/(?P<day>\d\d?)(?![\d/]| of\b)", _calendar_date),
    (r"(?<!his )(?<!her )(?<!the )last (?P<season>spring|summer|fall|autumn)\b", _last_season),
    (rf"{_SINCE}{_MONTH}(?!,? (?:of )?\d)", _calendar_date),
    (rf"(?<![$#/.-])(?<!at )(?<!around )(?<!about ){_YEAR}", _year),
    (r"(?<=[ (]')(?P<year>\d\d)\b", _year),
    (
        rf"(?P<count>{NUMBER}|an?) ?{_UNIT} {_AGO}",
        _ago,
    ),
    (r"fortnight ago\b", lambda _, today: _back(today, "weeks", 2)),
    (r"(?P<which>last|this)(?<!the last)(?<!in last) (?P<unit>year|yr|month|night)\b", _last_or_this),
    (r"(?<!the )last week\b", lambda _, today: _month_of(_back(today, "weeks", 1))),
    (rf"(?:{NUMBER}|an|few) ?(?:hours?|hrs?|minutes|min) (?:ago|pta)\b", lambda _, today: _back(today, "days", 0)),
    (r"yesterday\b", lambda _, today: _back(today, "days", 1)),
    (r"(?:today|tonight|this (?:morning|afternoon|evening|am))\b", lambda _, today: _back(today, "days", 0)),
    (rf"(?P<weekday>{'|'.join(_WEEKDAYS)})\b", _weekday),
]
_DATE_PATTERNS = [(re.compile(rf"\b{pattern}"), convert) for pattern, convert in _DATES]
_MAY_HOLD_DATE = re.compile(rf"\d|day|night|ago|back|since|last|this|{_SINCE}(?:{'|'.join(_SHORT_MONTHS)})")
_SOMEONE = r"s?he|i|they|(?:the )?(?:patient|pt|client|veteran)"
_NOT_YEARS = (
    r"[ap]\.?m\b|o'clock|mg|weeks?|wks?|months?|days?|hours?|mph|%|pills|tablets|times?|point|(?:in|of) the"
    r"|last night|tonight|this (?:morning|afternoon|evening)"
)
_AGE = re.compile(
    rf"\b(?:age[ds]?|age of|at|(?:when|since|until) (?:{_SOMEONE}) (?:was|were|turned))"
    rf":? (?:the age of |about |around |only |just |~)?(?P<age>{NUMBER})(?! ?(?:{_NOT_YEARS}))"
)


def dates_in(sentence: str, today: date | None) -> list[Measure]:
    """The times in a lower-case sentence, as YYYY, YYYY-MM or YYYY-MM-DD. None lies after the note's date."""
    found: list[Measure] = []
    if not _MAY_HOLD_DATE.search(sentence):
        return found
    for pattern, convert in _DATE_PATTERNS:
        for match in pattern.finditer(sentence):
            if not any(match.start() < measure.end and measure.start < match.end() for measure in found):
                value = convert(match, today)
                is_future = value and today and value > today.isoformat()
                found.append(Measure(*match.span(), None if is_future else value))
    return found


def ages_in(sentence: str) -> Iterator[Measure]:
    """The ages at which a lower-case sentence says that something happened."""
    for match in _AGE.finditer(sentence):
        if value_of(match["age"]) <= _OLDEST:
            yield Measure(*match.span(), value_of(match["age"]))
