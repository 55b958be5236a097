"""Which section of its note each token stands in."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.text.sentences import COLON, FULL_STOP, Sentences, is_in_time
from stressorkit.text.tokens import LOWER_CASE, NEW_LINE, NEW_NOTE, PUNCTUATION, TITLE_CASE, UPPER_CASE, WIDE, Tokens

_LONGEST_HEADING = 10
_SHORTEST_CAPITALS = 6  # characters; a shorter label in capitals is a form item, such as SI:


@dataclass(frozen=True)
class Sections:
    """Section 0 is the text before a note's first heading."""

    of_token: Array
    heading_first: Array
    heading_stop: Array
    kinds: Array  # the kind of the rule that names the heading, or 0


def find_sections(
    tokens: Tokens, sentences: Sentences, heading_kinds: Array, heading_lengths: Array, answered: Array
) -> Sections:
    """``answered`` flags the labels of form items with a clear Yes or No."""
    layout = (tokens.starts, tokens.shapes, tokens.gaps, tokens.marks)
    of_token, first, stop = _find_headings(sentences.bounds, heading_lengths, answered, *layout)
    kinds = np.zeros(len(first), heading_kinds.dtype)
    kinds[1:] = heading_kinds[first[1:]] * (heading_lengths[first[1:]] == (stop - first)[1:])
    return Sections(of_token, first, stop, kinds)


@jit
def _find_headings(
    bounds: Array, known_lengths: Array, answered: Array, starts: Array, shapes: Array, gaps: Array, marks: Array
) -> tuple[Array, Array, Array]:
    of_token = np.zeros(len(starts), np.int32)
    firsts, stops, section = [0], [0], 0
    for sentence in range(len(bounds) - 1):
        first, stop = bounds[sentence], bounds[sentence + 1]
        # "Family history: none" is itself an item of a form, and the next item is no part of it.
        is_next_item = answered[first] and marks[first - 1] != FULL_STOP and _has_text_on_its_line(stops[section], gaps)
        if gaps[first] == NEW_NOTE or (section and is_next_item and stops[section] + 1 < first):
            section = 0
        for token in range(first, stop):
            end = token + known_lengths[token]
            if end == stop:
                is_heading = token == first
            elif end > token and marks[end] == COLON:
                is_heading = token == first or (shapes[token] == UPPER_CASE and shapes[token - 1] != UPPER_CASE)
            else:
                end = _unlisted_heading_end(first, stop, starts, shapes, gaps, marks) if token == first else token
                is_heading = end > token
            if is_heading:
                firsts.append(token)
                stops.append(end)
                section = len(firsts) - 1
            of_token[token] = section
    return of_token, np.array(firsts), np.array(stops)


@jit
def _has_text_on_its_line(colon: int, gaps: Array) -> bool:
    return colon + 1 < len(gaps) and gaps[colon + 1] < WIDE


@jit
def _unlisted_heading_end(first: int, stop: int, starts: Array, shapes: Array, gaps: Array, marks: Array) -> int:
    """Where a label ends that is in capitals or closes its line; ``first`` if the sentence has none."""
    in_capitals = True
    for token in range(first, min(stop, first + _LONGEST_HEADING + 1)):
        if marks[token] == COLON and shapes[first] != PUNCTUATION and not is_in_time(token, shapes, gaps):
            closes_line = token + 1 == stop or gaps[token + 1] >= NEW_LINE
            if closes_line or (in_capitals and starts[token] - starts[first] >= _SHORTEST_CAPITALS):
                return token
            break
        in_capitals &= shapes[token] not in (LOWER_CASE, TITLE_CASE)
    return first
