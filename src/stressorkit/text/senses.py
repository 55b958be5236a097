"""Which sense a word has, by what the rest of its note or the neighbouring sentences say."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.text.layers import Layer, cue_kind
from stressorkit.text.layout import Gap
from stressorkit.text.sentences import Sentences
from stressorkit.text.tokens import Tokens

_NEGATION_REACH = 6  # tokens


class Clue(IntEnum):
    """The kinds of ``patterns/senses.txt``, in the order of ``rules.SENSE_KINDS``."""

    ACT = 1
    ACCIDENT = 2
    INTENT = 3
    DISTRESS = 4
    EFFORT = 5
    OTHER_EFFORT = 6
    INITIALS = 7
    JOINT = 8
    MIND = 9


class _Sense(NamedTuple):
    """A word with two senses, and the clues to each."""

    word: Clue
    innocent: Clue
    suicidal: tuple[Clue, ...]
    reach: int  # tokens


_WHOLE_NOTE = 10**8
_SENSES = (
    _Sense(Clue.ACT, Clue.ACCIDENT, (Clue.INTENT,), _WHOLE_NOTE),
    _Sense(Clue.EFFORT, Clue.OTHER_EFFORT, (Clue.INTENT, Clue.ACT, Clue.MIND), 60),
    _Sense(Clue.INITIALS, Clue.JOINT, (Clue.INTENT, Clue.MIND), 80),
)


class Intent(IntEnum):
    """What a note says of an overdose or the like. For other words, accidental stands for the innocent sense."""

    NO_ACT = 0
    UNSTATED = 1
    ACCIDENTAL = 2
    DELIBERATE = 3
    BOTH = 4


def intent_of_acts(tokens: Tokens, sentences: Sentences, clues: Layer, cues: Layer) -> Array:
    """Per token of a word such as "overdose", "attempt" or "SI", what the text around it says of its sense."""
    intents = np.zeros(len(tokens), np.uint8)
    kinds = clues.kinds[clues.firsts]
    negations = cues.covered[cues.kinds[cues.covered] == cue_kind("negated after")]

    def affirmed(found: Array) -> Array:
        earliest = np.maximum(sentences.first_of(found), found - _NEGATION_REACH)
        return found[np.searchsorted(negations, found) == np.searchsorted(negations, earliest)]

    def has_within(words: Array, found: Array, reach: int) -> Array:
        notes = tokens.notes[words]
        first = np.maximum(tokens.note_bounds[notes], words - reach)
        stop = np.minimum(tokens.note_bounds[notes + 1], words + reach)
        return np.searchsorted(found, stop) > np.searchsorted(found, first)

    for sense in _SENSES:
        words = clues.firsts[kinds == sense.word.value]
        if len(words):
            innocent = affirmed(clues.firsts[kinds == sense.innocent])
            suicidal = affirmed(clues.firsts[np.isin(kinds, sense.suicidal)])
            is_innocent = has_within(words, innocent, sense.reach)
            intents[words] = Intent.UNSTATED + is_innocent + 2 * has_within(words, suicidal, sense.reach)
    return intents


def is_beside_distress(tokens: Tokens, sentences: Sentences, clues: Layer) -> Array:
    """Per sentence, whether the one before or after it in its paragraph speaks of distress."""
    has_distress = np.zeros(len(sentences), np.bool_)
    has_distress[sentences.of_token[clues.firsts[clues.kinds[clues.firsts] == Clue.DISTRESS.value]]] = True
    follows_on = tokens.gaps[sentences.bounds[1:-1]] < Gap.BLANK_LINE.value
    is_beside = np.zeros(len(sentences), np.bool_)
    is_beside[1:] |= has_distress[:-1] & follows_on
    is_beside[:-1] |= has_distress[1:] & follows_on
    return is_beside
