"""Which item of an instrument a form's label is, and what its answer is worth."""

import re
from collections.abc import Mapping

from stressorkit.formats.instruments import TOTAL, InstrumentItem
from stressorkit.text.forms.items import Answer

_NUMBERED = re.compile(r"(?i)\W*(?:item|question|q)? ?#?(\d\d?)[a-z]?\b")
_LEADING_NUMBER = re.compile(r"\(?(\d\d?)\b")
_NOT_WORDS = re.compile(r"[^\w/']+")


def item_of(label: str, items: Mapping[str, InstrumentItem]) -> InstrumentItem | None:
    """The item whose key words the label holds, or else the one with its number.

    Of several, the label's number decides. Otherwise the last does, as later questions repeat earlier words.
    """
    words = f" {_NOT_WORDS.sub(' ', label.lower())} "
    named = [
        one for name, one in items.items() if name != TOTAL and any(f" {phrase} " in words for phrase in one.phrases)
    ]
    numbered = _NUMBERED.match(label)
    number = numbered[1] if numbered else None
    with_number = [one for one in named if one.item.split()[0] == number]
    if with_number or named:
        return (with_number or named)[-1]
    is_only_a_number = numbered is not None and numbered.end() >= len(label.rstrip(".) "))
    return items.get(number) if number and is_only_a_number else None


def value_of_cell(item: InstrumentItem, written: str, answer: Answer) -> int | None:
    """The value of an answer on a form."""
    if number := _LEADING_NUMBER.match(written):
        return number_in_range(item, number[1])
    if (value := value_of(item, written)) is not None:
        return value
    if answer == Answer.NO:
        return number_in_range(item, "0")
    return 1 if answer == Answer.YES and item.values == range(2) else None


def value_of(item: InstrumentItem, answer: str) -> int | None:
    """The value of a number, of one of the item's own answers, or of a yes or no."""
    if answer.isdecimal():
        return number_in_range(item, answer)
    if (value := _value_of_words(item, answer)) is not None:
        return value
    if answer.lower() in ("no", "negative"):
        return number_in_range(item, "0")
    return 1 if item.values == range(2) and answer.lower() in ("yes", "positive") else None


def number_in_range(item: InstrumentItem, written: str) -> int | None:
    """A number as the item's value. One out of range is no value."""
    return int(written) if item.values and written.isdecimal() and int(written) in item.values else None


def _value_of_words(item: InstrumentItem, answer: str) -> int | None:
    """The value of the longest of the item's worded answers that the text holds."""
    lower = " ".join(answer.lower().split())
    held = [words for words in item.value_of_answer if re.search(rf"\b{re.escape(words)}\b", lower)]
    if not held:
        return None
    longest = max(held, key=len)
    return None if "not" in lower.split() and "not" not in longest.split() else item.value_of_answer[longest]
