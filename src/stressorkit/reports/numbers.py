"""How figures and lists are shown, on a page and on a terminal alike."""

import math
from collections.abc import Iterable

MISSING = "–"


def count(value: int | None) -> str:
    """With commas between thousands, or a dash for None."""
    return MISSING if value is None else f"{value:,}"


def counted(value: int, noun: str) -> str:
    """As in "1 model" and "1,200 notes"."""
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def listed(words: Iterable[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def decimal(value: float | None, places: int = 2) -> str:
    """To so many places, or a dash for None and NaN."""
    return MISSING if value is None or math.isnan(value) else f"{value:.{places}f}"


def p_value(value: float | None) -> str:
    """To three places, or "<0.001"."""
    return "<0.001" if value is not None and value < 0.001 else decimal(value, 3)


def interval(value: float | None, low: float | None, high: float | None, *, places: int = 2) -> str:
    """As in "1.50 (1.20 to 1.90)", or the value alone if it has no bounds."""
    if value is None or low is None:
        return decimal(value, places)
    return f"{decimal(value, places)} ({decimal(low, places)} to {decimal(high, places)})"
