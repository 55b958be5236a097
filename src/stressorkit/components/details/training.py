"""Training the classifiers of details."""

from collections.abc import Sequence

import numpy as np

from stressorkit.components.context import SpanContext
from stressorkit.components.details.component import DetailClassifier
from stressorkit.components.details.features import detail_features
from stressorkit.components.examples import Example
from stressorkit.components.linear import LinearClassifier
from stressorkit.components.logits import NOT_SAID
from stressorkit.schema import Schema

_INVERSE_PENALTY = 2.0


def fit_details(examples: Sequence[Example], schema: Schema) -> DetailClassifier:
    """Each detail is learned from the mentions that are labelled for it, those where the text does not say included."""
    features = np.vstack([detail_features(SpanContext(example.batch, example.spans)) for example in examples])
    mentions = [mention for example in examples for mention in example.mentions]
    classifiers = {}
    for name in (name for name, detail in schema.details.items() if detail.values):
        if rows := [row for row, mention in enumerate(mentions) if name in mention.details]:
            values = [str(mentions[row].details[name] or NOT_SAID) for row in rows]
            classifiers[name] = LinearClassifier.fit(features[rows], values, _INVERSE_PENALTY)
    return DetailClassifier(classifiers)
