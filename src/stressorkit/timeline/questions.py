"""The questions that a chart reviewer answers, and the form of each answer."""

from enum import Enum, auto

from stressorkit.schema import Schema, bundled_schema
from stressorkit.timeline.notes import NEW_ATTEMPT
from stressorkit.timeline.screens import SCREEN_ANSWERS
from stressorkit.timeline.topics import IDEATION, Kind, topics_of

PATIENT = "patient"
NOTE = "note"


class Form(Enum):
    """What kind of answer a column holds."""

    FLAG = auto()  # true or false
    VALUE = auto()  # text that is right or wrong
    LIST = auto()  # each member is found or missed


def forms_of(schema: Schema, unit: str) -> dict[str, Form]:
    """The answers of a unit, in the order of ``phenotype``'s columns."""
    topics = [topic for topic in topics_of(schema) if topic.is_answer]
    if unit == NOTE:
        own = dict.fromkeys((IDEATION, NEW_ATTEMPT), Form.FLAG) | dict.fromkeys(("level", *SCREEN_ANSWERS), Form.VALUE)
    else:
        own = dict.fromkeys((topic.name for topic in topics if topic.kind != Kind.CIRCUMSTANCE), Form.FLAG)
        own |= {"attempts": Form.VALUE, "last_attempt": Form.VALUE, "methods": Form.LIST, "precipitants": Form.LIST}
    return own | dict.fromkeys(circumstances(schema), Form.FLAG)


def circumstances(schema: Schema) -> list[str]:
    """The columns of the stressor types, and of a site's own."""
    return [topic.name for topic in topics_of(schema) if topic.kind == Kind.CIRCUMSTANCE]


def members_of(name: str, schema: Schema) -> list[str]:
    """What a list may hold. A model of format 1 knows no methods, but its reviewer does."""
    return bundled_schema().details["method"].values if name == "methods" else circumstances(schema)
