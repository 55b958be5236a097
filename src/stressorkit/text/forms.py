"""Form items: which answer, if any, belongs to each token of an item's label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.formats.rules import ANSWER_KINDS
from stressorkit.text.layout import Gap, Layout, Mark, Role, Shape, is_in_time
from stressorkit.text.sentences import Sentences

YES, NO, BLANK, TICKED, UNTICKED, OWN_HISTORY, FAMILY_HISTORY = range(1, len(ANSWER_KINDS) + 1)
FREE_TEXT = FAMILY_HISTORY + 1

_LONGEST_LABEL, _LONGEST_QUESTION = 14, 40
_CLOSING = tuple(map(ord, ".;|)"))


@dataclass(frozen=True)
class Answers:
    of_token: Array  # YES, NO, BLANK or FREE_TEXT in a label, else 0
    certain: Array  # whether the layout leaves no doubt that the token is in that label and that the answer is whole
    source: Array  # the token at which that answer, or the box, starts

    @cached_property
    def codes(self) -> Array:
        """Per token, its answer and whether that is certain, as one number for features."""
        return self.of_token * 2 + self.certain


def read_answers(layout: Layout, sentences: Sentences, kinds: Array, lengths: Array, asserting: Array) -> Answers:
    """``kinds`` and ``lengths`` are the matches of answer phrases; ``asserting`` flags words that affirm or deny."""
    has_form = (
        (layout.marks == Mark.COLON) | (layout.marks == Mark.QUESTION_MARK) | (kinds == TICKED) | (kinds == UNTICKED)
    )
    chosen = np.flatnonzero(sentences.any(has_form))
    return Answers(*_read(sentences.bounds[chosen], sentences.bounds[chosen + 1], kinds, lengths, asserting, layout))


@inline
def _is_box(kinds: Array, token: int) -> bool:
    return kinds[token] in (TICKED, UNTICKED)


@jit
def _read(
    firsts: Array, stops: Array, kinds: Array, lengths: Array, asserting: Array, layout: Layout
) -> tuple[Array, Array, Array]:
    _, _, shapes, gaps, marks, roles = layout
    count = len(kinds)
    answers, certain, sources = np.zeros(count, np.uint8), np.zeros(count, np.bool_), np.zeros(count, np.int32)
    for first, stop in zip(firsts, stops):  # noqa: B905
        stop -= marks[stop - 1] == Mark.FULL_STOP
        label, label_is_whole, token = first, True, first
        while token < stop:
            is_question = marks[token] == Mark.QUESTION_MARK
            is_colon = marks[token] == Mark.COLON and not is_in_time(layout, token)
            if not (is_question or is_colon or _is_box(kinds, token)):
                token += 1
                continue
            if not (is_question or is_colon) and token > label and kinds[token - 1] in (YES, NO):
                token -= 1  # the options start with a word: Yes [ ] No [x]
            after = token + (is_question or is_colon)
            answer, source, end = _ticked_option(after, stop, kinds, lengths)
            is_whole = True
            if _has_box(end, stop, kinds, marks) and (end > after or after == token or _is_box(kinds, after)):
                answer, source = _choice(after, stop, kinds, lengths)
                answers[label:token], sources[label:token] = answer, source
                # Boxes that offer a no answer the label; any others are only a list under a heading.
                offers_no = (kinds[after:stop] == NO).any()
                is_clear = offers_no and answer != 0 and (answer != NO or _stands_alone(source, stop, kinds, lengths))
                if is_clear and label_is_whole and not asserting[label:token].any():
                    certain[_last_label_start(label, token, shapes, marks, roles) : token] = True
                answers[label:token] *= after > token
                _read_checklist(label, after, stop, kinds, lengths, asserting, marks, answers, certain, sources)
                break
            if end == after:
                answer, end, is_whole = _written_answer(after, stop, kinds, lengths, shapes, gaps, marks)
            if answer == BLANK and end == stop < len(kinds) and gaps[stop] != Gap.NEW_NOTE and _is_box(kinds, stop):
                answer, is_whole = FREE_TEXT, False  # the options go on below
            start = max(label, token - (_LONGEST_QUESTION if is_question else _LONGEST_LABEL))
            answers[start:token], sources[start:token] = answer, source
            # "Any attempts?" and "She named these stressors:" can end a sentence without being empty items.
            leads_in = after == stop and (is_question or (roles[label:token] & Role.VERB.value).any())
            if is_whole and label_is_whole and not leads_in and not asserting[label:token].any():
                certain[start if is_question else _last_label_start(start, token, shapes, marks, roles) : token] = True
            label, label_is_whole, token = end, answer != FREE_TEXT, end
    return answers, certain, sources


@jit
def _written_answer(
    token: int, stop: int, kinds: Array, lengths: Array, shapes: Array, gaps: Array, marks: Array
) -> tuple[int, int, bool]:
    """The answer that starts here, where it ends, and whether nothing qualifies it."""
    if token >= stop:
        return BLANK, stop, True
    if kinds[token] not in (YES, NO, BLANK):
        return FREE_TEXT, token, False
    end = min(token + lengths[token], stop)
    if end == stop or marks[end] in _CLOSING or gaps[end] >= Gap.WIDE or (kinds[token] == BLANK and marks[token] != 0):
        return int(kinds[token]), end, True
    next_is_label = shapes[end] != Shape.LOWER_CASE and end + 1 < stop and marks[end + 1] == Mark.COLON
    return int(kinds[token]), end, next_is_label and shapes[end] == Shape.TITLE_CASE


@jit
def _ticked_option(token: int, stop: int, kinds: Array, lengths: Array) -> tuple[int, int, int]:
    """Read ``[ ] Yes [x] No`` or ``Yes [ ] No [x]``: the ticked answer, where it stands, and where the options end."""
    answer, source, start = BLANK, token, token
    while token < stop and lengths[token] and token + lengths[token] < stop:
        second = token + lengths[token]
        box, option = (token, second) if _is_box(kinds, token) else (second, token)
        if not (_is_box(kinds, box) and kinds[option] in (YES, NO)):
            break
        end = second + lengths[second]
        if token == start and option == second and end < stop and not _is_box(kinds, end):
            break  # "[x] No suicidal thoughts" is an item of a checklist
        if kinds[box] == TICKED:
            answer, source = int(kinds[option]), option
        token = end
    return answer, source, token


@jit
def _has_box(token: int, stop: int, kinds: Array, marks: Array) -> bool:
    """Whether a box comes before the next label ends."""
    while token < stop and marks[token] not in (Mark.COLON, Mark.QUESTION_MARK) and not _is_box(kinds, token):
        token += 1
    return token < stop and _is_box(kinds, token)


@jit
def _choice(first: int, stop: int, kinds: Array, lengths: Array) -> tuple[int, int]:
    """The answer among options such as ``[ ] Denies [x] Passive``, and its place. Any option of its own is yes."""
    answer, option, boxes_lead = 0, first, _is_box(kinds, first)
    for box in range(first, stop):
        if kinds[box] == TICKED and lengths[box] and answer != YES:
            option = min(box + lengths[box], stop - 1) if boxes_lead else box - 1
            answer = int(kinds[option]) if kinds[option] in (NO, BLANK) else YES
    return answer, option


@jit
def _stands_alone(option: int, stop: int, kinds: Array, lengths: Array) -> bool:
    """True of ``[x] No``, but not of ``[x] No plan``."""
    end = option + lengths[option]
    return end >= stop or _is_box(kinds, end)


@jit
def _read_checklist(
    first: int, box: int, stop: int, kinds: Array, lengths: Array, asserting: Array, marks: Array,
    answers: Array, certain: Array, sources: Array,
) -> None:  # fmt: skip
    """Each box answers the item after it or, where a box ends the list, the item before it."""
    boxes_follow = _is_box(kinds, stop - 1)
    # With words on both sides of the boxes and no colon to mark a heading, either reading could be meant.
    is_clear = boxes_follow or box == first or marks[box - 1] in (Mark.COLON, Mark.QUESTION_MARK)
    if marks[box - 1] in (Mark.COLON, Mark.QUESTION_MARK) and box > first:
        first = box
    while not _is_box(kinds, box):
        box += 1
    while box < stop:
        end = box + lengths[box]
        next_box = end
        while next_box < stop and not _is_box(kinds, next_box):
            next_box += 1
        start, finish = (first, box) if boxes_follow else (end, next_box)
        answers[start:finish], sources[start:finish] = YES if kinds[box] == TICKED else NO, box
        is_plain = not asserting[start:finish].any() and not (marks[start:finish] == Mark.COLON.value).any()
        certain[start:finish] = is_clear and is_plain and finish - start <= _LONGEST_LABEL
        first, box = end, max(next_box, box + 1)


@jit
def _last_label_start(first: int, colon: int, shapes: Array, marks: Array, roles: Array) -> int:
    """Where a label starts at the earliest: in "suicidal today, Appetite:" the first words are not part of it."""
    for token in range(colon - 1, first, -1):
        after_plain_word = shapes[token - 1] == Shape.LOWER_CASE and not roles[token - 1] & Role.NEEDS_MORE
        if marks[token - 1] in (Mark.COMMA, Mark.SEMICOLON) or (shapes[token] == Shape.TITLE_CASE and after_plain_word):
            return token
    return first
