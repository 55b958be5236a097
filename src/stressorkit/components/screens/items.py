"""Which item of an instrument a form's label is, and what its answer is worth."""

import re
from collections.abc import Mapping

from stressorkit.formats.instruments import OPENING, TOTAL, InstrumentItem
from stressorkit.text.forms.items import Answer

_NUMBERED = re.compile(r"(?i)\W*(?:item|question|q)? ?#?(\d\d?)[a-z]?\b")
_LEADING_NUMBER = re.compile(r"\(?(\d{1,3})\b")
_ITEM_ON_THOUGHTS = "9"
_SMALL_NUMBERS = ("zero", "one", "two", "three")
_YES_WORDS = ("yes", "y", "pos", "positive", "endorsed")
_NO_WORDS = ("no", "n", "neg", "negative", "nil", "none", "denied", "did not endorse", "not endorsed", "never endorsed")
_NOT_WORDS = re.compile(r"[^\w/']+")


def holds_words_of(item: InstrumentItem, label: str) -> bool:
    """Whether a label holds one of the item's phrases."""
    words = _plain_words(label)
    return any(f" {phrase} " in words for phrase in item.phrases)


def _plain_words(label: str) -> str:
    return f" {_NOT_WORDS.sub(' ', label.lower())} "


def item_of(label: str, items: Mapping[str, InstrumentItem]) -> InstrumentItem | None:
    """The item whose key words the label holds, or else the one with its number.

    Of several, the label's number decides. Otherwise the last does, as later questions repeat earlier words.
    """
    words = _plain_words(label)
    asked = (item for name, item in items.items() if name not in (TOTAL, OPENING))
    named = [candidate for candidate in asked if any(f" {phrase} " in words for phrase in candidate.phrases)]
    if " attempt" in words:  # no item on thoughts is meant, though it shares the word "suicide"
        named = [candidate for candidate in named if candidate.item != _ITEM_ON_THOUGHTS]
    numbered = _NUMBERED.match(label)
    number = numbered[1] if numbered else None
    with_number = [candidate for candidate in named if candidate.item.split()[0] == number]
    if with_number or named:
        return (with_number or named)[-1]
    is_only_a_number = numbered is not None and numbered.end() >= len(label.rstrip(".) "))
    return items.get(number) if number and is_only_a_number else None


def value_of(item: InstrumentItem, written: str, answer: Answer = Answer.NONE) -> int | None:
    """The value of a number, of one of the item's own answers, or of a yes or no, which a form may have settled."""
    word = written.lower()
    if number := _LEADING_NUMBER.match(written):
        return number_in_range(item, number[1])
    if word in _SMALL_NUMBERS:
        return number_in_range(item, str(_SMALL_NUMBERS.index(word)))
    if (value := _value_of_words(item, written)) is not None:
        return value
    if answer == Answer.NO or word in _NO_WORDS:
        return number_in_range(item, "0")
    return 1 if (answer == Answer.YES or word in _YES_WORDS) and item.values == range(2) else None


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
