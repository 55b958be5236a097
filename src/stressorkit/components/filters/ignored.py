"""Sentences that a user has asked to skip, such as a template's."""

import itertools
import re
from collections.abc import Sequence

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.text.dates import DATE_OR_TIME, PLACEHOLDER
from stressorkit.text.language import Language
from stressorkit.text.tokens import Tokens

_LONGEST_HEADING = 7
_BULLET = re.compile(r"^(?:[-*•·◦▪●○] ?)+|^\d+ ?[.)] ?")
_DATE = re.compile(DATE_OR_TIME)


class IgnoredSentences:
    """Drops the spans in listed sentences, whatever their case, spacing, bullet, heading, dates and full stop."""

    def __init__(self, lines: Sequence[str], language: Language) -> None:
        batch = language.read(lines)
        # A form's item is one sentence in its note, but can look like two on a line of its own.
        listed = (*itertools.pairwise(batch.sentences.bounds), *itertools.pairwise(batch.tokens.note_bounds))
        self._sentences = {_essence(batch.tokens, first, stop) for first, stop in listed} - {""}

    def __call__(self, analysis: Analysis) -> None:
        batch = analysis.batch
        bounds = batch.sentences.bounds.tolist()
        sentences, of_span = np.unique(batch.sentences.of_token[analysis.spans.first], return_inverse=True)
        is_ignored = [self._is_ignored(batch.tokens, bounds[index], bounds[index + 1]) for index in sentences]
        analysis.drop(np.array(is_ignored, np.bool_)[of_span])

    def _is_ignored(self, tokens: Tokens, first: int, stop: int) -> bool:
        if _essence(tokens, first, stop) in self._sentences:
            return True
        opening = tokens.words(first, min(stop, first + _LONGEST_HEADING))
        has_heading = ":" in opening and "," not in opening[: opening.index(":")]
        return has_heading and _essence(tokens, first + opening.index(":") + 1, stop) in self._sentences


def _essence(tokens: Tokens, first: int, stop: int) -> str:
    if first == stop:
        return ""
    is_spaced = [*(tokens.ends[first : stop - 1] < tokens.starts[first + 1 : stop]), False]
    words = tokens.words(first, stop)
    written = "".join(f"{word} " if spaced else word for word, spaced in zip(words, is_spaced, strict=True))
    return _BULLET.sub("", _DATE.sub(PLACEHOLDER, written)).replace(" ", "").rstrip(".")
