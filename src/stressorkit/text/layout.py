"""How tokens look and how they are set on the page: what the compiled loops know of them."""

from enum import IntEnum
from typing import NamedTuple

from stressorkit.compiled import Array, inline


class Gap(IntEnum):
    """What lies before a token, from the narrowest to the widest."""

    JOINED = 0
    SPACED = 1
    WIDE = 2  # a tab or several spaces, which may be a flattened line end
    NEW_LINE = 3
    BLANK_LINE = 4
    NEW_NOTE = 5


class Shape(IntEnum):
    """What a token is made of. Those before ``NUMBER`` hold a letter."""

    LOWER_CASE = 0
    TITLE_CASE = 1
    UPPER_CASE = 2
    MIXED_CASE = 3
    WITH_DIGITS = 4
    NUMBER = 5
    PUNCTUATION = 6


class Mark(IntEnum):
    """The code points of the punctuation that the rules name."""

    NONE = 0  # the token is a word or a number
    COLON = ord(":")
    COMMA = ord(",")
    SEMICOLON = ord(";")
    FULL_STOP = ord(".")
    QUESTION_MARK = ord("?")
    EXCLAMATION_MARK = ord("!")
    SLASH = ord("/")
    HYPHEN = ord("-")
    OPEN_BRACKET = ord("(")
    CLOSE_BRACKET = ord(")")


class Role(IntEnum):
    """What a word can do in a sentence, as flags. Numba compiles ``IntEnum``, but not ``IntFlag``."""

    ABBREVIATION = 1  # its full stop ends no sentence
    ANSWER = 2  # yes, no
    NEEDS_MORE = 4  # no sentence ends in it: the, of, and
    LEADS_IN = 8  # it may stand before a phrase without being part of it: her, very
    VERB = 16
    JOINS = 32  # and, or
    OPENS_CLAUSE = 64  # because, who


class Layout(NamedTuple):
    """One entry per token."""

    starts: Array
    ends: Array
    shapes: Array
    gaps: Array
    marks: Array
    roles: Array


@inline
def has_role(layout: Layout, token: int, role: int) -> bool:
    """Whether the token's word has the role, or any of several."""
    return layout.roles[token] & role != 0


@inline
def is_in_time(layout: Layout, colon: int) -> bool:
    """Whether a colon is that of 10:30 or 1:1."""
    after = colon + 1
    if after >= len(layout.gaps) or layout.gaps[after] != Gap.JOINED:
        return False
    return layout.shapes[colon - 1] == Shape.NUMBER and layout.shapes[after] == Shape.NUMBER


@inline
def separates_list(layout: Layout, token: int) -> bool:
    """Whether the token is one that stands between the members of a list."""
    return layout.marks[token] in (Mark.COMMA, Mark.SEMICOLON, Mark.SLASH) or has_role(layout, token, Role.JOINS)
