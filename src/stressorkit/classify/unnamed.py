"""Stress that is not further named is a mention only where its sentence names no stressor."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.mention import STRESSOR
from stressorkit.recognize.spans import Spans
from stressorkit.text.batch import Batch

_CLASS, _TYPE = "unnamed", "Other"


def is_redundant(batch: Batch, spans: Spans, labels: dict[str, Array]) -> Array:
    """Which spans are the bare "stressors" of "Stressors include debt"; not that of "Denies stress, but has debt"."""
    bit = np.uint64(1 << list(batch.language.rules.classes).index(_CLASS))
    ends_in_stress = batch.words.classes[batch.words.of_token[spans.stop - 1]] & bit != 0
    is_stressor = spans.within(STRESSOR)
    is_unnamed = is_stressor & ends_in_stress & (labels["type"] == _TYPE)
    if not is_unnamed.any():
        return is_unnamed
    statements = list(zip(batch.sentences.of_token[spans.first].tolist(), labels["assertion"], strict=True))
    named = {statement for statement, names in zip(statements, is_stressor & ~is_unnamed, strict=True) if names}
    return is_unnamed & [statement in named for statement in statements]
