"""Choosing each span's assertion from the models' logits and the form's answers, and the words that explain it."""

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.components.labels.cues import OUT_OF_REACH, Cues
from stressorkit.components.linear import LinearClassifier
from stressorkit.components.spans import Spans
from stressorkit.formats.rules import ANSWER, CUE
from stressorkit.mention import ASSERTIONS, NEGATED, OTHER_PERSON, POSITIVE, SUICIDE
from stressorkit.text.batch import Batch
from stressorkit.text.forms import FAMILY_HISTORY, NO, OWN_HISTORY, YES
from stressorkit.text.layers import cue_kind
from stressorkit.text.layout import Gap, Mark

RULED_OUT = -1e4  # a logit
COST_OF_DISMISSING = 2.0  # to dismiss a true suicide mention counts twice as much as a false alarm
UNCLEAR_SUBJECT = 0.25  # a subject is unclear when both the patient and another person are at least this likely
_ACTS = ("attempt", "self_harm")


def choose_assertions(batch: Batch, spans: Spans, types: Array, classifier: LinearClassifier, logits: Array) -> Array:
    """The likeliest assertion, unless a form's clear answer says otherwise."""
    column = classifier.column_of
    answers = batch.answers.of_token[spans.first] * batch.answers.certain[spans.first]
    if POSITIVE in column:
        logits[spans.within(SUICIDE), column[POSITIVE]] += np.log(COST_OF_DISMISSING)
    if NEGATED in column:
        logits[answers == YES, column[NEGATED]] = RULED_OUT
    assertions = classifier.best(logits)
    assertions[answers == NO] = NEGATED

    if POSITIVE in column and OTHER_PERSON in column:
        less_likely_subject = softmax(logits)[:, [column[POSITIVE], column[OTHER_PERSON]]].min(axis=1)
        is_act = np.array([name in _ACTS for name in types], np.bool_)
        is_unclear = (less_likely_subject >= UNCLEAR_SUBJECT) & is_act & (answers == 0)
        notes = batch.tokens.notes[spans.first]
        own = _history_answers(batch, OWN_HISTORY)[notes]
        family = _history_answers(batch, FAMILY_HISTORY)[notes]
        assertions[is_unclear & (own == YES) & (family == NO)] = POSITIVE
        assertions[is_unclear & (own == NO) & (family == YES)] = OTHER_PERSON
    return assertions


def _history_answers(batch: Batch, field: int) -> Array:
    """Per note, the answer to one of the two fields on a history of suicidal behaviour."""
    layer = batch.layers[ANSWER]
    tokens = layer.covered[layer.kinds[layer.covered] == field]
    answers = np.zeros(batch.tokens.note_count, np.uint8)
    answers[batch.tokens.notes[tokens]] = batch.answers.of_token[tokens]
    return answers


def cue_words(batch: Batch, spans: Spans, cues: Cues, assertions: Array) -> Array:
    """The form's answer or else the nearest cue, where it agrees with an assertion other than positive."""
    words = np.full(len(spans), None)
    distances = np.where(cues.in_reach(), cues.distance, OUT_OF_REACH)
    for assertion in set(assertions) & (set(ASSERTIONS) - {POSITIVE}):
        kinds = np.array([cue_kind(f"{assertion} after"), cue_kind(f"{assertion} before")])
        rows = np.flatnonzero((assertions == assertion) & (distances[:, kinds].min(axis=1) < OUT_OF_REACH))
        nearest = kinds[distances[np.ix_(rows, kinds)].argmin(axis=1)]
        words[rows] = _cue_text(batch, cues.token[rows, nearest])

    rows = np.flatnonzero((assertions == NEGATED) & (batch.answers.of_token[spans.first] == NO))
    first = batch.answers.source[spans.first[rows]]
    words[rows] = batch.tokens.slices(first, first + batch.layers[ANSWER].lengths[first])
    return words


def _cue_text(batch: Batch, first: Array) -> list[str]:
    """A clitic is shown with its word: "isn't", not "n't"."""
    tokens = batch.tokens
    are_both_words = (tokens.marks[first] == Mark.NONE) & (tokens.marks[first - 1] == Mark.NONE)
    is_clitic = are_both_words & (tokens.gaps[first] == Gap.JOINED)
    return tokens.slices(np.where(is_clitic, first - 1, first), first + batch.layers[CUE].lengths[first])
