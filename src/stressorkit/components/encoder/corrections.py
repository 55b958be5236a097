"""What a site's corrections add to the encoder's logits.

Every word shares the weights of a head, so to change them for one correction would shift what the encoder says of all
other text. A correction is tied instead to the word that was wrong, and fades out as a word's hidden state differs
from that one's.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from stressorkit.compiled import Array

_LEAST_COSINE = 0.7  # a word that is less like a corrected one is not touched
_thread_pools = cache(ThreadpoolController)  # to find them takes some milliseconds


@dataclass(frozen=True, repr=False)
class Corrections:
    centre: Array  # the mean hidden state, from which directions are taken
    states: Array  # the hidden state of each corrected word
    weights: Array  # [corrected word, logit]

    def likeness(self, hidden: Array) -> Array:
        """How like each corrected word each row is, from 0 to 1."""
        cosines = self._directions(hidden) @ self._corrected_directions
        return np.maximum((cosines - _LEAST_COSINE) / (1 - _LEAST_COSINE), 0) ** 2

    def corrected_logits(self, states: Sequence[Array], head_weights: Array) -> list[Array]:
        """Per sentence, from the hidden states of its words. Each is done alone, so that no other can affect it."""
        with _thread_pools().limit(limits=1):  # workers are the parallelism
            return [hidden @ head_weights[:-1] + head_weights[-1] + self._added_logits(hidden) for hidden in states]

    def _added_logits(self, hidden: Array) -> Array:
        likeness = self.likeness(hidden)
        alike = np.flatnonzero(likeness.any(axis=0))
        return likeness[:, alike] @ self.weights[alike]

    @cached_property
    def _corrected_directions(self) -> Array:
        return np.ascontiguousarray(self._directions(self.states).T)

    def _directions(self, hidden: Array) -> Array:
        centred = hidden - self.centre
        return centred / np.linalg.norm(centred, axis=1, keepdims=True)
