"""Choosing settings by cross-validation."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from stressorkit.annotator import Annotator
from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.mention import LabelledNote, Mention
from stressorkit.model import Model
from stressorkit.progress import Progress
from stressorkit.settings import REWEIGHTING, Settings
from stressorkit.stats.span_scores import evaluate_mentions

_PENALTIES = (0.3, 0.9, 3.0)
_WEIGHTS = (1, 3, 12)
_THRESHOLDS = (0.3, 0.4, 0.5, 0.6)


def fold_numbers(notes: Sequence[LabelledNote], folds: int, seed: int) -> Array:
    """A fold for each note, the same for all notes of one patient."""
    owners = [f"patient {note.patient_id}" if note.patient_id else f"note {note.text}" for note in notes]
    distinct = {owner: index for index, owner in enumerate(dict.fromkeys(owners))}
    if not 2 <= folds <= len(distinct):
        raise InputError(f"--folds must be between 2 and the number of patients or notes, which is {len(distinct)}.")
    return np.random.default_rng(seed).permutation(len(distinct))[[distinct[owner] for owner in owners]] % folds


def tune(
    notes: Sequence[LabelledNote],
    fit: Callable[[list[LabelledNote], Settings], Model],
    settings: Settings,
    folds: int,
    progress: Progress,
) -> tuple[Settings, float]:
    """The penalty, then the weight, each with its threshold, that give the best mean of exact and inexact F1."""
    fold_of = fold_numbers(notes, folds, settings.seed)
    weights = _WEIGHTS if REWEIGHTING in settings.stages else ()
    attempts = len(_PENALTIES) + len(weights)
    tried: dict[Settings, float] = {}

    def attempt(candidate: Settings) -> None:
        variants = [replace(candidate, fast_threshold=threshold) for threshold in _THRESHOLDS]
        if variants[0] in tried:
            return
        held_out: list[LabelledNote] = []
        found: dict[Settings, list[list[Mention]]] = {variant: [] for variant in variants}
        for fold in range(folds):
            fits_done = folds * len(tried) // len(_THRESHOLDS) + fold
            progress(f"Trying c2 = {candidate.c2} and weight {candidate.weight}", fits_done, folds * attempts)
            model = fit([note for note, at in zip(notes, fold_of, strict=True) if at != fold], candidate)
            testing = [note for note, at in zip(notes, fold_of, strict=True) if at == fold]
            held_out += testing
            for variant, mentions in found.items():
                mentions += Annotator(replace(model, settings=variant)).pipe(note.text for note in testing)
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
