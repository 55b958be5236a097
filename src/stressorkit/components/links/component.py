"""A classifier for each link of the schema, and their use on a batch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.components.analysis import Analysis
from stressorkit.components.linear import LinearClassifier, pack_classifiers, unpack_classifiers
from stressorkit.components.links.pairs import Pairs, candidate_pairs, pair_features
from stressorkit.mention import MENTION_ID, mention_id

LINKED = "linked"
APART = "apart"
_THRESHOLD = 0.5


@dataclass(frozen=True)
class Linker:
    """Gives every mention its id, and points each link at the likeliest mention nearby, if that is likely enough."""

    FILES: ClassVar = ("links.npz",)

    classifiers: dict[str, LinearClassifier] = field(default_factory=dict)  # for the links that a corpus taught

    def __call__(self, analysis: Analysis) -> None:
        batch = analysis.batch
        spans = analysis.spans
        if not batch.schema.links:
            return
        ids = np.array(list(map(mention_id, spans.category, batch.tokens.starts_in_note(spans.first).tolist())), object)
        analysis.details[MENTION_ID] = ids
        for name, link in batch.schema.links.items():
            analysis.details[name] = np.full(len(spans), None)
            if name in self.classifiers and len((pairs := candidate_pairs(batch, spans, link)).source):
                chosen = _likeliest(pairs, self._probabilities(name, analysis, pairs))
                analysis.details[name][pairs.source[chosen]] = ids[pairs.target[chosen]]

    def _probabilities(self, name: str, analysis: Analysis, pairs: Pairs) -> Array:
        classifier = self.classifiers[name]
        logits = classifier.logits(pair_features(analysis.batch, analysis.spans, analysis.labels, pairs))
        return softmax(logits)[:, classifier.column_of[LINKED]]

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        return {"links.npz": pack_classifiers(self.classifiers)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Linker":
        """The inverse of ``to_files``."""
        return cls(unpack_classifiers(files["links.npz"]))


def _likeliest(pairs: Pairs, probabilities: Array) -> Array:
    """The index of each source's likeliest pair, where that reaches the threshold."""
    order = np.lexsort((-probabilities, pairs.source))
    _, firsts = np.unique(pairs.source[order], return_index=True)
    best = order[firsts]
    return best[probabilities[best] >= _THRESHOLD]
