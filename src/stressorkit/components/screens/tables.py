"""Tables of visits, which have a column or a row for each date."""

import re
from collections.abc import Iterator, Mapping
from datetime import date, timedelta

from stressorkit.components.measures.times import dates_in
from stressorkit.components.screens.items import number_in_range, value_of
from stressorkit.components.screens.results import Result
from stressorkit.formats.instruments import TOTAL, InstrumentItem

_HEADER_REACH = 1500  # characters above a row
_DATE_IN_BRACKETS = re.compile(r" ?\((\d\d?/\d\d?/\d{2,4})(?: [\d: ]+[AP]M)?\)")
_NEXT_COLUMN = re.compile(r"(?i)(?: *(?:\t\t?|\|) *| {2,})(?:(?P<score>\d{1,3})(?![\w/.:)-])|-+|n/a)")
_DAY_WITHOUT_YEAR = re.compile(r"(?<=[\s|])\d\d?/\d\d?(?=[\s|])")
_RECENT = r"(?:past|last|recent)(?: \d)?(?: mo\w*| \d+ days)?"
_LIFETIME_AND_RECENT = re.compile(rf"(?i)(lifetime)[ \t|/]+{_RECENT}|{_RECENT}[ \t|/]+(lifetime)")
_CELL = re.compile(r"[^\s|]+(?: [^\s|]+)*")
_HEADING_OF_DATES = re.compile(r"(?i)(?:visit |assessment )?date")
_HEADING_OF_TOTAL = re.compile(r"(?i)(?: total)?(?: score)?")
_HEADING_OF_ITEM = re.compile(r"(?i) ?(?:item|question|q|#) ?(\d\d?)")
_LONGEST_LINE = 200
_LATELY = timedelta(14)


def row_results(text: str, first: int, item: InstrumentItem, answer: range, today: date | None) -> list[Result]:
    """An answer and those in the columns after it, each with its date. ``first`` is where the note starts."""
    cells: list[tuple[int, int] | None] = [(answer.start, answer.stop)]
    own_dates = {}
    end = answer.stop
    while True:
        if dated := _DATE_IN_BRACKETS.match(text, end):
            own_dates[len(cells) - 1] = _day_in(dated[1], today)
            end = dated.end()
        if not (column := _NEXT_COLUMN.match(text, end)):
            break
        cells.append(column.span("score") if column["score"] else None)
        end = column.end()
    dates = column_dates(text, first, answer.start, len(cells), today)
    return [
        Result(item, *cell, value_of(item, text[slice(*cell)]), own_dates.get(index, dates[index]))
        for index, cell in enumerate(cells)
        if cell
    ]


def column_dates(text: str, first: int, row: int, count: int, today: date | None) -> list[date | None]:
    """The date of each of a row's columns: from the nearest run of as many dates above it."""
    if count > 1:
        above = text[max(first, row - _HEADER_REACH) : row].lower()
        if dates := _last_run_of_dates(above, count, today):
            return dates
        # 3/10 may be a rating, so such cells are dates only if the last is about that of the note.
        dates = _last_run_of_dates(_DAY_WITHOUT_YEAR.sub(r"on \g<0>", above), count, today)
        if dates and dates[-1] and today and today - dates[-1] <= _LATELY:
            return dates
    return [None] * count


def _last_run_of_dates(text: str, count: int, today: date | None) -> list[date | None]:
    run: list[str | int | None] = []
    next_start = None
    for found in sorted(dates_in(text, today), reverse=True):
        is_adjacent = next_start is not None and not text[found.end : next_start].strip(" \t|:0123456789apm")
        run = [found.value, *run] if is_adjacent else [found.value]
        next_start = found.start
        if len(run) == count:
            return list(map(_as_day, run))
    return []


def lifetime_column(text: str, first: int, row: int, count: int) -> int | None:
    """Which of a row's two columns is for the whole life, where the other is for the recent past."""
    headings = _LIFETIME_AND_RECENT.findall(text, max(first, row - _HEADER_REACH), row) if count == 2 else []
    return None if not headings else 0 if headings[-1][0] else 1


def results_below(
    text: str, first: int, name: range, stop: int, items: Mapping[str, InstrumentItem], today: date | None
) -> Iterator[Result]:
    """Where an instrument's name heads a column and each row starts with a date: its totals and the items beside."""
    line_start = max(text.rfind("\n", first, name.start) + 1, first)
    if name.start - line_start > _LONGEST_LINE or not _HEADING_OF_DATES.search(text, line_start, name.start):
        return
    lines = _lines_of_cells(text, line_start, stop)
    headings = next(lines)
    of_dates = next((index for index, cell in enumerate(headings) if _HEADING_OF_DATES.fullmatch(cell[0])), None)
    own = next((index for index, cell in enumerate(headings) if cell.start() <= name.start < cell.end()), None)
    if of_dates is None or own is None:
        return
    after_name = [text[name.stop : headings[own].end()], *(cell[0] for cell in headings[own + 1 :])]
    columns = dict(enumerate(_items_headed(after_name, items), own))
    for cells in lines:
        if len(cells) <= of_dates or not (day := _day_in(cells[of_dates][0], today)):
            return
        if len(cells) == len(headings):  # with a cell left empty, the others cannot be told apart
            scored = [(item, cells[index]) for index, item in columns.items() if cells[index][0].isdecimal()]
            yield from (Result(item, *cell.span(), number_in_range(item, cell[0]), day) for item, cell in scored)


def _items_headed(headings: list[str], items: Mapping[str, InstrumentItem]) -> Iterator[InstrumentItem]:
    """The item of each column, as far as they are the instrument's. The first heading is what follows its name."""
    for index, heading in enumerate(headings):
        if (numbered := _HEADING_OF_ITEM.fullmatch(heading)) and numbered[1] in items:
            yield items[numbered[1]]
        elif not index and _HEADING_OF_TOTAL.fullmatch(heading):
            yield items[TOTAL]
        else:
            return


def _lines_of_cells(text: str, start: int, stop: int) -> Iterator[list[re.Match[str]]]:
    while start < stop:
        end = text.find("\n", start, stop)
        end = stop if end < 0 else end
        yield list(_CELL.finditer(text, start, min(end, start + 2 * _LONGEST_LINE)))
        start = end + 1


def _day_in(written: str, today: date | None) -> date | None:
    return next((_as_day(found.value) for found in dates_in(f"on {written.lower()}", today)), None)


def _as_day(value: str | int | None) -> date | None:
    return date.fromisoformat(str(value)) if len(str(value)) == len("YYYY-MM-DD") else None
