"""Reading a misspelt word as the lexicon word that is one slip away."""

from collections.abc import Iterable

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.keys import NO_KEY, KeyMap, KeyTable, code_points, slice_key, string_keys

_SHORTEST_KEYWORD, _LONGEST = 7, 20


@jit
def _deletion_keys(codes: Array, starts: Array, ends: Array) -> Array:
    """Per word, its own key and then its key without each letter but the first."""
    keys, shorter = np.zeros((len(starts), _LONGEST), np.uint64), np.empty(_LONGEST, np.uint32)
    for word in range(len(starts)):
        start, length = starts[word], ends[word] - starts[word]
        keys[word, 0] = slice_key(codes, start, start + length)
        for dropped in range(1, length):
            for index in range(length - 1):
                shorter[index] = codes[start + index + (index >= dropped)]
            keys[word, dropped] = slice_key(shorter, 0, length - 1)
    return keys


class Speller:
    """Two words are one slip apart if dropping at most one letter from each makes them equal."""

    def __init__(self, keywords: Iterable[str], known_words: Array) -> None:
        words = sorted(word for word in keywords if _SHORTEST_KEYWORD <= len(word) <= _LONGEST and word.isalpha())
        bounds = np.cumsum([0, *map(len, words)])
        variants = _deletion_keys(code_points("".join(words)).copy(), bounds[:-1], bounds[1:])
        used = variants != NO_KEY
        self._keywords = KeyMap(variants[used], np.repeat(string_keys(words), used.sum(axis=1)))
        self._known = KeyTable(known_words)

    def correct(self, keys: Array, codes: Array, starts: Array, ends: Array) -> Array:
        lengths = ends - starts
        doubtful = np.flatnonzero(
            (lengths >= _SHORTEST_KEYWORD - 1) & (lengths <= _LONGEST) & (self._known.find(keys) < 0)
        )
        nearby = self._keywords[_deletion_keys(codes, starts[doubtful], ends[doubtful])]
        nearest = nearby[np.arange(len(nearby)), (nearby != NO_KEY).argmax(axis=1)]
        corrected = keys.copy()
        corrected[doubtful] = np.where(nearest != NO_KEY, nearest, keys[doubtful])
        return corrected
