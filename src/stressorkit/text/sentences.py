"""Splitting tokens into sentences, alike whether lines are kept, hard-wrapped or flattened to two spaces."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.text.tokens import (
    BLANK_LINE,
    JOINED,
    LOWER_CASE,
    NEW_LINE,
    NEW_NOTE,
    NUMBER,
    PUNCTUATION,
    SPACED,
    TITLE_CASE,
    UPPER_CASE,
    WIDE,
    Tokens,
)
from stressorkit.text.words import ABBREVIATION, ANSWER_WORD, NEEDS_MORE

LONGEST_SENTENCE = 120  # tokens; text that never ends a sentence is cut, which keeps all later work linear
COLON, QUESTION_MARK, COMMA, SEMICOLON, FULL_STOP, SLASH, HYPHEN = (ord(mark) for mark in ":?,;./-")

_EXCLAMATION_MARK, _OPEN_ROUND, _CLOSE_ROUND = (ord(mark) for mark in "!()")
_CLOSERS = tuple(map(ord, "\"')]"))
_BULLETS = tuple(map(ord, "-*•·#>+◦▪●○"))
_BOXES = tuple(map(ord, "[☐☒☑□■❏✓✔"))
_TRAILING = tuple(map(ord, ".,;:!?"))
_LONGEST_LABEL, _LONGEST_QUESTION = 12, 40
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


def split_sentences(tokens: Tokens, roles: Array) -> Sentences:
    gaps = _without_padding(tokens)
    opens = _find_openings(tokens.starts, tokens.ends, tokens.shapes, gaps, tokens.marks, roles)
    return Sentences(np.append(np.flatnonzero(opens), len(tokens)), np.cumsum(opens, dtype=np.int32) - np.int32(1))


def _without_padding(tokens: Tokens) -> Array:
    """The gaps; in a note with no single space at all, a wide one is no sign of a flattened line end."""
    has_single_space = np.zeros(len(tokens.note_starts), np.bool_)
    has_single_space[tokens.notes[tokens.gaps == SPACED]] = True
    return tokens.gaps - ((tokens.gaps == WIDE) & ~has_single_space[tokens.notes])


@jit
def _find_openings(starts: Array, ends: Array, shapes: Array, gaps: Array, marks: Array, roles: Array) -> Array:
    opens = np.zeros(len(starts), np.bool_)
    first, line = 0, 0
    for token in range(len(starts)):
        if gaps[token] == NEW_NOTE or token - first >= LONGEST_SENTENCE:
            opens[token] = True
        elif marks[token - 1] and _follows_full_stop(token, first, ends, starts, shapes, gaps, marks, roles):
            opens[token] = True
        elif gaps[token] >= WIDE:
            is_short = ends[token - 1] - starts[line] < _SHORT_LINE
            opens[token] = _opens_line(token, line, is_short, shapes, gaps, marks, roles)
        if opens[token]:
            first = token
        if gaps[token] >= NEW_LINE or (gaps[token] == WIDE and opens[token] and marks[token - 1] != FULL_STOP):
            line = token
    return opens


@inline
def _follows_full_stop(
    token: int, first: int, ends: Array, starts: Array, shapes: Array, gaps: Array, marks: Array, roles: Array
) -> bool:
    if marks[token] in _TRAILING or (marks[token] in _CLOSERS and gaps[token] == JOINED):
        return False
    stop = token - 1
    if marks[stop] in _CLOSERS and gaps[stop] == JOINED:
        stop -= 1
    if stop <= first:
        return False
    if marks[stop] != FULL_STOP:  # a bare question mark is followed by its answer
        return marks[stop] == _EXCLAMATION_MARK or (marks[stop] == QUESTION_MARK and stop < token - 1)
    word = stop - 1
    if roles[word] & ABBREVIATION or (shapes[word] == NUMBER and word == first):
        return False
    if ends[word] - starts[word] == 1 and shapes[word] < NUMBER:  # an initial, or part of b.i.d.
        return gaps[token] != JOINED and shapes[token] in (TITLE_CASE, UPPER_CASE)
    return True


@jit
def _opens_line(
    token: int, line: int, after_short_line: bool, shapes: Array, gaps: Array, marks: Array, roles: Array
) -> bool:
    """Whether what follows a line end or a wide gap is new, rather than the rest of a wrapped line or an answer."""
    previous = marks[token - 1]
    if _opens_item(token, shapes, gaps, marks):
        if marks[token] in _BULLETS or shapes[token] == NUMBER:
            return not _is_answer(token + 1, gaps, marks, roles)
        after_box = token + 1 + (marks[token + 1] in _CLOSERS) + 2 * (marks[token + 2] in _CLOSERS)
        return gaps[token] >= NEW_LINE and not _is_answer(after_box, gaps, marks, roles)
    if previous in (COMMA, SEMICOLON, SLASH, _OPEN_ROUND) or marks[token] in _TRAILING:
        return gaps[token] == BLANK_LINE
    after_title = previous == FULL_STOP and gaps[token - 1] == JOINED and roles[token - 2] & ABBREVIATION
    is_cut_short = roles[token - 1] & NEEDS_MORE or after_title
    if not is_cut_short and (shapes[token] != LOWER_CASE or after_short_line) and _is_label(token, shapes, gaps, marks):
        return True
    if previous in (COLON, QUESTION_MARK) or _is_answer(token, gaps, marks, roles):
        return False
    if gaps[token] == BLANK_LINE:
        return not (is_cut_short and shapes[token] == LOWER_CASE)
    if is_cut_short or previous in (HYPHEN, FULL_STOP) or previous in _BOXES:
        return False
    if gaps[token] == WIDE:
        return shapes[token] == TITLE_CASE and previous not in _CLOSERS
    if shapes[token] == LOWER_CASE:  # a new item only in a list that is typed so, or in shorthand
        ends_in_abbreviation = shapes[token - 1] == UPPER_CASE and not roles[token - 1]
        return after_short_line and (shapes[line] == LOWER_CASE or ends_in_abbreviation)
    return shapes[token] == TITLE_CASE or after_short_line


@inline
def _opens_item(token: int, shapes: Array, gaps: Array, marks: Array) -> bool:
    """A bullet, a box or a list number."""
    if token + 2 >= len(marks) or NEW_NOTE in (gaps[token + 1], gaps[token + 2]):
        return False
    if shapes[token] == NUMBER:
        return marks[token + 1] in (FULL_STOP, _CLOSE_ROUND) and SPACED <= gaps[token + 2] <= WIDE
    if marks[token] == _OPEN_ROUND:
        return _CLOSE_ROUND in (marks[token + 1], marks[token + 2]) and gaps[token] >= NEW_LINE
    return marks[token] in _BULLETS or marks[token] in _BOXES


@inline
def _is_answer(token: int, gaps: Array, marks: Array, roles: Array) -> bool:
    """Whether the token is a lone Yes or No."""
    if token >= len(marks) or gaps[token] == NEW_NOTE or not roles[token] & ANSWER_WORD:
        return False
    return token + 1 == len(marks) or gaps[token + 1] >= WIDE or marks[token + 1] != 0


@inline
def _is_label(token: int, shapes: Array, gaps: Array, marks: Array) -> bool:
    """Whether a colon or a question mark ends the words that start here, on the same line."""
    for index in range(token + 1, min(token + _LONGEST_QUESTION, len(marks))):
        if gaps[index] >= WIDE or marks[index] == FULL_STOP:
            break
        if marks[index] == QUESTION_MARK:
            return shapes[token] != PUNCTUATION
        if marks[index] == COLON:
            return index - token <= _LONGEST_LABEL and not is_in_time(index, shapes, gaps)
    return False


@inline
def is_in_time(colon: int, shapes: Array, gaps: Array) -> bool:
    """Whether a colon is that of 10:30 or 1:1."""
    return colon + 1 < len(gaps) and gaps[colon + 1] == JOINED and shapes[colon - 1] == shapes[colon + 1] == NUMBER
