"""The errors that users are meant to see."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A wrong call or unusable input. The message names the place and the remedy, and never quotes a note."""


class JobError(RuntimeError):
    """A job stopped through no fault of its input, and can be repeated."""


@contextmanager
def at_place(place: str) -> Iterator[None]:
    """Put a place, such as a file and its line, before the message of any ``InputError`` in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def choices(given: str, known: Iterable[str]) -> str:
    """End a message about an unknown name with the nearest known one, or else with all of them."""
    names = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(given.lower(), names, n=1):
        return f"Did you mean '{names[close[0]]}'?"
    return f"Use one of: {', '.join(names.values())}."
