"""How figures and lists are shown, on a page and on a terminal alike."""

import math
from collections.abc import Iterable

MISSING = "–"


def count(value: int | None) -> str:
    return MISSING if value is None else f"{value:,}"


def counted(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def listed(words: Iterable[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def decimal(value: float | None, places: int = 2) -> str:
    return MISSING if value is None or math.isnan(value) else f"{value:.{places}f}"


def p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else decimal(value, 3)


def interval(value: float | None, low: float | None, high: float | None, *, places: int = 2) -> str:
    if value is None or low is None:
        return decimal(value, places)
    return f"{decimal(value, places)} ({decimal(low, places)} to {decimal(high, places)})"
