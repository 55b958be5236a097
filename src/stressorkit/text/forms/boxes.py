"""Tick boxes, and the signs (+) and (-), which work like them."""

from typing import NamedTuple

from stressorkit.text.forms.items import Answer, Cell, Item
from stressorkit.text.forms.page import ANSWER_OF_WORD, Page, Phrase
from stressorkit.text.layout import Gap, Mark, Shape

_LONGEST_OPTION = 24  # tokens
_LONGEST_FINDING = 5
_MOST_BOXES = 40
_PLUS = ord("+")
BUTTONS = (ord("○"), ord("●"))  # off and on; they are bullets too
_SIGN_ENDS = (Mark.COMMA, Mark.SEMICOLON, Mark.FULL_STOP)


class _Option(NamedTuple):
    box: Cell  # yes if it is ticked
    first: int
    stop: int


def box_at(page: Page, token: int) -> Cell | None:
    """The box or sign that starts at a token."""
    phrase = page.phrase_at(token)
    if phrase in (Phrase.TICKED, Phrase.UNTICKED):
        return Cell(token, token + page.phrase_lengths[token], Answer.YES if phrase == Phrase.TICKED else Answer.NO)
    if token < page.count and page.marks[token] in (_PLUS, Mark.HYPHEN) and _is_sign(page, token):
        return Cell(token, token + 1, Answer.YES if page.marks[token] == _PLUS else Answer.NO)
    if page.mark(token) in BUTTONS and _is_button(page, token):
        return Cell(token, token + 1, Answer.YES if page.marks[token] == BUTTONS[1] else Answer.NO)
    return None


def _is_button(page: Page, token: int) -> bool:
    """A circle before a Yes or No that stands alone."""
    if page.phrase_at(token + 1) not in (Phrase.YES, Phrase.NO):
        return False
    return page.gap(token + 2) >= Gap.WIDE or page.marks[token + 2] in BUTTONS


def _is_sign(page: Page, token: int) -> bool:
    """As in "+SI, -HI". A hyphen that opens a line may be a bullet, unless the line has another sign."""
    if page.gap(token + 1) != Gap.JOINED or page.shapes[token + 1] >= Shape.NUMBER:
        return False
    if page.gaps[token] == Gap.JOINED:
        return page.marks[token - 1] in (Mark.COMMA, Mark.SLASH, Mark.COLON)
    if page.marks[token] == _PLUS:
        return True
    rest = range(token + 2, page.cell_stop(token, _LONGEST_OPTION) - 1)
    has_other = any(page.marks[at] in (_PLUS, Mark.HYPHEN) and page.gaps[at] > page.gaps[at + 1] for at in rest)
    is_acronym = page.shapes[token + 1] == Shape.UPPER_CASE
    return has_other or (page.gaps[token] == Gap.SPACED and (is_acronym or page.marks[token - 1] == Mark.COMMA))


def read_boxes(page: Page, box: Cell, floor: int) -> list[Item]:
    """The options of the run of boxes that starts here, and the label that they answer, if they have one."""
    boxes_follow = _boxes_follow(page, box, floor)
    options = _options_before_boxes(page, box, floor) if boxes_follow else _options_after_boxes(page, box)
    start = min(box.first, options[0].first)
    end = max(options[-1].stop, options[-1].box.stop)
    items = [_item_of(page, option) for option in options if option.stop > option.first]
    if len(items) < len(options):  # boxes side by side stand in columns, whose headings are out of sight
        return [item._replace(answer=Answer.FREE_TEXT, certain=range(0)) for item in items]
    if all(option.box.answer == Answer.NO for option in options) and not _is_sign_cell(page, box):
        items = [item._replace(certain=range(0)) if _may_be_task(page, item) else item for item in items]

    label_stop = page.label_stop(start, floor)
    has_text_before = label_stop > floor
    answers = [_answer_of(page, option) for option in options]
    if _is_sign_cell(page, box) or not has_text_before:
        return items if not _label_follows(page, options, answers) else [_label_after(page, options, answers, end)]
    is_below_prose = page.gaps[start] >= Gap.NEW_LINE and page.marks[label_stop] not in (Mark.COLON, Mark.QUESTION_MARK)
    if is_below_prose and not any(answers):
        return items
    if page.gaps[label_stop] >= Gap.NEW_LINE and _label_follows(page, options, answers):
        return [_label_after(page, options, answers, end)]
    label_first = page.label_first(label_stop, floor)
    if label_stop == start and page.gaps[start] < Gap.WIDE and not any(answers):
        items = [item._replace(certain=range(0)) for item in items]  # in "Employed [x] Homeless", either could be meant
    label = _label_of(page, label_first, label_stop, options, answers)
    return [label._replace(extent=range(label_first, end) if any(answers) else range(0)), *items]


def _may_be_task(page: Page, item: Item) -> bool:
    """An empty box also marks a thing to do."""
    is_narrow = page.slice(item.cells[0].first, item.cells[0].stop) == "[]"
    return (
        is_narrow
        or item.label_stop - item.label_first > _LONGEST_FINDING
        or page.shapes[item.label_first] == Shape.LOWER_CASE
    )


def _is_sign_cell(page: Page, box: Cell) -> bool:
    return page.slice(box.first, box.stop).strip("() ") in ("+", "-", "–", "−", "∅", "Ø", "ø")


def _boxes_follow(page: Page, box: Cell, floor: int) -> bool:
    """Whether each box stands after its option: words come before the first, and none after the last."""
    if box.first <= floor or page.gaps[box.first] >= Gap.NEW_LINE or page.marks[box.first - 1] in _SIGN_ENDS:
        return False
    on_line = [
        option for option in _options_after_boxes(page, box) if Gap.NEW_LINE not in page.gaps[box.first : option.first]
    ]
    last = on_line[-1]
    if last.stop == last.first:
        return True
    if len(on_line) > 1 and all(_answer_of(page, option) for option in on_line):
        return False
    is_after_word = page.gaps[box.first] < Gap.WIDE and page.marks[box.first - 1] == Mark.NONE
    is_after_answer = is_after_word and page.phrases[box.first - 1] in (Phrase.YES, Phrase.NO)
    only_word_before_is_term = page.has_term(box.first - 1, box.first) and not page.has_term(box.stop, last.stop)
    return is_after_answer or (is_after_word and _is_sign_cell(page, box) and only_word_before_is_term)


def _options_after_boxes(page: Page, box: Cell) -> list[_Option]:
    options: list[_Option] = []
    following: Cell | None = box
    while following and len(options) < _MOST_BOXES:
        stop = _option_stop(page, following)
        options.append(_Option(following, following.stop, stop))
        while page.mark(stop) in (Mark.COMMA, Mark.SEMICOLON, Mark.SLASH) and page.gaps[stop] < Gap.WIDE:
            stop += 1
        following = box_at(page, stop) if page.gap(stop) <= Gap.NEW_LINE else None
        if following and _repeats_answer(page, following, options):
            break
    return options


def _repeats_answer(page: Page, box: Cell, options: list[_Option]) -> bool:
    """A second Yes or No on a new line belongs to the next item."""
    phrase = page.phrase_at(box.stop)
    is_repeated = phrase in (Phrase.YES, Phrase.NO) and any(
        page.phrase_at(option.first) == phrase for option in options
    )
    return is_repeated and page.gaps[box.first] >= Gap.NEW_LINE


def _option_stop(page: Page, box: Cell) -> int:
    first = box.stop
    is_sign = _is_sign_cell(page, box)
    for token in range(first, first + _LONGEST_OPTION):
        gap = page.gap(token)
        if gap >= Gap.NEW_LINE or (gap == Gap.WIDE and token > first) or box_at(page, token):
            return token
        if is_sign and page.marks[token] in _SIGN_ENDS:
            return token
        if page.marks[token] in (Mark.COLON, Mark.QUESTION_MARK):  # the next label, or this option's own remark
            return first + page.phrase_lengths[first] if page.phrase_at(first) in ANSWER_OF_WORD else token
    return first + _LONGEST_OPTION


def _options_before_boxes(page: Page, box: Cell, floor: int) -> list[_Option]:
    stop = max(page.label_stop(box.first, floor), floor + 1)
    first = page.label_first(stop, floor)
    if page.phrases[stop - 1] in (Phrase.YES, Phrase.NO):  # "Homeless Yes [ ] No [x]"
        first = next((token for token in range(stop - 1, first, -1) if page.phrase_lengths[token]), first)
    elif _is_sign_cell(page, box):
        first = next((token for token in range(stop - 1, first, -1) if page.marks[token - 1] in _SIGN_ENDS), first)
    options = [_Option(box, first, stop)]
    while len(options) < _MOST_BOXES:
        previous = options[-1].box
        first = previous.stop + (page.mark(previous.stop) in _SIGN_ENDS)
        if page.gap(first) >= Gap.NEW_LINE:
            break
        stop = (
            _option_stop(page, previous._replace(stop=first))
            if _is_sign_cell(page, box)
            else _option_stop(page, previous)
        )
        following = box_at(page, stop) if page.gap(stop) < Gap.NEW_LINE else None
        is_next_item = (
            page.phrases[previous.first - 1] in (Phrase.YES, Phrase.NO) and page.phrase_at(first) == Phrase.NONE
        )
        if not following or (is_next_item and page.phrases[stop - 1] in (Phrase.YES, Phrase.NO)):
            break
        options.append(_Option(following, first, stop))
    return options


def _item_of(page: Page, option: _Option) -> Item:
    """An option is an item that its own box answers."""
    return Item(option.first, option.stop, option.box.answer, [option.box], page.sure_part(option.first, option.stop))


def _answer_of(page: Page, option: _Option) -> Answer:
    """What an option means if it is ticked: Yes, with any remark; No, but not "No plan"; or none of these."""
    answer = (
        ANSWER_OF_WORD.get(page.phrase_at(option.first), Answer.NONE) if option.stop > option.first else Answer.NONE
    )
    after = option.first + (page.phrase_lengths[option.first] if answer else 0)
    is_alone = after >= option.stop or page.marks[after] != Mark.NONE
    return answer if is_alone or answer == Answer.YES else Answer.NONE


def _label_of(page: Page, first: int, stop: int, options: list[_Option], answers: list[Answer]) -> Item:
    """Boxes that offer a no answer their label. Any others are only a list, of which the label may be the heading."""
    ticked = [
        (option, answer) for option, answer in zip(options, answers, strict=True) if option.box.answer == Answer.YES
    ]
    cells = [
        Cell(option.first, option.stop, answer or Answer.YES) for option, answer in ticked if option.stop > option.first
    ]
    answer = min((cell.answer for cell in cells), default=Answer.BLANK)
    is_qualified_no = any(not given and page.phrase_at(option.first) == Phrase.NO for option, given in ticked)
    is_certain = Answer.NO in answers and not is_qualified_no
    return Item(first, stop, answer, cells, page.sure_part(first, stop) if is_certain else range(0))


def _label_follows(page: Page, options: list[_Option], answers: list[Answer]) -> bool:
    """As in "[ ] Yes [x] No   Homeless"."""
    is_pair = sorted(answers) == [Answer.YES, Answer.NO]
    return is_pair and page.gaps[options[0].box.first] >= Gap.NEW_LINE and page.gap(options[-1].stop) == Gap.WIDE


def _label_after(page: Page, options: list[_Option], answers: list[Answer], first: int) -> Item:
    stop = page.cell_stop(first, 2 * _LONGEST_OPTION)
    return _label_of(page, first, stop, options, answers)._replace(extent=range(options[0].box.first, stop))
