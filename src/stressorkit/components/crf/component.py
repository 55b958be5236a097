"""The CRFs' weights, and their use on a batch."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.analysis import Analysis, Tagging
from stressorkit.components.crf.decoder import REACH, WeightTable, add_weights, decode, odds_of, sum_windows
from stressorkit.components.crf.features import Channel, Unit, channels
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
        odds = odds_of(self.scores(batch, features))
        return {
            category: Tagging(*decode(odds[index], np.exp(self.transitions[index]), batch.sentences.bounds))
            for index, category in enumerate(self.categories)
        }

    def scores(self, batch: Batch, features: Iterable[Channel]) -> Array:
        """The summed weights of each token's features: [category, token, B or I]."""
        table = self._table
        width = table.weights.shape[1]
        per_word = np.zeros((len(batch.words.keys), width), np.float32)
        per_sentence = np.zeros((len(batch.sentences), width), np.float32)
        of_tokens = []
        for channel in features:
            if channel.per is not Unit.TOKEN:
                sums = per_word if channel.per is Unit.WORD else per_sentence
                add_weights(sums, np.arange(len(sums)), channel.key_rows, table, *self._columns(channel))
            elif len(channel.keys):
                of_tokens.append(channel)
        per_token = per_word.take(batch.words.of_token, axis=0)
        all_tokens = np.arange(len(per_token))
        for channel in of_tokens:
            places = all_tokens if channel.only is None else channel.only
            add_weights(per_token, places, channel.key_rows, table, *self._columns(channel))
        return sum_windows(per_token, per_sentence, batch.sentences.bounds, len(self.categories))

    def _columns(self, channel: Channel) -> tuple[int, int]:
        """The first column of the table in which a channel can have weights, and the one after its last."""
        per_offset = 2 * len(self.categories)
        if len(channel.offsets) > 1:  # a whole row takes no longer than a large part of one
            return 0, self._table.weights.shape[1]
        first = (channel.offsets[0] + REACH) * per_offset
        return first, first + per_offset

    @cached_property
    def _table(self) -> WeightTable:
        """Each key's weights as one row, padded for the processor."""
        width = int(np.prod(self.weights.shape[1:]))
        padded = np.pad(self.weights.reshape(-1, width), ((0, 0), (0, -width % _FLOATS_ADDED_AT_ONCE)))
        keys = KeyTable(self.keys)
        return WeightTable(keys.slots, keys.rows, padded)

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        arrays = {"keys": self.keys, "weights": self.weights, "transitions": self.transitions}
        return {"crf.npz": pack({"categories": np.array(self.categories), **arrays})}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Crf":
        """The inverse of ``to_files``."""
        arrays = unpack(files["crf.npz"])
        return cls(arrays.pop("categories").tolist(), **arrays)
