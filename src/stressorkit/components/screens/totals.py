"""The scores that follow an instrument's name, in prose or in a row of a table."""

import re
from datetime import date

from stressorkit.components.measures.times import dates_in
from stressorkit.components.screens.items import number_in_range
from stressorkit.components.screens.results import Result
from stressorkit.formats.instruments import InstrumentItem

_NOT_A_SCORE = (
    r"[\d:]|[.,-]\d|/\d\d?/|/(?!(?:27|21|30|[3-6])\b)\d"
    r"|\s?(?:%|points? (?:lower|higher)|items?|weeks?|months?|days?|years?)"
)
_SCORE = rf"(?<![\d/])(?P<score>\d{{1,3}})(?!{_NOT_A_SCORE})"
_RANGE = r"\(?0 ?- ?\d\d?\)?"
_DATE = r"\(?\d\d?/\d\d?/\d{2,4}\)?"
_EARLIER_SCORE = r"from \d\d?|\d\d? ?(?:-+>|→)|\d\d? (?=to )"
_REMARK = r"\([a-z ]{3,25}\)"
_LINKING_WORDS = (
    "total score scores scored of was is at now today this visit currently depression anxiety severity screen "
    "screening result remains still raw sum on admission intake discharge completed administered with a an came back "
    "positive negative elevated down up to improved increased decreased dropped rose fell "
    "read aloud done over by via phone online verbally self repeat repeated rescored updated baseline initial for teens"
).split()
_LINK = rf"(?:{'|'.join(_LINKING_WORDS)}|{_DATE}|{_EARLIER_SCORE}|{_RANGE}|{_REMARK})(?![a-z])"
_NUMBERS_AN_ITEM = r"[.)] ?(?!item|q(?:uestion)? ?\d)[a-z]{2,}[^.]{0,200}[?:\t]"
_AFTER_NAME = re.compile(
    rf"(?i)(?:[ \t:=,(|)>.-]{{0,40}}?{_LINK}){{0,10}}[ \t:=,(|)>.-]{{0,60}}(?:\n(?=\d\d? ?[(,;]))?{_SCORE}"
    rf"(?!{_NUMBERS_AN_ITEM}| (?:for|on) (?:the )?(?:item|q|#|last|ninth))"
)
_TOTAL_LINE = re.compile(
    r"(?i)(?:\btotal(?: severity| raw| symptom)?(?: score)?|(?:\bthe |\bscreening |\n|\s{2}|\. )score)"
    rf"(?: {_RANGE})?(?: was| is| of|[ \t:=|.-])*+\s*{_SCORE}"
)
# Nursing homes' mood interview has so many lines that its total stands far from its name.
_SEVERITY_LINE = re.compile(rf"(?i)total severity score[ \t:=|.-]*+{_SCORE}")
_NEXT_COLUMN = re.compile(r"(?i)(?: *(?:\t\t?|\|) *| {2,})(?:(?P<score>\d{1,3})(?![\w/.:)-])|-+|n/a)")
_TREND = re.compile(r"(?i) ?(?:hx|history|trend|scores)\b")
_TODAYS_SCORE = re.compile(rf"(?i)[^\n.]{{0,80}}?\d[^\n.]{{0,12}}?\btoday[ :=]+(?:is |was )?{_SCORE}")
_SUM_OF_SCORES = re.compile(rf"[^\n.]{{0,15}}?\d(?:[,+] ?\d){{5,11}}\W{{0,2}}= ?{_SCORE}")
_RECENT = r"(?:past|last|recent)(?: \d)?(?: mo\w*| \d+ days)?"
_LIFETIME_AND_RECENT = re.compile(rf"(?i)(lifetime)[ \t|/]+{_RECENT}|{_RECENT}[ \t|/]+(lifetime)")
_HEADER_REACH = 1500  # characters above a row


def totals_after(
    text: str, name_end: int, stop: int, total: InstrumentItem, *, first: int, region_end: int, today: date | None
) -> list[Result]:
    """The total right after a name, or else on a line of its own before ``stop``; one per column, in a table."""
    match = _AFTER_NAME.match(text, name_end, stop) or _SUM_OF_SCORES.match(text, name_end, stop)
    if match is None or _TREND.match(text, name_end, stop):
        match = _TODAYS_SCORE.match(text, name_end, stop) or match or _TOTAL_LINE.search(text, name_end, stop)
    match = match or _SEVERITY_LINE.search(text, name_end, region_end)
    if match is None or total.values is None:
        return []
    cells: list[tuple[int, int] | None] = [match.span("score")]
    end = match.end()
    while column := _NEXT_COLUMN.match(text, end, stop):
        cells.append(column.span("score") if column["score"] else None)
        end = column.end()
    dates = column_dates(text, first, match.start("score"), len(cells), today)
    return [
        Result(total, *cell, number_in_range(total, text[slice(*cell)]), day)
        for cell, day in zip(cells, dates, strict=True)
        if cell
    ]


def column_dates(text: str, first: int, row: int, count: int, today: date | None) -> list[date | None]:
    """The date of each of a row's columns: from the nearest run of as many dates above it."""
    if count > 1:
        above = text[max(first, row - _HEADER_REACH) : row].lower()
        run: list[str | int | None] = []
        next_start = None
        for found in sorted(dates_in(above, today), reverse=True):
            is_adjacent = next_start is not None and not above[found.end : next_start].strip(" \t|:0123456789apm")
            run = [found.value, *run] if is_adjacent else [found.value]
            next_start = found.start
            if len(run) == count:
                return [date.fromisoformat(str(day)) if len(str(day)) == len("YYYY-MM-DD") else None for day in run]
    return [None] * count


def lifetime_column(text: str, first: int, row: int, count: int) -> int | None:
    """Which of a row's two columns is for the whole life, where the other is for the recent past."""
    headings = _LIFETIME_AND_RECENT.findall(text, max(first, row - _HEADER_REACH), row) if count == 2 else []
    return None if not headings else 0 if headings[-1][0] else 1
