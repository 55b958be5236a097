"""The CRFs' weights, and their use on a batch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import Analysis, Tagging
from stressorkit.components.crf.decoder import STEEPEST, add_rows, decode, sum_windows
from stressorkit.components.crf.features import Channel, channels
from stressorkit.formats.arrays import pack, unpack
from stressorkit.keys import KeyTable
from stressorkit.text.batch import Batch

_FLOATS_ADDED_AT_ONCE = 8


@dataclass(frozen=True)
class Crf:
    """A linear-chain CRF over B, I, O for each category, after Zhang and colleagues.

    All of them read the same features, so one table holds their weights. Only differences between tags matter, so it
    holds those of B and I less that of O.
    """

    FILES: ClassVar = ("crf.npz",)

    categories: list[str]
    keys: Array
    weights: Array  # [key, offset, category, B or I]
    transitions: Array  # [category, from, to]

    def __call__(self, analysis: Analysis) -> None:
        analysis.taggings = self.tag(analysis.batch, channels(analysis.batch, analysis.settings.stages))

    def tag(self, batch: Batch, features: Iterable[Channel]) -> dict[str, Tagging]:
        """Per category, the tags and marginals that crfsuite would give."""
        width = self._rows.shape[1]
        per_word = np.zeros((len(batch.words.keys), width), np.float32)
        per_token = np.zeros((len(batch.tokens), width), np.float32)
        everywhere = np.arange(len(batch.tokens))
        for channel in features:
            sums = per_word if channel.per_word else per_token
            places = everywhere if channel.only is None else channel.only
            add_rows(sums, places, self._table.find(channel.keys), self._rows)
        per_token += per_word.take(batch.words.of_token, axis=0)

        bounds = batch.sentences.bounds
        odds = np.exp(np.clip(sum_windows(per_token, bounds, len(self.categories)), -STEEPEST, STEEPEST))
        return {
            category: Tagging(*decode(odds[index], np.exp(self.transitions[index]), bounds))
            for index, category in enumerate(self.categories)
        }

    @cached_property
    def _table(self) -> KeyTable:
        return KeyTable(self.keys)

    @cached_property
    def _rows(self) -> Array:
        """Each key's weights as one row, padded for the processor."""
        width = int(np.prod(self.weights.shape[1:]))
        return np.pad(self.weights.reshape(-1, width), ((0, 0), (0, -width % _FLOATS_ADDED_AT_ONCE)))

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        arrays = {"keys": self.keys, "weights": self.weights, "transitions": self.transitions}
        return {"crf.npz": pack({"categories": np.array(self.categories), **arrays})}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Crf":
        """The inverse of ``to_files``."""
        arrays = unpack(files["crf.npz"])
        return cls(arrays.pop("categories").tolist(), **arrays)
