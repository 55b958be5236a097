"""How far the rest of its note bears out a suicide mention.

The models read one sentence. A doubtful "took the pills" is seldom false in a note that plainly tells of an attempt,
and seldom true in one that only denies any.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from stressorkit.compiled import Array, clipped_log_odds
from stressorkit.components.analysis import Analysis
from stressorkit.components.selection.calibration import LEAST_SCORE
from stressorkit.components.spans import Spans
from stressorkit.formats.arrays import json_bytes
from stressorkit.mention import NEGATED, POSITIVE, SUICIDE
from stressorkit.text.senses import Intent

LEAST_CANDIDATE_SCORE = 0.2  # from here on, a span's note may yet make it likelier true than false

_SURE = 0.9
_SUREST = 1e-4


@dataclass(frozen=True)
class Corroborator:
    """Scores each suicide mention again in the light of the others in its note, and drops those that are unlikely."""

    FILES: ClassVar = ("corroboration.json",)

    weights: dict[str, dict[str, float]]  # by tier and feature

    def __call__(self, analysis: Analysis) -> None:
        rows = rows_to_weigh(analysis)
        if analysis.tier not in self.weights or not len(rows):
            return
        features = note_features(analysis, rows)
        log_odds = sum(weight * features[name] for name, weight in self.weights[analysis.tier].items())
        scores = analysis.spans.score.copy()
        scores[rows] = 1 / (1 + np.exp(-log_odds))
        analysis.spans = replace(analysis.spans, score=scores)
        is_unlikely = np.zeros(len(scores), np.bool_)
        is_unlikely[rows] = scores[rows] < LEAST_SCORE
        analysis.drop(is_unlikely)

    def to_files(self) -> dict[str, bytes]:
        """The content of each of ``FILES``."""
        return {"corroboration.json": json_bytes(self.weights)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Corroborator":
        """The inverse of ``to_files``."""
        return cls(json.loads(files["corroboration.json"]))


def rows_to_weigh(analysis: Analysis) -> Array:
    """The suicide mentions that the models alone found. A site's own terms always count."""
    spans = analysis.spans
    is_weighed = spans.within(SUICIDE) & ~np.isnan(spans.score)
    if SUICIDE in analysis.batch.site_terms:
        is_weighed &= ~spans.overlaps(Spans.matched(analysis.batch.site_terms[SUICIDE], SUICIDE))
    return np.flatnonzero(is_weighed)


def note_features(analysis: Analysis, rows: Array) -> dict[str, Array]:
    """What speaks for and against each of the rows, which are in order."""
    batch = analysis.batch
    spans = analysis.spans[rows]
    notes = batch.tokens.notes[spans.first]
    sentences = batch.sentences.of_token[spans.first]
    assertions = analysis.labels["assertion"][rows]
    _, types = np.unique(analysis.labels["type"][rows].astype(str), return_inverse=True)
    is_positive = assertions == POSITIVE
    is_sure = spans.score >= _SURE

    agreeing = _count_alike(notes, is_sure & is_positive) - _count_alike(sentences, is_sure & is_positive)
    note_and_type = notes * (types.max(initial=0) + 1) + types
    denying = _count_alike(note_and_type, is_sure & (assertions == NEGATED))
    sureness = np.nan_to_num(analysis.labels["assertion_score"][rows].astype(float), nan=_SURE)
    return {
        "intercept": np.ones(len(rows)),
        "span": clipped_log_odds(spans.score, _SUREST),
        "assertion": clipped_log_odds(sureness, _SUREST),
        "positive": is_positive,
        "other positive sentences": is_positive * np.log1p(agreeing),
        "alone in a long note": is_positive & (agreeing == 0) & batch.is_long_note[notes],
        "its note denies it": is_positive & (denying > 0),
        "its note makes it innocent": spans.peak(batch.intents == Intent.ACCIDENTAL.value),
    }


def _count_alike(groups: Array, flags: Array) -> Array:
    """Per row, how many rows of its group are flagged."""
    flagged = np.sort(groups[flags])
    return np.searchsorted(flagged, groups, "right") - np.searchsorted(flagged, groups)
