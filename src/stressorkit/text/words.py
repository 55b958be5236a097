"""What depends on the word alone, worked out once per distinct word of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats.phrases import ANY_WORD
from stressorkit.keys import NO_KEY, KeyMap, KeyTable, salt, slice_keys, string_keys
from stressorkit.text.layout import Role, Shape
from stressorkit.text.spelling import Speller
from stressorkit.text.tokens import Tokens

_ROLES: dict[str, int] = {
    "abbreviation": Role.ABBREVIATION,
    "answer": Role.ANSWER,
    "determiner": Role.NEEDS_MORE | Role.LEADS_IN,
    "possessive": Role.NEEDS_MORE | Role.LEADS_IN,
    "pronoun": Role.LEADS_IN,
    "adverb": Role.LEADS_IN,
    "preposition": Role.NEEDS_MORE,
    "to": Role.NEEDS_MORE,
    "conjunction": Role.NEEDS_MORE | Role.JOINS,
    "subordinator": Role.NEEDS_MORE | Role.OPENS_CLAUSE,
    "auxiliary": Role.NEEDS_MORE | Role.LEADS_IN | Role.VERB,
    "modal": Role.NEEDS_MORE | Role.VERB,
    "verb": Role.VERB,
}
_NOT_PARTS_OF_SPEECH = ("abbreviation", "answer")
_LONGEST_AFFIX = 4


@dataclass(frozen=True)
class Words:
    """The distinct lower-case words of a batch."""

    of_token: Array  # each token's index into the other arrays
    keys: Array  # after spelling correction
    forms: Array  # the keys, with all years as one and all other numbers as another
    prefixes: list[Array]  # the keys of the first letter, the first two, and so on
    suffixes: list[Array]
    parts_of_speech: Array
    roles: Array
    classes: Array  # one bit per word class
    class_bits: Mapping[str, int]

    def in_class(self, tokens: Array, name: str) -> Array:
        """Whether each token's word belongs to a word class."""
        return self.classes[self.of_token[tokens]] & np.uint64(self.class_bits.get(name, 0)) != 0


class WordReader:
    """Looks words up in the grammar and the word classes."""

    def __init__(self, grammar: Mapping[str, list[str]], classes: Mapping[str, list[str]], speller: Speller | None):
        parts = {name: words for name, words in grammar.items() if name not in _NOT_PARTS_OF_SPEECH}
        listed = {word: salt(name) for name, words in parts.items() for word in words}
        self._part_of_word = _key_map({word: part for word, part in listed.items() if not word.startswith("-")})
        self._part_of_ending = _key_map({word[1:]: part for word, part in listed.items() if word.startswith("-")})
        self._roles = _bit_map([(_ROLES.get(name, 0), words) for name, words in grammar.items()])
        bits = {name: 1 << index for index, name in enumerate(classes)}
        self._class_bits = bits
        self._classes = _bit_map([(bits[name], words) for name, words in classes.items()])
        self._any_word_bit = np.uint64(bits[ANY_WORD])
        self._number_bit = np.uint64(bits.get("number", 0))
        self._centuries = KeyTable(string_keys(["19", "20"]))
        self._speller = speller

    def read(self, tokens: Tokens) -> Words:
        """Find the distinct words among the tokens, and describe each."""
        table = KeyTable()
        of_token = table.add(tokens.keys)
        example = np.empty(table.size, np.int64)  # one token of each word
        example[of_token] = np.arange(len(tokens))
        keys = tokens.keys[example]
        if self._speller:
            keys = self._speller.correct(keys)

        starts = tokens.starts[example]
        ends = tokens.ends[example]
        sizes = range(1, _LONGEST_AFFIX + 1)
        prefixes = [slice_keys(tokens.lower, starts, np.minimum(starts + size, ends)) for size in sizes]
        suffixes = [slice_keys(tokens.lower, np.maximum(ends - size, starts), ends) for size in sizes]

        is_mark = tokens.shapes[example] == Shape.PUNCTUATION.value
        is_number = tokens.shapes[example] == Shape.NUMBER.value
        is_year = is_number & (ends - starts == 4) & (self._centuries.find(prefixes[1]) >= 0)
        forms = np.where(is_year, salt("year"), np.where(is_number, salt("number"), keys))
        return Words(
            of_token=of_token,
            keys=keys,
            forms=forms,
            prefixes=prefixes,
            suffixes=suffixes,
            parts_of_speech=np.where(is_number | is_mark, forms, self._parts_of_speech(keys, suffixes)),
            roles=self._roles[keys].astype(np.uint8),
            classes=self._classes[keys] | self._any_word_bit * ~is_mark | self._number_bit * is_number,
            class_bits=self._class_bits,
        )

    def _parts_of_speech(self, keys: Array, suffixes: list[Array]) -> Array:
        """The part that the grammar lists for the word, or for its longest listed ending, or else a noun."""
        parts = self._part_of_word[keys]
        for suffix in reversed(suffixes):
            parts = np.where(parts == NO_KEY, self._part_of_ending[suffix], parts)
        return np.where(parts == NO_KEY, salt("noun"), parts)


def _key_map(values: Mapping[str, int] | Mapping[str, np.uint64]) -> KeyMap:
    return KeyMap(string_keys(values), np.array(list(values.values()), np.uint64))


def _bit_map(groups: list[tuple[int, list[str]]]) -> KeyMap:
    bits: dict[str, int] = {}
    for bit, words in groups:
        for word in words:
            bits[word] = bits.get(word, 0) | bit
    return _key_map(bits)
