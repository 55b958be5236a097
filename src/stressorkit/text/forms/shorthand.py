"""Answers that no colon or spacing parts from their label, and answers that stand before it."""

import re

from stressorkit.text.forms.items import Answer, Cell, Item
from stressorkit.text.forms.page import Page
from stressorkit.text.layout import Gap, Mark, Role, Shape

# After a slash may come a scale's top or a second period's answer, as in 0/10 and N/N.
_BARE_ANSWER = re.compile(
    r"(?:(?P<yes>Y|[Yy]es)|(?P<no>N(?:/N)?|[Nn]o|[Nn]eg|[Nn]ever|0(?: ?/ ?(?:0|[3-5]|10))?))"
    r"(?=[;|)]|,(?!\d)|\.(?! ?\d)| / |[ ]*[\r\n\t]|  |\s*$)"
)
_STATUS_COLUMN = re.compile(r"(?:(?P<yes>Positive)|Negative)\t+(?=[A-Za-z])")
_BODY_SYSTEM = re.compile(r"(?i)psych\w*|behaviou?ral|social")
_LONGEST_LIST = 40  # tokens


def read_bare_answer(page: Page, anchor: int, floor: int) -> Item | None:
    """As in "SI no, attempts 0": an answer right after a term, with no word after it."""
    if not floor < anchor < page.count or not page.is_term[anchor - 1]:
        return None
    match = _BARE_ANSWER.match(page.text, page.starts[anchor])
    if match is None or page.gaps[anchor] not in (Gap.SPACED, Gap.WIDE):
        return None
    cell = Cell(anchor, page.token_at(match.end()), Answer.YES if match["yes"] else Answer.NO)
    if page.gap(cell.stop) == Gap.NEW_LINE and (
        match[0] in ("no", "never") or page.shapes[cell.stop] == Shape.LOWER_CASE
    ):
        return None  # prose may be wrapped here
    first = anchor - 1
    earliest = page.label_first(anchor, floor)
    while first > earliest and (page.is_term[first - 1] or page.marks[first - 1] == Mark.SLASH):
        first -= 1
    sure = page.sure_part(earliest, anchor)
    return Item(first, anchor, cell.answer, [cell], range(max(first, sure.start), sure.stop))


def read_status_column(page: Page, anchor: int) -> Item | None:
    """A review of systems with a column that says Negative or Positive, before the list of findings."""
    if anchor == page.count or not page.space_before(anchor).endswith("\t"):
        return None
    match = _STATUS_COLUMN.match(page.text, page.starts[anchor])
    if match is None or not anchor or not _BODY_SYSTEM.fullmatch(page.slice(anchor - 1, anchor)):
        return None
    first = anchor + 1
    stop = page.cell_stop(first, _LONGEST_LIST)
    sure = page.sure_part(first, stop)
    if not page.has_term(sure.start, sure.stop) or any(role & Role.VERB for role in page.roles[first:stop]):
        return None
    cell = Cell(anchor, first, Answer.YES if match["yes"] else Answer.NO)
    return Item(first, stop, cell.answer, [cell], sure, range(anchor, stop))
