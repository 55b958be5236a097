"""How the two tiers work together: which sentences get a second reading, and how the readings are combined."""

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.recognize.crf import Tagging
from stressorkit.recognize.encoder import COLUMNS, Reading
from stressorkit.recognize.spans import OUTSIDE
from stressorkit.text.batch import ALWAYS_KIND, Batch


def nominate(batch: Batch, taggings: dict[str, Tagging], least_presence: float) -> Array:
    """The sentences that hold a term that always counts, or a token that the CRF does not rule out."""
    promising = np.zeros(len(batch.tokens), np.bool_)
    for category, tagging in taggings.items():
        promising |= tagging.probabilities[:, OUTSIDE] <= 1 - least_presence
        promising |= batch.layers[category].kinds == ALWAYS_KIND
    return batch.sentences.any(promising)


def combine(tagging: Tagging, reading: Reading, category: str, encoder_share: float) -> Tagging:
    second = softmax(reading.logits[:-1, COLUMNS[category, "tag"]])
    probabilities = tagging.probabilities.copy()
    probabilities[reading.tokens] += encoder_share * (second - probabilities[reading.tokens])
    return Tagging(np.zeros_like(tagging.tags), probabilities)  # the CRF's best path no longer holds
