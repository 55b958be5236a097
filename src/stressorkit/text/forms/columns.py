"""Tables that are headed Yes and No, in which each row has a mark in one of the two columns."""

import itertools
import re
from typing import NamedTuple

from stressorkit.text.forms.items import Answer, Cell, Item
from stressorkit.text.forms.page import Page

_YES = "yes|y|present|positive|pos|endorses|endorsed"
_NO = "no|n|absent|negative|neg|denies|denied"
_FURTHER = r"(?:[ \t|]+(?:unknown|unk|unsure|n/a|na|comments?|details|notes|item|question))*"
_HEADER = re.compile(
    rf"(?i)(?:(?P<yes_first>{_YES})[ \t|]+(?P<no_second>{_NO})|(?P<no_first>{_NO})[ \t|]+(?P<yes_second>{_YES}))"
    rf"\b{_FURTHER}[ \t|]*\r?\n(?:[-=_| \t+]+\r?\n)?"
)
_MARK = re.compile(
    r"(?i)(?P<tick>[\[(] ?[x✓✔√*] ?[\])]|_+x_+|[☒☑●◉✓✔]|(?<![^\s|])x(?![^\s|]))|[\[(] {0,2}[\])]|[☐□○]|__+"
)
_ANSWER_WORD = re.compile(rf"(?i)[\s|]*(?:{_YES}|{_NO})\b[\s|]*(?:$|[\[(☒☑●◉☐□○])")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_MOST_DRIFT = 3  # characters by which a lone mark may miss its heading


class _Place(NamedTuple):
    """Where something stands in its line."""

    cell: int  # the tabs and bars before it
    column: float  # of its middle


def read_columns(page: Page, anchor: int) -> list[Item]:
    """The rows of the table whose two headings start at ``anchor``, up to the first line that has no mark."""
    header = _HEADER.match(page.text, page.starts[anchor]) if anchor < page.count else None
    if header is None:
        return []
    is_yes_first = header["yes_first"] is not None
    groups = ("yes_first", "no_second") if is_yes_first else ("no_first", "yes_second")
    answers = (Answer.YES, Answer.NO) if is_yes_first else (Answer.NO, Answer.YES)
    places = [_place(page.text, *header.span(group)) for group in groups]

    items = []
    start = header.end()
    while start < len(page.text):
        end = page.text.find("\n", start)
        end = len(page.text) if end < 0 else end
        marks = list(_MARK.finditer(page.text, start, end))
        item = _row(page, range(start, end), marks, dict(zip(answers, places, strict=True))) if marks else None
        if item is None:
            break
        items.append(item)
        start = end + 1
    return items


def _place(text: str, start: int, end: int) -> _Place:
    before = text[text.rfind("\n", 0, start) + 1 : start]
    return _Place(before.count("\t") + before.count("|"), len(before.expandtabs()) + (end - start) / 2)


def _row(page: Page, line: range, marks: list[re.Match[str]], headings: dict[Answer, _Place]) -> Item | None:
    """A row's label stands before all its marks, or else after them."""
    text = page.text
    if any(_LETTERS.search(text, one.end(), other.start()) for one, other in itertools.pairwise(marks)):
        return None  # boxes with options of their own
    first, marks_first, marks_stop, stop = map(
        page.token_at, (line.start, marks[0].start(), marks[-1].end(), line.stop)
    )
    if _LETTERS.search(text, line.start, marks[0].start()):
        label = range(first, page.label_stop(marks_first, first))
    else:
        label = range(marks_stop, stop)
    if not label or _ANSWER_WORD.match(text, marks[-1].end(), line.stop):
        return None

    answer = _answer_of(text, marks, headings)
    if answer is None:
        return None
    certain = page.sure_part(label.start, label.stop)
    cell = Cell(marks_first, marks_stop, answer)
    return Item(label.start, label.stop, answer, [cell], certain, range(first, max(label.stop, marks_stop)))


def _answer_of(text: str, marks: list[re.Match[str]], headings: dict[Answer, _Place]) -> Answer | None:
    """Boxes are counted off. A lone mark goes by its cell or, between spaces, by the heading that it stands under."""
    ticked = [index for index, mark in enumerate(marks) if mark["tick"]]
    if len(ticked) != 1:
        return Answer.UNSURE if ticked else Answer.BLANK
    if len(marks) > 1:
        return [*headings, Answer.UNSURE][min(ticked[0], len(headings))]
    place = _place(text, *marks[0].span())
    if len({heading.cell for heading in headings.values()}) > 1:
        return next((answer for answer, heading in headings.items() if heading.cell == place.cell), None)
    nearest = min(headings, key=lambda answer: abs(headings[answer].column - place.column))
    return nearest if abs(headings[nearest].column - place.column) <= _MOST_DRIFT else None
