"""Sentences that a user has asked to skip, such as a template's."""

import re
from collections.abc import Sequence

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.text.batch import Batch
from stressorkit.text.language import Language

_LONGEST_HEADING = 7
_BULLET = re.compile(r"^(?:[-*•·◦▪●○] ?)+|^\d+ [.)] ")


class IgnoredSentences:
    """Drops the spans in listed sentences, whatever their case, spacing, bullet, heading and final full stop."""

    def __init__(self, lines: Sequence[str], language: Language) -> None:
        batch = language.read(lines)
        listed = (_words(batch, sentence) for sentence in range(len(batch.sentences)))
        self._sentences = {_essence(words) for words in listed} - {""}

    def __call__(self, analysis: Analysis) -> None:
        batch = analysis.batch
        sentences, of_span = np.unique(batch.sentences.of_token[analysis.spans.first], return_inverse=True)
        is_ignored = np.array([self._is_ignored(_words(batch, sentence)) for sentence in sentences], np.bool_)
        analysis.drop(is_ignored[of_span])

    def _is_ignored(self, words: list[str]) -> bool:
        has_heading = ":" in words[:_LONGEST_HEADING] and "," not in words[: words.index(":")]
        after_heading = words[words.index(":") + 1 :] if has_heading else words
        return _essence(words) in self._sentences or _essence(after_heading) in self._sentences


def _words(batch: Batch, sentence: int) -> list[str]:
    return batch.tokens.words(*batch.sentences.bounds[sentence : sentence + 2])


def _essence(words: list[str]) -> str:
    return _BULLET.sub("", " ".join(words)).rstrip(". ")
