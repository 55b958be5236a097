"""Splitting a batch of notes into tokens.

Every mark is a token of its own, since notes often omit spaces. English clitics are split off as spaCy splits them
("does", "n't"), and a test holds the two tokenizers together.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.keys import code_points, slice_keys
from stressorkit.text.characters import Characters, Kind, classify
from stressorkit.text.layout import Gap, Layout, Shape
from stressorkit.text.markup import NO_WIDTH, without_tags

CLITICS = ("'s", "n't", "'m", "'re", "'ve", "'d", "'ed", "'ll")
_CLITIC_LENGTHS = np.array([len(clitic) for clitic in CLITICS])
_CLITIC_CODES = np.array([code_points(clitic.ljust(_CLITIC_LENGTHS.max())) for clitic in CLITICS])
_CARRIAGE_RETURN = ord("\r")
_LINE_FEED = ord("\n")
_TAB = ord("\t")
_NO_WIDTH = ord(NO_WIDTH)


@dataclass(frozen=True)
class Tokens:
    """The tokens of a batch. Offsets point into ``text``, which is the notes with one line end after each."""

    text: str
    plain_text: str  # the same, with white space in place of any HTML tags
    lower: Array  # the text's code points in lower case
    note_starts: Array
    keys: Array  # of each token's lower-case form
    starts: Array
    ends: Array
    shapes: Array
    gaps: Array
    marks: Array
    notes: Array  # the index of each token's note

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def note_count(self) -> int:
        """How many notes the batch has, empty ones included."""
        return len(self.note_starts) - 1

    @cached_property
    def note_bounds(self) -> Array:
        """The first token of each note, and then the number of tokens."""
        return np.searchsorted(self.starts, self.note_starts)

    def layout(self, roles: Array) -> Layout:
        """The arrays that compiled loops read, with the role of each token's word."""
        return Layout(self.starts, self.ends, self.shapes, self.gaps, self.marks, roles)

    def starts_in_note(self, tokens: Array) -> Array:
        """Each token's offset in its own note."""
        return self.starts[tokens] - self.note_starts[self.notes[tokens]]

    def ends_in_note(self, tokens: Array) -> Array:
        """The offset in its own note at which each token ends."""
        return self.ends[tokens] - self.note_starts[self.notes[tokens]]

    def slices(self, first: Array, stop: Array) -> list[str]:
        """The text of each run of tokens."""
        text = self.text
        bounds = zip(self.starts[first].tolist(), self.ends[stop - 1].tolist(), strict=True)
        return [text[start:end] for start, end in bounds]

    def lower_text(self, first: int, stop: int) -> str:
        """One run of tokens in lower case, with plain quotes and dashes."""
        return self.lower[self.starts[first] : self.ends[stop - 1]].tobytes().decode("utf-32-le", "replace")

    def words(self, first: int, stop: int) -> list[str]:
        """The lower-case form of each token of one run."""
        base = self.starts[first]
        text = self.lower_text(first, stop)
        bounds = zip((self.starts[first:stop] - base).tolist(), (self.ends[first:stop] - base).tolist(), strict=True)
        return [text[start:end] for start, end in bounds]


class _Columns(NamedTuple):
    starts: Array
    ends: Array
    shapes: Array
    gaps: Array
    marks: Array
    notes: Array


def tokenize(notes: Sequence[str]) -> Tokens:
    """Split the notes into one run of tokens. No token spans two notes."""
    text = "\n".join([*notes, ""])
    note_starts = np.cumsum([0, *(len(note) + 1 for note in notes)])
    plain_text = "\n".join([*map(without_tags, notes), ""]) if "<" in text else text
    characters = classify(code_points(plain_text))
    columns = _describe_tokens(characters, _find_cuts(characters), note_starts)
    keys = slice_keys(characters.lower, columns.starts, columns.ends)
    return Tokens(text, plain_text, characters.lower, note_starts, keys, *columns)


@inline
def _is_alphanumeric(kind: int) -> bool:
    return Kind.LOWER <= kind <= Kind.DIGIT


@inline
def _is_space(kind: int) -> bool:
    return kind <= Kind.LINE_END


@jit
def _find_cuts(characters: Characters) -> Array:
    """Flag the characters at which a token starts."""
    kinds = characters.kinds
    cuts = np.zeros(len(kinds), np.bool_)
    in_word = False
    has_apostrophe = False  # since the last white space
    for index, kind in enumerate(kinds):
        if _is_alphanumeric(kind):
            cuts[index] = not in_word
            in_word = True
        elif _is_space(kind):
            if has_apostrophe:
                _cut_clitics(characters, index, cuts)
            in_word = False
            has_apostrophe = False
        elif kind == Kind.APOSTROPHE and in_word:
            has_apostrophe = True
        else:
            is_decimal_point = kind == Kind.DOT and kinds[index - 1] == Kind.DIGIT and kinds[index + 1] == Kind.DIGIT
            if not is_decimal_point:
                cuts[index] = True
                in_word = False
    return cuts


@jit
def _cut_clitics(characters: Characters, end: int, cuts: Array) -> None:
    """Peel marks and clitics off the text before a space. Any other apostrophe, as in O'Brien, stays in its word."""
    while end > 0 and not _is_space(characters.kinds[end - 1]):
        length = _final_clitic_length(characters, end) if _is_alphanumeric(characters.kinds[end - 1]) else 1
        if not length:
            return
        end -= length
        cuts[end] = True


@jit
def _final_clitic_length(characters: Characters, end: int) -> int:
    for clitic, length in enumerate(_CLITIC_LENGTHS):
        start = end - length
        follows_word = start > 0 and _is_alphanumeric(characters.kinds[start - 1])
        if follows_word and np.array_equal(characters.lower[start:end], _CLITIC_CODES[clitic, :length]):
            return length
    return 0


@inline
def _gap_between(kinds: Array, lower: Array, start: int, end: int) -> int:
    line_ends = 0
    width = 0
    for index in range(start, end):
        if kinds[index] != Kind.LINE_END:
            if lower[index] != _NO_WIDTH:
                width += 2 if lower[index] == _TAB else 1
        elif not (lower[index] == _CARRIAGE_RETURN and lower[index + 1] == _LINE_FEED):
            line_ends += 1
    if line_ends:
        return Gap.NEW_LINE if line_ends == 1 else Gap.BLANK_LINE
    if width:
        return Gap.SPACED if width == 1 else Gap.WIDE
    return Gap.JOINED


@inline
def _shape_of(kinds: Array, start: int, end: int) -> int:
    small = capitals = digits = 0
    for index in range(start, end):
        small += kinds[index] == Kind.LOWER
        capitals += kinds[index] == Kind.UPPER
        digits += kinds[index] == Kind.DIGIT
    if digits:
        return Shape.WITH_DIGITS if small + capitals else Shape.NUMBER
    if not capitals:
        return Shape.LOWER_CASE if small else Shape.PUNCTUATION
    if not small:
        return Shape.UPPER_CASE
    return Shape.TITLE_CASE if capitals == 1 and kinds[start] == Kind.UPPER else Shape.MIXED_CASE


@jit
def _describe_tokens(characters: Characters, cuts: Array, note_starts: Array) -> _Columns:
    kinds, lower = characters
    starts: Array = np.flatnonzero(cuts)
    ends = np.empty(len(starts), np.int64)
    shapes = np.empty(len(starts), np.uint8)
    gaps = np.empty(len(starts), np.uint8)
    marks = np.zeros(len(starts), np.uint32)
    notes = np.empty(len(starts), np.int32)
    note = -1
    end = 0
    for token, start in enumerate(starts):
        gaps[token] = _gap_between(kinds, lower, end, start)
        while start >= note_starts[note + 1]:
            note += 1
            gaps[token] = Gap.NEW_NOTE
        end = start + 1
        while not (_is_space(kinds[end]) or cuts[end]):
            end += 1
        ends[token] = end
        notes[token] = note
        shapes[token] = _shape_of(kinds, start, end)
        if shapes[token] == Shape.PUNCTUATION:
            marks[token] = lower[start]
    return _Columns(starts, ends, shapes, gaps, marks, notes)
