"""Which spans are reported, and with what score."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import FAST_TIER, Analysis, Tagging
from stressorkit.components.selection.calibration import PlattScaling
from stressorkit.components.selection.likely import likely_spans
from stressorkit.components.selection.postprocess import spread
from stressorkit.components.spans import Spans
from stressorkit.formats.arrays import json_bytes
from stressorkit.mention import STRESSOR, SUICIDE
from stressorkit.settings import POST_PROCESSING
from stressorkit.text.batch import Batch
from stressorkit.text.forms import BLANK
from stressorkit.text.layers import Layer, TermKind

# A suicide term stands unless the model finds it less likely than this: a true one dismissed is the worst error.
SUICIDE_TERM_FLOOR = 0.05
# Other wording must clear a higher bar, most of all in a long note without any such term: there, "attempt" or
# "ingested" is nearly always medicine, and one false alarm would give the patient the outcome.
SUICIDE_MARGIN = 0.08
LONE_SUICIDE_MARGIN = 0.2


@dataclass(frozen=True)
class SpanSelector:
    """Takes the spans that reach the threshold, lets a site's rules overrule them, and calibrates their scores."""

    FILES: ClassVar = ("calibration.json",)

    calibration: dict[str, PlattScaling] = field(default_factory=dict)  # for "fast/stressor" and so on

    def __call__(self, analysis: Analysis) -> None:
        analysis.spans = Spans.join(*(self._select(analysis, name) for name in analysis.batch.schema.findings))

    def _select(self, analysis: Analysis, category: str) -> Spans:
        batch = analysis.batch
        spans = _found_by_models(analysis, category) if category in analysis.taggings else Spans.none()
        if category in batch.site_terms:
            spans = _with_site_terms(spans, batch.site_terms[category], category)
        spans = spans[spans.peak(_ruled_out(batch, category)) == 0]
        if scaling := self.calibration.get(f"{analysis.tier}/{category}"):
            spans = replace(spans, score=scaling.apply(spans.score))
        return spans

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        return {"calibration.json": json_bytes(self.calibration)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "SpanSelector":
        """The inverse of ``to_files``."""
        return cls({name: PlattScaling(*pair) for name, pair in json.loads(files["calibration.json"]).items()})


def _found_by_models(analysis: Analysis, category: str) -> Spans:
    batch = analysis.batch
    settings = analysis.settings
    tagging = analysis.taggings[category]
    presence = tagging.presence
    is_fast = analysis.tier == FAST_TIER
    threshold = settings.fast_threshold if is_fast else settings.threshold
    spans = _reaching(threshold, batch, tagging, presence, category)
    if category == SUICIDE:
        return _weigh_suicide_terms(batch, spans, presence, threshold)
    # Where the encoder has run, it has judged each repetition itself.
    if category == STRESSOR and is_fast and POST_PROCESSING in settings.stages:
        return spread(batch, spans, presence)
    return spans


def _reaching(threshold: float, batch: Batch, tagging: Tagging, presence: Array, category: str) -> Spans:
    """The spans of the best path that reach the threshold, and any others that do."""
    sentence_of_token = batch.sentences.of_token
    best_path = Spans.tagged(tagging.tags, sentence_of_token, category).scored(presence)
    likely = likely_spans(tagging.probabilities, sentence_of_token, threshold, category).scored(presence)
    return best_path[best_path.score >= threshold].fill_in(likely)


def _weigh_suicide_terms(batch: Batch, spans: Spans, presence: Array, threshold: float) -> Spans:
    """Favour the lexicon's terms, and ask more of other wording."""
    layer = batch.layers[SUICIDE]
    terms = Spans.matched(layer, SUICIDE, layer.counts_always)
    is_lone = batch.is_long_note & (batch.count_per_note(terms.first) == 0)
    margins = np.where(is_lone, LONE_SUICIDE_MARGIN, SUICIDE_MARGIN)[batch.tokens.notes[spans.first]]
    return spans[spans.score >= threshold + margins].fill_in(terms[terms.peak(presence) >= SUICIDE_TERM_FLOOR])


def _with_site_terms(spans: Spans, layer: Layer, category: str) -> Spans:
    """Every one of a site's terms, each as a span of its own unless a found span holds just that one, and may."""
    terms = Spans.matched(layer, category)
    if not len(terms):
        return spans
    begin, end = spans.overlapped(terms)
    term = terms[np.minimum(begin, len(terms) - 1)]
    is_same = (spans.first == term.first) & (spans.stop == term.stop)
    is_around = (spans.first <= term.first) & (term.stop <= spans.stop)
    stands_for_term = np.where(layer.table.is_exact[layer.rules[term.first]], is_same, is_around)
    return spans[(begin == end) | ((end - begin == 1) & stands_for_term)].fill_in(terms)


def _ruled_out(batch: Batch, category: str) -> Array:
    """The tokens of a site's look-alikes, and of form items that were left blank."""
    layer = batch.layers[category]
    is_ruled_out = (batch.answers.of_token == BLANK) & batch.answers.certain
    is_ruled_out[layer.covered] |= layer.is_local[layer.covered] & (layer.kinds[layer.covered] == TermKind.LOOK_ALIKE)
    return is_ruled_out
