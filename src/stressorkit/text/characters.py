"""What each code point is to the tokenizer, and the plain and lower-case form that it stands for."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array, jit


class Kind(IntEnum):
    """The order matters: white space comes first, and then what words are made of."""

    SPACE = 0
    LINE_END = 1
    LOWER = 2
    UPPER = 3
    DIGIT = 4
    DOT = 5
    APOSTROPHE = 6
    MARK = 7


class Characters(NamedTuple):
    """One entry per code point."""

    kinds: Array
    lower: Array  # in lower case, with quotes and dashes made plain


_TABLE_SIZE = 0x10000  # all beyond it, emoji above all, are marks
_LOOK_ALIKES = {"'": "‘’‛ʼ′´`", '"': "“”„‟″", "-": "‐‑‒–—−", " ": "\u200b\ufeff\u2060\0"}


def _build_table() -> Characters:
    plain = np.arange(_TABLE_SIZE, dtype=np.uint32)
    for ascii_form, variants in _LOOK_ALIKES.items():
        plain[[ord(variant) for variant in variants]] = ord(ascii_form)
    characters = plain.view("U1")
    kinds = np.full(_TABLE_SIZE, Kind.MARK, np.uint8)
    kinds[np.strings.isalpha(characters)] = Kind.LOWER
    kinds[0x300:0x370] = Kind.LOWER  # combining accents belong to their letter
    kinds[np.strings.isupper(characters)] = Kind.UPPER
    kinds[np.strings.isdecimal(characters)] = Kind.DIGIT
    kinds[np.strings.isspace(characters)] = Kind.SPACE
    kinds[[ord(end) for end in "\n\r\v\f\x85\u2028\u2029"]] = Kind.LINE_END
    kinds[plain == ord(".")] = Kind.DOT
    kinds[plain == ord("'")] = Kind.APOSTROPHE
    lower = plain.copy()
    lower[kinds == Kind.UPPER] = [ord(chr(code).lower()[0]) for code in plain[kinds == Kind.UPPER]]
    return Characters(kinds, lower)


_TABLE = _build_table()


def classify(codes: Array) -> Characters:
    """Look up the kind and the lower-case form of each code point."""
    return _look_up(codes, _TABLE)


@jit
def _look_up(codes: Array, table: Characters) -> Characters:
    kinds = np.empty(len(codes), np.uint8)
    lower = np.empty(len(codes), np.uint32)
    for index, code in enumerate(codes):
        if code < _TABLE_SIZE:
            kinds[index] = table.kinds[code]
            lower[index] = table.lower[code]
        else:
            kinds[index] = Kind.MARK
            lower[index] = code
    return Characters(kinds, lower)
