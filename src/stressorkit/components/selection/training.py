"""Fitting the calibration of scores on notes that the model was not trained on."""

from collections.abc import Sequence

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.components.examples import Example
from stressorkit.components.selection.calibration import Calibration
from stressorkit.components.selection.component import candidate_spans
from stressorkit.components.selection.corroboration import note_features, rows_to_weigh
from stressorkit.components.spans import Spans
from stressorkit.mention import SUICIDE
from stressorkit.text.forms.items import Answer


def fit_calibration(tagged: Sequence[tuple[Example, Analysis]], category: str, least: float) -> Calibration | None:
    """From examples that one tier has tagged. None, unless it found both true and false spans in them."""
    lenient = Calibration.lenient()
    scores = []
    bases = []
    truths = []
    for example, analysis in tagged:
        true_spans = example.spans[example.spans.within(category)]
        is_blank = example.batch.answers.settled == Answer.BLANK.value
        earlier = Spans.none()
        for spans, span_bases in candidate_spans(analysis, category, lenient):
            is_candidate = lenient.apply(spans.score, span_bases)[0] & ~spans.overlaps(earlier)
            is_candidate &= example.is_labelled_for(category)[spans.first] & (spans.peak(is_blank) == 0)
            scores.append(spans.score[is_candidate])
            bases.append(span_bases[is_candidate])
            truths.append(spans.overlaps(true_spans)[is_candidate])
            earlier = spans
    is_true = np.concatenate(truths)
    if is_true.all() or not is_true.any():
        return None
    return Calibration.fit(np.concatenate(scores), np.concatenate(bases), is_true, least)


def fit_corroboration(labelled: Sequence[tuple[Example, Analysis]]) -> dict[str, float]:
    """The weights for one tier, from examples whose spans it has selected and labelled."""
    from sklearn.linear_model import LogisticRegression

    features = []
    truths = []
    for example, analysis in labelled:
        rows = rows_to_weigh(analysis)
        features.append(note_features(analysis, rows))
        truths.append(analysis.spans[rows].overlaps(example.spans[example.spans.within(SUICIDE)]))
    values = np.vstack([np.column_stack(list(of_example.values())) for of_example in features])
    fitted = LogisticRegression(fit_intercept=False).fit(values, np.concatenate(truths))
    return dict(zip(features[0], fitted.coef_[0].round(4).tolist(), strict=True))
