"""The notation shared by lexicons and patterns, expanded into plain phrases.

``(a|b c)`` gives alternatives, also inside a word, and ``(a)?`` is optional. ``<kin>`` is any word of a class, ``...``
is up to four words, and a backslash makes the next character literal.
"""

import re
from collections.abc import Collection

from stressorkit.errors import InputError, choices

# An expanded phrase spells a class as one word that starts with a letter no note uses.
CLASS_MARK = "ǂ"
ANY_WORD = "word"

_LONGEST_GAP = 4
_MOST_PHRASES = 20_000
_LONGEST_LINE = 5_000
_PIECE = re.compile(r"\(|\)\??|\||\.\.\.|(?:\\.?|(?!\.\.\.)[^()|\\])+")
_GAP = [" " + f"{CLASS_MARK}{ANY_WORD} " * count for count in range(_LONGEST_GAP + 1)]
_CLASS_OR_ESCAPE = re.compile(r"\\(.)|<(\w*)>|([<>])")


def expand(notation: str, classes: Collection[str]) -> list[str]:
    """Every phrase that a line stands for.

    >>> expand("evict(ed|ion) | (job)? loss", [])
    ['evicted', 'eviction', 'job loss', 'loss']
    """
    if len(notation) > _LONGEST_LINE:
        raise InputError(f"it is over {_LONGEST_LINE} characters long. Split it into several lines.")
    # Per open bracket: the texts of its finished alternatives, and the ways to spell the one being read.
    groups: list[tuple[list[str], list[str]]] = [([], [""])]
    for piece in _PIECE.findall(notation):
        finished, current = groups[-1]
        if piece == "(":
            groups.append(([], [""]))
        elif piece == "|":
            finished += current
            current[:] = [""]
            _check_count(len(finished))
        elif piece[0] == ")" and len(groups) > 1:
            groups.pop()
            _append(groups[-1][1], finished + current + [""] * (piece == ")?"))
        elif piece[0] == ")":
            raise InputError("a round bracket closes nothing. Write \\) for a literal one.")
        else:
            _append(current, _GAP if piece == "..." else [_spell(piece, classes)])
    if len(groups) > 1:
        raise InputError("a round bracket is never closed. Write \\( for a literal one.")
    phrases = [" ".join(text.split()).replace(" 's", "'s") for texts in groups[0] for text in texts]
    if not all(phrases):
        raise InputError("it can match no words at all. Make at least one word required.")
    return phrases


def literal(text: str) -> str:
    """The notation that stands for exactly this text."""
    return re.sub(r'[\\()|<>.#"]', r"\\\g<0>", " ".join(text.split()))


def _append(texts: list[str], endings: list[str]) -> None:
    _check_count(len(texts) * len(endings))
    texts[:] = [text + ending for text in texts for ending in endings]


def _check_count(count: int) -> None:
    if count > _MOST_PHRASES:
        raise InputError(f"it stands for more than {_MOST_PHRASES} phrases. Use fewer alternatives, or a word class.")


def _spell(text: str, classes: Collection[str]) -> str:
    def replace(match: re.Match[str]) -> str:
        escaped, name, stray = match.groups()
        if stray:
            raise InputError("an angle bracket is unmatched. Write \\< or \\> for a literal one.")
        if name is not None and name not in classes:
            raise InputError(f"<{name}> is not a word class. {choices(name, classes)}")
        return escaped or f" {CLASS_MARK}{name} "

    return _CLASS_OR_ESCAPE.sub(replace, text)
