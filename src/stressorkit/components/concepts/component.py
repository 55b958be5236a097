"""Adding concepts to the spans."""

from dataclasses import dataclass

from stressorkit.components.analysis import Analysis
from stressorkit.components.concepts.vocabulary import Vocabulary
from stressorkit.components.spans import Spans
from stressorkit.mention import CONCEPT


@dataclass(frozen=True)
class ConceptFinder:
    """Finds the lexicon's concepts and a vocabulary's, which win over the lexicon's only by length."""

    vocabulary: Vocabulary | None = None

    def __call__(self, analysis: Analysis) -> None:
        layer = analysis.batch.layers[CONCEPT]
        concepts = Spans.matched(layer, CONCEPT, layer.counts_always)
        if self.vocabulary:
            listed, cuis = self.vocabulary.find(analysis.batch)
            is_longer = listed.stop - listed.first > listed.peak(layer.lengths)
            concepts = listed[is_longer].fill_in(concepts)
            analysis.vocabulary_cuis = dict(zip(listed.first[is_longer].tolist(), cuis[is_longer], strict=True))
        analysis.spans = Spans.join(analysis.spans, concepts)
