"""The coded answers to item 9 of the PHQ-9 and to the C-SSRS screener, and how their values are written."""

import re

import polars as pl

PHQ9_ITEM_9 = "44260-8"  # in LOINC
CSSRS_ITEMS = ("93246-7", "93247-5", "93248-3", "93249-1", "93250-9")  # from a wish to be dead to a plan
CSSRS_RISK = "93374-7"
LOINC_CODES = (PHQ9_ITEM_9, *CSSRS_ITEMS, CSSRS_RISK)
LOINC_OF_CONCEPTS = {"3043462": PHQ9_ITEM_9}  # in OMOP
IN_A_CODE = rf"(?:^|[/: ])({'|'.join(LOINC_CODES)})(?:$|[/ ])"

# A level of risk stands for the least item that leads to it.
_ANSWERS = {
    "no": 0, "n": 0, "false": 0, "yes": 1, "y": 1, "true": 1,
    "not at all": 0, "several days": 1, "more than half the days": 2, "nearly every day": 3,
    "45883172": 0, "45879886": 1, "45878994": 2, "45882010": 3,  # the same four as OMOP concepts
    "none": 0, "low": 1, "moderate": 3, "high": 4,
}  # fmt: skip
_HIGHEST = 5


def screen_in(code: str) -> str | None:
    """The LOINC code of the screen that an event's code stands for, if it does."""
    found = re.search(IN_A_CODE, code)
    return found[1] if found else None


def answer_value(*spellings: pl.Expr) -> pl.Expr:
    """The number of an answer, from the first of some columns that holds it as a number or in words."""
    values = []
    for spelling in spellings:
        words = spelling.cast(pl.String).str.to_lowercase().str.replace(r" risk$", "")
        number = words.cast(pl.Float64, strict=False)
        values.append(words.replace_strict(_ANSWERS, default=None, return_dtype=pl.Float64))
        values.append(pl.when(number.is_between(0, _HIGHEST)).then(number))
    return pl.coalesce(values)
