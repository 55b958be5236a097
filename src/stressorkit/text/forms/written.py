"""Items whose answer is written out: after a colon, a tab, spaces or leader dots, or on the next line."""

import re

from stressorkit.text.forms.boxes import box_at
from stressorkit.text.forms.items import Answer, Cell, Item
from stressorkit.text.forms.page import BAR, BULLETS, UNDERSCORE, WRITTEN_ANSWERS, Page, Phrase
from stressorkit.text.layout import Gap, Mark, Role, Shape

_CLOSING = frozenset(map(ord, ".;|)"))
_LONGEST_BARE_LABEL = 14  # tokens
_MOST_COLUMNS = 12
_MOST_EMPTY_ROWS = 6
_RATINGS = (Phrase.HIGH_RATING, Phrase.LOW_RATING)
_SHOUTED = ("YES", "NO", "[Y]", "[N]")
_WRAPPED_LINE = 60  # characters, at the least
_STRONG_SEPARATOR = re.compile(r"[:?=|\t…→]|\.\s?\.|\s-|-\s")
_DATE_IN_BRACKETS = re.compile(r"\s*\([\d/.-]{6,10}\)")
_EMPTY_LINE = re.compile(r"_+(?:[ \t]*[\r\n]|\s{2,}+(?![_xX]))")
# Yes __ No X, and _X_ Yes ___ No
_LINE = r"(_+ ?[x✓]?(?: ?_+)?|[x✓](?![a-z\d])_*)"
_WORD = r"(yes|no|y|n)(?![a-z])"
_LINES_AFTER = re.compile(rf"(?i){_WORD}[ \t]*{_LINE}[ \t]*{_WORD}[ \t]*{_LINE}")
_LINES_BEFORE = re.compile(rf"(?i){_LINE}[ \t]*{_WORD}[ \t]*{_LINE}[ \t]*{_WORD}")
# Yes (No), as a circled answer is typed
_CIRCLED = re.compile(r"(?i)(?:yes|y)[ \t/]*[(\[](?P<no>no|n)[)\]]")


def read_written(page: Page, anchor: int, floor: int) -> Item | None:
    """The item whose answer would start at ``anchor``, if there is one. Tokens before ``floor`` are taken."""
    cell = _cell_at(page, anchor)
    if cell and page.gap(cell.stop) < Gap.NEW_LINE and page.phrase_at(cell.first) and _is_option(page, cell):
        return None
    if page.gap(anchor) < Gap.WIDE and page.label_stop(anchor, floor) == anchor and not _is_shouted(page, cell):
        return None
    if cell and _denies_next_line(page, cell):
        return None
    label = _label_before(page, anchor, floor)
    is_asked = label is not None and page.mark(label.stop) in (Mark.COLON, Mark.QUESTION_MARK)
    if cell and page.gaps[anchor] >= Gap.NEW_LINE and not is_asked:
        if item := _answer_first(page, cell):
            return item
        if cell.answer in (Answer.BLANK, Answer.UNSURE):
            cell = None
    if label is None:
        return None

    separator = page.text[page.ends[label.stop - 1] : page.ends[anchor - 1]] + page.space_before(anchor)
    is_strong = bool(_STRONG_SEPARATOR.search(separator))
    if cell:
        is_whole = _ends_answer(page, cell)
        if is_whole and (is_strong or _stands_apart(page, label.stop, cell)):
            return _answered(page, label, [cell, *_further_columns(page, cell)], is_whole=True, is_strong=is_strong)
        is_worded = page.phrase_at(anchor) and cell.answer in (Answer.YES, Answer.NO)
        if is_worded and is_strong and (page.gaps[anchor] < Gap.NEW_LINE or "?" in separator):
            return _answered(page, label, [cell], is_whole=False, is_strong=True)
    return _unanswered(page, label.start, label.stop, anchor, separator) if is_strong else None


def read_lines(page: Page, anchor: int, floor: int) -> Item | None:
    """The item whose answer is marked on a line or circled, as in "Yes __ No X", if one starts at ``anchor``."""
    if anchor == page.count:
        return None
    start = page.starts[anchor]
    if match := _LINES_AFTER.match(page.text, start):
        options = [(match[1], match[2]), (match[3], match[4])]
    elif match := _LINES_BEFORE.match(page.text, start):
        options = [(match[2], match[1]), (match[4], match[3])]
    elif match := _CIRCLED.match(page.text, start):
        options = [(match["no"], "x")]
    else:
        return None
    ticked = [word.lower() for word, line in options if line.strip("_ ")]
    answer = Answer.BLANK if len(ticked) != 1 else Answer.YES if ticked[0].startswith("y") else Answer.NO
    cell = Cell(anchor, page.token_at(match.end()), answer)
    label = _label_before(page, anchor, floor)
    return _answered(page, label, [cell], is_whole=True, is_strong=True) if label else None


def _is_shouted(page: Page, cell: Cell | None) -> bool:
    """Such an answer needs neither a mark nor a wide gap before it. Others that lack both are prose: ", no fever"."""
    if cell is None:
        return False
    return page.slice(cell.first, cell.stop) in _SHOUTED or _is_capitalised(page, cell)


def _is_capitalised(page: Page, cell: Cell) -> bool:
    """As in a list of questions and answers that was joined into one line: "Feeling tired Several days, ..."."""
    is_sentence = page.slice(cell.first, cell.stop).endswith(("denies", "denied", "reports", "endorses"))
    if cell.stop - cell.first < 2 or not cell.first or is_sentence:
        return False
    before, first, second = page.shapes[cell.first - 1 : cell.first + 2]
    return first == Shape.TITLE_CASE and before == second == Shape.LOWER_CASE


def _denies_next_line(page: Page, cell: Cell) -> bool:
    """Whether a full line was wrapped between "no" and what it denies, which is no label itself."""
    if page.gap(cell.stop) != Gap.NEW_LINE or page.slice(cell.first, cell.stop) not in ("no", "denies", "denied"):
        return False
    end = page.ends[cell.stop - 1]
    if not page.is_term[cell.stop] or end - page.text.rfind("\n", 0, end) < _WRAPPED_LINE:
        return False
    after = next((token for token in range(cell.stop, page.count) if not page.is_term[token]), page.count)
    return page.mark(after) in (Mark.COMMA, Mark.FULL_STOP) or page.shapes[cell.stop] == Shape.LOWER_CASE


def _label_before(page: Page, anchor: int, floor: int) -> range | None:
    stop = page.label_stop(anchor, floor)
    return range(page.label_first(stop, floor), stop) if stop > floor else None


def _is_option(page: Page, cell: Cell) -> bool:
    """Whether a Yes or No is only an option that has a box of its own after it."""
    box = box_at(page, cell.stop)
    return box is not None and page.phrase_at(box.first) != Phrase.NONE and cell.answer in (Answer.YES, Answer.NO)


def _answer_first(page: Page, cell: Cell) -> Item | None:
    """As in a list whose lines start with Y or N."""
    first = cell.stop
    if (
        page.phrase_at(cell.first) not in (Phrase.YES, Phrase.NO)
        or page.gap(first) != Gap.WIDE
        or _cell_at(page, first)
    ):
        return None
    stop = page.cell_stop(first, _LONGEST_BARE_LABEL)
    if page.gap(stop) < Gap.NEW_LINE:
        return None
    return Item(first, stop, cell.answer, [cell], page.sure_part(first, stop), range(cell.first, stop))


def _cell_at(page: Page, token: int) -> Cell | None:
    if token >= page.count:
        return None
    if answer := WRITTEN_ANSWERS.get(page.phrase_at(token)):
        return Cell(token, token + page.phrase_lengths[token], answer)
    if page.shapes[token] == Shape.NUMBER and page.ends[token] - page.starts[token] <= 2:
        is_list_number = page.mark(token + 1) in (Mark.FULL_STOP, Mark.CLOSE_BRACKET) and page.gap(token) >= Gap.WIDE
        if not is_list_number:
            return Cell(token, token + 1, Answer.YES if page.slice(token, token + 1).strip("0") else Answer.NO)
    return None


def _ends_answer(page: Page, cell: Cell) -> bool:
    """Whether nothing after an answer qualifies it."""
    after = cell.stop
    if page.gap(after) >= Gap.WIDE or page.marks[after] in _CLOSING:
        return True
    if page.marks[cell.first] == UNDERSCORE:  # a line to write on, unless it masks a name in a sentence
        return bool(_EMPTY_LINE.match(page.text, page.starts[cell.first]))
    if cell.answer == Answer.BLANK:  # "Skipped: not required", or a pick list
        return page.marks[cell.first] != Mark.NONE or page.marks[after] not in (Mark.NONE, Mark.COMMA)
    if _DATE_IN_BRACKETS.match(page.text, page.ends[after - 1]):
        return True
    if page.marks[after] == Mark.COMMA and cell.stop - cell.first > 1 and page.shapes[cell.first] == Shape.TITLE_CASE:
        return after + 1 == page.count or page.shapes[after + 1] == Shape.TITLE_CASE
    label = after + 1 if page.marks[after] == Mark.COMMA else after
    return label < page.count and page.shapes[label] != Shape.LOWER_CASE and page.mark(label + 1) == Mark.COLON


def _stands_apart(page: Page, label_stop: int, cell: Cell) -> bool:
    """Whether spacing or capitals alone set a word off as an answer."""
    if page.gaps[cell.first] >= Gap.WIDE:
        ends_sentence = page.marks[label_stop] == Mark.FULL_STOP
        return page.gap(cell.stop) >= Gap.WIDE or not ends_sentence
    is_in_brackets = page.marks[cell.first] != Mark.NONE
    return _is_shouted(page, cell) and (is_in_brackets or page.shapes[label_stop - 1] != Shape.UPPER_CASE)


def _further_columns(page: Page, cell: Cell) -> list[Cell]:
    """The other answers in a row of a table."""
    cells: list[Cell] = []
    token = cell.stop
    while len(cells) < _MOST_COLUMNS:
        has_bar = page.mark(token) == BAR
        token += has_bar
        if page.gap(token) >= Gap.NEW_LINE or not (has_bar or page.gaps[token] == Gap.WIDE):
            break
        is_dash = page.marks[token] == Mark.HYPHEN and not page.phrase_at(token)
        following = Cell(token, token + 1, Answer.BLANK) if is_dash else _cell_at(page, token)
        if not following or not (page.gap(following.stop) >= Gap.WIDE or page.marks[following.stop] == BAR):
            break
        if page.phrase_at(token) in _RATINGS and page.phrase_at(cell.first) not in _RATINGS:
            break  # the whole form's rating, on a line that was flattened
        cells.append(following)
        token = following.stop
    return cells


def _answered(page: Page, label: range, cells: list[Cell], *, is_whole: bool, is_strong: bool) -> Item:
    first, stop = label.start, label.stop
    given = {cell.answer for cell in cells} - {Answer.BLANK}
    answer = min(given) if given else Answer.BLANK  # a yes in any column is a yes
    phrase = page.phrase_at(cells[0].first)
    end = cells[-1].stop
    if date := _DATE_IN_BRACKETS.match(page.text, page.ends[end - 1]):
        end = page.token_at(date.end())
    if phrase == Phrase.HIGH_RATING and _has_items_below(page, first, end):
        answer = Answer.BLANK

    is_certain = (is_whole or answer == Answer.YES) and len(given) < 2
    if answer != Answer.BLANK and "risk" in page.slice(first, stop).lower():  # a low suicide risk denies nothing
        is_certain = False
    if not is_strong and stop - first > _LONGEST_BARE_LABEL and not page.has_phrase(Phrase.ADDRESS, first, stop):
        is_certain = False
    if first and page.marks[first - 1] == Mark.COLON and page.gaps[first] < Gap.WIDE:
        is_certain = False  # in "Complaint: Homeless Allergies: none", the label may hold the last answer
    return Item(first, stop, answer, cells, page.sure_part(first, stop) if is_certain else range(0), range(first, end))


def _has_items_below(page: Page, first: int, end: int) -> bool:
    """Whether a rated line is the heading of the lines that follow it."""
    if not Gap.WIDE <= page.gap(end) <= Gap.NEW_LINE:
        return False
    is_bulleted_below = (
        page.marks[end] in BULLETS and page.marks[max(first - 1, 0)] not in BULLETS and page.marks[first] not in BULLETS
    )
    is_indented = page.gaps[end] == Gap.NEW_LINE and page.indent(end) > page.indent(first)
    return (
        is_bulleted_below or is_indented or page.has_phrase(Phrase.NAME, end, page.cell_stop(end, _LONGEST_BARE_LABEL))
    )


def _unanswered(page: Page, first: int, stop: int, anchor: int, separator: str) -> Item | None:
    """An item that is left empty, or a heading with text of its own."""
    if not page.has_term(first, stop):
        return None
    ends_line = page.gap(anchor) >= Gap.NEW_LINE
    if ":" in separator and page.gap(anchor) == Gap.WIDE:  # perhaps a flattened line end, if another label follows
        following = range(anchor, page.cell_stop(anchor, _LONGEST_BARE_LABEL))
        ends_line = any(page.marks[token] == Mark.COLON for token in following)
    if not ends_line:
        return Item(first, stop, Answer.FREE_TEXT) if ":" in separator or "?" in separator else None

    own_line = separator.partition("\n")[0]
    has_verb = any(page.roles[token] & Role.VERB for token in range(first, stop))
    is_addressed = page.has_phrase(Phrase.ADDRESS, first, stop)
    # "Any attempts?" and "She named these stressors:" can end a line without being empty items.
    is_empty_field = (":" in own_line or "=" in own_line) and (is_addressed or not has_verb)
    is_empty_cell = "\t" in own_line and "." not in own_line and _is_in_table(page, first, anchor)
    is_dashed = bool(re.search(r"[\s:]-+\s*$|\.{4}", own_line))
    is_certain = is_empty_field or is_empty_cell or is_dashed
    if is_empty_field and _is_answered_below(page, first, anchor):
        return Item(first, stop, Answer.FREE_TEXT)
    if not (is_certain or ":" in own_line or "?" in own_line):
        return None
    return Item(first, stop, Answer.BLANK, certain=page.sure_part(first, stop) if is_certain else range(0))


def _is_answered_below(page: Page, label: int, below: int) -> bool:
    """Whether the next line starts like an answer, or is set in and is no item of its own."""
    if page.gap(below) == Gap.NEW_NOTE or page.marks[below] in BULLETS:
        return False
    if Mark.COLON in page.marks[below : page.cell_stop(below, _LONGEST_BARE_LABEL)]:
        return False
    is_set_in = page.gaps[below] == Gap.NEW_LINE and page.indent(below) > page.indent(label)
    return is_set_in or page.phrase_at(below) in WRITTEN_ANSWERS


def _is_in_table(page: Page, first: int, after: int) -> bool:
    """Whether a row nearby has a tab and an answer. Elsewhere, a tab at a line's end may be a stray one."""
    if page.gaps[first] != Gap.NEW_NOTE and page.phrases[first - 1] in WRITTEN_ANSWERS:
        return True
    if page.gap(after) == Gap.NEW_NOTE:
        return page.shapes[first] == Shape.NUMBER
    if page.gaps[first] == Gap.WIDE:  # it is itself the answer in its row
        return False
    answer = page.cell_stop(after, 3 * _LONGEST_BARE_LABEL)
    for _ in range(_MOST_EMPTY_ROWS):
        if page.gap(answer) == Gap.NEW_LINE and page.space_before(answer).startswith("\t"):
            answer = page.cell_stop(answer, 3 * _LONGEST_BARE_LABEL)
    return page.gap(answer) == Gap.WIDE and page.phrase_at(answer) in WRITTEN_ANSWERS
