"""Which spans are reported, and with what score."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import FAST_TIER, Analysis
from stressorkit.components.selection.calibration import Basis, Calibration
from stressorkit.components.selection.likely import likely_spans
from stressorkit.components.selection.postprocess import spread
from stressorkit.components.spans import Spans
from stressorkit.formats.arrays import json_bytes
from stressorkit.mention import STRESSOR
from stressorkit.settings import POST_PROCESSING
from stressorkit.text.batch import Batch
from stressorkit.text.forms.items import Answer
from stressorkit.text.layers import Layer, TermKind
from stressorkit.text.layout import Gap

_LEAST_WHOLE = 0.9


@dataclass(frozen=True)
class SpanSelector:
    """Takes the spans that are more likely true than false, and lets forms and a site's rules overrule them."""

    FILES: ClassVar = ("calibration.json",)

    calibration: dict[str, Calibration] = field(default_factory=dict)  # for "fast/stressor" and so on

    def __call__(self, analysis: Analysis) -> None:
        analysis.spans = Spans.join(*(self._select(analysis, name) for name in analysis.batch.schema.findings))

    def _select(self, analysis: Analysis, category: str) -> Spans:
        batch = analysis.batch
        spans = self._found_by_models(analysis, category) if category in analysis.taggings else Spans.none()
        if category in batch.site_terms:
            spans = _with_site_terms(spans, batch.site_terms[category], category)
        return _without_ruled_out(spans, batch, category)

    def _found_by_models(self, analysis: Analysis, category: str) -> Spans:
        settings = analysis.settings
        is_fast = analysis.tier == FAST_TIER
        calibration = self.calibration.get(f"{analysis.tier}/{category}") or Calibration.uncalibrated(
            settings.fast_threshold if is_fast else settings.threshold
        )
        spans = Spans.none()
        if not _may_hold_span(analysis, category, calibration.threshold):
            return spans
        for candidates, bases in candidate_spans(analysis, category, calibration):
            clears, scores = calibration.apply(candidates.score, bases)
            spans = spans.fill_in(replace(candidates, score=scores)[clears])
        # Where the encoder has run, it has judged each repetition itself.
        if category == STRESSOR and is_fast and POST_PROCESSING in settings.stages:
            return spread(analysis.batch, spans, analysis.taggings[category].presence)
        return spans

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        return {"calibration.json": json_bytes(self.calibration)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "SpanSelector":
        """The inverse of ``to_files``."""
        return cls(
            {name: Calibration.from_json(stored) for name, stored in json.loads(files["calibration.json"]).items()}
        )


def _may_hold_span(analysis: Analysis, category: str, threshold: float) -> bool:
    """A quick look, since most notes hold nothing, and a caller may send one note at a time."""
    is_likely = analysis.taggings[category].presence >= threshold
    return bool(is_likely.any() or analysis.batch.layers[category].counts_always.any())


def candidate_spans(analysis: Analysis, category: str, calibration: Calibration) -> list[tuple[Spans, Array]]:
    """The models' spans, and then the terms that always count, each with its raw score and its ``Basis``."""
    batch = analysis.batch
    tagging = analysis.taggings[category]
    presence = tagging.presence
    threshold = calibration.threshold
    best_path = Spans.tagged(tagging.tags, batch.sentences.of_token, category).scored(presence)
    likely = likely_spans(tagging, batch.sentences.of_token, threshold, category).scored(presence)
    spans = best_path[best_path.score >= threshold].fill_in(likely)
    if calibration.drops_fragments:
        spans = _without_fragments(spans, batch)

    layer = batch.layers[category]
    terms = Spans.matched(layer, category, layer.counts_always).scored(presence)
    is_lone = (batch.is_long_note & (batch.count_per_note(terms.first) == 0))[batch.tokens.notes[spans.first]]
    bases = np.select(
        [spans.overlaps(terms), is_lone, spans.peak(layer.kinds == TermKind.IN_CONTEXT.value) > 0],
        [Basis.TERM, Basis.LONE, Basis.CONTEXT],
        Basis.WORDING,
    )
    return [(spans, bases), (terms, np.full(len(terms), Basis.TERM_ALONE))]


def _without_fragments(spans: Spans, batch: Batch) -> Spans:
    """Less the doubtful spans that run right into a surer one, as "his" may before "attempt"."""
    touch = (spans.stop[:-1] == spans.first[1:]) & (batch.tokens.gaps[spans.first[1:]] <= Gap.SPACED.value)
    is_lesser = np.zeros(len(spans), np.bool_)
    is_lesser[:-1] |= touch & (spans.score[:-1] < spans.score[1:])
    is_lesser[1:] |= touch & (spans.score[1:] < spans.score[:-1])
    return spans[~is_lesser | (spans.score >= _LEAST_WHOLE)]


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


def _without_ruled_out(spans: Spans, batch: Batch, category: str) -> Spans:
    """Less the spans that touch a site's look-alike, a title, or a form item that was left blank."""
    if not len(spans):
        return spans
    layer = batch.layers[category]
    is_ruled_out = batch.answers.settled == Answer.BLANK.value
    is_ruled_out[layer.covered] |= layer.is_local[layer.covered] & (
        layer.kinds[layer.covered] == TermKind.LOOK_ALIKE.value
    )
    return spans[spans.peak(is_ruled_out) == 0]
