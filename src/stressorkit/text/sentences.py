"""Splitting tokens into sentences, alike whether lines are kept, hard-wrapped or flattened to two spaces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.text.layout import Gap, Layout, Mark, Role, Shape, has_role, is_in_time
from stressorkit.text.tokens import Tokens

LONGEST_SENTENCE = 120  # tokens; text that never ends a sentence is cut, which keeps all later work linear

_CLOSERS = tuple(map(ord, "\"')]"))
_BULLETS = tuple(map(ord, "-*•·#>+◦▪●○"))
_BOXES = tuple(map(ord, "[☐☒☑□■❏✓✔"))
_TRAILING = tuple(map(ord, ".,;:!?"))
_FINAL_MARKS = (*map(ord, ".!?"), *_CLOSERS)
_CONTINUING = tuple(map(ord, ",;/("))
_LONGEST_LABEL = 12  # tokens
_LONGEST_QUESTION = 40
_LONGEST_DATE = 5
_SHORT_LINE = 45  # characters; a line that wrapping cut is longer


@dataclass(frozen=True)
class Sentences:
    bounds: Array  # sentence i is the tokens from bounds[i] up to bounds[i + 1]
    of_token: Array

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def any(self, flags: Array) -> Array:
        """Per sentence, whether any of its tokens is flagged."""
        found = np.zeros(len(self), np.bool_)
        found[self.of_token[flags]] = True
        return found

    def first_of(self, tokens: Array) -> Array:
        """The first token of each token's sentence."""
        return self.bounds[self.of_token[tokens]]

    def stop_of(self, tokens: Array) -> Array:
        """The token after the last of each token's sentence."""
        return self.bounds[self.of_token[tokens] + 1]


def split_sentences(tokens: Tokens, layout: Layout) -> Sentences:
    """Find the sentences. A form's label and its answer stay in one."""
    opens = _find_openings(layout._replace(gaps=_gaps_without_padding(tokens.gaps, tokens.note_bounds)))
    return _opening_at(opens)


def with_whole_items(sentences: Sentences, layout: Layout, items: Sequence[range]) -> Sentences:
    """The sentences, changed so that each item of a form lies in one, and has it to itself if it is set apart."""
    if not items:
        return sentences
    opens = np.zeros(len(sentences.of_token) + 1, np.bool_)
    opens[sentences.bounds] = True
    for item in items:
        opens[item.start + 1 : item.stop] = False
        for edge in (item.start, item.stop):
            if not opens[edge] and layout.gaps.item(edge) >= Gap.WIDE:
                opens[edge] = True
    bounds = np.flatnonzero(opens)
    for sentence in np.flatnonzero(np.diff(bounds) > LONGEST_SENTENCE):
        opens[bounds[sentence] : bounds[sentence + 1] : LONGEST_SENTENCE] = True
    return _opening_at(opens[:-1])


def _opening_at(opens: Array) -> Sentences:
    return Sentences(np.append(opens.nonzero()[0], len(opens)), opens.cumsum(dtype=np.int32) - 1)


@jit
def _gaps_without_padding(gaps: Array, note_bounds: Array) -> Array:
    """In a note with no single space at all, a wide gap is no sign of a flattened line end."""
    gaps = gaps.copy()
    for note in range(len(note_bounds) - 1):
        of_note = gaps[note_bounds[note] : note_bounds[note + 1]]
        if Gap.SPACED.value not in of_note:
            of_note[of_note == Gap.WIDE.value] = Gap.SPACED.value
    return gaps


@jit
def _find_openings(layout: Layout) -> Array:
    """Flag the tokens that open a sentence."""
    gaps = layout.gaps
    marks = layout.marks
    opens = np.zeros(len(gaps), np.bool_)
    sentence_start = 0
    line_start = 0
    for token in range(len(gaps)):
        if gaps[token] == Gap.NEW_NOTE or token - sentence_start >= LONGEST_SENTENCE:
            opens[token] = True
        elif marks[token - 1] in _FINAL_MARKS and _follows_sentence_end(layout, token, sentence_start):
            opens[token] = True
        elif gaps[token] == Gap.WIDE and _date_cell_stop(layout, line_start) == token:
            opens[token] = False
        elif gaps[token] >= Gap.NEW_LINE and _date_cell_stop(layout, token) > token:
            opens[token] = True
        elif gaps[token] >= Gap.WIDE:
            opens[token] = _opens_line(layout, token, line_start)
        if opens[token]:
            sentence_start = token
        is_flattened_line = gaps[token] == Gap.WIDE and opens[token] and marks[token - 1] != Mark.FULL_STOP
        if gaps[token] >= Gap.NEW_LINE or is_flattened_line:
            line_start = token
    return opens


@jit
def _date_cell_stop(layout: Layout, first: int) -> int:
    """Where the first cell of a table's row ends, if it starts with a digit and ends in a year; else ``first``."""
    if layout.shapes[first] != Shape.NUMBER:
        return first
    stop = first + 1
    while stop < min(first + _LONGEST_DATE, len(layout.gaps)) and layout.gaps[stop] == Gap.JOINED:
        stop += 1
    is_year = layout.shapes[stop - 1] == Shape.NUMBER and layout.ends[stop - 1] - layout.starts[stop - 1] == 4
    return stop if is_year and stop < len(layout.gaps) and layout.gaps[stop] == Gap.WIDE else first


@inline
def _is_attached_closer(layout: Layout, token: int) -> bool:
    return layout.marks[token] in _CLOSERS and layout.gaps[token] == Gap.JOINED


@jit
def _follows_sentence_end(layout: Layout, token: int, sentence_start: int) -> bool:
    if layout.marks[token] in _TRAILING or _is_attached_closer(layout, token):
        return False
    is_quoted = _is_attached_closer(layout, token - 1)
    end = token - 2 if is_quoted else token - 1
    if end <= sentence_start:
        return False
    if layout.marks[end] == Mark.QUESTION_MARK:
        return is_quoted  # a bare question is followed by its answer
    if layout.marks[end] != Mark.FULL_STOP:
        return layout.marks[end] == Mark.EXCLAMATION_MARK

    word = end - 1
    is_list_number = layout.shapes[word] == Shape.NUMBER and word == sentence_start
    if is_list_number or has_role(layout, word, Role.ABBREVIATION):
        return False
    is_letter = layout.ends[word] - layout.starts[word] == 1 and layout.shapes[word] < Shape.NUMBER
    if is_letter:  # an initial, or part of b.i.d.
        return layout.gaps[token] != Gap.JOINED and layout.shapes[token] in (Shape.TITLE_CASE, Shape.UPPER_CASE)
    return True


@jit
def _opens_line(layout: Layout, token: int, line_start: int) -> bool:
    """Whether what follows a line end or a wide gap is new, rather than the rest of a wrapped line or an answer."""
    if _is_item_marker(layout, token):
        return _opens_item(layout, token)
    gap = layout.gaps[token]
    shape = layout.shapes[token]
    last_mark = layout.marks[token - 1]
    if last_mark in _CONTINUING or layout.marks[token] in _TRAILING:
        return gap == Gap.BLANK_LINE

    is_cut_short = _needs_more(layout, token - 1)
    after_short_line = layout.ends[token - 1] - layout.starts[line_start] < _SHORT_LINE
    may_be_label = not is_cut_short and (shape != Shape.LOWER_CASE or after_short_line)
    if may_be_label and _starts_label(layout, token):
        return True
    if last_mark in (Mark.COLON, Mark.QUESTION_MARK) or _is_lone_answer(layout, token):
        return False
    if gap == Gap.BLANK_LINE:
        return not (is_cut_short and shape == Shape.LOWER_CASE)
    if is_cut_short or last_mark in (Mark.HYPHEN, Mark.FULL_STOP) or last_mark in _BOXES:
        return False
    if gap == Gap.WIDE:
        return shape == Shape.TITLE_CASE and last_mark not in _CLOSERS
    if shape == Shape.LOWER_CASE:  # a new item only in a list that is typed so, or in shorthand
        in_lower_case_list = layout.shapes[line_start] == Shape.LOWER_CASE
        after_acronym = layout.shapes[token - 1] == Shape.UPPER_CASE and not layout.roles[token - 1]
        return after_short_line and (in_lower_case_list or after_acronym)
    return shape == Shape.TITLE_CASE or after_short_line


@inline
def _needs_more(layout: Layout, last: int) -> bool:
    """Whether a line that ends in this token, as in "the" or "Dr.", must go on."""
    is_attached_stop = layout.marks[last] == Mark.FULL_STOP and layout.gaps[last] == Gap.JOINED
    ends_in_title = is_attached_stop and has_role(layout, last - 1, Role.ABBREVIATION)
    return ends_in_title or has_role(layout, last, Role.NEEDS_MORE)


@inline
def _is_item_marker(layout: Layout, token: int) -> bool:
    """Whether a bullet, a box or a list number starts here."""
    marks = layout.marks
    gaps = layout.gaps
    if token + 2 >= len(marks) or gaps[token + 1] == Gap.NEW_NOTE or gaps[token + 2] == Gap.NEW_NOTE:
        return False
    if layout.shapes[token] == Shape.NUMBER:
        return marks[token + 1] in (Mark.FULL_STOP, Mark.CLOSE_BRACKET) and Gap.SPACED <= gaps[token + 2] <= Gap.WIDE
    if marks[token] == Mark.OPEN_BRACKET:
        closes_soon = marks[token + 1] == Mark.CLOSE_BRACKET or marks[token + 2] == Mark.CLOSE_BRACKET
        return closes_soon and gaps[token] >= Gap.NEW_LINE
    return marks[token] in _BULLETS or marks[token] in _BOXES


@inline
def _opens_item(layout: Layout, marker: int) -> bool:
    """Whether a marker starts an item of its own. One before a lone Yes or No belongs to the question above."""
    after = marker + 1
    if layout.marks[marker] in _BULLETS or layout.shapes[marker] == Shape.NUMBER:
        return not _is_lone_answer(layout, after)
    if layout.marks[marker + 1] in _CLOSERS:  # [ ]
        after += 1
    if layout.marks[marker + 2] in _CLOSERS:  # [x]
        after += 2
    return layout.gaps[marker] >= Gap.NEW_LINE and not _is_lone_answer(layout, after)


@inline
def _is_lone_answer(layout: Layout, token: int) -> bool:
    """Whether the token is a Yes or No with no word after it."""
    count = len(layout.marks)
    if token >= count or layout.gaps[token] == Gap.NEW_NOTE or not has_role(layout, token, Role.ANSWER):
        return False
    return token + 1 == count or layout.gaps[token + 1] >= Gap.WIDE or layout.marks[token + 1] != Mark.NONE


@inline
def _starts_label(layout: Layout, token: int) -> bool:
    """Whether a colon or a question mark ends the words that start here, on the same line."""
    for index in range(token + 1, min(token + _LONGEST_QUESTION, len(layout.marks))):
        mark = layout.marks[index]
        if layout.gaps[index] >= Gap.WIDE or mark == Mark.FULL_STOP:
            break
        if mark == Mark.QUESTION_MARK:
            return layout.shapes[token] != Shape.PUNCTUATION
        if mark == Mark.COLON:
            return index - token <= _LONGEST_LABEL and not is_in_time(layout, index)
    return False
