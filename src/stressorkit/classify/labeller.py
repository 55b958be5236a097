"""Giving spans their type, assertion, temporality, cue and CUI."""

from dataclasses import dataclass

import numpy as np

from stressorkit.classify.cues import STOPPED, Cues, find_cues
from stressorkit.classify.cuis import cuis_of
from stressorkit.classify.features import SpanView, modifier_features, type_features
from stressorkit.classify.linear import LinearClassifier
from stressorkit.compiled import Array, softmax
from stressorkit.formats.rules import ANSWER, CUE
from stressorkit.mention import (
    ASSERTIONS,
    CONCEPT,
    NEGATED,
    OTHER_PERSON,
    POSITIVE,
    SUICIDE,
    SUICIDE_TYPES,
)
from stressorkit.recognize.crf import TAGGED
from stressorkit.recognize.encoder import COLUMNS, HEADS, Reading
from stressorkit.recognize.spans import Spans
from stressorkit.recognize.vectors import SignVectors
from stressorkit.text.batch import Batch, cue_kind
from stressorkit.text.forms import FAMILY_HISTORY, NO, OWN_HISTORY, YES
from stressorkit.text.tokens import JOINED

LABELS = ("type", "assertion", "temporality")
_RULED_OUT = -1e4
_COST_OF_DISMISSING = 2.0  # to dismiss a true suicide mention counts twice as much as a false alarm
_UNCLEAR = 0.25  # a subject is unclear when both the patient and another person are at least this likely


@dataclass(frozen=True)
class Labeller:
    classifiers: dict[str, LinearClassifier]  # one for each of LABELS
    vectors: SignVectors | None
    encoder_share: float

    def label(self, batch: Batch, spans: Spans, reading: Reading | None = None) -> dict[str, Array]:
        view, cues = SpanView(batch, spans), find_cues(batch, spans)
        modifiers = modifier_features(view, cues)
        types = self._types(view, self._scores("type", type_features(view, self.vectors), view, reading))
        assertions = self._assertions(view, types, self._scores("assertion", modifiers, view, reading))
        return {
            "type": types,
            "assertion": assertions,
            "temporality": self._best("temporality", self._scores("temporality", modifiers, view, reading)),
            "cui": cuis_of(view, types),
            "cue": _cue_words(view, cues, assertions),
        }

    def _scores(self, name: str, features: Array, view: SpanView, reading: Reading | None) -> Array:
        classifier = self.classifiers[name]
        scores = classifier.scores(features)
        if reading is None:
            return scores
        column_of = {label: column for column, label in enumerate(classifier.labels)}
        for category in TAGGED:
            rows = np.flatnonzero(view.spans.within(category))
            inside = view.inside[rows]
            mean = reading.of(inside)[..., COLUMNS[category, name]].sum(axis=1) / (inside >= 0).sum(axis=1)[:, None]
            cells = np.ix_(rows, np.array([column_of[label] for label in HEADS[category, name]]))
            scores[cells] += self.encoder_share * (mean - scores[cells])
        return scores

    def _best(self, name: str, scores: Array) -> Array:
        labels = self.classifiers[name].labels.astype(object)
        return labels[scores.argmax(axis=1)] if len(labels) else np.full(len(scores), None)

    def _types(self, view: SpanView, scores: Array) -> Array:
        is_suicide_type = np.array([label in SUICIDE_TYPES for label in self.classifiers["type"].labels], np.bool_)
        allowed = is_suicide_type == view.spans.within(SUICIDE)[:, None]
        types = self._best("type", np.where(allowed, scores, _RULED_OUT))
        types[~allowed.any(axis=1)] = None
        # A concept is what its term says, and so is a site's own term.
        language, term = view.batch.language, view.term_rules[:, 0]
        is_settled = view.spans.within(CONCEPT) | (language.rule_is_local[term] & language.rule_has_type[term])
        return np.where(is_settled, language.rule_type_names[term], types)

    def _assertions(self, view: SpanView, types: Array, scores: Array) -> Array:
        column = {label: index for index, label in enumerate(self.classifiers["assertion"].labels)}
        answers, first = view.batch.answers, view.spans.first
        answer = answers.of_token[first] * answers.certain[first]
        if POSITIVE in column:
            scores[view.spans.within(SUICIDE), column[POSITIVE]] += np.log(_COST_OF_DISMISSING)
        if NEGATED in column:
            scores[answer == YES, column[NEGATED]] = _RULED_OUT
        assertions = self._best("assertion", scores)
        assertions[answer == NO] = NEGATED
        if POSITIVE in column and OTHER_PERSON in column:
            is_unclear = softmax(scores)[:, [column[POSITIVE], column[OTHER_PERSON]]].min(axis=1) >= _UNCLEAR
            is_unclear &= ((types == "attempt") | (types == "self_harm")) & (answer == 0)
            own, family = (_field_answers(view.batch, field)[view.batch.tokens.notes[first]] for field in _FIELDS)
            assertions[is_unclear & (own == YES) & (family == NO)] = POSITIVE
            assertions[is_unclear & (own == NO) & (family == YES)] = OTHER_PERSON
        return assertions


_FIELDS = (OWN_HISTORY, FAMILY_HISTORY)


def _field_answers(batch: Batch, field: int) -> Array:
    """Per note, the answer to one of the two history fields."""
    answers, tokens = np.zeros(len(batch.tokens.note_starts), np.uint8), batch.layers[ANSWER].covered
    tokens = tokens[batch.layers[ANSWER].kinds[tokens] == field]
    answers[batch.tokens.notes[tokens]] = batch.answers.of_token[tokens]
    return answers


def _cue_words(view: SpanView, cues: Cues, assertions: Array) -> Array:
    """The form's answer or else the nearest cue, where it agrees with an assertion other than positive."""
    batch, words = view.batch, np.full(len(assertions), None)
    for assertion in ASSERTIONS[1:]:
        kinds = np.array([cue_kind(f"{assertion} after"), cue_kind(f"{assertion} before")])
        rows = np.flatnonzero(assertions == assertion)
        cells = np.ix_(rows, kinds)
        in_reach = (cues.token[cells] >= 0) & (cues.barriers[cells] & STOPPED == 0)
        nearest = np.where(in_reach, cues.distance[cells], 255).argmin(axis=1)
        found = in_reach.any(axis=1)
        first = cues.token[cells][found, nearest[found]]
        is_clitic = (batch.tokens.gaps[first] == JOINED) & (
            (batch.tokens.marks[first] | batch.tokens.marks[first - 1]) == 0
        )
        words[rows[found]] = batch.tokens.slices(first - is_clitic, first + batch.layers[CUE].lengths[first])
    answered = np.flatnonzero((assertions == NEGATED) & (batch.answers.of_token[view.spans.first] == NO))
    first = batch.answers.source[view.spans.first[answered]]
    words[answered] = batch.tokens.slices(first, first + batch.layers[ANSWER].lengths[first])
    return words
