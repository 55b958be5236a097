"""A tiny network that spares the encoder the sentences in which it would find nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import softmax
from stressorkit.components.encoder.network import Network
from stressorkit.components.encoder.passages import Pieces
from stressorkit.components.spans import TAG_NAMES, Tag

_LEAST_PRESENCE = 0.02


@dataclass(frozen=True)
class Scout:
    """It has learned to tag as the encoder does, less well but ten times as fast."""

    network: Network
    categories: list[str]  # it has a head of tags for each
    # The first tier's probability up to which it is asked. From there on, that tier could report a span alone.
    trusted_below: float = 0.3

    def is_worth_reading(self, sentences: Sequence[Pieces]) -> list[bool]:
        """Per sentence, whether some word may lie in a mention."""
        logits = np.concatenate(self.network.logits(sentences)).reshape(-1, len(self.categories), len(TAG_NAMES))
        presence = 1 - softmax(logits)[..., Tag.OUTSIDE].min(axis=1)
        first_words = np.cumsum([0, *(len(pieces.word_starts) for pieces in sentences[:-1])])
        return (np.maximum.reduceat(presence, first_words) >= _LEAST_PRESENCE).tolist()
