"""What the first tier's classifiers see of a span: a row of feature keys."""

import numpy as np

from stressorkit.classify.cues import STOPPED, Cues
from stressorkit.compiled import Array
from stressorkit.formats.rules import CUE
from stressorkit.keys import feature_keys
from stressorkit.mention import CATEGORIES
from stressorkit.recognize.spans import Spans
from stressorkit.recognize.vectors import SignVectors
from stressorkit.text.batch import Batch
from stressorkit.text.words import NEEDS_MORE

_SPAN_WORDS, _LEFT_WORDS, _RIGHT_WORDS = 6, 10, 8
_DISTANCE_BANDS = np.digitize(np.arange(256), [1, 2, 4, 7, 12, 20])


class SpanView:
    """The tokens in and around each span, as matrices with a row per span."""

    def __init__(self, batch: Batch, spans: Spans) -> None:
        self.batch, self.spans = batch, spans
        sentence = batch.sentences.of_token[spans.first]
        first, stop = spans.first[:, None], spans.stop[:, None]
        low, high = batch.sentences.bounds[sentence, None], batch.sentences.bounds[sentence + 1, None]
        self.inside = self.between(first + np.arange(_SPAN_WORDS), first, stop)
        self.left = self.between(first - 1 - np.arange(_LEFT_WORDS), low, first)
        self.right = self.between(stop + np.arange(_RIGHT_WORDS), stop, high)
        self.category = spans.category[:, None]
        self.section = batch.section_kinds[first]
        self.term_rules = self.of_terms("rules", self.inside, -1)
        self.term_types = self.of_terms("types", self.inside, 0)
        self.term_type = self.term_types[np.arange(len(spans)), (self.term_types > 0).argmax(axis=1), None]

    @staticmethod
    def between(tokens: Array, low: Array, high: Array) -> Array:
        return np.where((tokens >= low) & (tokens < high), tokens, -1)

    def of_terms(self, name: str, tokens: Array, missing: int) -> Array:
        """A property of the matches of each span's own category."""
        values = [getattr(self.batch.layers[category], name)[tokens] for category in CATEGORIES]
        return np.where(tokens >= 0, np.choose(self.category, values), missing)

    def words(self, tokens: Array) -> Array:
        return self.batch.forms[tokens] * (tokens >= 0)

    def bag(self, name: str, tokens: Array, *more: Array) -> Array:
        return feature_keys(name, self.words(tokens), *more, where=tokens >= 0)

    def next_term_type(self) -> Array:
        """The type of the nearest term to the right, which in a list is often the head that all members share."""
        types = self.of_terms("types", self.right, 0)
        return types[np.arange(len(types)), (types > 0).argmax(axis=1), None]


def type_features(view: SpanView, vectors: SignVectors | None) -> Array:
    batch, category, inside = view.batch, view.category, view.inside
    word = batch.words.of_token[inside]
    words, last = view.words(inside), view.spans.stop[:, None] - 1
    is_exact = view.of_terms("lengths", inside[:, :1], 0) == (view.spans.stop - view.spans.first)[:, None]
    columns = [
        feature_keys("category", category),
        feature_keys("term", category, view.term_type, is_exact),
        feature_keys("terms", view.term_types, category, where=view.term_types > 0),
        feature_keys("next term", category, view.next_term_type(), view.term_type > 0),
        feature_keys("last word", batch.forms[last], category),
        feature_keys("word pair", words[:, :-1], words[:, 1:], where=inside[:, 1:] >= 0),
        feature_keys("stem", batch.words.prefixes[-1][word], category, where=inside >= 0),
        feature_keys("classes", batch.words.classes[word], view.term_type, category, where=inside >= 0),
        view.bag("word", inside, category),
        view.bag("left", view.left[:, :6], category),
        view.bag("right", view.right[:, :6], category),
    ]
    for side in (view.left[:, :6], view.right[:, :6]):
        classes = batch.words.classes[batch.words.of_token[side]]
        columns.append(feature_keys("classes near", classes, view.term_type, category, where=side >= 0))
    if vectors is not None:
        is_content = (inside >= 0) & (batch.roles[inside] & NEEDS_MORE == 0)
        signs = np.bitwise_or.reduce(vectors[words * is_content], axis=1)
        columns.append(feature_keys("sign", signs, np.arange(signs.shape[1]), category, where=signs > 0))
    return np.hstack(columns)


def modifier_features(view: SpanView, cues: Cues) -> Array:
    """For assertion and temporality. Most are blind to the category, so that they carry over to concepts."""
    batch, category, first = view.batch, view.category, view.spans.first[:, None]
    left, right = view.words(view.left), view.words(view.right)
    kinds = np.broadcast_to(np.arange(cues.token.shape[1]), cues.token.shape)
    is_cued = cues.token >= 0
    in_reach = is_cued & (cues.barriers & STOPPED == 0)
    bands = _DISTANCE_BANDS[cues.distance]
    nearest = np.where(in_reach, cues.distance, 255).argsort(axis=1, kind="stable")[:, :2]
    nearest *= np.take_along_axis(in_reach, nearest, axis=1)

    section = batch.sections.of_token[first]
    heading = view.between(
        batch.sections.heading_first[section] + np.arange(4), np.zeros(1), batch.sections.heading_stop[section]
    )
    answer = batch.answers.of_token[first] * 2 + batch.answers.certain[first]
    return np.hstack(
        [
            feature_keys("type", category, view.term_type),
            feature_keys("section", view.section),
            feature_keys("section, type", view.section, category, view.term_type),
            feature_keys("answer", answer),
            view.bag("heading", heading),
            feature_keys("cue", kinds, where=in_reach),
            feature_keys("cue, barriers", kinds, cues.barriers, where=is_cued),
            feature_keys("cue, main barriers", kinds, cues.barriers & 15, where=is_cued),
            feature_keys("cue, distance", kinds, bands, where=in_reach),
            feature_keys("cue, type", kinds, category, view.term_type, where=in_reach & (cues.barriers & 7 == 0)),
            feature_keys("cue rule", batch.layers[CUE].rules[cues.token], cues.barriers & 15 == 0, where=in_reach),
            feature_keys("cue word", batch.forms[cues.token], kinds, bands > 2, where=in_reach),
            feature_keys("nearest cues", nearest[:, :1], nearest[:, 1:]),
            feature_keys("inner cue", batch.layers[CUE].kinds[view.inside], category, where=view.inside >= 0),
            view.bag("word", view.inside),
            view.bag("left", view.left),
            view.bag("right", view.right),
            feature_keys("before", left[:, :3], np.arange(3)),
            feature_keys("after", right[:, :3], np.arange(3)),
            feature_keys("left pair", left[:, :6], left[:, 1:7], where=view.left[:, :6] >= 0),
            feature_keys("right pair", right[:, :4], right[:, 1:5], where=view.right[:, :4] >= 0),
        ]
    )
