"""Training the classifiers of details."""

from collections.abc import Sequence

from stressorkit.components.context import SpanContext
from stressorkit.components.details.component import DetailClassifier
from stressorkit.components.details.features import detail_features
from stressorkit.components.examples import Example
from stressorkit.components.linear import LabelledRows, LinearClassifier
from stressorkit.components.logits import NOT_SAID
from stressorkit.schema import Schema

_INVERSE_PENALTY = 2.0


def fit_details(
    examples: Sequence[Example], schema: Schema, earlier: DetailClassifier | None = None
) -> DetailClassifier:
    """Each detail is learned from the mentions that are labelled for it, those where the text does not say included."""
    features = [detail_features(SpanContext(example.batch, example.spans)) for example in examples]
    mentions = [mention for example in examples for mention in example.mentions]
    classifiers = dict(earlier.classifiers) if earlier else {}
    for name in (name for name, detail in schema.details.items() if detail.values):
        values = [str(mention.details[name] or NOT_SAID) if name in mention.details else None for mention in mentions]
        rows = LabelledRows.of(examples, features, values)
        if len(rows.labels):
            classifiers[name] = LinearClassifier.fit(rows, _INVERSE_PENALTY, classifiers.get(name))
    return DetailClassifier(classifiers)
