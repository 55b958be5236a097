"""The words of ``cues.toml``, as expressions over a column of text."""

import functools
import tomllib
from collections.abc import Iterable
from importlib import resources
from typing import Any

import polars as pl


@functools.cache
def _lists() -> dict[str, Any]:
    return tomllib.loads(resources.files(__package__).joinpath("cues.toml").read_text("utf-8"))


def _pattern(words: Iterable[str]) -> str:
    # Borders of ASCII words let the search stay in its fast mode.
    return rf"(?i)(?-u:\b)(?:{'|'.join(words)})(?-u:\b)"


def cue_patterns() -> dict[str, str]:
    """A regular expression for each list of cues."""
    return {name: _pattern(words) for name, words in _lists()["cues"].items()}


def methods_named(text: pl.Expr) -> pl.Expr:
    """A bit for each method that a text has a word for. ``methods_in`` turns that back into names."""
    lists = _lists()["methods"].values()
    bits = (text.str.contains(_pattern(words)).cast(pl.UInt16) * 2**place for place, words in enumerate(lists))
    return pl.sum_horizontal(bits).cast(pl.UInt16)


@functools.cache
def methods_in(bits: int | None) -> tuple[str, ...]:
    """The methods of a value of ``methods_named``."""
    return tuple(name for place, name in enumerate(_lists()["methods"]) if (bits or 0) & 2**place)
