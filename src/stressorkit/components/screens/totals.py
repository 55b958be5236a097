"""The scores that follow an instrument's name, in prose or in a row of a table."""

import re
from datetime import date

from stressorkit.components.screens.results import Result
from stressorkit.components.screens.tables import row_results
from stressorkit.formats.instruments import InstrumentItem

_NOT_A_SCORE = (
    r"[\d:]|[.,)-]\d|/\d\d?/|/(?!(?:27|21|30|[3-6])\b)\d"
    r"|\s?(?:%|points? (?:lower|higher)|items?|weeks?|months?|days?|years?)"
)
_SCORE = rf"(?<![\d/])(?P<score>\d{{1,3}})(?!{_NOT_A_SCORE})"
_RANGE = r"\(?(?:range:? )?0 ?- ?\d\d?\)?"
_DATE = r"\(?\d\d?/\d\d?/\d{2,4}\)?"
_EARLIER_SCORE = r"from \d\d?|\d\d? ?(?:-+>|→)|\d\d? (?=to )"
_STEP_OF_TREND = r"\d\d? ?>(?= ?\d\d? ?(?:>|today|now))|(?:(?<=>)|(?<=> ))\d\d? ?>"  # 22 > 15 > 9, but not 14 > 10
_OCCASION = r"(?:day|week) (?:of|#?\d++)"
_REMARK = r"\([a-z ]{3,25}\)"
_LINKING_WORDS = (
    "total score scores scored of was is at now today this visit currently depression anxiety severity screen "
    "screening result remains still raw sum on admission intake discharge completed administered with a an came back "
    "positive negative elevated down up to improved increased decreased dropped rose fell read aloud done over by via "
    "phone online verbally self repeat repeated rescored updated baseline initial for teens morning afternoon evening"
).split()
_LINK = (
    rf"(?:{'|'.join(_LINKING_WORDS)}|{_DATE}|{_EARLIER_SCORE}|{_STEP_OF_TREND}|{_OCCASION}|{_RANGE}|{_REMARK})(?![a-z])"
)
_NUMBERS_AN_ITEM = r"(?<=\b[19])[.)] ?(?!item|q(?:uestion)? ?\d)[a-z]{2,}[^.]{0,200}[?:\t]"
_AFTER_NAME = re.compile(
    rf"(?i)(?:[ \t:=,(|)>.-]{{0,40}}?{_LINK}){{0,10}}[ \t:=,(|)>.-]{{0,60}}(?:\n(?=\d\d? ?[(,;]))?{_SCORE}"
    rf"(?!{_NUMBERS_AN_ITEM}| (?:for|on) (?:the )?(?:item|q|#|last|ninth))"
)
_TOTAL_LINE = re.compile(
    r"(?i)(?:\btotal(?: severity| raw| symptom)?(?: score)?|(?:\bthe |\bscreening |\n|\s{2}|\. )score)"
    rf"(?: {_RANGE})?(?: was| is| of|[ \t:=|.-])*+\s*{_SCORE}"
)
# Nursing homes' mood interview has so many lines that its total stands far from its name.
_SEVERITY_LINE = re.compile(rf"(?i)total severity score[ \t:=|.-]*+{_SCORE}")
_TREND = re.compile(r"(?i) ?(?:hx|history|trend|scores)\b")
_TODAYS_SCORE = re.compile(rf"(?i)[^\n.]{{0,80}}?\d[^\n.]{{0,16}}?\btoday[ :=]+(?:is |was )?{_SCORE}")
_SUM_OF_SCORES = re.compile(rf"[^\n.]{{0,15}}?\d(?:(?:[,+] ?|,? \d\d?[):] ?)\d){{5,11}}\W{{0,2}}= ?{_SCORE}")


def totals_after(
    text: str, name_end: int, stop: int, total: InstrumentItem, *, first: int, region_end: int, today: date | None
) -> list[Result]:
    """The total right after a name, or else on a line of its own before ``stop``; one per column, in a table."""
    match = _AFTER_NAME.match(text, name_end, stop) or _SUM_OF_SCORES.match(text, name_end, stop)
    if match is None or _TREND.match(text, name_end, stop):
        match = _TODAYS_SCORE.match(text, name_end, stop) or match or _TOTAL_LINE.search(text, name_end, stop)
    match = match or _SEVERITY_LINE.search(text, name_end, region_end)
    if match is None or total.values is None:
        return []
    return row_results(text, first, total, range(*match.span("score")), today)
