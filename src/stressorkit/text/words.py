"""What depends on the word alone, worked out once per distinct word of a batch."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats.phrases import ANY_WORD
from stressorkit.keys import KeyMap, KeyTable, salt, slice_keys, string_keys
from stressorkit.text.spelling import Speller
from stressorkit.text.tokens import NUMBER, PUNCTUATION, Tokens

# A word's roles, as bits.
ABBREVIATION, ANSWER_WORD, NEEDS_MORE, LEADS_IN, VERB, JOINS, OPENS_CLAUSE = (1 << bit for bit in range(7))
_ROLES = {
    "abbreviation": ABBREVIATION,
    "answer": ANSWER_WORD,
    "determiner": NEEDS_MORE | LEADS_IN,
    "possessive": NEEDS_MORE | LEADS_IN,
    "pronoun": LEADS_IN,
    "adverb": LEADS_IN,
    "preposition": NEEDS_MORE,
    "to": NEEDS_MORE,
    "conjunction": NEEDS_MORE | JOINS,
    "subordinator": NEEDS_MORE | OPENS_CLAUSE,
    "auxiliary": NEEDS_MORE | LEADS_IN | VERB,
    "modal": NEEDS_MORE | VERB,
    "verb": VERB,
}
_NOT_PARTS_OF_SPEECH = ("abbreviation", "answer")
LONGEST_AFFIX = 4


@dataclass(frozen=True)
class Words:
    """The distinct lower-case words of a batch."""

    of_token: Array  # each token's index into the other arrays
    keys: Array  # after spelling correction
    forms: Array  # the keys, with all years as one and all other numbers as another
    prefixes: list[Array]
    suffixes: list[Array]
    parts_of_speech: Array
    roles: Array
    classes: Array  # one bit per word class


class WordReader:
    def __init__(self, grammar: Mapping[str, list[str]], classes: Mapping[str, list[str]], speller: Speller | None):
        parts = {name: words for name, words in grammar.items() if name not in _NOT_PARTS_OF_SPEECH}
        listed = {word: salt(name) for name, words in parts.items() for word in words}
        self._parts = _key_map({word: part for word, part in listed.items() if not word.startswith("-")})
        self._endings = _key_map({word[1:]: part for word, part in listed.items() if word.startswith("-")})
        self._roles = _bit_map([(_ROLES.get(name, 0), words) for name, words in grammar.items()])
        bits = {name: 1 << index for index, name in enumerate(classes)}
        self._classes = _bit_map([(bits[name], words) for name, words in classes.items()])
        self._any_word, self._number = np.uint64(bits[ANY_WORD]), np.uint64(bits.get("number", 0))
        self._centuries = KeyTable(string_keys(["19", "20"]))
        self._speller = speller

    def read(self, tokens: Tokens) -> Words:
        table = KeyTable()
        of_token = table.add(tokens.keys)
        example = np.empty(table.size, np.int64)
        example[of_token] = np.arange(len(tokens))
        keys, starts, ends = tokens.keys[example], tokens.starts[example], tokens.ends[example]
        is_number, is_mark = tokens.shapes[example] == NUMBER, tokens.shapes[example] == PUNCTUATION
        if self._speller:
            keys = self._speller.correct(keys)

        sizes = range(1, LONGEST_AFFIX + 1)
        prefixes = [slice_keys(tokens.lower, starts, np.minimum(starts + size, ends)) for size in sizes]
        suffixes = [slice_keys(tokens.lower, np.maximum(ends - size, starts), ends) for size in sizes]
        is_year = is_number & (ends - starts == 4) & (self._centuries.find(prefixes[1]) >= 0)
        forms = np.where(is_year, salt("year"), np.where(is_number, salt("number"), keys))

        parts = self._parts[keys]
        for suffix in reversed(suffixes):
            parts = np.where(parts == 0, self._endings[suffix], parts)
        parts[parts == 0] = salt("noun")
        parts = np.where(is_number | is_mark, forms, parts)
        classes = self._classes[keys] | self._any_word * ~is_mark | self._number * is_number
        return Words(of_token, keys, forms, prefixes, suffixes, parts, self._roles[keys].astype(np.uint8), classes)


def _key_map(values: Mapping[str, int] | Mapping[str, np.uint64]) -> KeyMap:
    return KeyMap(string_keys(values), np.array(list(values.values()), np.uint64))


def _bit_map(groups: list[tuple[int, list[str]]]) -> KeyMap:
    bits: dict[str, int] = {}
    for bit, words in groups:
        for word in words:
            bits[word] = bits.get(word, 0) | bit
    return _key_map(bits)
