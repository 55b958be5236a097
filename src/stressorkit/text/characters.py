"""What each code point is to the tokenizer, and the plain and lower-case forms that it stands for."""

import numpy as np

from stressorkit.compiled import Array, jit

SPACE, LINE_END, LOWER, UPPER, DIGIT, DOT, APOSTROPHE, MARK = range(8)

_TABLE_SIZE = 0x10000  # all beyond it, emoji above all, are marks
_LOOK_ALIKES = {"'": "‘’‛ʼ′´`", '"': "“”„‟″", "-": "‐‑‒–—−", " ": "\u200b\ufeff\u2060\0"}


def _tables() -> tuple[Array, Array]:
    plain = np.arange(_TABLE_SIZE, dtype=np.uint32)
    for ascii_form, variants in _LOOK_ALIKES.items():
        plain[[ord(variant) for variant in variants]] = ord(ascii_form)
    characters = plain.view("U1")
    kinds = np.full(_TABLE_SIZE, MARK, np.uint8)
    kinds[np.strings.isalpha(characters)] = LOWER
    kinds[0x300:0x370] = LOWER  # combining accents belong to their letter
    kinds[np.strings.isupper(characters)] = UPPER
    kinds[np.strings.isdecimal(characters)] = DIGIT
    kinds[np.strings.isspace(characters)] = SPACE
    kinds[[ord(end) for end in "\n\r\v\f\x85\u2028\u2029"]] = LINE_END
    kinds[plain == ord(".")] = DOT
    kinds[plain == ord("'")] = APOSTROPHE
    lower = plain.copy()
    lower[kinds == UPPER] = [ord(chr(code).lower()[0]) for code in plain[kinds == UPPER]]
    return kinds, lower


_KINDS, _LOWER = _tables()


@jit
def _look_up(codes: Array, kind_table: Array, lower_table: Array) -> tuple[Array, Array]:
    kinds, lower = np.empty(len(codes), np.uint8), np.empty(len(codes), np.uint32)
    for index, code in enumerate(codes):
        known = code < _TABLE_SIZE
        kinds[index] = kind_table[code] if known else MARK
        lower[index] = lower_table[code] if known else code
    return kinds, lower


def classify(codes: Array) -> tuple[Array, Array]:
    """Each code point's kind, and its lower-case form with quotes and dashes made plain."""
    return _look_up(codes, _KINDS, _LOWER)
