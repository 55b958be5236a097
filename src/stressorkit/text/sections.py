"""Which section of its note each token stands in."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.text.layers import Layer
from stressorkit.text.layout import Gap, Layout, Mark, Shape, is_in_time
from stressorkit.text.sentences import Sentences

NO_SECTION = 0  # the text before a note's first heading

_LONGEST_HEADING = 10  # tokens
_SHORTEST_CAPITALS = 6  # characters; a shorter label in capitals is a form item, such as SI:


@dataclass(frozen=True)
class Sections:
    """The sections of a batch. All arrays but the first have one entry per section."""

    of_token: Array
    heading_first: Array
    heading_stop: Array
    kinds: Array  # the kind of the rule that names the heading, or 0


def find_sections(layout: Layout, sentences: Sentences, headings: Layer, answered: Array) -> Sections:
    """``headings`` are the matches of known headings, and ``answered`` flags labels with a clear Yes or No."""
    of_token, first, stop = _find_headings(layout, sentences.bounds, headings.lengths, answered)
    kinds = np.zeros(len(first), headings.kinds.dtype)
    is_known = headings.lengths[first[1:]] == (stop - first)[1:]
    kinds[1:] = np.where(is_known, headings.kinds[first[1:]], 0)
    return Sections(of_token, first, stop, kinds)


@jit
def _find_headings(layout: Layout, bounds: Array, known_lengths: Array, answered: Array) -> tuple[Array, Array, Array]:
    of_token = np.zeros(len(layout.gaps), np.int32)
    heading_firsts = [0]
    heading_stops = [0]
    section = NO_SECTION
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        if layout.gaps[first] == Gap.NEW_NOTE:
            section = NO_SECTION
        elif answered[first] and _is_next_item(layout, first, heading_stops[section]):
            section = NO_SECTION
        for token in range(first, stop):
            if token == first or known_lengths[token]:
                end = _heading_end(layout, token, token + known_lengths[token], first, stop)
                if end > token:
                    heading_firsts.append(token)
                    heading_stops.append(end)
                    section = len(heading_firsts) - 1
            of_token[token] = section
    return of_token, np.array(heading_firsts), np.array(heading_stops)


@inline
def _is_next_item(layout: Layout, item: int, heading_colon: int) -> bool:
    """A heading such as "Family history: none" is itself an item of a form, and the next item is no part of it."""
    answer = heading_colon + 1
    has_answer_on_its_line = answer < item and layout.gaps[answer] < Gap.WIDE
    return has_answer_on_its_line and layout.marks[item - 1] != Mark.FULL_STOP


@jit
def _heading_end(layout: Layout, token: int, known_end: int, first: int, stop: int) -> int:
    """Where the heading ends that starts at a token of the sentence from ``first`` to ``stop``; else the token."""
    if known_end == stop:
        return known_end if token == first else token
    if token < known_end < stop and layout.marks[known_end] == Mark.COLON:
        starts_capitals = layout.shapes[token] == Shape.UPPER_CASE and layout.shapes[token - 1] != Shape.UPPER_CASE
        return known_end if token == first or starts_capitals else token
    return _unlisted_heading_end(layout, first, stop) if token == first else token


@inline
def _unlisted_heading_end(layout: Layout, first: int, stop: int) -> int:
    """Where a label ends that is in capitals or closes its line; ``first`` if the sentence has none."""
    if layout.shapes[first] == Shape.PUNCTUATION:
        return first
    in_capitals = True
    for token in range(first, min(stop, first + _LONGEST_HEADING + 1)):
        if layout.marks[token] == Mark.COLON and not is_in_time(layout, token):
            closes_line = token + 1 == stop or layout.gaps[token + 1] >= Gap.NEW_LINE
            is_long = layout.starts[token] - layout.starts[first] >= _SHORTEST_CAPITALS
            return token if closes_line or (in_capitals and is_long) else first
        if layout.shapes[token] in (Shape.LOWER_CASE, Shape.TITLE_CASE):
            in_capitals = False
    return first
