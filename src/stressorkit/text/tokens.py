"""Splitting a batch of notes into tokens."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.keys import code_points, slice_keys
from stressorkit.text.characters import APOSTROPHE, DIGIT, DOT, LINE_END, LOWER, UPPER, classify
from stressorkit.text.chunks import CLITICS, split_chunk

# What lies before a token.
JOINED, SPACED, WIDE, NEW_LINE, BLANK_LINE, NEW_NOTE = range(6)
# A token's shape. Those up to NUMBER are words.
LOWER_CASE, TITLE_CASE, UPPER_CASE, MIXED_CASE, WITH_DIGITS, NUMBER, PUNCTUATION = range(7)

_LONGEST_CHUNK = 64  # spaCy takes quadratic time on a chunk, and no contraction is this long
_CARRIAGE_RETURN, _LINE_FEED, _TAB = (ord(character) for character in "\r\n\t")
# Per clitic: the letters before its apostrophe, its length, and its code points.
_CLITICS = np.array([[one.index("'"), len(one), *map(ord, one.ljust(3))] for one in CLITICS])


@dataclass(frozen=True)
class Tokens:
    """The tokens of a batch. Offsets point into ``text``, which is the notes with one line end after each."""

    text: str
    lower: Array  # the text's code points in lower case
    note_starts: Array
    starts: Array
    ends: Array
    keys: Array  # of the lower-case form
    shapes: Array
    gaps: Array
    marks: Array  # the code point of a punctuation token, else 0
    notes: Array

    def __len__(self) -> int:
        return len(self.starts)

    def slices(self, first: Array, stop: Array) -> list[str]:
        """The text of each run of tokens."""
        text = self.text
        return [text[a:b] for a, b in zip(self.starts[first].tolist(), self.ends[stop - 1].tolist(), strict=True)]

    def words(self, first: int, stop: int) -> list[str]:
        """The lower-case form of each token of one run."""
        base = self.starts[first]
        text = _decode(self.lower[base : self.ends[stop - 1]])
        bounds = zip((self.starts[first:stop] - base).tolist(), (self.ends[first:stop] - base).tolist(), strict=True)
        return [text[start:end] for start, end in bounds]


def tokenize(notes: Sequence[str]) -> Tokens:
    text = "\n".join([*notes, ""])
    note_starts = np.cumsum([0, *(len(note) + 1 for note in notes)])
    kinds, lower = classify(code_points(text))
    cuts, hard_chunks = _cut_plain_chunks(kinds, lower)
    cuts[[start + cut for start, end in hard_chunks.tolist() for cut in split_chunk(_decode(lower[start:end]))]] = True
    starts, ends, shapes, gaps, marks, note_of = _read_tokens(kinds, lower, cuts, note_starts)
    return Tokens(text, lower, note_starts, starts, ends, slice_keys(lower, starts, ends), shapes, gaps, marks, note_of)


def _decode(codes: Array) -> str:
    return codes.tobytes().decode("utf-32-le", "replace")


@inline
def _is_word(kind: int) -> bool:
    return LOWER <= kind <= DIGIT


@jit
def _final_clitic(kinds: Array, lower: Array, apostrophe: int) -> int:
    """Where the clitic around an apostrophe starts, if one ends the chunk; else -1."""
    for row in range(len(_CLITICS)):
        clitic = _CLITICS[row]
        start = apostrophe - clitic[0]
        end = start + clitic[1]
        if end < len(kinds) and kinds[end] <= LINE_END and (lower[start:end] == clitic[2 : 2 + clitic[1]]).all():
            return start
    return -1


@jit
def _cut_plain_chunks(kinds: Array, lower: Array) -> tuple[Array, Array]:
    """Mark where tokens start, and list the whitespace-delimited chunks that are left to spaCy."""
    cuts = np.zeros(len(kinds), np.bool_)
    hard = np.empty((len(kinds) // 3 + 1, 2), np.int64)
    count, start, is_hard, in_word = 0, 0, False, False
    for index, kind in enumerate(kinds):
        if _is_word(kind):
            cuts[index], in_word = not in_word, True
        elif kind <= LINE_END:
            if is_hard and index - start <= _LONGEST_CHUNK:
                cuts[start:index] = False
                hard[count, 0], hard[count, 1] = start, index
                count += 1
            start, is_hard, in_word = index + 1, False, False
        elif kind == APOSTROPHE and in_word:
            clitic = _final_clitic(kinds, lower, index)
            cuts[index if clitic < 0 else clitic] = True
            is_hard |= clitic < 0
        elif not (kind == DOT and kinds[index - 1] == DIGIT and kinds[index + 1] == DIGIT):
            cuts[index], in_word = True, False
    return cuts, hard[:count]


@inline
def _gap(kinds: Array, lower: Array, start: int, end: int) -> int:
    line_ends, width = 0, 0
    for index in range(start, end):
        if kinds[index] != LINE_END:
            width += 2 if lower[index] == _TAB else 1
        elif not (lower[index] == _CARRIAGE_RETURN and lower[index + 1] == _LINE_FEED):
            line_ends += 1
    return WIDE + min(line_ends, 2) if line_ends else min(width, WIDE)


@inline
def _shape(kinds: Array, start: int, end: int) -> int:
    lower, upper, digits = 0, 0, 0
    for index in range(start, end):
        lower += kinds[index] == LOWER
        upper += kinds[index] == UPPER
        digits += kinds[index] == DIGIT
    if digits:
        return WITH_DIGITS if lower + upper else NUMBER
    if not upper:
        return LOWER_CASE if lower else PUNCTUATION
    if not lower:
        return UPPER_CASE
    return TITLE_CASE if upper == 1 and kinds[start] == UPPER else MIXED_CASE


@jit
def _read_tokens(kinds: Array, lower: Array, cuts: Array, note_starts: Array) -> tuple[Array, ...]:
    starts: Array = np.flatnonzero(cuts)
    count = len(starts)
    ends, marks, notes = np.empty(count, np.int64), np.zeros(count, np.uint32), np.empty(count, np.int32)
    shapes, gaps = np.empty(count, np.uint8), np.empty(count, np.uint8)
    note, end = -1, 0
    for token, start in enumerate(starts):
        gaps[token] = _gap(kinds, lower, end, start)
        while start >= note_starts[note + 1]:
            note, gaps[token] = note + 1, NEW_NOTE
        end = start + 1
        while kinds[end] > LINE_END and not cuts[end]:
            end += 1
        ends[token], shapes[token], notes[token] = end, _shape(kinds, start, end), note
        if shapes[token] == PUNCTUATION:
            marks[token] = lower[start]
    return starts, ends, shapes, gaps, marks, notes
