"""Training the classifiers of type, assertion and temporality."""

from collections.abc import Sequence

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import SpanContext
from stressorkit.components.examples import Example
from stressorkit.components.labels.component import Labeller
from stressorkit.components.labels.cues import find_cues
from stressorkit.components.labels.features import modifier_features, type_features
from stressorkit.components.labels.others import other_person_features
from stressorkit.components.labels.story import Stories
from stressorkit.components.linear import LabelledRows, LinearClassifier
from stressorkit.mention import CONCEPT


def fit_labeller(examples: Sequence[Example], earlier: Labeller | None = None) -> Labeller:
    """Each classifier learns from the mentions that have its label, afresh or on from the ``earlier`` labeller's."""
    of_type = []
    of_modifiers = []
    of_assertion = []
    for example in examples:
        context = SpanContext(example.batch, example.spans)
        of_type.append(type_features(context))
        of_modifiers.append(modifier_features(context, find_cues(example.batch, example.spans)))
        of_story = Stories(context).features(example.labels("assertion"))
        of_assertion.append(np.hstack([of_modifiers[-1], other_person_features(context), of_story]))

    def fit(name: str, features: list[Array], labels: list[str | None], inverse_penalty: float) -> LinearClassifier:
        rows = LabelledRows.of(examples, features, labels)
        return LinearClassifier.fit(rows, inverse_penalty, getattr(earlier, name) if earlier else None)

    mentions = [mention for example in examples for mention in example.mentions]
    types = [None if mention.category == CONCEPT else mention.type for mention in mentions]
    return Labeller(
        type=fit("type", of_type, types, inverse_penalty=0.5),
        assertion=fit("assertion", of_assertion, [mention.assertion for mention in mentions], inverse_penalty=0.3),
        temporality=fit(
            "temporality", of_modifiers, [mention.temporality for mention in mentions], inverse_penalty=0.1
        ),
    )
