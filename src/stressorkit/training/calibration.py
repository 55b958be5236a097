"""Calibrating a model's scores on notes that it was not trained on."""

from collections.abc import Sequence
from dataclasses import replace

from stressorkit.components.analysis import Analysis
from stressorkit.components.examples import examples_of
from stressorkit.components.selection.calibration import LEAST_SCORE
from stressorkit.components.selection.component import SpanSelector
from stressorkit.components.selection.corroboration import LEAST_CANDIDATE_SCORE, Corroborator
from stressorkit.components.selection.training import fit_calibration, fit_corroboration
from stressorkit.mention import SUICIDE, LabelledNote
from stressorkit.model import Model


def calibrate(model: Model, notes: Sequence[LabelledNote]) -> Model:
    """Scale scores to the chance that a span overlaps a true mention, per tier and category of the notes."""
    tagged = [(example, Analysis(example.batch, model.settings)) for example in examples_of(notes, model.language)]
    calibration = {}
    corroboration = {}
    for tier in filter(None, [model.crf, model.encoder]):
        for _, analysis in tagged:
            tier(analysis)
        for category in model.crf.categories:
            least = LEAST_CANDIDATE_SCORE if category == SUICIDE else LEAST_SCORE
            if fitted := fit_calibration(tagged, category, least):
                calibration[f"{analysis.tier}/{category}"] = fitted
        if f"{analysis.tier}/{SUICIDE}" in calibration:
            for _, analysis in tagged:
                SpanSelector(calibration)(analysis)
                model.labeller(analysis)
            corroboration[analysis.tier] = fit_corroboration(tagged)
    return replace(model, selector=SpanSelector(calibration), corroborator=Corroborator(corroboration))
