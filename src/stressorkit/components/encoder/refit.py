"""Refitting the heads on top of the frozen encoder to a site's notes and labels. Needs no PyTorch."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.examples import UNLABELLED, SentenceExample, sample_sentences
from stressorkit.components.logits import TAG, Head, Heads
from stressorkit.mention import STRESSOR
from stressorkit.progress import Progress

_MOST_SENTENCES = 3000  # of each kind: the site's or the bundled corpus's, with a mention or without
_SITE_WEIGHT = 3.0
_PULL_TO_OLD_WEIGHTS = 20.0


def refit_heads(
    encoder: Encoder,
    heads: Heads,
    site: Sequence[SentenceExample],
    bundled: Sequence[SentenceExample],
    seed: int,
    progress: Progress,
) -> Encoder:
    """Learn the site's labels for ``heads``, while saying of the bundled sentences what the encoder said before."""
    rng = random.Random(seed)
    site = sample_sentences(site, _MOST_SENTENCES, rng)
    sentences = [*site, *sample_sentences(bundled, _MOST_SENTENCES, rng)]
    states = []
    for done, sentence in enumerate(sentences):
        progress("Refitting the second tier", done, len(sentences))
        states.append(encoder.hidden_states(sentence.passage))
    hidden = np.pad(np.vstack(states), ((0, 0), (0, 1)), constant_values=1)  # the last column meets the bias
    targets = np.vstack([sentence.targets for sentence in sentences])
    is_site = np.arange(len(hidden)) < sum(len(sentence.passage.words) for sentence in site)

    weights = []
    for head, labels in zip(heads, targets.T, strict=True):
        rows = np.flatnonzero(labels != UNLABELLED)
        features = hidden if len(rows) == len(hidden) else hidden[rows]
        wanted = np.eye(len(head.labels), dtype=np.float32)[labels[rows]]
        if earlier := encoder.heads.find(head.category, head.name):
            is_bundled = ~is_site[rows]
            said = softmax(features @ encoder.head_weights[:, encoder.heads.columns(earlier)])
            wanted[is_bundled] = _in_order_of(head, earlier, said[is_bundled])
        importance = np.where(is_site[rows], _SITE_WEIGHT, 1).astype(np.float32)
        weights.append(_fit(features, wanted, importance, starting_weights(encoder, head)))
    return replace(encoder, heads=heads, head_weights=np.hstack(weights).astype(np.float32))


def starting_weights(encoder: Encoder, head: Head) -> Array:
    """The encoder's weights for a head. A new category borrows what is known of a stressor's assertion and time."""
    earlier = encoder.heads.find(head.category, head.name)
    if earlier is None and head.name not in (TAG, "type"):
        earlier = encoder.heads.find(STRESSOR, head.name)
    if earlier is None:
        return np.zeros((len(encoder.head_weights), len(head.labels)), np.float32)
    return _in_order_of(head, earlier, encoder.head_weights[:, encoder.heads.columns(earlier)])


def _in_order_of(head: Head, earlier: Head, columns: Array) -> Array:
    """An earlier head's columns, matched to the labels of the head by name. A new label gets zeros."""
    ordered = np.zeros((len(columns), len(head.labels)), np.float32)
    for column, label in enumerate(earlier.labels):
        if label in head.labels:
            ordered[:, head.labels.index(label)] = columns[:, column]
    return ordered


def _fit(features: Array, wanted: Array, importance: Array, start: Array) -> Array:
    """A softmax regression, with a penalty on moving away from the starting weights."""
    from scipy.optimize import minimize

    def loss_and_gradient(flat: Array) -> tuple[float, Array]:
        change = flat.reshape(start.shape).astype(np.float32)
        predicted = softmax(features @ (start + change))
        loss = -(importance[:, None] * wanted * np.log(predicted + 1e-12)).sum(dtype=np.float64)
        gradient = features.T @ (importance[:, None] * (predicted - wanted)) + _PULL_TO_OLD_WEIGHTS * change
        return loss + _PULL_TO_OLD_WEIGHTS / 2 * float(flat @ flat), gradient.ravel().astype(np.float64)

    best = minimize(loss_and_gradient, np.zeros(start.size), jac=True, method="L-BFGS-B", options={"maxiter": 60})
    return start + best.x.reshape(start.shape)
