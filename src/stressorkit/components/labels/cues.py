"""The nearest cue of each kind around a span, and what stands between the two."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.components.spans import Spans
from stressorkit.formats.rules import CUE, CUE_KINDS
from stressorkit.text.batch import Batch
from stressorkit.text.layers import cue_kind
from stressorkit.text.layout import Layout, Mark, Role, has_role

OUT_OF_REACH = 255  # a distance beyond any cue's
_REACH = 40  # tokens


class Barrier(IntEnum):
    """What can part a cue from a span, as flags."""

    STOP = 1  # but, however
    AFFIRMATION = 2  # endorses
    PATIENT = 4  # he, she
    VERB = 8
    COMMA = 16
    CONJUNCTION = 32
    COLON = 64
    NEGATION = 128


_BARRIER_OF_KIND = np.zeros(len(CUE_KINDS) + 1, np.uint8)
_BARRIER_OF_KIND[cue_kind("stop")] = Barrier.STOP
_BARRIER_OF_KIND[cue_kind("affirmed")] = Barrier.AFFIRMATION
_BARRIER_OF_KIND[cue_kind("patient")] = Barrier.PATIENT
_BARRIER_OF_KIND[cue_kind("negated after")] = Barrier.NEGATION
# Whether a cue of each kind is looked for on the span's right rather than on its left.
_FOLLOWS_SPAN = np.array([False, *(kind.endswith(" before") for kind in CUE_KINDS)])


class Cues(NamedTuple):
    """One row per span and one column per kind of cue, numbered as by ``cue_kind``."""

    token: Array  # where the cue starts, or -1
    distance: Array  # in tokens that are no part of a cue
    barriers: Array

    def in_reach(self) -> Array:
        """Where there is a cue with no stop between it and the span."""
        return (self.token >= 0) & self.free_of(Barrier.STOP)

    def free_of(self, barriers: int) -> Array:
        """Where none of the barriers is in the way."""
        return self.barriers & int(barriers) == 0


class _CueMatches(NamedTuple):
    kinds: Array
    lengths: Array


def find_cues(batch: Batch, spans: Spans) -> Cues:
    """Look for cues on both sides of each span, within its sentence."""
    layer = batch.layers[CUE]
    shape = (len(spans), len(_FOLLOWS_SPAN))
    cues = Cues(np.full(shape, -1, np.int64), np.zeros(shape, np.uint8), np.zeros(shape, np.uint8))
    matches = _CueMatches(layer.kinds, layer.lengths)
    leftmost = np.maximum(batch.sentences.first_of(spans.first), spans.first - _REACH)
    right_stop = np.minimum(batch.sentences.stop_of(spans.first), spans.stop + _REACH)
    _scan(batch.layout, matches, spans.first - 1, leftmost - 1, -1, cues)
    _scan(batch.layout, matches, spans.stop, right_stop, 1, cues)
    return cues


@jit
def _scan(layout: Layout, matches: _CueMatches, starts: Array, ends: Array, step: int, cues: Cues) -> None:
    """Walk away from each span in one direction, and record in ``cues`` the first of each kind."""
    for span in range(len(starts)):
        crossed = 0
        distance = 0
        for token in range(starts[span], ends[span], step):
            kind = matches.kinds[token]
            if matches.lengths[token]:
                faces_span = _FOLLOWS_SPAN[kind] == (step > 0)
                if faces_span and cues.token[span, kind] < 0:
                    cues.token[span, kind] = token
                    cues.distance[span, kind] = distance
                    cues.barriers[span, kind] = crossed
                crossed |= _BARRIER_OF_KIND[kind]
            elif not kind:
                distance += 1
                crossed |= _barriers_of_word(layout, token)


@inline
def _barriers_of_word(layout: Layout, token: int) -> int:
    barriers = 0
    if has_role(layout, token, Role.VERB):
        barriers |= Barrier.VERB
    if has_role(layout, token, Role.JOINS):
        barriers |= Barrier.CONJUNCTION
    if layout.marks[token] == Mark.COMMA:
        barriers |= Barrier.COMMA
    if layout.marks[token] == Mark.COLON:
        barriers |= Barrier.COLON
    return barriers
