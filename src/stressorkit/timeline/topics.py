"""The questions that a chart is asked, and the names of their columns."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum

from stressorkit.mention import SUICIDE
from stressorkit.schema import Schema

YES = "yes"
NO = "no"
UNSTATED = "unstated"

ATTEMPT = "attempt"
IDEATION = "ideation"
SELF_HARM = "self_harm"
FAMILY_SUICIDE = "family_suicide"
FIREARM_ACCESS = "firearm_access"
SUICIDE_ANSWERS = (ATTEMPT, IDEATION, SELF_HARM, FAMILY_SUICIDE)
# Types of suicide mention that inform other answers, and have no column of their own.
UNSPECIFIED = "unspecified"
DEATH = "death"
SUICIDE_DEATH = "suicide_death"

_FIREARM_TYPE = ("means", FIREARM_ACCESS)
_OTHER_COLUMNS = (
    "patient_id note_id date month notes first_note last_note seen attempts last_attempt methods precipitants "
    "level new_attempt phq9 phq9_item9 cssrs copied weight row"
).split()
# Words that SQL, R or Stata would not take as a column's name.
_KEYWORDS = (
    "all and any as break by byte case check column default double drop else end false float for from function group "
    "having if in index int is join like limit long na next not null on or order repeat select set table then to "
    "true union user using values when where while with"
).split()
_SUFFIXES = ("", "_score", "_first", "_flagged", "_new")
_LONGEST_NAME = 21  # Stata allows 32 characters, and a suffix and a number may follow


class Kind(StrEnum):
    """Topics of one kind are weighed alike."""

    ATTEMPT = "attempt"
    IDEATION = "ideation"
    SELF_HARM = "self_harm"
    FAMILY = "family"
    FIREARM = "firearm"
    CIRCUMSTANCE = "circumstance"  # a stressor, or a site's own type


@dataclass(frozen=True)
class Topic:
    """Something that a chart can affirm or deny of its patient."""

    name: str  # of its column
    kind: Kind
    category: str
    type: str | None  # of the mentions that speak of it
    is_answer: bool = True


def topics_of(schema: Schema) -> list[Topic]:
    """The topics of a model's labels, in the order of their columns.

    >>> from stressorkit.schema import bundled_schema
    >>> [topic.name for topic in topics_of(bundled_schema()) if topic.is_answer][:6]
    ['attempt', 'ideation', 'self_harm', 'family_suicide', 'firearm_access', 'Abuse']
    """
    topics = [
        Topic(ATTEMPT, Kind.ATTEMPT, SUICIDE, ATTEMPT),
        Topic(IDEATION, Kind.IDEATION, SUICIDE, IDEATION),
        Topic(SELF_HARM, Kind.SELF_HARM, SUICIDE, SELF_HARM),
        Topic(FAMILY_SUICIDE, Kind.FAMILY, SUICIDE, None),
        Topic(FIREARM_ACCESS, Kind.FIREARM, *_FIREARM_TYPE),
        Topic(UNSPECIFIED, Kind.IDEATION, SUICIDE, UNSPECIFIED, is_answer=False),
        Topic(SUICIDE_DEATH, Kind.ATTEMPT, SUICIDE, DEATH, is_answer=False),
    ]
    fixed = {(topic.category, topic.type) for topic in topics}
    taken = {*_OTHER_COLUMNS, *_KEYWORDS, *(topic.name + suffix for topic in topics for suffix in _SUFFIXES)}
    for (category, type_name), written in schema.type_columns().items():
        if (category, type_name) not in fixed:
            name = _free_name(written, taken)
            taken |= {name.lower() + suffix for suffix in _SUFFIXES}
            topics.append(Topic(name, Kind.CIRCUMSTANCE, category, type_name))
    return topics


def _free_name(written: str, taken: set[str]) -> str:
    """A name of plain letters, digits and underscores, which differs from those taken in more than case."""
    plain = unicodedata.normalize("NFKD", written).encode("ascii", "ignore").decode()
    stem = re.sub(r"\W+", "_", plain).strip("_")
    stem = (stem if stem[:1].isalpha() else f"type_{stem}")[:_LONGEST_NAME].rstrip("_")
    name = stem
    number = 1
    while any(name.lower() + suffix in taken for suffix in _SUFFIXES):
        number += 1
        name = f"{stem}_{number}"
    return name
