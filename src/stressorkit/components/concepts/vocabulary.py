"""A user's larger vocabulary of concepts."""

from collections.abc import Sequence

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.spans import Spans
from stressorkit.keys import KeyTable, string_keys
from stressorkit.mention import CONCEPT
from stressorkit.text.batch import Batch
from stressorkit.text.layout import Shape
from stressorkit.text.matcher import PhraseMatcher

_LONGEST_ABBREVIATION = 4
_TOO_GENERAL = ("disease", "syndrome", "disorder")


class Vocabulary:
    """Terms with their CUIs. Where a term has several, the first listed is given."""

    def __init__(self, terms: Sequence[str], cuis: Sequence[str]) -> None:
        # Reversed, since the matcher favours the later of two equal phrases.
        kept = [index for index in reversed(range(len(terms))) if terms[index].lower() not in _TOO_GENERAL]
        terms = [terms[index] for index in kept]
        self._cuis = np.array([cuis[index] for index in kept], object)
        self._matcher = PhraseMatcher(terms, np.arange(len(terms)), np.zeros(len(terms), np.int32), 1, ())
        short = {term for term in terms if len(term) <= _LONGEST_ABBREVIATION}
        self._abbreviations = KeyTable(string_keys(term.lower() for term in short if term.lower() not in short))

    def find(self, batch: Batch) -> tuple[Spans, Array]:
        """The spans of the terms, and the CUI of each."""
        (terms,), (lengths,) = self._matcher.match(batch.layout, batch.words, batch.sentences)
        first = np.flatnonzero(lengths)
        first = first[(lengths[first] > 1) | self._can_stand_alone(batch, first)]
        return Spans.of(first, first + lengths[first], CONCEPT), self._cuis[terms[first]]

    def _can_stand_alone(self, batch: Batch, tokens: Array) -> Array:
        """No number or function word is a concept. ALL and COLD are diseases only where their capitals stand out."""
        shapes = batch.tokens.shapes
        sentence_has_small_letters = batch.sentences.any(shapes < Shape.UPPER_CASE)[batch.sentences.of_token[tokens]]
        stands_out = (shapes[tokens] >= Shape.UPPER_CASE) & sentence_has_small_letters
        is_abbreviation = self._abbreviations.find(batch.tokens.keys[tokens]) >= 0
        is_content_word = batch.layout.roles[tokens] == 0
        return (shapes[tokens] < Shape.NUMBER) & np.where(is_abbreviation, stands_out, is_content_word)
