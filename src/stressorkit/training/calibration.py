"""Calibrating a model's scores on notes that it was not trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stressorkit.annotator import Annotator
from stressorkit.components.selection.calibration import PlattScaling
from stressorkit.components.selection.component import SpanSelector
from stressorkit.mention import LabelledNote
from stressorkit.model import Model

_LENIENT_THRESHOLD = 0.1


def calibrate(model: Model, notes: Sequence[LabelledNote]) -> Model:
    """Scale scores to the chance that a span overlaps a true mention, per tier and category of the notes."""
    lenient = replace(model.settings, threshold=_LENIENT_THRESHOLD, fast_threshold=_LENIENT_THRESHOLD)
    raw = replace(model, settings=lenient, selector=SpanSelector())
    annotators = {annotator.tier: annotator for annotator in (Annotator(raw, fast=True), Annotator(raw))}
    calibration = {}
    for tier, annotator in annotators.items():
        found = list(annotator.pipe(note.text for note in notes))
        for category in model.crf.categories:
            judged = [
                (mention.score, any(map(mention.overlaps, note.mentions)))
                for note, mentions in zip(notes, found, strict=True)
                for mention in mentions
                if mention.category == category and category in note.categories and mention.score is not None
            ]
            if len({is_true for _, is_true in judged}) == 2:
                calibration[f"{tier}/{category}"] = PlattScaling.fit(*np.array(judged).T)
    return replace(model, selector=SpanSelector(calibration))
