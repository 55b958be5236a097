"""What the mention before says about the next: a story about someone else, or a run of denials, tends to go on."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import SpanContext
from stressorkit.keys import feature_keys
from stressorkit.mention import ASSERTIONS
from stressorkit.text.layout import Gap

_MOST_SENTENCES = 5  # between two mentions of one story
_CODE_OF_ASSERTION = {name: code for code, name in enumerate(ASSERTIONS, 1)}


class Stories:
    """Each span's predecessor: the last span of its category shortly before it, in the same paragraph."""

    def __init__(self, context: SpanContext) -> None:
        batch = context.batch
        first = context.spans.first
        category = context.category[:, 0]
        order = np.lexsort((first, category))
        self._previous = np.empty(len(first), np.int64)
        self._previous[order] = np.roll(order, 1)

        earlier = first[self._previous]
        distance = batch.sentences.of_token[first] - batch.sentences.of_token[earlier]
        breaks = np.flatnonzero(batch.tokens.gaps >= Gap.BLANK_LINE.value)
        is_same_paragraph = np.searchsorted(breaks, earlier, "right") == np.searchsorted(breaks, first, "right")
        follows = (category[self._previous] == category) & (earlier < first) & (distance <= _MOST_SENTENCES)
        self._goes_on = (follows & is_same_paragraph)[:, None]

        names_patient, names_other = batch.people.named_between(earlier, first)
        self._category = context.category
        self._distance = np.minimum(distance, 3)[:, None]
        self._named = (names_patient + 2 * names_other)[:, None]
        self._referent = np.array([reference.referent for reference in context.references], np.int64)[:, None]
        self._answer = batch.answers.of_token[first][:, None]

    def features(self, assertions: Array) -> Array:
        """A row of keys per span, given the assertions of all."""
        codes = np.array([_CODE_OF_ASSERTION.get(name, 0) for name in assertions], np.int64)
        previous = codes[self._previous][:, None]
        is_same_sentence = self._distance == 0
        facts = {
            "distance": (self._distance,),
            "people": (self._named, is_same_sentence),
            "referent": (self._referent, is_same_sentence),
            "answer": (self._answer,),
        }
        return np.hstack(
            [
                feature_keys(f"story, {name}", previous, self._category, *values, where=self._goes_on)
                for name, values in facts.items()
            ]
        )
