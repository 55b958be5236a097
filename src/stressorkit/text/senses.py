"""Which sense a word has, by what the rest of its note or the neighbouring sentences say."""

from enum import IntEnum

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


class Intent(IntEnum):
    """What a note says of an overdose or the like."""

    NO_ACT = 0
    UNSTATED = 1
    ACCIDENTAL = 2
    DELIBERATE = 3
    BOTH = 4


def intent_of_acts(tokens: Tokens, sentences: Sentences, clues: Layer, cues: Layer) -> Array:
    """Per token of a word such as "overdose", what its whole note says of intent."""
    intents = np.zeros(len(tokens), np.uint8)
    kinds = clues.kinds[clues.firsts]
    acts = clues.firsts[kinds == Clue.ACT]
    if not len(acts):
        return intents
    negations = cues.covered[cues.kinds[cues.covered] == cue_kind("negated after")]

    def is_affirmed_in_note(kind: Clue) -> Array:
        found = clues.firsts[kinds == kind]
        earliest = np.maximum(sentences.first_of(found), found - _NEGATION_REACH)
        is_negated = np.searchsorted(negations, found) > np.searchsorted(negations, earliest)
        return np.isin(tokens.notes[acts], tokens.notes[found[~is_negated]])

    intents[acts] = Intent.UNSTATED + is_affirmed_in_note(Clue.ACCIDENT) + 2 * is_affirmed_in_note(Clue.INTENT)
    return intents


def is_beside_distress(tokens: Tokens, sentences: Sentences, clues: Layer) -> Array:
    """Per sentence, whether the one before or after it in its paragraph speaks of distress."""
    has_distress = np.zeros(len(sentences), np.bool_)
    has_distress[sentences.of_token[clues.firsts[clues.kinds[clues.firsts] == Clue.DISTRESS]]] = True
    follows_on = tokens.gaps[sentences.bounds[1:-1]] < Gap.BLANK_LINE
    is_beside = np.zeros(len(sentences), np.bool_)
    is_beside[1:] |= has_distress[:-1] & follows_on
    is_beside[:-1] |= has_distress[1:] & follows_on
    return is_beside
