"""What raw probability a span needs to be reported, and how that becomes the chance that it is a true mention."""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from stressorkit.compiled import Array, clipped_log_odds

LEAST_SCORE = 0.5  # below it, a span is more likely false than true

_SUREST = 1e-4  # how near to 0 or 1 a raw probability is taken to be
_CANDIDATE_THRESHOLD = 0.2
_LEAST_TERM_PRESENCE = 0.05


class Basis(StrEnum):
    """What a span rests on. At the same raw probability, some kinds are true far more often than others."""

    TERM = "term"  # the models found it, and it holds a term that always counts
    CONTEXT = "context"  # likewise, with a term that counts only in context
    WORDING = "wording"  # the models found it in other words
    LONE = "lone"  # either of the last two, in a long note that has no term of its category that always counts
    TERM_ALONE = "term alone"  # a term that always counts, though the models found no span


class Bar(NamedTuple):
    """For one basis: the least raw probability, and Platt's scaling. Without a slope, spans get no score."""

    threshold: float
    slope: float | None = 1.0
    intercept: float = 0.0


class Calibration(NamedTuple):
    """For one category in one tier. Spans are formed at ``threshold``, and then held to the bar of their basis."""

    threshold: float
    bars: Mapping[str, Bar]
    drops_fragments: bool = True  # the bars of earlier models were set with fragments among the spans

    @classmethod
    def uncalibrated(cls, threshold: float) -> "Calibration":
        """Raw probabilities stand as they are."""
        return cls(threshold, dict.fromkeys([Basis.TERM, Basis.CONTEXT, Basis.WORDING, Basis.LONE], Bar(threshold)))

    @classmethod
    def lenient(cls) -> "Calibration":
        """Lets through every span that a fitted calibration could accept."""
        bars = dict.fromkeys(Basis, Bar(_CANDIDATE_THRESHOLD)) | {Basis.TERM_ALONE: Bar(_LEAST_TERM_PRESENCE)}
        return cls(_CANDIDATE_THRESHOLD, {str(basis): bar for basis, bar in bars.items()})

    @classmethod
    def fit(cls, scores: Array, bases: Array, is_true: Array, least: float = LEAST_SCORE) -> "Calibration":
        """One slope and an intercept per basis, from lenient spans in notes that were not trained on.

        Each bar is where the calibrated score reaches ``least``.
        """
        from sklearn.linear_model import LogisticRegression

        # The penalty draws the intercept of a rare basis towards the others'.
        features = np.column_stack([_log_odds(scores), *(bases == basis for basis in Basis)])
        fitted = LogisticRegression(C=1).fit(features, is_true)
        slope, *shifts = fitted.coef_[0].round(4).tolist()
        if slope <= 0:
            return cls.uncalibrated(LEAST_SCORE)
        bars = {}
        for basis, shift in zip(Basis, shifts, strict=True):
            intercept = round(fitted.intercept_.item() + shift, 4)
            threshold = 1 / (1 + np.exp((intercept - _log_odds(np.array(least))) / slope))
            bars[str(basis)] = Bar(max(float(threshold), cls.lenient().bars[basis].threshold), slope, intercept)
        return cls(_CANDIDATE_THRESHOLD, bars)

    @classmethod
    def from_json(cls, stored: list[Any]) -> "Calibration":
        """The inverse of writing the tuple as JSON."""
        threshold, bars, *drops_fragments = stored
        return cls(threshold, {basis: Bar(*bar) for basis, bar in bars.items()}, any(drops_fragments))

    def apply(self, scores: Array, bases: Array) -> tuple[Array, Array]:
        """Which spans clear their bar, and their calibrated scores."""
        clears = np.zeros(len(scores), np.bool_)
        calibrated = np.full(len(scores), np.nan)
        for basis in self.bars.keys() & set(bases.tolist()):
            bar = self.bars[basis]
            rows = np.flatnonzero(bases == str(basis))
            clears[rows] = scores[rows] >= bar.threshold
            if bar.slope is not None:
                calibrated[rows] = 1 / (1 + np.exp(-bar.slope * _log_odds(scores[rows]) - bar.intercept))
        return clears, calibrated


def _log_odds(probabilities: Array) -> Array:
    return clipped_log_odds(probabilities, _SUREST)
