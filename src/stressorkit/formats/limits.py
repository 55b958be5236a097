"""What a note's text must be."""

import re

from stressorkit.errors import InputError

LONGEST_NOTE = 20_000_000  # characters

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


def checked_text(text: object, name: str) -> str:
    """The text, with any half of a cut emoji replaced in place, since no table can hold one."""
    if not isinstance(text, str):
        raise InputError(f"{name} is missing or is not a string.")
    if len(text) > LONGEST_NOTE:
        raise InputError(f"{name} has {len(text):,} characters; the limit is {LONGEST_NOTE:,}. Split it into notes.")
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def shown_id(note_id: str) -> str:
    """For a message. With the wrong column, an "id" could be a note."""
    return f"'{note_id}'" if re.fullmatch(r"\S{1,64}", note_id) else "(not shown, as it reads like text)"
