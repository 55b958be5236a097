"""A small fine-tuned encoder that reads one nominated sentence at a time.

One at a time, because int8 quantization takes its scales from the whole input: in a batch, a sentence's result would
depend on its neighbours.
"""

import functools
import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.components.analysis import Analysis, Tagging
from stressorkit.components.encoder.passages import Passage, PieceSplitter, passage_of
from stressorkit.components.logits import TAG, Head, Heads, TokenLogits
from stressorkit.components.spans import Tag
from stressorkit.formats.arrays import json_bytes, pack, unpack
from stressorkit.text.batch import Batch

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

_REMEMBERED_WORDS = 50_000
_REMEMBERED_PASSAGES = 10_000


@dataclass(frozen=True, repr=False)
class Encoder:
    """Reads the sentences that the first tier finds promising, and votes with it on their tags."""

    FILES: ClassVar = ("encoder.onnx", "encoder.json", "tokenizer.json", "heads.npz")

    network: bytes  # ONNX: piece ids to hidden states and, given the heads' weights, to logits
    tokenizer: str  # the JSON of a WordPiece tokenizer
    heads: Heads
    head_weights: Array  # hidden state to logits; the last row is the bias
    learned_from: str  # the digest of the corpus that it was fine-tuned on
    reads_markers: bool = True  # those of format 1 had not learned any

    def __call__(self, analysis: Analysis) -> None:
        logits = analysis.logits = self.read(analysis.batch, self._nominated(analysis))
        for category, tagging in analysis.taggings.items():
            if head := self.heads.find(category, TAG):
                first_tier = tagging.probabilities[logits.tokens]
                second_tier = softmax(logits.of_head(head))
                tagging.probabilities[logits.tokens] += analysis.settings.encoder_share * (second_tier - first_tier)
                # The CRF's best path no longer holds.
                analysis.taggings[category] = Tagging(np.zeros_like(tagging.tags), tagging.probabilities)

    def _nominated(self, analysis: Analysis) -> Array:
        """The sentences that hold a term that always counts, or a token that the CRF does not rule out."""
        batch = analysis.batch
        is_promising = np.zeros(len(batch.tokens), np.bool_)
        for category, tagging in analysis.taggings.items():
            is_promising |= tagging.probabilities[:, Tag.OUTSIDE] <= 1 - analysis.settings.nomination
            is_promising |= batch.layers[category].counts_always
            if category in batch.site_terms:
                is_promising[batch.site_terms[category].covered] = True
        return batch.sentences.any(is_promising)

    def read(self, batch: Batch, chosen: Array) -> TokenLogits:
        """The logits of the flagged sentences' tokens."""
        sentences = np.flatnonzero(chosen).tolist()
        logits = [self._logits(passage_of(batch, one, with_markers=self.reads_markers)) for one in sentences]
        tokens = np.flatnonzero(np.repeat(chosen, np.diff(batch.sentences.bounds)))
        return TokenLogits(self.heads, tokens, np.vstack([*logits, np.zeros((1, self.heads.width), np.float32)]))

    def hidden_states(self, passage: Passage) -> Array:
        """What the heads see of each word."""
        return self._run("hidden", passage)

    @functools.cached_property
    def _logits(self) -> Callable[[Passage], Array]:
        """Templates repeat their sentences, so recent ones are remembered."""
        return functools.lru_cache(_REMEMBERED_PASSAGES)(functools.partial(self._run, "logits"))

    def _run(self, output: str, passage: Passage) -> Array:
        pieces = self._splitter(passage)
        inputs = {
            "ids": np.array([pieces.ids], np.int64),
            "words": np.array(pieces.word_starts, np.int64),
            "weights": self.head_weights[:-1],
            "bias": self.head_weights[-1],
        }
        (result,) = self._session.run([output], inputs)
        return result[0]

    @functools.cached_property
    def _session(self) -> "InferenceSession":
        return start_session(self.network)

    @functools.cached_property
    def _splitter(self) -> PieceSplitter:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        start, unknown, separator = tokenizer.encode("[UNK]").ids

        @functools.lru_cache(_REMEMBERED_WORDS)
        def pieces_of_word(word: str) -> list[int]:
            return tokenizer.encode(word, add_special_tokens=False).ids or [unknown]

        return PieceSplitter(pieces_of_word, start, separator)

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent the weights, and start their own session."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        described = {
            "heads": [head._asdict() for head in self.heads],
            "learned_from": self.learned_from,
            "reads_markers": self.reads_markers,
        }
        return {
            "encoder.onnx": self.network,
            "encoder.json": json_bytes(described),
            "tokenizer.json": self.tokenizer.encode(),
            "heads.npz": pack({"heads": self.head_weights}),
        }

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Encoder":
        """The inverse of ``to_files``."""
        described = json.loads(files["encoder.json"])
        return cls(
            network=files["encoder.onnx"],
            tokenizer=files["tokenizer.json"].decode(),
            heads=Heads(Head(head["category"], head["name"], tuple(head["labels"])) for head in described["heads"]),
            head_weights=unpack(files["heads.npz"])["heads"],
            learned_from=described["learned_from"],
            reads_markers=described.get("reads_markers", False),
        )


def start_session(network: bytes) -> "InferenceSession":
    """Load an ONNX graph on one thread, since workers are the parallelism, and with the runtime's telemetry off."""
    # The call below comes too late to stop the uploader that the import starts, and serves Windows's tracing.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
