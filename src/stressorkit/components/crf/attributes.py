"""The CRF's features as numbers, for training. An attribute is a key, seen from a token at one offset."""

from collections.abc import Collection, Mapping

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.crf.decoder import REACH
from stressorkit.components.crf.features import WINDOW, Evidence, channels
from stressorkit.keys import KeyTable
from stressorkit.text.batch import Batch


def attribute_numbers(
    batch: Batch, tokens: Array, known: KeyTable, stages: Collection[str], hidden: Mapping[Evidence, Array]
) -> Array:
    """A row per token and a column per channel and offset, negative where the token has no such attribute.

    A number is that of the key among the ``known``, and then of its offset. ``hidden`` flags the tokens that withhold
    a kind of evidence.
    """
    sentence_of = batch.sentences.of_token
    neighbours = {offset: np.clip(tokens + offset, 0, len(batch.tokens) - 1) for offset in WINDOW}
    in_sentence = {
        offset: (neighbour == tokens + offset) & (sentence_of[neighbour] == sentence_of[tokens])
        for offset, neighbour in neighbours.items()
    }
    columns = [np.full(len(tokens), -1, np.int32)]
    for channel in channels(batch, stages):
        rows = known.find(channel.token_keys(batch))
        if channel.reveals and channel.reveals in hidden:
            rows[:, hidden[channel.reveals]] = -1
        for offset in channel.offsets:
            numbers = rows[:, neighbours[offset]] * len(WINDOW) + offset + REACH
            columns.extend(np.where(in_sentence[offset], numbers, -1))
    return np.stack(columns, axis=1)
