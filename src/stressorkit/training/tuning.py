"""Choosing settings by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from stressorkit.annotator import Annotator
from stressorkit.mention import LabelledNote, Mention
from stressorkit.model import Model
from stressorkit.progress import Progress, quiet
from stressorkit.settings import REWEIGHTING, Settings
from stressorkit.stats.span_scores import evaluate_mentions
from stressorkit.training.folds import Fold

_PENALTIES = (0.3, 0.9, 3.0)
_WEIGHTS = (1, 3, 12)
_THRESHOLDS = (0.3, 0.4, 0.5, 0.6)


def tune(
    folds: Sequence[Fold],
    fit: Callable[[list[LabelledNote], Settings, Progress], Model],
    settings: Settings,
    progress: Progress,
) -> tuple[Settings, float]:
    """The penalty, then the weight, each with its threshold, that give the best mean of exact and inexact F1."""
    held_out = [note for fold in folds for note in fold.testing]
    weights = _WEIGHTS if REWEIGHTING in settings.stages else ()
    attempts = len(_PENALTIES) + len(weights)
    tried: dict[Settings, float] = {}

    def attempt(candidate: Settings) -> None:
        variants = [replace(candidate, fast_threshold=threshold) for threshold in _THRESHOLDS]
        if variants[0] in tried:
            return
        found: dict[Settings, list[list[Mention]]] = {variant: [] for variant in variants}
        step = f"Trying c2 = {candidate.c2} and weight {candidate.weight}"
        for fits_done, fold in enumerate(folds, len(folds) * len(tried) // len(_THRESHOLDS)):
            progress(step, fits_done, len(folds) * attempts)
            model = fit(fold.training, candidate, quiet)
            for variant, mentions in found.items():
                mentions += Annotator(replace(model, settings=variant)).pipe(note.text for note in fold.testing)
        for variant, mentions in found.items():
            scores = evaluate_mentions(held_out, mentions, model.schema).scores.filter(metric="f1", level="mention")
            overall = scores.filter(scores["type"].is_null() & (scores["match"] != "positive"))
            tried[variant] = float(np.mean(overall["value"].fill_null(0).to_numpy()))

    for penalty in _PENALTIES:
        attempt(replace(settings, c2=penalty))
    for weight in weights:
        attempt(replace(max(tried, key=tried.__getitem__), weight=weight))
    best = max(tried, key=tried.__getitem__)
    return best, tried[best]
