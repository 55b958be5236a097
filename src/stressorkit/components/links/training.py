"""Training the classifiers of links."""

from collections.abc import Sequence

import numpy as np

from stressorkit.components.examples import Example
from stressorkit.components.linear import LabelledRows, LinearClassifier
from stressorkit.components.links.component import APART, LINKED, Linker
from stressorkit.components.links.pairs import Pairs, candidate_pairs, pair_features
from stressorkit.mention import MENTION_ID
from stressorkit.schema import Schema

_INVERSE_PENALTY = 0.5


def fit_linker(examples: Sequence[Example], schema: Schema, earlier: Linker | None = None) -> Linker:
    """Each link is learned from the candidate pairs whose source is labelled for it."""
    classifiers = dict(earlier.classifiers) if earlier else {}
    for name, link in schema.links.items():
        features = []
        answers = []
        for example in examples:
            pairs = candidate_pairs(example.batch, example.spans, link)
            is_labelled = np.array([name in example.mentions[source].details for source in pairs.source], np.bool_)
            pairs = Pairs(*(column[is_labelled] for column in pairs))
            labels = {label: example.labels(label) for label in ("type", "assertion", "temporality")}
            features.append(pair_features(example.batch, example.spans, labels, pairs))
            for source, target in zip(pairs.source, pairs.target, strict=True):
                wanted = example.mentions[source].details[name]
                is_linked = wanted is not None and wanted == example.mentions[target].details.get(MENTION_ID)
                answers.append(LINKED if is_linked else APART)
        if LINKED in answers:
            rows = LabelledRows.of(examples, features, answers)
            classifiers[name] = LinearClassifier.fit(rows, _INVERSE_PENALTY, classifiers.get(name))
    return Linker(classifiers)
