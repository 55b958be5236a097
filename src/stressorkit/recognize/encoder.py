"""The second tier: a small fine-tuned encoder that reads one nominated sentence at a time.

One at a time, because int8 quantization takes its scales from the whole input: in a batch, a sentence's result would
depend on its neighbours.
"""

import functools
import itertools
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.mention import ASSERTIONS, TEMPORALITIES, TYPES
from stressorkit.recognize.crf import TAGGED
from stressorkit.recognize.spans import TAGS
from stressorkit.text.batch import Batch

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# Each token gets logits for these heads, side by side.
HEADS = {
    (category, name): labels
    for category in TAGGED
    for name, labels in (
        ("tag", TAGS), ("type", TYPES[category]), ("assertion", ASSERTIONS), ("temporality", TEMPORALITIES),
    )
}  # fmt: skip
_EDGES = list(itertools.accumulate(map(len, HEADS.values()), initial=0))
COLUMNS = {head: slice(*edges) for head, edges in zip(HEADS, itertools.pairwise(_EDGES), strict=True)}
WIDTH = _EDGES[-1]

_MOST_PIECES = 4  # per word; with the limits on sentences and headings, an input stays within 512 pieces
_LONGEST_HEADING = 6
_REMEMBERED = 50_000


class Passage(NamedTuple):
    """What the encoder reads: a sentence's lower-case words, and its section's heading unless it holds that itself."""

    heading: tuple[str, ...]
    words: tuple[str, ...]


def passage_of(batch: Batch, sentence: int) -> Passage:
    first, stop = batch.sentences.bounds[sentence : sentence + 2]
    section = batch.sections.of_token[first]
    start, end = batch.sections.heading_first[section], batch.sections.heading_stop[section]
    heading = batch.tokens.words(start, end)[-_LONGEST_HEADING:] if section and start < first else []
    return Passage(tuple(heading), tuple(batch.tokens.words(first, stop)))


def piece_ids(
    passage: Passage, pieces: Callable[[str], list[int]], start: int, end: int
) -> tuple[list[int], list[int]]:
    """The ids of a passage's word pieces, and where each word of its sentence starts among them."""
    ids, firsts = [start, *(piece for word in passage.heading for piece in pieces(word)[:_MOST_PIECES]), end], []
    for word in passage.words:
        firsts.append(len(ids))
        ids += pieces(word)[:_MOST_PIECES]
    return [*ids, end], firsts


@dataclass(frozen=True)
class Encoder:
    network: bytes  # ONNX: piece ids to hidden states and, given the heads, to logits
    tokenizer: str  # the JSON of a WordPiece tokenizer
    heads: Array  # hidden state to logits; the last row is the bias
    learned_from: str  # the digest of the corpus that it was fine-tuned on

    @functools.cached_property
    def _session(self) -> "InferenceSession":
        # The call below comes too late to stop the uploader that the import starts, and serves Windows's tracing.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1  # workers are the parallelism
        return onnxruntime.InferenceSession(self.network, options, providers=["CPUExecutionProvider"])

    @functools.cached_property
    def _ids(self) -> Callable[[Passage], tuple[list[int], list[int]]]:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        start, unknown, end = tokenizer.encode("[UNK]").ids

        @functools.lru_cache(_REMEMBERED)
        def pieces(word: str) -> list[int]:
            return tokenizer.encode(word, add_special_tokens=False).ids or [unknown]

        return functools.partial(piece_ids, pieces=pieces, start=start, end=end)

    def _run(self, output: str, passage: Passage) -> Array:
        ids, firsts = self._ids(passage)
        inputs = {"ids": np.array([ids], np.int64), "words": np.array(firsts, np.int64)}
        return self._session.run([output], inputs | {"weights": self.heads[:-1], "bias": self.heads[-1]})[0][0]

    def hidden_states(self, passage: Passage) -> Array:
        return self._run("hidden", passage)

    @functools.cached_property
    def _logits(self) -> Callable[[Passage], Array]:
        """Templates repeat their sentences, so recent ones are remembered."""
        return functools.lru_cache(_REMEMBERED // 5)(functools.partial(self._run, "logits"))

    def __reduce__(self) -> tuple[type["Encoder"], tuple[bytes, str, Array, str]]:
        """Workers are sent the weights, and start their own session."""
        return Encoder, (self.network, self.tokenizer, self.heads, self.learned_from)

    def read(self, batch: Batch, nominated: Array) -> "Reading":
        bounds = batch.sentences.bounds
        logits = [self._logits(passage_of(batch, sentence)) for sentence in np.flatnonzero(nominated).tolist()]
        tokens = np.flatnonzero(np.repeat(nominated, np.diff(bounds)))
        return Reading(tokens, np.vstack([*logits, np.zeros((1, WIDTH), np.float32)]))


@dataclass(frozen=True)
class Reading:
    tokens: Array  # those that were read, in order
    logits: Array  # a row for each, and a last row of zeros

    def of(self, tokens: Array) -> Array:
        """The logits of any tokens; zeros, which favour no label, for one that was not read."""
        rows = np.searchsorted(self.tokens, tokens)
        return self.logits[np.where(np.append(self.tokens, -1)[rows] == tokens, rows, -1)]
