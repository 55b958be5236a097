"""Concepts: the bundled disorders, symptoms, substances and drugs, and a user's larger vocabulary."""

from collections.abc import Sequence

import numpy as np

from stressorkit.compiled import Array
from stressorkit.keys import KeyTable, string_keys
from stressorkit.mention import CONCEPT
from stressorkit.recognize.spans import Spans
from stressorkit.text.batch import ALWAYS_KIND, Batch
from stressorkit.text.matcher import PhraseMatcher
from stressorkit.text.tokens import NUMBER, UPPER_CASE

_LONGEST_ABBREVIATION = 4
_TOO_GENERAL = ("disease", "syndrome", "disorder")


class Vocabulary:
    """Terms with their CUIs. Where a term has several, the first listed is given."""

    def __init__(self, terms: Sequence[str], cuis: Sequence[str]) -> None:
        kept = [index for index in reversed(range(len(terms))) if terms[index].lower() not in _TOO_GENERAL]
        terms = [terms[index] for index in kept]
        self.cuis = np.array([cuis[index] for index in kept], object)
        self._matcher = PhraseMatcher(terms, np.arange(len(terms)), np.zeros(len(terms), np.int32), 1, ())
        # ALL, CAN and COLD are diseases only in capitals, and only where capitals stand out.
        short = {term for term in terms if len(term) <= _LONGEST_ABBREVIATION}
        self._abbreviations = KeyTable(string_keys(term.lower() for term in short if term.lower() not in short))

    def find(self, batch: Batch) -> tuple[Spans, Array]:
        """The spans, and each token's index into ``cuis``."""
        tokens, sentences = batch.tokens, batch.sentences
        found = self._matcher.match(tokens, batch.words, sentences)
        first = np.flatnonzero(found.lengths[0])
        is_word = found.lengths[0, first] == 1
        in_mixed_case = sentences.any(tokens.shapes < UPPER_CASE)[sentences.of_token[first]]
        stands_out = (tokens.shapes[first] >= UPPER_CASE) & in_mixed_case
        is_doubtful = np.where(
            self._abbreviations.find(tokens.keys[first]) >= 0, ~stands_out, batch.roles[first] != 0
        ) | (tokens.shapes[first] >= NUMBER)
        first = first[~(is_word & is_doubtful)]
        return Spans.of(first, first + found.lengths[0, first], CONCEPT), found.values[0]


def find_concepts(batch: Batch, vocabulary: Vocabulary | None) -> tuple[Spans, Array]:
    """The spans, and the CUIs of those that only the vocabulary knows. It wins over a bundled term only by length."""
    layer = batch.layers[CONCEPT]
    bundled = Spans.matched(layer, CONCEPT, layer.kinds == ALWAYS_KIND)
    if vocabulary is None:
        return bundled, np.full(len(bundled), None)
    others, terms = vocabulary.find(batch)
    longer = others[others.stop - others.first > others.peak(layer.lengths)]
    spans = longer.fill_in(bundled)
    is_other = spans.overlaps(longer)
    cuis = np.full(len(spans), None)
    cuis[is_other] = vocabulary.cuis[terms[spans.first[is_other]]]
    return spans, cuis
