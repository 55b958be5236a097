"""Choosing each span's assertion from the models' logits and the form's answers, and the words that explain it."""

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.components.labels.cues import OUT_OF_REACH, Cues
from stressorkit.components.linear import LinearClassifier
from stressorkit.components.spans import Spans
from stressorkit.formats.rules import ANSWER, CUE
from stressorkit.mention import ASSERTIONS, NEGATED, OTHER_PERSON, POSITIVE, SUICIDE, UNCERTAIN
from stressorkit.text.batch import Batch
from stressorkit.text.forms.items import Answer
from stressorkit.text.forms.page import Phrase
from stressorkit.text.layers import cue_kind
from stressorkit.text.layout import Gap, Mark

RULED_OUT = -1e4  # a logit
UNCLEAR_SUBJECT = 0.25  # a subject is unclear when both the patient and another person are at least this likely
_ACTS = ("attempt", "self_harm")


def choose_assertions(
    batch: Batch, spans: Spans, types: Array, classifier: LinearClassifier, logits: Array, cost_of_dismissing: float
) -> tuple[Array, Array]:
    """The likeliest assertion of each span, unless a form's clear answer says otherwise, and its probability."""
    column = classifier.column_of
    answers = batch.answers.settled[spans.first]
    if NEGATED in column:
        logits[answers == Answer.YES, column[NEGATED]] = RULED_OUT
    probabilities = softmax(logits)
    if POSITIVE in column:
        logits[spans.within(SUICIDE), column[POSITIVE]] += np.log(cost_of_dismissing)
    assertions = classifier.best(logits)

    if POSITIVE in column and OTHER_PERSON in column:
        less_likely_subject = softmax(logits)[:, [column[POSITIVE], column[OTHER_PERSON]]].min(axis=1)
        is_act = np.array([name in _ACTS for name in types], np.bool_)
        is_unclear = (less_likely_subject >= UNCLEAR_SUBJECT) & is_act & (answers == Answer.NONE)
        notes = batch.tokens.notes[spans.first]
        own = _history_answers(batch, Phrase.OWN_HISTORY)[notes]
        family = _history_answers(batch, Phrase.FAMILY_HISTORY)[notes]
        assertions[is_unclear & (own == Answer.YES) & (family == Answer.NO)] = POSITIVE
        assertions[is_unclear & (own == Answer.NO) & (family == Answer.YES)] = OTHER_PERSON

    scores = np.full(len(spans), None)
    if column:
        scores[:] = probabilities[np.arange(len(spans)), [column[name] for name in assertions]].astype(float).round(4)
    for answer, assertion in ((Answer.NO, NEGATED), (Answer.UNSURE, UNCERTAIN)):
        assertions[answers == answer] = assertion
        scores[answers == answer] = 1.0
    return assertions, scores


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

    answers = batch.answers.of_token[spans.first]
    agrees = ((assertions == NEGATED) & (answers == Answer.NO)) | (
        (assertions == UNCERTAIN) & (answers == Answer.UNSURE)
    )
    for row in np.flatnonzero(agrees):
        if cell := batch.answers.deciding_cell(spans.first[row]):
            words[row] = batch.tokens.text[batch.tokens.starts[cell.first] : batch.tokens.ends[cell.stop - 1]]
    return words


def _cue_text(batch: Batch, first: Array) -> list[str]:
    """A clitic is shown with its word: "isn't", not "n't"."""
    tokens = batch.tokens
    are_both_words = (tokens.marks[first] == Mark.NONE) & (tokens.marks[first - 1] == Mark.NONE)
    is_clitic = are_both_words & (tokens.gaps[first] == Gap.JOINED)
    return tokens.slices(np.where(is_clitic, first - 1, first), first + batch.layers[CUE].lengths[first])
