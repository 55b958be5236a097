"""The last other person who was named before a span, and what has come between: the signs of whose story it is."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import NO_TOKEN, SpanContext, clipped
from stressorkit.keys import feature_keys
from stressorkit.text.layout import Gap
from stressorkit.text.people import Fit

_REACH = 90  # tokens
_MOST_SENTENCES = 4
_NEAR_PERSON = np.array([-2, -1, 1, 2])
_WORDS_BEFORE = 8
_WORDS_AFTER = 6
_WORDS_BETWEEN = 30


def other_person_features(context: SpanContext) -> Array:
    """A row of keys per span, which is empty unless someone other than the patient was named shortly before."""
    batch = context.batch
    people = batch.people
    first = context.spans.first[:, None]
    stop = context.spans.stop[:, None]
    earliest = np.maximum(batch.tokens.note_bounds[batch.tokens.notes[first]], first - _REACH)
    person = people.last_other(earliest, stop)
    is_named = person != NO_TOKEN
    person = np.where(is_named, person, first)

    sentences = batch.sentences
    distance = np.minimum(sentences.of_token[first] - sentences.of_token[person], _MOST_SENTENCES)
    is_earlier = distance > 0
    names_patient, _ = people.named_between(person, stop)
    fit = people.fit_of_pronouns(person, stop)
    breaks = np.flatnonzero(batch.tokens.gaps >= Gap.BLANK_LINE.value)
    is_new_paragraph = np.searchsorted(breaks, first, "right") > np.searchsorted(breaks, person, "right")
    is_in_view = ~(names_patient | is_new_paragraph) & (fit != Fit.NONE.value)
    referent = np.array([reference.referent for reference in context.references], np.int64)[:, None]

    facts = {
        "distance": (distance, referent),
        "patient": (names_patient, is_earlier, referent),
        "paragraph": (is_new_paragraph, is_earlier),
        "pronouns": (fit, names_patient, is_earlier),
        "opens sentence": (person == sentences.first_of(person), is_earlier),
        "word": (batch.forms[person], is_earlier, is_in_view),
    }
    columns = [feature_keys(f"other, {name}", context.category, *values) for name, values in facts.items()]

    def words(name: str, tokens: Array, *more: Array) -> Array:
        return context.bag(f"other, {name}", tokens, context.category, is_in_view, *more)

    before = clipped(person - 1 - np.arange(_WORDS_BEFORE), sentences.first_of(person), person)
    between = clipped(person + 1 + np.arange(_WORDS_BETWEEN), person, sentences.first_of(first))
    columns += [
        words("near", clipped(person + _NEAR_PERSON, earliest, stop), _NEAR_PERSON, is_earlier),
        words("after", clipped(person + 1 + np.arange(_WORDS_AFTER), person, stop), is_earlier),
        words("before", before),
        words("between", between),
        words("opening", np.where(is_earlier, sentences.first_of(first), NO_TOKEN)),
    ]
    return np.hstack(columns) * is_named
