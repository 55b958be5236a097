"""The spans that the context patterns propose: each member of the list that a pattern announces."""

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.components.spans import Tag
from stressorkit.formats.rules import PATTERN, PATTERN_KINDS
from stressorkit.text.batch import Batch
from stressorkit.text.layout import Layout, Mark, Role, has_role, separates_list

NEARBY = 3  # the tag of a token that is in a list, but in none of its members

_LIST_AFTER = PATTERN_KINDS.index("list after") + 1
_LONGEST_LIST = 30  # tokens
_LONGEST_MEMBER = 5


def proposed_tags(batch: Batch) -> Array:
    """Per token, a ``Tag`` or ``NEARBY``."""
    layer = batch.layers[PATTERN]
    first = layer.firsts
    after = first + layer.lengths[first]
    list_follows = layer.kinds[first] == _LIST_AFTER
    starts = np.where(list_follows, after, np.maximum(batch.sentences.first_of(first), first - _LONGEST_LIST))
    stops = np.where(list_follows, np.minimum(batch.sentences.stop_of(first), after + _LONGEST_LIST), first)
    return _tag_lists(batch.layout, starts, stops, list_follows)


@jit
def _tag_lists(layout: Layout, starts: Array, stops: Array, list_follows: Array) -> Array:
    tags = np.zeros(len(layout.marks), np.uint8)
    for index in range(len(starts)):
        member_length = 0
        for token in range(starts[index], stops[index]):
            mark = layout.marks[token]
            ends_list = mark in (Mark.FULL_STOP, Mark.COLON, Mark.CLOSE_BRACKET)
            if list_follows[index] and (ends_list or has_role(layout, token, Role.OPENS_CLAUSE)):
                break
            can_start_member = mark == Mark.NONE and not has_role(layout, token, Role.LEADS_IN | Role.NEEDS_MORE)
            if separates_list(layout, token):
                member_length = 0
            elif member_length or can_start_member:
                member_length += 1

            if member_length == 1:
                tags[token] = Tag.BEGIN
            elif 1 < member_length <= _LONGEST_MEMBER:
                tags[token] = Tag.INSIDE
            else:
                tags[token] = NEARBY
    return tags
