"""From the models' probabilities and the lexicons to the spans that are reported."""

from dataclasses import replace

import numpy as np

from stressorkit.compiled import Array
from stressorkit.mention import STRESSOR, SUICIDE
from stressorkit.recognize.crf import Tagging
from stressorkit.recognize.features import SHORT_NOTE
from stressorkit.recognize.postprocess import spread
from stressorkit.recognize.spans import OUTSIDE, Spans, likely_spans, spans_of_tags
from stressorkit.text.batch import ALWAYS_KIND, LOOK_ALIKE_KIND, Batch
from stressorkit.text.forms import BLANK

# A suicide term stands unless the model finds it less likely than this: a true one dismissed is the worst error.
_SUICIDE_TERM_FLOOR = 0.05
# Other wording must clear a higher bar, most of all in a long note without any such term: there, "attempt" or
# "ingested" is nearly always medicine, and one false alarm would give the patient the outcome.
_SUICIDE_MARGIN, _LONE_MARGIN = 0.08, 0.2


def decide_spans(batch: Batch, category: str, tagging: Tagging, threshold: float, spreads: bool) -> Spans:
    layer, presence = batch.layers[category], 1 - tagging.probabilities[:, OUTSIDE]
    best_path = spans_of_tags(tagging.tags, batch.sentences.of_token, category).scored(presence)
    likely = likely_spans(tagging.probabilities, batch.sentences.of_token, threshold, category).scored(presence)
    spans = best_path[best_path.score >= threshold].fill_in(likely)

    always = layer.kinds == ALWAYS_KIND
    if category == SUICIDE:
        terms, notes = Spans.matched(layer, category, always), batch.tokens.notes
        sizes = np.bincount(notes)
        is_lone = (sizes > SHORT_NOTE) & (np.bincount(notes[terms.first], minlength=len(sizes)) == 0)
        spans = spans[spans.score >= threshold + np.where(is_lone, _LONE_MARGIN, _SUICIDE_MARGIN)[notes[spans.first]]]
        spans = spans.fill_in(terms[terms.peak(presence) >= _SUICIDE_TERM_FLOOR])
    if category == STRESSOR and spreads:
        spans = spread(batch, spans, presence)

    # A site's own terms and look-alikes overrule the models.
    spans = spans.fill_in(Spans.matched(layer, category, always & layer.local))
    ruled_out = (layer.kinds == LOOK_ALIKE_KIND) & layer.local
    ruled_out |= (batch.answers.of_token == BLANK) & batch.answers.certain
    return spans[np.equal(spans.peak(ruled_out), 0)]


def log_odds(probabilities: Array) -> Array:
    clipped = np.clip(probabilities, 1e-4, 1 - 1e-4)
    return np.log(clipped / (1 - clipped))


def calibrated(spans: Spans, platt: list[float] | None) -> Spans:
    if platt is None:
        return spans
    slope, intercept = platt
    return replace(spans, score=1 / (1 + np.exp(-slope * log_odds(spans.score) - intercept)))
