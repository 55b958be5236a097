"""What can be varied about a model's training and decisions. A model stores its own settings."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from stressorkit.errors import InputError, choices

BASELINE, KNOWLEDGE, EMBEDDINGS, REWEIGHTING, PATTERNS, POST_PROCESSING = STAGES = (
    "baseline", "knowledge", "embeddings", "reweighting", "patterns", "post-processing",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class Settings:
    stages: tuple[str, ...] = (BASELINE, KNOWLEDGE, EMBEDDINGS, PATTERNS, POST_PROCESSING)
    c1: float = 0.1
    c2: float = 0.9
    iterations: int = 70
    # Reweighting shows the CRF each sentence with a stressor this many times, up to the corpus's own ratio.
    weight: int = 2
    # The paper's form of it: multiply those sentences' feature values, in training only.
    scale_features: bool = False
    # The share of training sentences in which lexicons, and of tokens in which the word itself, are hidden.
    hide_lexicons: float = 0.05
    hide_words: float = 0.05
    # The share of training notes that are wrapped, flattened, capitalised, mistyped or de-identified.
    augment: float = 0.3
    # Whether the labelled phrases themselves are a lexicon, as they must be for a model without any other.
    gazetteer: bool = False
    seed: int = 0
    # The probability at which a span is reported, by the first tier alone and by both, where scores are not calibrated.
    fast_threshold: float = 0.5
    threshold: float = 0.7
    # The first tier's probability at which the encoder reads a sentence, and the encoder's share of the vote.
    nomination: float = 0.02
    encoder_share: float = 0.8
    # In choosing an assertion, how many false alarms it is worth not to dismiss a true suicide mention.
    cost_of_dismissing: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "stages", tuple(self.stages))
        _check_stages(self.stages)
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")

    def without(self, stages: Iterable[str]) -> "Settings":
        dropped = _check_stages(tuple(stages))
        return replace(self, stages=tuple(stage for stage in self.stages if stage not in dropped))


def _check_stages(stages: tuple[str, ...]) -> tuple[str, ...]:
    for stage in stages:
        if stage not in STAGES:
            raise InputError(f"'{stage}' is not a stage. {choices(stage, STAGES)}")
    return stages


FROM_SCRATCH = Settings(c1=0.05, c2=0.5, hide_lexicons=0.4, hide_words=0.15, augment=0.0, gazetteer=True)
