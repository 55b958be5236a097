"""64-bit keys that stand for words, phrases and features, and a hash table over them.

Stored models hold these keys: changing how one is made needs a new model format version.
"""

import functools
import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numba.extending import register_jitable

from stressorkit.compiled import Array, inline, jit

NO_KEY = np.uint64(0)
_FIRST = np.uint64(0x9E3779B97F4A7C15)
_SECOND = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


@register_jitable
def mix(key: Any, value: Any) -> Any:
    """The key of ``key`` followed by ``value``. Both are uint64: arrays in Python, or scalars in compiled code."""
    return ((key ^ (key >> _HALF)) * _FIRST + value) * _SECOND


@functools.cache
def salt(name: str) -> np.uint64:
    """The key of a feature's name, which keeps equal values of different features apart."""
    return np.uint64(int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest(), "little"))


def feature_keys(name: str, *values: Array, where: Array | None = None) -> Array:
    """The keys of a named feature that joins integer arrays; ``NO_KEY`` outside ``where``."""
    keys = values[0].astype(np.uint64, copy=False) ^ salt(name)
    for value in values[1:]:
        keys = mix(keys, value.astype(np.uint64, copy=False))
    return keys if where is None else keys * where


def code_points(text: str) -> Array:
    """The text as a read-only array."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


@inline
def slice_key(codes: Array, start: int, end: int) -> np.uint64:
    """The key of a run of code points."""
    key = _SECOND
    for index in range(start, end):
        key = (key ^ np.uint64(codes[index])) * _FIRST
    return key ^ (key >> _HALF)


@jit
def slice_keys(codes: Array, starts: Array, ends: Array) -> Array:
    """The key of each run of code points."""
    keys = np.empty(len(starts), np.uint64)
    for index in range(len(starts)):
        keys[index] = slice_key(codes, starts[index], ends[index])
    return keys


def string_keys(strings: Iterable[str]) -> Array:
    """The key of each string."""
    strings = list(strings)
    bounds = np.cumsum([0, *map(len, strings)])
    return slice_keys(code_points("".join(strings)).copy(), bounds[:-1], bounds[1:])


@inline
def _slot(slots: Array, key: np.uint64) -> np.uint64:
    """Where the key is, or where it would go."""
    mask = np.uint64(len(slots) - 1)
    slot = ((key * _FIRST) >> _HALF) & mask
    while slots[slot] != key and slots[slot] != NO_KEY:
        slot = (slot + np.uint64(1)) & mask
    return slot


@inline
def find_row(slots: Array, rows: Array, key: np.uint64) -> int:
    """``KeyTable.find`` for one key, in compiled code."""
    return rows[_slot(slots, key)]


@jit
def _find_rows(slots: Array, rows: Array, keys: Array) -> Array:
    found = np.empty(len(keys), np.int32)
    for index in range(len(keys)):
        found[index] = find_row(slots, rows, keys[index])
    return found


@jit
def _insert(slots: Array, rows: Array, size: int, keys: Array, found: Array) -> tuple[int, int]:
    """Insert keys until the table is a third full. Returns how many were read, and the new size."""
    for index in range(len(keys)):
        slot = _slot(slots, keys[index])
        if slots[slot] != keys[index]:
            if 3 * size >= len(slots):
                return index, size
            slots[slot] = keys[index]
            rows[slot] = size
            size += 1
        found[index] = rows[slot]
    return len(keys), size


class KeyTable:
    """Numbers distinct keys 0, 1, 2, ... in order of arrival. An unknown key, and ``NO_KEY``, have row -1."""

    def __init__(self, keys: Array | None = None) -> None:
        self._allocate(0 if keys is None else len(keys))
        if keys is not None:
            self.add(keys)

    def _allocate(self, room: int) -> None:
        capacity = 1 << (3 * room + 1024).bit_length()
        self.slots = np.zeros(capacity, np.uint64)
        self.rows = np.full(capacity, -1, np.int32)
        self.size = 0

    def add(self, keys: Array) -> Array:
        """The row of each key; new keys get the next rows."""
        found = np.empty(len(keys), np.int32)
        done = 0
        while True:
            read, self.size = _insert(self.slots, self.rows, self.size, keys[done:], found[done:])
            done += read
            if done == len(keys):
                return found
            held = self.keys()
            self._allocate(len(held))
            self.add(held)

    def find(self, keys: Array) -> Array:
        """The row of each key, in an array of the same shape."""
        return _find_rows(self.slots, self.rows, keys.ravel()).reshape(keys.shape)

    def keys(self) -> Array:
        """The keys, in order of their rows."""
        keys = np.empty(self.size, np.uint64)
        used = self.rows >= 0
        keys[self.rows[used]] = self.slots[used]
        return keys


class KeyMap:
    """Maps keys to values; of equal keys the last wins."""

    def __init__(self, keys: Array, values: Array, default: int = 0) -> None:
        self._table = KeyTable()
        rows = self._table.add(keys)
        self._values = np.full(self._table.size + 1, default, values.dtype)
        self._values[rows] = values

    def __getitem__(self, keys: Array) -> Array:
        return self._values[self._table.find(keys)]
