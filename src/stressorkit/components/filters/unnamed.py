"""Stress that is not further named is a mention only where its sentence names no stressor."""

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.mention import STRESSOR

_WORD_CLASS = "unnamed"
_TYPE = "Other"


def drop_unnamed_stress(analysis: Analysis) -> None:
    """Drop the bare "stressors" of "Stressors include debt", but not the "stress" of "Denies stress, but has debt"."""
    batch = analysis.batch
    spans = analysis.spans
    is_stressor = spans.within(STRESSOR)
    is_unnamed = is_stressor & batch.words.in_class(spans.stop - 1, _WORD_CLASS) & (analysis.labels["type"] == _TYPE)
    if not is_unnamed.any():
        return
    statements = list(zip(batch.sentences.of_token[spans.first].tolist(), analysis.labels["assertion"], strict=True))
    naming = {statements[row] for row in np.flatnonzero(is_stressor & ~is_unnamed)}
    analysis.drop(is_unnamed & [statement in naming for statement in statements])
