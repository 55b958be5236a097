"""Training the classifiers of type, assertion and temporality."""

from collections.abc import Sequence

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import SpanContext
from stressorkit.components.examples import Example
from stressorkit.components.labels.component import Labeller
from stressorkit.components.labels.cues import find_cues
from stressorkit.components.labels.features import modifier_features, type_features
from stressorkit.components.labels.story import Stories
from stressorkit.components.linear import LinearClassifier
from stressorkit.mention import CONCEPT


def fit_labeller(examples: Sequence[Example]) -> Labeller:
    """Each classifier learns from the mentions that have its label."""
    contexts = [SpanContext(example.batch, example.spans) for example in examples]
    of_type = np.vstack([type_features(context) for context in contexts])
    of_modifiers = np.vstack([modifier_features(one, find_cues(one.batch, one.spans)) for one in contexts])
    mentions = [mention for example in examples for mention in example.mentions]
    of_stories = np.vstack(
        [
            Stories(context).features(np.array([mention.assertion for mention in example.mentions], object))
            for context, example in zip(contexts, examples, strict=True)
        ]
    )
    types = [None if mention.category == CONCEPT else mention.type for mention in mentions]
    return Labeller(
        type=_fit(of_type, types, inverse_penalty=0.5),
        assertion=_fit(
            np.hstack([of_modifiers, of_stories]), [mention.assertion for mention in mentions], inverse_penalty=0.3
        ),
        temporality=_fit(of_modifiers, [mention.temporality for mention in mentions], inverse_penalty=0.1),
    )


def _fit(features: Array, labels: list[str | None], inverse_penalty: float) -> LinearClassifier:
    is_labelled = np.array([label is not None for label in labels], np.bool_)
    return LinearClassifier.fit(
        features[is_labelled], [label for label in labels if label is not None], inverse_penalty
    )
