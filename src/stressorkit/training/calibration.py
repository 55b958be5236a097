"""Calibrating a model's scores on notes that it was not trained on."""

from collections.abc import Sequence
from dataclasses import replace

from stressorkit.components.analysis import Analysis
from stressorkit.components.examples import examples_of
from stressorkit.components.selection.component import SpanSelector
from stressorkit.components.selection.training import fit_calibration
from stressorkit.mention import LabelledNote
from stressorkit.model import Model


def calibrate(model: Model, notes: Sequence[LabelledNote]) -> Model:
    """Scale scores to the chance that a span overlaps a true mention, per tier and category of the notes."""
    tagged = [(example, Analysis(example.batch, model.settings)) for example in examples_of(notes, model.language)]
    calibration = {}
    for tier in filter(None, [model.crf, model.encoder]):
        for _, analysis in tagged:
            tier(analysis)
        for category in model.crf.categories:
            if fitted := fit_calibration(tagged, category):
                calibration[f"{analysis.tier}/{category}"] = fitted
    return replace(model, selector=SpanSelector(calibration))
