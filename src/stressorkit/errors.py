"""The errors that users are meant to see."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A wrong call or unusable input. The message names the place and the remedy, and never quotes a note."""


class JobError(RuntimeError):
    """A job stopped through no fault of its input, and can be repeated."""


def choices(given: str, known: Iterable[str]) -> str:
    """End a message about an unknown name with the nearest known one, or else with all of them."""
    names = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(given.lower(), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    return f"Use one of: {', '.join(names.values())}."
