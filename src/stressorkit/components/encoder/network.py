"""A transformer as an int8 ONNX graph, with the heads on top of it.

A sentence's result must not depend on its neighbours. So the graph's int8 scales are fixed rather than taken from the
input, and a call holds only sentences of one length, which need no padding.
"""

import functools
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.encoder.passages import Pieces

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_PIECES_PER_CALL = 256  # enough to hide the cost of a call, few enough to stay in the processor's cache


@dataclass(frozen=True, repr=False)
class Network:
    """The heads are an input of the graph, so that training can refit and add to them without rewriting it."""

    graph: bytes
    head_weights: Array  # hidden state to logits; the last row is the bias

    def logits(self, sentences: Sequence[Pieces]) -> list[Array]:
        """Per sentence, what the heads say of each word."""
        return self._run("logits", sentences)

    def hidden_states(self, sentences: Sequence[Pieces]) -> list[Array]:
        """Per sentence, what the heads see of each word."""
        return self._run("hidden", sentences)

    def _run(self, output: str, sentences: Sequence[Pieces]) -> list[Array]:
        results: dict[int, Array] = {}
        for chosen in self._calls(sentences):
            group = [sentences[index] for index in chosen]
            length = len(group[0].ids)
            words = [row * length + start for row, pieces in enumerate(group) for start in pieces.word_starts]
            inputs = {
                "ids": np.array([pieces.ids for pieces in group], np.int64),
                # One row more, since a product with a single row is summed in another order, and rounds otherwise.
                "words": np.array([*words, 0], np.int64),
                "weights": self.head_weights[:-1],
                "bias": self.head_weights[-1],
            }
            ((rows,),) = self._session.run([output], inputs)
            first = 0
            for index, pieces in zip(chosen, group, strict=True):
                stop = first + len(pieces.word_starts)
                results[index] = rows[first:stop].copy()  # a view would keep all the call's rows in memory
                first = stop
        return [results[index] for index in range(len(sentences))]

    def _calls(self, sentences: Sequence[Pieces]) -> Iterator[list[int]]:
        """The indices of the sentences that each call is given."""
        by_length = defaultdict(list)
        for index, pieces in enumerate(sentences):
            by_length[len(pieces.ids)].append(index)
        for length, indices in by_length.items():
            size = max(_PIECES_PER_CALL // length, 1) if self._takes_batches else 1
            for start in range(0, len(indices), size):
                yield indices[start : start + size]

    @functools.cached_property
    def _takes_batches(self) -> bool:
        """A graph stored in format 1 takes its scales from the input, and so declares one sentence per call."""
        return self._session.get_inputs()[0].shape[0] != 1

    @functools.cached_property
    def _session(self) -> "InferenceSession":
        return start_session(self.graph)

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent the weights, and start their own session."""
        return {"graph": self.graph, "head_weights": self.head_weights}


def start_session(graph: bytes) -> "InferenceSession":
    """Load an ONNX graph on one thread, since workers are the parallelism, and with the runtime's telemetry off."""
    # The call below comes too late to stop the uploader that the import starts, and serves Windows's tracing.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    # The runtime would fuse each sum and its normalisation into a step that takes ten times as long.
    return onnxruntime.InferenceSession(
        graph, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
