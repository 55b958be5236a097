"""Teaching the frozen encoder a site's notes and labels. Needs no PyTorch.

New labels get weights of their own in the heads. What is then still wrong in the site's notes becomes ``Corrections``.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.components.encoder.component import Encoder
from stressorkit.components.encoder.corrections import Corrections
from stressorkit.components.encoder.examples import UNLABELLED, SentenceExample
from stressorkit.components.logits import TAG, Head, Heads
from stressorkit.components.training_on import softmax_change
from stressorkit.mention import STRESSOR
from stressorkit.progress import Progress, part_of

_NEW_LABEL_PENALTY = 7.0
_CORRECTION_PENALTY = 0.05
_LEAST_ERROR = 0.3  # a word is corrected if its true label lacks this much probability
_MOST_CORRECTIONS = 2000  # words; each adds a little to the time of every sentence
_READ_AT_ONCE = 1000  # sentences
_COMPARED_AT_ONCE = 10_000  # words
_STEP = "Training the second tier"


class _Words(NamedTuple):
    """A row for each word of the sentences."""

    hidden: Array
    targets: Array  # a column per head
    is_rehearsed: Array
    importance: Array


def refit_heads(
    encoder: Encoder,
    heads: Heads,
    site: Sequence[SentenceExample],
    rehearsed: Sequence[SentenceExample],
    site_importance: float,
    progress: Progress,
) -> Encoder:
    """Learn the site's labels for ``heads``, while saying of the rehearsed sentences what the encoder said before."""
    sentences = [*site, *rehearsed]
    hidden = _hidden_states(encoder, sentences, part_of(progress, 0, 0.7))
    is_rehearsed = np.arange(len(hidden)) >= sum(len(sentence.passage.words) for sentence in site)
    targets = np.vstack([sentence.targets for sentence in sentences])
    words = _Words(hidden, targets, is_rehearsed, np.where(is_rehearsed, 1, site_importance))
    weights = np.hstack([_head_weights(encoder, head, words, column) for column, head in enumerate(heads)])
    part_of(progress, 0.8, 1)(_STEP)
    corrections = _corrections(words, heads, hidden @ weights[:-1] + weights[-1])
    return replace(
        encoder, heads=heads, network=replace(encoder.network, head_weights=weights), corrections=corrections
    )


def _head_weights(encoder: Encoder, head: Head, words: _Words, column: int) -> Array:
    """The encoder's weights for the labels that it knows, and fitted ones for the others."""
    start = starting_weights(encoder, head)
    earlier = encoder.heads.find(head.category, head.name)
    is_new = np.array([earlier is None or label not in earlier.labels for label in head.labels])
    if not is_new.any():
        return start
    rows = np.flatnonzero(words.targets[:, column] != UNLABELLED)
    features = np.pad(words.hidden[rows], ((0, 0), (0, 1)), constant_values=1)  # the last column meets the bias
    wanted = np.eye(len(head.labels))[words.targets[rows, column]]
    return start + softmax_change(
        features, features @ start, wanted, words.importance[rows], _NEW_LABEL_PENALTY, is_new
    )


def _corrections(words: _Words, heads: Heads, logits: Array) -> Corrections | None:
    """None, if the logits are right about all of the site's words."""
    from scipy.sparse import csr_array, vstack

    said = np.hstack([softmax(logits[:, heads.columns(head)]) for head in heads])
    wanted = np.hstack([_wanted(words, column, said[:, heads.columns(head)]) for column, head in enumerate(heads)])
    errors = (wanted - said).max(axis=1)
    worst = np.argsort(-errors, kind="stable")[:_MOST_CORRECTIONS]
    wrong = worst[errors[worst] >= _LEAST_ERROR]
    if not len(wrong):
        return None

    corrections = Corrections(words.hidden.mean(axis=0), words.hidden[wrong].astype(np.float16), weights=np.empty(0))
    parts = np.split(words.hidden, range(_COMPARED_AT_ONCE, len(words.hidden), _COMPARED_AT_ONCE))
    likeness = vstack([csr_array(corrections.likeness(part)) for part in parts], format="csr")
    is_touched = np.diff(likeness.indptr) > 0
    weights = []
    for column, head in enumerate(heads):
        rows = np.flatnonzero(is_touched & (words.targets[:, column] != UNLABELLED))
        cells = rows, heads.columns(head)
        weights.append(
            softmax_change(likeness[rows], logits[cells], wanted[cells], words.importance[rows], _CORRECTION_PENALTY)
        )
    return replace(corrections, weights=np.hstack(weights))


def _wanted(words: _Words, column: int, said: Array) -> Array:
    """One head's probabilities: certain where the site gave a label, and elsewhere as they are."""
    wanted = said.copy()
    is_taught = ~words.is_rehearsed & (words.targets[:, column] != UNLABELLED)
    wanted[is_taught] = np.eye(said.shape[1])[words.targets[is_taught, column]]
    return wanted


def _hidden_states(encoder: Encoder, sentences: Sequence[SentenceExample], progress: Progress) -> Array:
    states = []
    for done in range(0, len(sentences), _READ_AT_ONCE):
        progress(_STEP, done, len(sentences))
        passages = [sentence.passage for sentence in sentences[done : done + _READ_AT_ONCE]]
        states += encoder.network.hidden_states(encoder.pieces_of(passages))
    return np.vstack(states)


def starting_weights(encoder: Encoder, head: Head) -> Array:
    """The encoder's weights for a head. A new category borrows what is known of a stressor's assertion and time."""
    weights = encoder.network.head_weights
    earlier = encoder.heads.find(head.category, head.name)
    if earlier is None and head.name not in (TAG, "type"):
        earlier = encoder.heads.find(STRESSOR, head.name)
    if earlier is None:
        return np.zeros((len(weights), len(head.labels)), np.float32)
    return _in_order_of(head, earlier, weights[:, encoder.heads.columns(earlier)])


def _in_order_of(head: Head, earlier: Head, columns: Array) -> Array:
    """An earlier head's columns, matched to the labels of the head by name. A new label gets zeros."""
    ordered = np.zeros((len(columns), len(head.labels)), np.float32)
    for column, label in enumerate(earlier.labels):
        if label in head.labels:
            ordered[:, head.labels.index(label)] = columns[:, column]
    return ordered
