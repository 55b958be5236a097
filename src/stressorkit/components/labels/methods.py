"""In "an attempt by cutting", the cutting is that attempt. The models know the word mostly as self-harm."""

import itertools
import re

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.spans import Spans
from stressorkit.mention import SUICIDE
from stressorkit.text.batch import Batch

_ATTEMPT = "attempt"
_SELF_HARM = "self_harm"
# Each is matched against all the words between the two mentions.
_NAMES_METHOD = re.compile(r".{0,40}?(?:\b(?:by|via|through)(?: means of| way of)?|\bmethods? ?(?::|was|were)) ?")
_OPENS_LIST = re.compile(r"(?: ?x ?\d)? ?\( ?")
_GOES_ON = re.compile(r"(?: in)?(?: ?\d{4})? ?(?:,|/|,? ?(?:and|or)) ?")
_NEW_STATEMENT = re.compile(r"[;)]|\b(?:but|now|also|cop\w+|followed|preceded|complicated|accompanied|denies)\b")
_NOT_SUICIDAL = re.compile(r"\b(?:self[- ]?(?:harm|injur|mutilat)|nssi|sib\b|dsh\b|non-? ?suicidal|relie[fv]|cope\b)")


def with_methods_as_attempts(batch: Batch, spans: Spans, types: Array) -> Array:
    """The types, changed where self-harm is given as the method of the attempt before it in its sentence."""
    if _SELF_HARM not in types or _ATTEMPT not in types:
        return types
    types = types.copy()
    tokens = batch.tokens
    rows = np.flatnonzero(spans.within(SUICIDE)).tolist()
    methods = set()
    for earlier, row in itertools.pairwise(rows):
        sentence_stop = int(batch.sentences.stop_of(spans.first[earlier]))
        if types[earlier] != _ATTEMPT or spans.first[row] >= sentence_stop:
            continue
        between = " ".join(tokens.words(spans.stop[earlier] - 1, spans.first[row])[1:])
        if not _introduces_method(f" {between} ", follows_method=earlier in methods):
            continue
        methods.add(row)
        if types[row] == _SELF_HARM and not _NOT_SUICIDAL.search(tokens.lower_text(spans.first[row], sentence_stop)):
            types[row] = _ATTEMPT
    return types


def _introduces_method(between: str, *, follows_method: bool) -> bool:
    if _NEW_STATEMENT.search(between):
        return False
    if follows_method and _GOES_ON.fullmatch(between):
        return True
    return bool(_NAMES_METHOD.fullmatch(between) or _OPENS_LIST.fullmatch(between))
