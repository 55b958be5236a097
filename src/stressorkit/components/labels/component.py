"""The classifiers of type, assertion and temporality, and their use on a batch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import Analysis
from stressorkit.components.context import SpanContext
from stressorkit.components.labels.assertions import RULED_OUT, choose_assertions, cue_words
from stressorkit.components.labels.cues import find_cues
from stressorkit.components.labels.cuis import cuis_of
from stressorkit.components.labels.features import modifier_features, type_features
from stressorkit.components.labels.methods import with_methods_as_attempts
from stressorkit.components.labels.others import other_person_features
from stressorkit.components.labels.story import Stories
from stressorkit.components.linear import LinearClassifier, pack_classifiers, unpack_classifiers
from stressorkit.mention import CONCEPT

_STORY_PASSES = 5  # each carries a change one mention further


@dataclass(frozen=True)
class Labeller:
    """Labels every span by logistic regressions on its words and nearby cues, with the encoder's vote if it has run."""

    FILES: ClassVar = ("labels.npz",)

    type: LinearClassifier
    assertion: LinearClassifier
    temporality: LinearClassifier

    def __call__(self, analysis: Analysis) -> None:
        batch = analysis.batch
        spans = analysis.spans
        context = SpanContext(batch, spans)
        cues = find_cues(batch, spans)
        modifiers = modifier_features(context, cues)

        types = self._choose_types(context, context.voted_logits("type", self.type, type_features(context), analysis))
        assertion_logits = context.voted_logits("assertion", self.assertion, modifiers, analysis)
        # The encoder reads one sentence, so it has no vote on what came before.
        assertion_logits += self.assertion.logits(other_person_features(context))
        assertions, assertion_scores = self._choose_assertions(context, types, assertion_logits, analysis)
        temporality_logits = context.voted_logits("temporality", self.temporality, modifiers, analysis)
        analysis.labels = {
            "type": types,
            "assertion": assertions,
            "temporality": self.temporality.best(temporality_logits),
            "assertion_score": assertion_scores,
            "cui": cuis_of(context, types),
            "cue": cue_words(batch, spans, cues, assertions),
        }
        if analysis.vocabulary_cuis:
            _label_from_vocabulary(analysis)

    def _choose_assertions(
        self, context: SpanContext, types: Array, logits: Array, analysis: Analysis
    ) -> tuple[Array, Array]:
        """Each span alone at first, and then again in the light of the one before, which the encoder cannot see."""

        def choose(of_story: Array | float) -> tuple[Array, Array]:
            cost = analysis.settings.cost_of_dismissing
            return choose_assertions(context.batch, context.spans, types, self.assertion, logits + of_story, cost)

        stories = Stories(context)
        assertions, scores = choose(0.0)
        for _ in range(_STORY_PASSES):
            earlier = assertions
            assertions, scores = choose(self.assertion.logits(stories.features(earlier)))
            if np.array_equal(assertions, earlier):
                break
        return assertions, scores

    def _choose_types(self, context: SpanContext, logits: Array) -> Array:
        """The likeliest type of the span's category. A concept is what its term says, and so is a site's own term."""
        type_of_rule = context.batch.rule_table.type_names
        types = np.full(len(logits), None)
        for category, rows in context.rows_of_category.items():
            own_types = context.batch.schema.categories[category].types
            is_allowed = np.array([label in own_types for label in self.type.column_of], np.bool_)
            if category == CONCEPT:
                types[rows] = type_of_rule[context.term_rules[rows, 0]]
            elif is_allowed.any():
                types[rows] = self.type.best(np.where(is_allowed, logits[rows], RULED_OUT))
        types = with_methods_as_attempts(context.batch, context.spans, types)
        site_types = type_of_rule[context.site_rule]
        return np.where(site_types.astype(np.bool_), site_types, types)

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        return {"labels.npz": pack_classifiers(vars(self))}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Labeller":
        """The inverse of ``to_files``."""
        return cls(**unpack_classifiers(files["labels.npz"]))


def _label_from_vocabulary(analysis: Analysis) -> None:
    """A concept that only a user's vocabulary knows has its CUI, and no type."""
    rows = np.flatnonzero(analysis.spans.within(CONCEPT))
    cuis = np.array([analysis.vocabulary_cuis.get(first) for first in analysis.spans.first[rows].tolist()], object)
    is_listed = cuis.astype(np.bool_)
    analysis.labels["cui"][rows[is_listed]] = cuis[is_listed]
    analysis.labels["type"][rows[is_listed]] = None
