"""Reading a misspelt word as the lexicon word that is one slip away."""

from collections.abc import Iterable, Iterator

import numpy as np

from stressorkit.compiled import Array
from stressorkit.keys import NO_KEY, KeyMap, string_keys

_SHORTEST_KEYWORD = 7  # letters
_LONGEST_KEYWORD = 20
_CONFUSED = {"a": "ei", "e": "ai", "i": "aey", "o": "au", "u": "o", "y": "i", "c": "s", "s": "cz"}


def _slips(word: str) -> Iterator[str]:
    """The word with one letter, never the first, dropped, doubled, swapped with the next or confused with another."""
    for index in range(1, len(word)):
        before, letter, after = word[:index], word[index], word[index + 1 :]
        yield before + after
        yield before + letter + letter + after
        yield before + after[:1] + letter + after[1:]
        for other in _CONFUSED.get(letter, ""):
            yield before + other + after


class Speller:
    """Knows every slip of the keywords. ``known_words`` are the keys of real words, which are never mended."""

    def __init__(self, keywords: Iterable[str], known_words: Array) -> None:
        words = sorted(w for w in keywords if _SHORTEST_KEYWORD <= len(w) <= _LONGEST_KEYWORD and w.isalpha())
        slips = [list(_slips(word)) for word in words]
        misspelt = string_keys(slip for of_word in slips for slip in of_word)
        meant = np.repeat(string_keys(words), [len(of_word) for of_word in slips])
        # Real words come last, and so stand for themselves.
        self._meant = KeyMap(np.concatenate([misspelt, known_words]), np.concatenate([meant, known_words]))

    def correct(self, keys: Array) -> Array:
        """The key of the word that was meant by each word."""
        meant = self._meant[keys]
        return np.where(meant == NO_KEY, keys, meant)
