"""The second tier: a small fine-tuned encoder that reads the sentences which the first tier nominates."""

import functools
import itertools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from stressorkit.compiled import Array, softmax
from stressorkit.components.analysis import Analysis, Tagging
from stressorkit.components.encoder.corrections import Corrections
from stressorkit.components.encoder.network import Network
from stressorkit.components.encoder.nomination import nominate
from stressorkit.components.encoder.passages import Passage, Pieces, PieceSplitter, passages_of
from stressorkit.components.encoder.scout import Scout
from stressorkit.components.logits import TAG, Head, Heads, TokenLogits
from stressorkit.formats.arrays import json_bytes, pack, unpack
from stressorkit.text.batch import Batch

_REMEMBERED_PASSAGES = 20_000


@dataclass(frozen=True, repr=False)
class Encoder:
    """Reads the sentences that the first tier finds promising, and votes with it on their tags.

    Most of the faintly promising ones hold nothing, and the ``scout`` tells which of those need no reading.
    """

    FILES: ClassVar = ("encoder.onnx", "encoder.json", "tokenizer.json", "heads.npz", "scout.onnx", "corrections.npz")

    network: Network
    tokenizer: str  # the JSON of a WordPiece tokenizer
    heads: Heads
    learned_from: str  # the digest of the corpus that it was fine-tuned on
    reads_markers: bool = True  # those of format 1 had not learned any
    scout: Scout | None = None
    corrections: Corrections | None = None  # a site's

    def __call__(self, analysis: Analysis) -> None:
        nominated = nominate(analysis, self.scout)
        passages = passages_of(analysis.batch, nominated.sentences, with_markers=self.reads_markers)
        is_read = ~nominated.is_faint
        is_read[nominated.is_faint] = self._scouted(list(itertools.compress(passages, nominated.is_faint)))
        logits = self._read(analysis.batch, nominated.sentences[is_read], list(itertools.compress(passages, is_read)))
        analysis.logits = logits
        for category, tagging in analysis.taggings.items():
            if head := self.heads.find(category, TAG):
                first_tier = tagging.probabilities[logits.tokens]
                second_tier = softmax(logits.of_head(head))
                tagging.probabilities[logits.tokens] += analysis.settings.encoder_share * (second_tier - first_tier)
                # The CRF's best path no longer holds.
                analysis.taggings[category] = Tagging(np.zeros_like(tagging.tags), tagging.probabilities)

    def read(self, batch: Batch, chosen: Array) -> TokenLogits:
        """The logits of the flagged sentences' tokens."""
        sentences = np.flatnonzero(chosen)
        return self._read(batch, sentences, passages_of(batch, sentences, with_markers=self.reads_markers))

    def pieces_of(self, passages: Sequence[Passage]) -> list[Pieces]:
        """The passages as the network and the scout read them."""
        return list(map(self._splitter, passages))

    def _read(self, batch: Batch, sentences: Array, passages: list[Passage]) -> TokenLogits:
        is_read = np.zeros(len(batch.sentences), np.bool_)
        is_read[sentences] = True
        tokens = np.flatnonzero(is_read[batch.sentences.of_token])
        last_row = np.zeros((1, self.heads.width), np.float32)
        return TokenLogits(self.heads, tokens, np.concatenate([*self._logits(passages), last_row]))

    @functools.cached_property
    def _logits(self) -> Callable[[list[Passage]], list[Array]]:
        return self._remembering(self._corrected_logits)

    def _corrected_logits(self, sentences: list[Pieces]) -> list[Array]:
        if self.corrections is None:
            return self.network.logits(sentences)
        return self.corrections.corrected_logits(self.network.hidden_states(sentences), self.network.head_weights)

    @functools.cached_property
    def _scouted(self) -> Callable[[list[Passage]], list[bool]]:
        return self._remembering(lambda sentences: self.scout.is_worth_reading(sentences) if self.scout else [])

    def _remembering(self, read: Callable[[list[Pieces]], Iterable[Any]]) -> Callable[[list[Passage]], list[Any]]:
        """Templates repeat their sentences, so the results for recent passages are kept."""
        remembered: dict[Passage, Any] = {}

        def results_of(passages: list[Passage]) -> list[Any]:
            results = {passage: remembered.get(passage) for passage in passages}
            if new := [passage for passage, result in results.items() if result is None]:
                results.update(zip(new, read(self.pieces_of(new)), strict=True))
            if len(remembered) > _REMEMBERED_PASSAGES:
                remembered.clear()
            remembered.update(results)
            return [results[passage] for passage in passages]

        return results_of

    @functools.cached_property
    def _splitter(self) -> PieceSplitter:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer)
        start, unknown, separator = tokenizer.encode("[UNK]").ids

        def pieces_of_word(word: str) -> list[int]:
            return tokenizer.encode(word, add_special_tokens=False).ids or [unknown]

        return PieceSplitter(pieces_of_word, start, separator)

    def __getstate__(self) -> dict[str, Any]:
        """Workers are sent the weights, and nothing that was read."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES`` that it has use for."""
        described: dict[str, Any] = {
            "heads": [head._asdict() for head in self.heads],
            "learned_from": self.learned_from,
            "reads_markers": self.reads_markers,
        }
        files = {"encoder.onnx": self.network.graph, "tokenizer.json": self.tokenizer.encode()}
        head_weights = {"heads": self.network.head_weights}
        if self.scout:
            described["scout"] = {"categories": self.scout.categories, "trusted_below": self.scout.trusted_below}
            files["scout.onnx"] = self.scout.network.graph
            head_weights["scout"] = self.scout.network.head_weights
        if corrections := self.corrections:
            files["corrections.npz"] = pack(
                {part.name: getattr(corrections, part.name) for part in fields(corrections)}
            )
        return files | {"encoder.json": json_bytes(described), "heads.npz": pack(head_weights)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Encoder":
        """The inverse of ``to_files``."""
        described = json.loads(files["encoder.json"])
        head_weights = unpack(files["heads.npz"])
        scout = None
        if "scout.onnx" in files:
            scout = Scout(Network(files["scout.onnx"], head_weights["scout"]), **described["scout"])
        return cls(
            network=Network(files["encoder.onnx"], head_weights["heads"]),
            tokenizer=files["tokenizer.json"].decode(),
            heads=Heads(Head(head["category"], head["name"], tuple(head["labels"])) for head in described["heads"]),
            learned_from=described["learned_from"],
            reads_markers=described.get("reads_markers", False),
            scout=scout,
            corrections=Corrections(**unpack(files["corrections.npz"])) if "corrections.npz" in files else None,
        )
