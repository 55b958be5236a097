"""The tokens in and around each span, from which the classifiers of spans make their features."""

from functools import cached_property

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import Analysis
from stressorkit.components.linear import LinearClassifier
from stressorkit.components.spans import Spans
from stressorkit.keys import feature_keys, string_keys
from stressorkit.text.batch import Batch
from stressorkit.text.layers import NO_RULE
from stressorkit.text.people import Reference, Referent

NO_TOKEN = -1
_NOBODY = Reference(NO_TOKEN, Referent.NONE)
_SPAN_WORDS = 6
_LEFT_WORDS = 10
_RIGHT_WORDS = 8


def clipped(tokens: Array, first: Array | int, stop: Array) -> Array:
    """The tokens, with ``NO_TOKEN`` for those outside a range."""
    return np.where((tokens >= first) & (tokens < stop), tokens, NO_TOKEN)


class SpanContext:
    """Matrices with a row per span. ``inside``, ``left`` and ``right`` hold tokens of its sentence, nearest first."""

    def __init__(self, batch: Batch, spans: Spans) -> None:
        self.batch = batch
        self.spans = spans
        first = spans.first[:, None]
        stop = spans.stop[:, None]
        self.inside = clipped(first + np.arange(_SPAN_WORDS), first, stop)
        self.left = clipped(first - 1 - np.arange(_LEFT_WORDS), batch.sentences.first_of(first), first)
        self.right = clipped(stop + np.arange(_RIGHT_WORDS), stop, batch.sentences.stop_of(first))

        rows = {name: np.flatnonzero(spans.within(name)) for name in batch.schema.categories}
        self.rows_of_category = {name: chosen for name, chosen in rows.items() if len(chosen)}
        self.category = np.zeros_like(first)  # its position in the schema
        for position, chosen in enumerate(rows.values()):
            self.category[chosen] = position

        self.term_rules = self.rules_at(self.inside)
        self.term_types = batch.rule_table.types[self.term_rules]
        self.term_type = first_nonzero(self.term_types)

    def rules_at(self, tokens: Array) -> Array:
        """The rule of the span's own category that covers each token."""
        rules = np.full(tokens.shape, NO_RULE)
        for category, rows in self.rows_of_category.items():
            rules[rows] = self.batch.layers[category].rules[tokens[rows]]
        return np.where(tokens == NO_TOKEN, NO_RULE, rules)

    @cached_property
    def site_rule(self) -> Array:
        """Per span, the rule of the site's own term that it holds or starts in."""
        opening = self.term_rules[:, 0]
        rules = np.where(self.batch.rule_table.is_local[opening], opening, NO_RULE)
        for category, layer in self.batch.site_terms.items():
            terms = Spans.matched(layer, category)
            begin, end = self.spans.overlapped(terms)
            holds_term = (end > begin) & self.spans.within(category)
            rules[holds_term] = layer.rules[terms.first[begin[holds_term]]]
        return rules

    @cached_property
    def references(self) -> list[Reference]:
        """Per span, whom the last word for a person before its end stands for, or else the first after it."""
        found = []
        sentences = self.batch.sentences.of_token[self.spans.first].tolist()
        for sentence, stop in zip(sentences, self.spans.stop.tolist(), strict=True):
            references = self.batch.people.references(sentence)
            before = [reference for reference in references if reference.token < stop]
            found.append(before[-1] if before else references[0] if references else _NOBODY)
        return found

    def reference_features(self) -> list[Array]:
        """Who is meant, how that is known, and what the person is to the patient."""
        referent = np.array([reference.referent for reference in self.references], np.int64)[:, None]
        is_pronoun = np.array([reference.is_pronoun for reference in self.references], np.bool_)[:, None]
        token = np.array([reference.token for reference in self.references], np.int64)[:, None]
        side = np.sign(token - self.spans.first[:, None]) + (token >= self.spans.stop[:, None]) + 1
        relation = string_keys(reference.relation for reference in self.references)[:, None]
        return [
            feature_keys("referent", referent, is_pronoun, side),
            feature_keys("referent, category", referent, is_pronoun, self.category),
            feature_keys("referent, type", referent, self.category, self.term_type),
            feature_keys("relation", relation, side),
        ]

    def words(self, tokens: Array) -> Array:
        """The key of each token's word, or 0."""
        return self.batch.forms[tokens] * (tokens != NO_TOKEN)

    def bag(self, name: str, tokens: Array, *more: Array) -> Array:
        """A feature for each token's word, whatever its place."""
        return feature_keys(name, self.words(tokens), *more, where=tokens != NO_TOKEN)

    def voted_logits(self, name: str, classifier: LinearClassifier, features: Array, analysis: Analysis) -> Array:
        """The classifier's logits, weighed with the encoder's for the labels that both know."""
        logits = classifier.logits(features)
        if analysis.logits is None:
            return logits
        for category, rows in self.rows_of_category.items():
            if head := analysis.logits.heads.find(category, name):
                shared = [column for column, label in enumerate(head.labels) if label in classifier.column_of]
                cells = np.ix_(rows, np.array([classifier.column_of[head.labels[column]] for column in shared], int))
                second_tier = analysis.logits.mean(head, self.inside[rows])[:, shared]
                logits[cells] += analysis.settings.encoder_share * (second_tier - logits[cells])
        return logits


def first_nonzero(values: Array) -> Array:
    """As a column, each row's first value that is not 0, if it has one."""
    return values[np.arange(len(values)), (values > 0).argmax(axis=1), None]
