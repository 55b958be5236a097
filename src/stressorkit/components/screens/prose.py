"""The items that a sentence gives after an instrument's name, as in "item 9 = 2" or "yes to 1-3, no to 4 and 5"."""

import re
from collections.abc import Iterator, Mapping

from stressorkit.components.screens.items import holds_words_of, item_of, value_of
from stressorkit.components.screens.results import Result
from stressorkit.formats.instruments import OPENING, TOTAL, InstrumentItem

_REACH = 260  # characters after the name
_REACH_OF_LIST = 1000  # for items that are spelt out one after another
_MOST_GAP = 90  # characters between one answer and the next item
_NUMBER_OF_WORD = {"nine": "9", "ninth": "9", "9th": "9", "ten": "10", "tenth": "10", "i": "9"}  # lettered from a

_ITEM = (
    r"(?:(?:\b(?:item|question|q|i)\s?#?\s?|#)(?P<number>\d\d?|nine|ten|(?<=item )i)\b\)?"
    r"|(?:\((?=9:)|\b8[.):] ?\d,? +)(?P<listed>9)[.):]"  # (9: 1), or 8. 0  9. 1
    r"|\b(?P<ordinal>ninth|9th|tenth|last|final)\s(?:item|question|q\b)"
    r"|\b(?P<words>(?:[a-z-]+ ){0,2}[a-z-]+) (?:item|question)(?! ?#? ?(?:9|nine)))"
)
_SCORE = r"\d(?!\.?\d|/\d\d)|(?:zero|one|two|three)\b"
_WORDED = "not at all|several days|more than half the days|nearly every day|never|hardly ever|sometimes"
_ANSWER = rf"(?P<answer>{_SCORE}|(?:{_WORDED}|yes|no|neg(?:ative)?|positive|denied|nil|not endorsed)\b)"
_LINKS = r"""(?:[\s:=,"“]|was|is|scored|score|marked|rated|answered|today|of|at|a\b|- )*+"""
_TOPIC = (
    r"(?: ?\([^()]{0,60}\)|,? (?:thoughts|better off|self.harm|suicid|si\b)[a-z /,-]{0,80}?(?=[:=\t]| \d(?! ?[a-z])))?"
)
_ITEM_THEN_ANSWER = re.compile(rf"(?i){_ITEM}{_TOPIC}{_LINKS}{_ANSWER}")
_ANSWER_THEN_ITEM = re.compile(
    rf"(?i)(?<![\w/.-])(?P<answer>{_SCORE}|denied|did not endorse)\s(?:(?:on|for|to)\s)?(?:the\s)?{_ITEM}"
)
_ALL_SCORES = re.compile(r"(?<![\d,])\d(?:[, ] ?\d){5,11}(?![\d,])")

_LABELLED_SCORE = re.compile(
    rf"(?i)(?<![a-z])(?P<words>[a-z][a-z ,/'-]{{2,100}}?)[ :=]+(?P<answer>{_SCORE}|{_WORDED})(?= ?[,;|).\n]|\s\s|$)"
)
_LEAST_LISTED = 3  # items; with fewer, "sleep 3" need not be one

# Yes-or-no items, several of which can share an answer
_NUMBERS = r"(?:items?\s|questions?\s)?q?\d(?![\d/.]\d)(?:\s?(?:,|&|and|-|to|thru|through)\s?q?\d(?![\d/.]\d))*"
_YES_OR_NO = r"(?P<answer>yes|no|y|n|neg(?:ative)?|pos(?:itive)?|(?:not |never )?endorsed)\b(?!/a)"
_TO_ITEMS = r"\s(?:to|on|for)\s(?:all (?:of )?)?|(?<=highest yes)[ :=]+"  # yes to 1-3; highest yes = Q3
_SHARED_ANSWER = re.compile(rf"(?i)\b{_YES_OR_NO}(?:{_TO_ITEMS})(?P<numbers>{_NUMBERS})\b")
_NUMBERED_ANSWER = re.compile(
    rf"(?i)(?<![\w/])(?P<numbers>{_NUMBERS})\b(?! ?(?:mo|day|week|wk|year|yr|hour))"
    rf"[\s.):=-]{{1,3}}(?:[a-z]+[\s?:-]{{1,3}}){{0,6}}?{_YES_OR_NO}"
)
_WORDED_ITEM = re.compile(
    rf"(?i)(?P<words>(?:[a-z-]+ ){{0,5}}?[a-z]+)[\s?:=-]{{1,3}}{_YES_OR_NO}(?=\s?[/;,.]|\s\s|\s?$)"
)
_ALL_DENIED = re.compile(
    r"(?i)(?:[\s:,()-]|screen\w*|since last \w+|today|was|is|result|completed|done)*+"
    r"(?:all (?:items |questions )?)?(?P<answer>neg(?:ative)?|no(?= to all|[.,;]))\b"
)
_RANGE = re.compile(r"(?i)(\d)\s?(?:-|to|thru|through)\s?q?(\d)")
_GATE_ITEMS = ("1", "2")  # a negative screen has asked at least these


def items_in_prose(text: str, name_end: int, stop: int, items: Mapping[str, InstrumentItem]) -> Iterator[Result]:
    """The results that follow the name, with no long gap between them."""
    near = min(stop, name_end + _REACH)
    if "1" in items and items["1"].values == range(2):
        found = list(_yes_or_no_items(text, name_end, near, items))
    else:
        numbered = list(_scored_items(text, name_end, near, items))
        listed = _listed_items(text, name_end, min(stop, name_end + _REACH_OF_LIST), items)
        given = [item for _, item, _ in numbered]
        found = numbered + [(first, item, answer) for first, item, answer in listed if item not in given]
    reached = name_end
    for first, item, match_span in sorted(found, key=lambda score: score[0]):
        if first > reached + _MOST_GAP:
            return
        reached = max(reached, match_span[1])
        yield Result(item, *match_span, value_of(item, text[slice(*match_span)]))


_Found = Iterator[tuple[int, InstrumentItem, tuple[int, int]]]  # where the words start, the item, and its answer's span


def _scored_items(text: str, start: int, stop: int, items: Mapping[str, InstrumentItem]) -> _Found:
    numbered = [name for name in items if name.isdecimal()]
    taken = set()
    for pattern in (_ITEM_THEN_ANSWER, _ANSWER_THEN_ITEM):
        for match in pattern.finditer(text, start, stop):
            if match["words"]:
                item = item_of(match["words"], items)
            else:
                written = (match["number"] or match["listed"] or match["ordinal"]).lower()
                is_last = written in ("last", "final") and numbered
                item = items.get(numbered[-1] if is_last else _NUMBER_OF_WORD.get(written, written))
            is_the_total = pattern is _ANSWER_THEN_ITEM and not text[start : match.start()].strip(" :=")
            if item and item.item not in taken and not is_the_total:
                taken.add(item.item)
                yield match.start(), item, match.span("answer")
    if (row := _ALL_SCORES.search(text, start, stop)) and not taken:
        scores = list(re.compile(r"\d").finditer(text, *row.span()))
        if len(scores) == len(numbered):
            yield from ((row.start(), items[name], score.span()) for name, score in zip(numbered, scores, strict=True))


def _listed_items(text: str, start: int, stop: int, items: Mapping[str, InstrumentItem]) -> _Found:
    """Scores that follow their items' key words, as in "sleep 2, energy 1, appetite 0"."""
    found = {}
    is_unmistakable = False
    reached = start
    while (match := _LABELLED_SCORE.search(text, reached, stop)) and match.start() <= reached + _MOST_GAP:
        reached = match.end()
        if (item := item_of(match["words"], items)) and item.item not in found:
            found[item.item] = match.start(), item, match.span("answer")
            is_unmistakable |= OPENING in items and holds_words_of(items[OPENING], match["words"])
    if is_unmistakable or len(found) >= _LEAST_LISTED:
        yield from found.values()


def _yes_or_no_items(text: str, start: int, stop: int, items: Mapping[str, InstrumentItem]) -> _Found:
    matches = list(_SHARED_ANSWER.finditer(text, start, stop)) or list(_NUMBERED_ANSWER.finditer(text, start, stop))
    for match in matches:
        for number in _numbers_in(match["numbers"]):
            if number in items:
                yield match.start(), items[number], match.span("answer")
    if matches:
        return
    if (denial := _ALL_DENIED.match(text, start, stop)) and items[TOTAL].values is None and "6" in items:
        yield from ((start, items[name], denial.span("answer")) for name in _GATE_ITEMS)
    line_end = text.find("\n", start, stop)
    for match in _WORDED_ITEM.finditer(text, start, stop if line_end < 0 else line_end):
        if item := item_of(match["words"], items):
            yield match.start(), item, match.span("answer")


def _numbers_in(written: str) -> list[str]:
    spelled_out = _RANGE.sub(lambda match: " ".join(map(str, range(int(match[1]), int(match[2]) + 1))), written)
    return re.findall(r"\d", spelled_out)
