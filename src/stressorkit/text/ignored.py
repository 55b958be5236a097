"""Sentences that a user has asked to skip, such as a template's."""

import re
from collections.abc import Sequence

import numpy as np

from stressorkit.compiled import Array
from stressorkit.text.batch import Batch, Language

_LONGEST_HEADING = 7
_BULLET = re.compile(r"^(?:[-*•·◦▪●○] ?)+|^\d+ [.)] ")


class IgnoredSentences:
    """Matches whatever the case, spacing, bullet and final full stop, and also after a heading."""

    def __init__(self, lines: Sequence[str], language: Language) -> None:
        batch = language.read(lines)
        listed = (_words(batch, sentence) for sentence in range(len(batch.sentences)))
        self._sentences = {_essence(words) for words in listed} - {""}

    def hold(self, batch: Batch, tokens: Array) -> Array:
        """Whether each of the tokens stands in an ignored sentence."""
        sentences, of_token = np.unique(batch.sentences.of_token[tokens], return_inverse=True)
        return np.array([self._is_ignored(_words(batch, sentence)) for sentence in sentences], np.bool_)[of_token]

    def _is_ignored(self, words: list[str]) -> bool:
        has_heading = ":" in words[:_LONGEST_HEADING] and "," not in words[: words.index(":")]
        after_heading = words[words.index(":") + 1 :] if has_heading else words
        return _essence(words) in self._sentences or _essence(after_heading) in self._sentences


def _words(batch: Batch, sentence: int) -> list[str]:
    return batch.tokens.words(*batch.sentences.bounds[sentence : sentence + 2])


def _essence(words: list[str]) -> str:
    return _BULLET.sub("", " ".join(words)).rstrip(". ")
