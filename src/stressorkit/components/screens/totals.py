"""The scores that follow an instrument's name, in prose or in a row of a table."""

import re
from collections.abc import Iterator, Mapping
from datetime import date

from stressorkit.components.measures.times import dates_in
from stressorkit.components.screens.items import item_of, number_in_range, value_of
from stressorkit.components.screens.results import Result
from stressorkit.formats.instruments import InstrumentItem

_NOT_A_SCORE = r"[\d:]|[.,-]\d|/\d\d?/|\s?(?:%|points? (?:lower|higher)|items?|weeks?|months?|days?|years?)"
_SCORE = rf"(?<![\d/])(?P<score>\d{{1,3}})(?!{_NOT_A_SCORE})"
_RANGE = r"\(?0 ?- ?\d\d?\)?"
_DATE = r"\(?\d\d?/\d\d?/\d{2,4}\)?"
_EARLIER_SCORE = r"from \d\d?|\d\d? ?(?:-+>|→)|\d\d? (?=to )"
_LINKING_WORDS = (
    "total score scores scored of was is at now today this visit currently depression anxiety severity screen "
    "screening result remains still raw sum on admission intake discharge completed administered with a an came back "
    "positive negative elevated down up to improved increased decreased dropped rose fell"
).split()
_LINK = rf"(?:{'|'.join(_LINKING_WORDS)}|{_DATE}|{_EARLIER_SCORE}|{_RANGE})(?![a-z])"
_NUMBERS_AN_ITEM = r"[.)] ?[a-z]{2,}[^.]{0,200}[?:\t]"
_AFTER_NAME = re.compile(
    rf"(?i)(?:[ \t:=,(|)>.-]{{0,40}}?{_LINK}){{0,10}}[ \t:=,(|)>.-]{{0,60}}{_SCORE}(?!{_NUMBERS_AN_ITEM})"
)
_TOTAL_LINE = re.compile(
    r"(?i)(?:\btotal(?: severity| raw| symptom)?(?: score)?|(?:\bthe |\bscreening |\n|\s{2}|\. )score)"
    rf"(?: {_RANGE})?(?: was| is| of|[ \t:=|.-])*+\s*{_SCORE}"
)
_NEXT_COLUMN = re.compile(r"(?i)(?: *[\t|] *| {2,})(?:(?P<score>\d{1,3})(?![\w/.:)-])|-+|n/a)")
_ITEM_NUMBER = r"(?:\b(?:item|question|q) ?#? ?|#)(?P<number>\d\d?)\b"
_ITEM_WORDS = r"\b(?P<words>(?:[a-z-]+ )?[a-z-]+) (?:item|question)(?! ?#? ?9)"
_WORDED_ANSWER = "not at all|several days|more than half the days|nearly every day|never|hardly ever|sometimes"
_NAMED_ITEM = re.compile(
    rf"(?i)(?:{_ITEM_NUMBER}|{_ITEM_WORDS})(?: ?\([^()]{{0,50}}\))?(?:[ \t:=,]|was|is|scored|score|of|at|- )*+"
    rf"(?P<answer>\d(?!\.?\d)|(?:{_WORDED_ANSWER}|yes|no|negative|positive)\b)"
)
_HEADER_REACH = 1500  # characters above a row
_ITEM_REACH = 120


def totals_after(
    text: str, name_end: int, stop: int, total: InstrumentItem, *, first: int, today: date | None
) -> list[Result]:
    """The total right after a name, or else on a line of its own before ``stop``; one per column, in a table."""
    match = _AFTER_NAME.match(text, name_end, stop) or _TOTAL_LINE.search(text, name_end, stop)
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


def items_in_prose(text: str, name_end: int, stop: int, items: Mapping[str, InstrumentItem]) -> Iterator[Result]:
    """Items that are given by number or key word soon after the name, as in "item 9 = 2"."""
    for match in _NAMED_ITEM.finditer(text, name_end, min(stop, name_end + _ITEM_REACH)):
        if item := items.get(match["number"]) if match["number"] else item_of(match["words"], items):
            yield Result(item, *match.span("answer"), value_of(item, match["answer"]))
