"""Sentences that a user has asked to skip, such as a template's."""

from collections.abc import Sequence

import numpy as np

from stressorkit.compiled import Array
from stressorkit.text.batch import Batch, Language


class IgnoredSentences:
    """Matches whatever the case, spacing, bullet and final full stop, and also after a heading."""

    def __init__(self, lines: Sequence[str], language: Language) -> None:
        batch = language.read(lines)
        self._sentences = {_essence(_words(batch, sentence)) for sentence in range(len(batch.sentences))}

    def hold(self, batch: Batch, tokens: Array) -> Array:
        """Whether each of the tokens stands in an ignored sentence."""
        sentences, of_token = np.unique(batch.sentences.of_token[tokens], return_inverse=True)
        return np.array([self._is_ignored(_words(batch, sentence)) for sentence in sentences], np.bool_)[of_token]

    def _is_ignored(self, words: list[str]) -> bool:
        after_heading = words[words.index(":") + 1 :] if ":" in words else words
        return _essence(words) in self._sentences or _essence(after_heading) in self._sentences


def _words(batch: Batch, sentence: int) -> list[str]:
    return batch.tokens.words(*batch.sentences.bounds[sentence : sentence + 2])


def _essence(words: list[str]) -> str:
    return " ".join(words).lstrip("-*•· ").rstrip(". ")
