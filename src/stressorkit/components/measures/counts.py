"""How many times the text says that something happened."""

import re

from stressorkit.components.measures.numbers import NUMBER, value_of

_WORDS = {"once": 1, "twice": 2, "single": 1, "only": 1, "both": 2}
_NOT_A_COUNT = r"(?! ?(?:years?|yrs?|y\b|months?|mos?\b|weeks?|wks?|days?|d\b|hours?|tab|pill|mg|x ?\d))"
_QUALIFIER = (
    "prior|previous|prev|past|earlier|lifetime|serious|known|other|separate|more|remote|documented|reported|suicide"
    "|total|of (?:his|her|your|their)"
)
_QUALIFIERS = rf"(?:(?:{_QUALIFIER}),? )*"
_BEFORE = re.compile(rf"(?<![#/.\w])(?<!age )(?<!at )(?P<count>{NUMBER}|single|only|both)(?: ?x)? {_QUALIFIERS}$")
_AT_START = re.compile(rf"(?P<count>{NUMBER}) {_QUALIFIERS}(?:attempt|overdose|sas?\b)")
_AS_ANSWER = r"^(?:[^.:\t\d]{0,25}[:?\t]| {2}|\s?\.{3,})\s*(?:yes\W+)?|(?:number|how many)[\w ]{0,12}[:?]\s*"
_CLOSE_BY = r"(?:\W*|(?:, \w+)+, |(?:(?!  )[^,;])*?)"  # with no other statement between
_AFTER = re.compile(
    r"\b(?P<word>once|twice)\b(?! (?:a|per|daily|weekly|again|more|s?he|the)\b)"
    rf"|^{_CLOSE_BY}(?:\bx|×) ?(?![6-8]\d)(?P<crossed>{NUMBER}){_NOT_A_COUNT}"  # X60 to X84 are codes
    rf"|\b(?P<counted>{NUMBER}) ?(?:times?\b|x\b(?! ?\d|\s(?:tab|pill))|(?:separate )?occasions)"
    rf"|^ ?\((?P<bracketed>\d)\)"
    rf"|(?:{_AS_ANSWER})(?P<answer>{NUMBER}){_NOT_A_COUNT}"
)
_DAY_OF_MONTH = re.compile(r"\b(?:(?:jan|feb|apr|aug|sep|oct|nov|dec)[a-z]*|march|may|ju(?:ne?|ly?))\.? \d\d? $")
_INSIDE = re.compile(r"\b(once|twice)\b")
_ACT = re.compile(r"attempt|overdose|\b(?:sa|od)s?\b")
_REACH = 60  # characters


def count_of(before: str, mention: str, after: str) -> int | None:
    """From a mention and the lower-case text on each side of it, up to its neighbours."""
    is_item_number = before.strip().isdecimal() and not _ACT.search(mention)
    is_no_count = is_item_number or _DAY_OF_MONTH.search(before[-_REACH:])
    match = (
        _AT_START.match(mention)
        or (None if is_no_count else _BEFORE.search(before[-_REACH:]))
        or _AFTER.search(after[:_REACH])
        or _INSIDE.search(mention)
    )
    if match is None:
        return None
    written = next(group for group in match.groups() if group)
    return _WORDS.get(written) or value_of(written) or None
