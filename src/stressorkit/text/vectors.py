"""Word vectors, binarized as in Zhang and colleagues' paper."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats.arrays import pack, unpack
from stressorkit.keys import KeyMap, string_keys

PLUS = 1
MINUS = 2
_MOST_DIMENSIONS = 100  # longer vectors are cut to their main components, as each dimension adds to training's memory


class SignVectors:
    """Per word and dimension: plus above the mean of the column's positive values, minus below that of its negative."""

    FILES = ("vectors.npz",)

    def __init__(self, keys: Array, signs: Array) -> None:
        self.keys = keys
        self.signs = signs
        self._rows = KeyMap(keys, np.arange(len(keys)), default=-1)

    @classmethod
    def binarize(cls, words: Sequence[str], vectors: Array) -> "SignVectors":
        """Of words that differ only in case, the first is kept, since word2vec files list the commonest first."""
        if vectors.shape[1] > _MOST_DIMENSIONS:
            centred = vectors - vectors.mean(axis=0)
            vectors = centred @ np.linalg.eigh(centred.T @ centred).eigenvectors[:, -_MOST_DIMENSIONS:]
        high = np.maximum(vectors, 0).sum(axis=0) / np.maximum((vectors > 0).sum(axis=0), 1)
        low = np.minimum(vectors, 0).sum(axis=0) / np.maximum((vectors < 0).sum(axis=0), 1)
        signs = (vectors > high) * np.uint8(PLUS) + (vectors < low) * np.uint8(MINUS)
        keys, first = np.unique(string_keys(word.lower() for word in words), return_index=True)
        return cls(keys, signs[first])

    @cached_property
    def _padded(self) -> Array:
        return np.vstack([self.signs, np.zeros_like(self.signs[:1])])

    def __getitem__(self, keys: Array) -> Array:
        """The signs of each word; none for an unknown one."""
        return self._padded[self._rows[keys]]

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        return {"vectors.npz": pack({"keys": self.keys, "signs": self.signs})}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "SignVectors":
        """The inverse of ``to_files``."""
        return cls(**unpack(files["vectors.npz"]))
