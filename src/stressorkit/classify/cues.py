"""The nearest cue of each kind around a span, and what stands between the two."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.formats.rules import CUE, CUE_KINDS
from stressorkit.recognize.spans import Spans
from stressorkit.text.batch import Batch, cue_kind
from stressorkit.text.sentences import COLON, COMMA
from stressorkit.text.words import JOINS, VERB

_REACH = 40  # tokens
# What can part a cue from a span, as bits.
STOPPED, _AFFIRMED, _PATIENT, _VERB, _COMMA, _JOINED, _COLON, _NEGATED = (1 << bit for bit in range(8))
_BARRIER_OF_KIND = np.zeros(len(CUE_KINDS) + 1, np.uint8)
for _name, _bit in {"stop": STOPPED, "affirmed": _AFFIRMED, "patient": _PATIENT, "negated after": _NEGATED}.items():
    _BARRIER_OF_KIND[cue_kind(_name)] = _bit
# Whether a cue of each kind is looked for on the span's right rather than on its left.
_LOOKS_BACK = np.array([False, *(kind.endswith(" before") for kind in CUE_KINDS)])


@dataclass(frozen=True)
class Cues:
    """One row per span and one column per kind of cue, numbered as by ``cue_kind``."""

    token: Array  # where the cue starts, or -1
    distance: Array
    barriers: Array


def find_cues(batch: Batch, spans: Spans) -> Cues:
    layer, sentences = batch.layers[CUE], batch.sentences
    sentence = sentences.of_token[spans.first]
    left = np.maximum(sentences.bounds[sentence], spans.first - _REACH)
    right = np.minimum(sentences.bounds[sentence + 1], spans.stop + _REACH)
    return Cues(
        *_scan(spans.first, spans.stop, left, right, layer.kinds, layer.lengths, batch.tokens.marks, batch.roles)
    )


@jit
def _scan(
    firsts: Array, stops: Array, lefts: Array, rights: Array, kinds: Array, lengths: Array, marks: Array, roles: Array
) -> tuple[Array, Array, Array]:
    shape = (len(firsts), len(_LOOKS_BACK))
    tokens, distances, barriers = np.full(shape, -1, np.int64), np.zeros(shape, np.uint8), np.zeros(shape, np.uint8)
    for span in range(len(firsts)):
        for start, end, step in ((firsts[span] - 1, lefts[span] - 1, -1), (stops[span], rights[span], 1)):
            crossed, distance = 0, 0
            for token in range(start, end, step):
                kind = kinds[token]
                if lengths[token]:
                    if tokens[span, kind] < 0 and _LOOKS_BACK[kind] == (step > 0):
                        tokens[span, kind], distances[span, kind], barriers[span, kind] = token, distance, crossed
                    crossed |= _BARRIER_OF_KIND[kind]
                elif not kind:
                    distance += 1
                    crossed |= _VERB * (roles[token] & VERB != 0) | _JOINED * (roles[token] & JOINS != 0)
                    crossed |= _COMMA * (marks[token] == COMMA) | _COLON * (marks[token] == COLON)
    return tokens, distances, barriers
