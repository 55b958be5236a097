"""The limits on input, and what a note's text must be."""

import re

from stressorkit.errors import InputError

LONGEST_NOTE = 20_000_000  # characters
MOST_MARKS = 1_500_000  # in one note; each is a token, and costs as much memory as a word
MOST_WORDS = 4_000_000
LONGEST_LINE = 150_000_000  # characters of a JSON record, which may carry scans beside its note
LARGEST_WORKBOOK = 500_000_000  # bytes, unpacked
LONGEST_STANDARD_INPUT = 300_000_000  # characters

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_NOT_MARKS = re.compile(r"[^\W_]+|\s+")


def without_surrogates(text: str) -> str:
    """The text, with any half of a cut emoji replaced in place, since no table can hold one."""
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def checked_text(text: object, name: str) -> str:
    """The text, if it is one that can be annotated."""
    if not isinstance(text, str):
        raise InputError(f"{name} is missing or is not a string.")
    if len(text) > LONGEST_NOTE:
        raise InputError(f"{name} is over the limit of {LONGEST_NOTE:,} characters. Split it into notes.")
    if len(text) > MOST_MARKS and len(_NOT_MARKS.sub("", text)) > MOST_MARKS:
        raise InputError(f"{name} is over the limit of {MOST_MARKS:,} punctuation marks. Split it into notes.")
    if len(text) > 2 * MOST_WORDS and len(text.split(maxsplit=MOST_WORDS)) > MOST_WORDS:
        raise InputError(f"{name} is over the limit of {MOST_WORDS:,} words. Split it into notes.")
    return without_surrogates(text)


def shown_id(note_id: str) -> str:
    """For a message. With the wrong column, an "id" could be a note."""
    return f"'{note_id}'" if re.fullmatch(r"\S{1,64}", note_id) else "(not shown, as it reads like text)"
