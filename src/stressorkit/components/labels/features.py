"""What the first tier's classifiers see of a span: a row of feature keys."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import NO_TOKEN, SpanContext, clipped, first_nonzero
from stressorkit.components.labels.cues import OUT_OF_REACH, Barrier, Cues
from stressorkit.formats.rules import CUE
from stressorkit.keys import feature_keys
from stressorkit.text.layout import Role

_NEAR_WORDS = 6
_HEADING_WORDS = 4
_DISTANCE_BANDS = np.digitize(np.arange(OUT_OF_REACH + 1), [1, 2, 4, 7, 12, 20])
_FAR_BAND = 3
_NEW_STATEMENT = Barrier.STOP | Barrier.AFFIRMATION | Barrier.PATIENT
_NEW_CLAUSE = _NEW_STATEMENT | Barrier.VERB


def type_features(context: SpanContext) -> Array:
    """The span's terms and words, and its nearest neighbours."""
    batch = context.batch
    category = context.category
    inside = context.inside
    is_token = inside != NO_TOKEN
    word_numbers = batch.words.of_token[inside]
    words = context.words(inside)
    # In a list, the nearest term to the right is often the head that all members share.
    next_term_type = first_nonzero(batch.rule_table.types[context.rules_at(context.right)])
    columns = [
        feature_keys("category", category),
        feature_keys("term", category, context.term_type, _is_whole_term(context)),
        feature_keys("terms", context.term_types, category, where=context.term_types > 0),
        feature_keys("next term", category, next_term_type, context.term_type > 0),
        feature_keys("last word", batch.forms[context.spans.stop[:, None] - 1], category),
        feature_keys("word pair", words[:, :-1], words[:, 1:], where=is_token[:, 1:]),
        feature_keys("stem", batch.words.prefixes[-1][word_numbers], category, where=is_token),
        feature_keys("classes", batch.words.classes[word_numbers], context.term_type, category, where=is_token),
        context.bag("word", inside, category),
        context.bag("left", context.left[:, :_NEAR_WORDS], category),
        context.bag("right", context.right[:, :_NEAR_WORDS], category),
    ]
    for side in (context.left[:, :_NEAR_WORDS], context.right[:, :_NEAR_WORDS]):
        classes = batch.words.classes[batch.words.of_token[side]]
        columns.append(feature_keys("classes near", classes, context.term_type, category, where=side != NO_TOKEN))
    if batch.vectors:
        is_content = is_token & (batch.layout.roles[inside] & Role.NEEDS_MORE == 0)
        signs = np.bitwise_or.reduce(batch.vectors[words * is_content], axis=1)
        columns.append(feature_keys("sign", signs, np.arange(signs.shape[1]), category, where=signs > 0))
    return np.hstack(columns)


def _is_whole_term(context: SpanContext) -> Array:
    spans = context.spans
    lengths = np.zeros(len(spans), np.int64)
    for category, rows in context.rows_of_category.items():
        lengths[rows] = context.batch.layers[category].lengths[spans.first[rows]]
    return (lengths == spans.stop - spans.first)[:, None]


def modifier_features(context: SpanContext, cues: Cues) -> Array:
    """For assertion and temporality. Most are blind to the category, so that they carry over to any other."""
    return np.hstack(
        [
            *_place_features(context),
            *_cue_features(context, cues),
            *_word_features(context),
            *context.reference_features(),
        ]
    )


def _place_features(context: SpanContext) -> list[Array]:
    batch = context.batch
    first = context.spans.first[:, None]
    section = batch.sections.of_token[first]
    section_kind = batch.sections.kinds[section]
    heading_start = batch.sections.heading_first[section] + np.arange(_HEADING_WORDS)
    return [
        feature_keys("type", context.category, context.term_type),
        feature_keys("section", section_kind),
        feature_keys("section, type", section_kind, context.category, context.term_type),
        feature_keys("answer", batch.answers.codes[first]),
        feature_keys(
            "intent",
            batch.intents[context.inside],
            where=(context.inside != NO_TOKEN) & (batch.intents[context.inside] > 0),
        ),
        feature_keys("answer, category", batch.answers.codes[first], context.category),
        context.bag("heading", clipped(heading_start, 0, batch.sections.heading_stop[section])),
    ]


def _cue_features(context: SpanContext, cues: Cues) -> list[Array]:
    layer = context.batch.layers[CUE]
    kinds = np.broadcast_to(np.arange(cues.token.shape[1]), cues.token.shape)
    is_cued = cues.token >= 0
    in_reach = cues.in_reach()
    in_same_statement = in_reach & cues.free_of(_NEW_STATEMENT)
    bands = _DISTANCE_BANDS[cues.distance]
    nearest_two = np.where(in_reach, cues.distance, OUT_OF_REACH).argsort(axis=1, kind="stable")[:, :2]
    nearest_two *= np.take_along_axis(in_reach, nearest_two, axis=1)
    return [
        feature_keys("cue", kinds, where=in_reach),
        feature_keys("cue, barriers", kinds, cues.barriers, where=is_cued),
        feature_keys("cue, main barriers", kinds, cues.barriers & _NEW_CLAUSE, where=is_cued),
        feature_keys("cue, distance", kinds, bands, where=in_reach),
        feature_keys("cue, type", kinds, context.category, context.term_type, where=in_same_statement),
        feature_keys("cue rule", layer.rules[cues.token], cues.free_of(_NEW_CLAUSE), where=in_reach),
        feature_keys("cue word", context.batch.forms[cues.token], kinds, bands >= _FAR_BAND, where=in_reach),
        feature_keys("nearest cues", nearest_two[:, :1], nearest_two[:, 1:]),
        feature_keys("inner cue", layer.kinds[context.inside], context.category, where=context.inside != NO_TOKEN),
    ]


def _word_features(context: SpanContext) -> list[Array]:
    left = context.words(context.left)
    right = context.words(context.right)
    return [
        context.bag("word", context.inside),
        context.bag("left", context.left),
        context.bag("right", context.right),
        feature_keys("before", left[:, :3], np.arange(3)),
        feature_keys("after", right[:, :3], np.arange(3)),
        feature_keys("left pair", left[:, :6], left[:, 1:7], where=context.left[:, :6] != NO_TOKEN),
        feature_keys("right pair", right[:, :4], right[:, 1:5], where=context.right[:, :4] != NO_TOKEN),
    ]
