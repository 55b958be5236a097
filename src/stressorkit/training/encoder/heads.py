"""Refitting the layer on top of the frozen encoder to a site's notes. Needs no PyTorch."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.progress import Progress
from stressorkit.recognize.encoder import COLUMNS, HEADS, Encoder
from stressorkit.training.encoder.targets import UNLABELLED, Lesson, holds_mention

_MOST_SENTENCES = 3000  # of each kind: the site's or the bundled corpus's, with a mention or without
_SITE_WEIGHT = 3.0
_PULL_TO_OLD_WEIGHTS = 20.0


def sample_lessons(lessons: Sequence[Lesson], size: int, rng: random.Random) -> list[Lesson]:
    """Up to ``size`` sentences with a mention, and as many without."""
    kinds = ([lesson for lesson in lessons if holds_mention(lesson) == wanted] for wanted in (True, False))
    return [lesson for kind in kinds for lesson in rng.sample(kind, min(size, len(kind)))]


def refit_heads(
    encoder: Encoder, site: Sequence[Lesson], bundled: Sequence[Lesson], seed: int, progress: Progress
) -> Encoder:
    """Learn the site's labels, while saying of the bundled sentences what the encoder said before."""
    rng = random.Random(seed)
    site, bundled = sample_lessons(site, _MOST_SENTENCES, rng), sample_lessons(bundled, _MOST_SENTENCES, rng)
    states = []
    for done, (passage, _) in enumerate([*site, *bundled]):
        progress("Refitting the second tier", done, len(site) + len(bundled))
        states.append(np.pad(encoder.hidden_states(passage), ((0, 0), (0, 1)), constant_values=1))
    hidden = np.vstack(states)
    targets = np.vstack([targets for _, targets in (*site, *bundled)])
    is_site = np.arange(len(hidden)) < sum(len(passage.words) for passage, _ in site)

    heads = encoder.heads.copy()
    for labels, head in zip(targets.T, HEADS, strict=True):
        rows, old = np.flatnonzero(labels != UNLABELLED), encoder.heads[:, COLUMNS[head]]
        features = hidden if len(rows) == len(hidden) else hidden[rows]
        wanted = np.where(
            is_site[rows, None], np.eye(old.shape[1], dtype=np.float32)[labels[rows]], softmax(features @ old)
        )
        heads[:, COLUMNS[head]] = _fit(
            features, wanted, np.where(is_site[rows], _SITE_WEIGHT, 1).astype(np.float32), old
        )
    return replace(encoder, heads=heads)


def _fit(features: Array, wanted: Array, weights: Array, old: Array) -> Array:
    from scipy.optimize import minimize

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(old.shape).astype(np.float32)
        predicted = softmax(features @ (old + change))
        loss = -(weights[:, None] * wanted * np.log(predicted + 1e-12)).sum(dtype=np.float64)
        gradient = features.T @ (weights[:, None] * (predicted - wanted)) + _PULL_TO_OLD_WEIGHTS * change
        return loss + _PULL_TO_OLD_WEIGHTS / 2 * float(flat @ flat), gradient.ravel().astype(np.float64)

    best = minimize(loss_and_gradient, np.zeros(old.size), jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return old + best.x.reshape(old.shape)
