"""Mentions and labelled notes, and the few labels that the code gives a meaning. All others are a ``Schema``'s."""

import datetime
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from stressorkit.sampling import Stratum

# Every schema has these categories.
STRESSOR = "stressor"
SUICIDE = "suicide"
CONCEPT = "concept"

POSITIVE = "positive"
NEGATED = "negated"
OTHER_PERSON = "other_person"
CONDITIONAL = "conditional"
UNCERTAIN = "uncertain"
ASSERTIONS = (POSITIVE, NEGATED, OTHER_PERSON, CONDITIONAL, UNCERTAIN)

CURRENT = "current"
PAST = "past"
TEMPORALITIES = (CURRENT, PAST)

MENTION_ID = "mention_id"  # the detail that links point to
DetailValue = str | int | None


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of a note and what it says. Offsets count code points: ``note[start:end] == text``.

    ``details`` holds the details and links of the model's schema, each of which can also be read as an attribute.
    None means that the text does not say. In a corpus, a detail that nobody labelled is absent.
    """

    start: int
    end: int
    text: str
    category: str = STRESSOR
    type: str | None = None
    assertion: str | None = None
    temporality: str | None = None
    cui: str | None = None
    cue: str | None = None
    section: str | None = None
    sentence: str | None = None
    score: float | None = None
    assertion_score: float | None = None
    details: Mapping[str, DetailValue] = field(default_factory=dict, hash=False)

    def overlaps(self, other: "Mention") -> bool:
        """Whether the two are of one category and share a character."""
        return self.category == other.category and self.start < other.end and other.start < self.end

    if not TYPE_CHECKING:  # else the type checker would accept any misspelt field

        def __getattr__(self, name: str) -> DetailValue:
            if name != "details" and name in self.details:
                return self.details[name]
            raise AttributeError(f"A mention has no field or detail '{name}'.")


FIXED_FIELDS = [member.name for member in fields(Mention) if member.name != "details"]


@dataclass(frozen=True)
class MentionColumns:
    """The mentions of a batch of notes, as columns, and its screens."""

    note_count: int
    notes: list[int]  # the index of each mention's note
    fields: dict[str, list[Any]]  # by the names of FIXED_FIELDS
    details: dict[str, list[DetailValue]]
    screens: list[tuple[int, "Screen"]]  # each with the index of its note

    @classmethod
    def without_mentions(
        cls, note_count: int, details: Iterable[str], screens: list[tuple[int, "Screen"]]
    ) -> "MentionColumns":
        """Every column, and no row."""
        return cls(note_count, [], {name: [] for name in FIXED_FIELDS}, {name: [] for name in details}, screens)

    def per_note(self) -> list[list[Mention]]:
        """The mentions of each note."""
        details = [{name: values[row] for name, values in self.details.items()} for row in range(len(self.notes))]
        mentions = map(Mention, *(self.fields[name] for name in FIXED_FIELDS), details)
        found: list[list[Mention]] = [[] for _ in range(self.note_count)]
        for note, mention in zip(self.notes, mentions, strict=True):
            found[note].append(mention)
        return found


@dataclass(frozen=True, slots=True)
class Screen:
    """One answer or total of a screening instrument. ``note[start:end] == answer``."""

    date: datetime.date | None  # the note's; in a table of visits, the column's
    instrument: str
    item: str  # or "total"
    answer: str
    value: int | None  # None if the answer has no value, or one out of range
    loinc: str | None
    start: int
    end: int


def mention_id(category: str, start: int) -> str:
    """An id that is unique within a note, since spans of one category never overlap."""
    return f"{category}-{start}"


@dataclass(frozen=True, slots=True)
class LabelledNote:
    """A note with all of its mentions of the ``categories``.

    ``weight`` is how many notes of the source it stands for in a sample, and ``stratum`` where a review drew it.
    """

    note_id: str
    text: str
    mentions: list[Mention] = field(default_factory=list)
    patient_id: str | None = None
    weight: float = 1.0
    categories: tuple[str, ...] = (STRESSOR, SUICIDE)
    date: datetime.date | None = None
    stratum: Stratum | None = None
