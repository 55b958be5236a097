"""A classifier for each detail of the schema, and their use on a batch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import Analysis
from stressorkit.components.context import SpanContext
from stressorkit.components.details.features import detail_features
from stressorkit.components.linear import LinearClassifier, pack_classifiers, unpack_classifiers
from stressorkit.components.logits import NOT_SAID
from stressorkit.schema import Detail


@dataclass(frozen=True)
class DetailClassifier:
    """Gives each mention the details that apply to it. One that the text does not give is None."""

    FILES: ClassVar = ("details.npz",)

    classifiers: dict[str, LinearClassifier] = field(default_factory=dict)  # for the details that a corpus taught

    def __call__(self, analysis: Analysis) -> None:
        details = analysis.batch.schema.details
        for name in details:
            analysis.details[name] = np.full(len(analysis.spans), None)
        applies = {name: applies_to(details[name], analysis) for name in self.classifiers}
        rows = np.flatnonzero(np.any(list(applies.values()), axis=0))
        if not len(rows):
            return
        context = SpanContext(analysis.batch, analysis.spans[rows])
        features = detail_features(context)
        for name, classifier in self.classifiers.items():
            values = classifier.best(context.voted_logits(name, classifier, features, analysis))
            is_given = applies[name][rows] & (values != NOT_SAID)
            analysis.details[name][rows[is_given]] = values[is_given]

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        return {"details.npz": pack_classifiers(self.classifiers)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "DetailClassifier":
        """The inverse of ``to_files``."""
        return cls(unpack_classifiers(files["details.npz"]))


def applies_to(detail: Detail, analysis: Analysis) -> Array:
    """Which spans can have the detail."""
    columns = {"category": analysis.spans.category, **analysis.labels}
    applies = np.ones(len(analysis.spans), np.bool_)
    for name, allowed in detail.conditions().items():
        applies &= np.array([label in allowed for label in columns[name]], np.bool_)
    return applies
