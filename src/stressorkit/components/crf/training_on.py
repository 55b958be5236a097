"""Training the CRFs on from their earlier weights, which crfsuite cannot do. The transitions stay as they are."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.crf.attributes import attribute_numbers
from stressorkit.components.crf.component import Crf
from stressorkit.components.crf.decoder import decode, log_normalizers, odds_of
from stressorkit.components.crf.features import WINDOW, channels
from stressorkit.components.examples import Example, sentences_to_tag
from stressorkit.components.spans import TAG_NAMES, Tag
from stressorkit.components.training_on import NOTICEABLE_ERROR, freedom_of, indicator_matrix, smallest_change
from stressorkit.keys import KeyTable
from stressorkit.mention import STRESSOR
from stressorkit.progress import Progress
from stressorkit.settings import Settings

_TAGGED = [Tag.BEGIN, Tag.INSIDE]
_PLAIN_PRESENCE = 0.005  # a sentence in which the CRF is this sure, and right, says next to nothing about any weight


class _Tokens(NamedTuple):
    """What one category's CRF is trained on: a row for each token of the chosen sentences."""

    attributes: Any  # a sparse matrix
    scores: Array  # of B and I, by the earlier weights
    wanted: Array  # the probabilities of B and I
    is_rehearsed: Array
    importance: Array
    is_wrong: Array  # whether the earlier weights miss what is wanted
    sentence_bounds: Array


def train_crf_on(crf: Crf, examples: Sequence[Example], settings: Settings, progress: Progress) -> Crf:
    """The CRFs after the site's examples, with one more for each new category."""
    used = {mention.category for example in examples for mention in example.mentions}
    new_categories = [name for name in examples[0].batch.schema.findings if name in used - set(crf.categories)]
    site_keys = KeyTable()
    for batch in (example.batch for example in examples if not example.is_rehearsed):
        for channel in channels(batch, settings.stages):
            site_keys.add(channel.keys.ravel())
    extended = _with_room_for(crf, site_keys.keys(), new_categories)
    rows = KeyTable(extended.keys).find(site_keys.keys())

    weights = extended.weights.copy()
    scores = [extended.scores(example.batch, channels(example.batch, settings.stages)) for example in examples]
    attributes = [_attribute_matrix(example, site_keys, settings) for example in examples]
    for index, category in enumerate(extended.categories):
        progress(f"Training the {category} CRF", index, len(extended.categories))
        moves = np.exp(extended.transitions[index])
        usable: Sequence[Array | None] = [None] * len(examples)
        if category in new_categories:
            usable = sentences_to_tag(examples, category, settings.seed)
        parts = [
            _tokens_of(example, category, matrix, score[index], moves, flags)
            for example, matrix, score, flags in zip(examples, attributes, scores, usable, strict=True)
        ]
        change = _change_of_weights(_joined(parts), moves, settings.c2)
        weights[rows, :, index] += change.reshape(len(rows), len(WINDOW), len(_TAGGED))
    is_used = weights.any(axis=(1, 2, 3))
    return Crf(extended.categories, extended.keys[is_used], weights[is_used], extended.transitions)


def _with_room_for(crf: Crf, keys: Array, new_categories: list[str]) -> Crf:
    """With weights of zero for new keys and categories. A new category's mentions are taken to run as stressors do."""
    new_keys = np.setdiff1d(keys, crf.keys)
    weights = np.pad(crf.weights, ((0, len(new_keys)), (0, 0), (0, len(new_categories)), (0, 0)))
    borrowed = crf.transitions[[crf.categories.index(STRESSOR)] * len(new_categories)]
    transitions = np.concatenate([crf.transitions, borrowed])
    return Crf([*crf.categories, *new_categories], np.append(crf.keys, new_keys), weights, transitions)


def _attribute_matrix(example: Example, keys: KeyTable, settings: Settings) -> Any:
    tokens = np.arange(len(example.batch.tokens))
    numbers = attribute_numbers(example.batch, tokens, keys, settings.stages, hidden={})
    return indicator_matrix(numbers, keys.size * len(WINDOW))


def _tokens_of(
    example: Example, category: str, attributes: Any, scores: Array, moves: Array, of_new_category: Array | None
) -> _Tokens:
    """A new category has nothing to rehearse, and learns from the sentences flagged ``of_new_category``."""
    sentences = example.batch.sentences
    said = _marginals(odds_of(scores), moves, sentences.bounds)
    labelled = np.eye(len(TAG_NAMES), dtype=np.float32)[example.tags(category)][:, _TAGGED]
    is_taught = example.is_labelled_for(category) & (not example.is_rehearsed)
    if of_new_category is None:
        wanted = np.where(is_taught[:, None], labelled, said)
        chosen = sentences.any((said + wanted).sum(axis=1) > _PLAIN_PRESENCE)
    else:
        wanted = labelled
        chosen = of_new_category
    is_wrong = is_taught & (np.abs(wanted - said).max(axis=1) > NOTICEABLE_ERROR)
    importance = np.where(is_taught, example.importance, 1).astype(np.float32)
    rows = np.flatnonzero(chosen[sentences.of_token])
    bounds = np.append(0, np.cumsum(np.diff(sentences.bounds)[chosen]))
    return _Tokens(
        attributes[rows], scores[rows], wanted[rows], ~is_taught[rows], importance[rows], is_wrong[rows], bounds
    )


def _joined(parts: Sequence[_Tokens]) -> _Tokens:
    from scipy.sparse import vstack

    lengths = np.concatenate([np.diff(part.sentence_bounds) for part in parts])
    return _Tokens(
        attributes=vstack([part.attributes for part in parts], format="csr"),
        scores=np.concatenate([part.scores for part in parts]),
        wanted=np.concatenate([part.wanted for part in parts]),
        is_rehearsed=np.concatenate([part.is_rehearsed for part in parts]),
        importance=np.concatenate([part.importance for part in parts]),
        is_wrong=np.concatenate([part.is_wrong for part in parts]),
        sentence_bounds=np.append(0, np.cumsum(lengths)),
    )


def _change_of_weights(tokens: _Tokens, moves: Array, c2: float) -> Array:
    """Per attribute, for B and I. Only the attributes of tokens that are wrong may change."""
    changing = np.unique(tokens.attributes[np.flatnonzero(tokens.is_wrong)].indices)
    attributes = tokens.attributes[:, changing]
    freedom = freedom_of(attributes, tokens.is_rehearsed)[:, None]
    importance = tokens.importance[:, None]

    def loss_and_gradient(change: Array) -> tuple[float, Array]:
        scores = tokens.scores + attributes @ (freedom * change)
        odds = odds_of(scores)
        losses = log_normalizers(odds, moves, tokens.sentence_bounds) - (tokens.wanted * scores).sum(axis=1)
        errors = _marginals(odds, moves, tokens.sentence_bounds) - tokens.wanted
        return float(tokens.importance @ losses), freedom * (attributes.T @ (importance * errors))

    change = np.zeros((tokens.attributes.shape[1], len(_TAGGED)), np.float32)
    # crfsuite's penalty is c2 times the squared length, not half of it.
    change[changing] = freedom * smallest_change(loss_and_gradient, (len(changing), len(_TAGGED)), 2 * c2)
    return change


def _marginals(odds: Array, moves: Array, sentence_bounds: Array) -> Array:
    _, probabilities = decode(odds, moves, sentence_bounds)
    return probabilities[:, _TAGGED]
