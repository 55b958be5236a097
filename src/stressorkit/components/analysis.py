"""What the components know of a batch so far."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from stressorkit.compiled import Array
from stressorkit.components.logits import TokenLogits
from stressorkit.components.spans import Spans, Tag
from stressorkit.mention import MentionColumns, Screen
from stressorkit.settings import Settings
from stressorkit.text.batch import Batch

FAST_TIER = "fast"
DEFAULT_TIER = "default"


@dataclass(frozen=True)
class Tagging:
    """One category's view of every token."""

    tags: Array  # the likeliest sequence
    probabilities: Array  # each token's marginal probability of O, B and I

    @cached_property
    def presence(self) -> Array:
        """Each token's probability of lying in a mention."""
        return 1 - self.probabilities[:, Tag.OUTSIDE.value]


@dataclass
class Analysis:
    """Each component reads the fields that earlier ones have filled, and fills its own."""

    batch: Batch
    settings: Settings
    dates: Sequence[date | None] = ()  # of the notes, if known
    taggings: dict[str, Tagging] = field(default_factory=dict)  # per category that has a CRF
    logits: TokenLogits | None = None  # the encoder's, if it has run
    spans: Spans = field(default_factory=Spans.none)
    vocabulary_cuis: dict[int, str] = field(default_factory=dict)  # by the first token of a vocabulary's concept
    labels: dict[str, Array] = field(default_factory=dict)  # a column per field of ``Mention``, a row per span
    details: dict[str, Array] = field(default_factory=dict)  # likewise, per extra column of the schema
    screens: list[tuple[int, Screen]] = field(default_factory=list)  # each with the index of its note

    @property
    def tier(self) -> str:
        """The default one once the encoder has run, and until then the fast one."""
        return FAST_TIER if self.logits is None else DEFAULT_TIER

    def date_of(self, note: int) -> date | None:
        """A note's date, if known."""
        return self.dates[note] if self.dates else None

    def drop(self, is_dropped: Array) -> None:
        """Remove some spans, with all that is known of them."""
        if is_dropped.any():
            self.spans = self.spans[~is_dropped]
            self.labels = {name: column[~is_dropped] for name, column in self.labels.items()}
            self.details = {name: column[~is_dropped] for name, column in self.details.items()}

    def columns(self) -> MentionColumns:
        """The result, as plain values."""
        spans = self.spans
        tokens = self.batch.tokens
        sentences = self.batch.sentences
        if not len(spans):
            return MentionColumns.without_mentions(tokens.note_count, self.batch.schema.extra_columns, self.screens)
        fields = {
            "start": tokens.starts_in_note(spans.first).tolist(),
            "end": tokens.ends_in_note(spans.stop - 1).tolist(),
            "text": tokens.slices(spans.first, spans.stop),
            "category": spans.category.tolist(),
            **{name: column.tolist() for name, column in self.labels.items()},
            "section": self.batch.section_names(spans.first),
            "sentence": tokens.slices(sentences.first_of(spans.first), sentences.stop_of(spans.first)),
            "score": [None if math.isnan(score) else score for score in spans.score.round(4).tolist()],
        }
        details = {name: column.tolist() for name, column in self.details.items()}
        return MentionColumns(tokens.note_count, tokens.notes[spans.first].tolist(), fields, details, self.screens)


Component = Callable[[Analysis], None]


@dataclass(frozen=True)
class IfAnySpan:
    """Steps that only describe spans. Most notes have none, and a caller may send one note at a time."""

    steps: tuple[Component, ...]

    def __call__(self, analysis: Analysis) -> None:
        for step in self.steps if len(analysis.spans) else ():
            step(analysis)
