"""The shared types, and the labels that a mention can carry."""

from dataclasses import dataclass, field

STRESSOR, SUICIDE, CONCEPT = CATEGORIES = ("stressor", "suicide", "concept")

STRESSOR_TYPES = (
    "Abuse", "Emotional", "Relation", "Trauma", "Financial", "Death", "Health",
    "Caring_for", "Baby_birth", "Homeless", "Pressure", "Transition", "War", "Other",
)  # fmt: skip
SUICIDE_TYPES = ("ideation", "attempt", "self_harm", "death", "unspecified")
CONCEPT_TYPES = ("mental_disorder", "symptom", "substance", "psychotropic_medication", "common_disorder")
TYPES = {STRESSOR: STRESSOR_TYPES, SUICIDE: SUICIDE_TYPES, CONCEPT: CONCEPT_TYPES}

POSITIVE, NEGATED, OTHER_PERSON, CONDITIONAL, UNCERTAIN = ASSERTIONS = (
    "positive", "negated", "other_person", "conditional", "uncertain",
)  # fmt: skip
CURRENT, PAST = TEMPORALITIES = ("current", "past")


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of a note and what it says. Offsets count code points: ``note[start:end] == text``."""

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


@dataclass(frozen=True, slots=True)
class LabelledNote:
    """A note with all of its mentions. ``weight`` is how many notes of the source it stands for in a sample."""

    note_id: str
    text: str
    mentions: list[Mention] = field(default_factory=list)
    patient_id: str | None = None
    weight: float = 1.0
