"""The spans that the context patterns propose: each member of the list that a pattern announces."""

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.formats.rules import PATTERN, PATTERN_KINDS
from stressorkit.recognize.spans import BEGIN, INSIDE
from stressorkit.text.batch import Batch
from stressorkit.text.sentences import COLON, COMMA, FULL_STOP, SEMICOLON, SLASH
from stressorkit.text.words import JOINS, LEADS_IN, NEEDS_MORE, OPENS_CLAUSE

NEARBY = 3  # the tag of a token that is in a list, but in none of its members

_LIST_AFTER = PATTERN_KINDS.index("list after") + 1
_LONGEST_LIST, _LONGEST_MEMBER = 30, 5
_ENDS_LIST = (FULL_STOP, COLON, ord(")"))


def proposed_tags(batch: Batch) -> Array:
    layer, sentences = batch.layers[PATTERN], batch.sentences
    first = layer.covered[layer.lengths[layer.covered] > 0]
    sentence = sentences.of_token[first]
    follows = layer.kinds[first] == _LIST_AFTER
    after = first + layer.lengths[first]
    starts = np.where(follows, after, np.maximum(sentences.bounds[sentence], first - _LONGEST_LIST))
    stops = np.where(follows, np.minimum(sentences.bounds[sentence + 1], after + _LONGEST_LIST), first)
    return _tag_lists(starts, stops, follows, batch.tokens.marks, batch.roles)


@inline
def separates(token: int, marks: Array, roles: Array) -> bool:
    """Whether the token stands between the members of a list."""
    return marks[token] in (COMMA, SEMICOLON, SLASH) or roles[token] & JOINS != 0


@jit
def _tag_lists(starts: Array, stops: Array, follows: Array, marks: Array, roles: Array) -> Array:
    tags = np.zeros(len(marks), np.uint8)
    for index in range(len(starts)):
        length = 0
        for token in range(starts[index], stops[index]):
            if follows[index] and (marks[token] in _ENDS_LIST or roles[token] & OPENS_CLAUSE):
                break
            tag = NEARBY
            if separates(token, marks, roles):
                length = 0
            elif length or not (marks[token] or roles[token] & (LEADS_IN | NEEDS_MORE)):
                length += 1
                tag = BEGIN if length == 1 else INSIDE if length <= _LONGEST_MEMBER else NEARBY
            tags[token] = tag
    return tags
