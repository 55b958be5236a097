"""What the classifiers of details see of a span: its own words, and those around it by side and distance."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import NO_TOKEN, SpanContext, clipped
from stressorkit.keys import feature_keys

_NEAR_WORDS = 3
_ONWARD_WORDS = 20


def detail_features(context: SpanContext) -> Array:
    """A row of keys per span."""
    around = np.hstack([context.left, context.right])
    everywhere = np.hstack([context.inside, around])
    stems = context.batch.words.prefixes[-1][context.batch.words.of_token[everywhere]]
    # A method is often told in the next sentence.
    tokens = context.batch.tokens
    note_stop = tokens.note_bounds[tokens.notes[context.spans.first] + 1]
    onward = clipped(context.spans.stop[:, None] + np.arange(_ONWARD_WORDS), 0, note_stop[:, None])
    left = context.words(context.left)
    right = context.words(context.right)
    return np.hstack(
        [
            *context.reference_features(),
            context.bag("onward", onward),
            feature_keys("type", context.category, context.term_type),
            context.bag("word", context.inside),
            context.bag("anywhere", everywhere),
            feature_keys("stem", stems, where=everywhere != NO_TOKEN),
            context.bag("near left", context.left[:, :_NEAR_WORDS]),
            context.bag("near right", context.right[:, :_NEAR_WORDS]),
            feature_keys("left pair", left[:, :-1], left[:, 1:], where=context.left[:, :-1] != NO_TOKEN),
            feature_keys("right pair", right[:, :-1], right[:, 1:], where=context.right[:, :-1] != NO_TOKEN),
        ]
    )
