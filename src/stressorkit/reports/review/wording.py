"""The labels and questions of the page, in a clinician's words. docs/labelling.md has the full definitions."""

from typing import Any

from stressorkit.mention import ASSERTIONS, TEMPORALITIES
from stressorkit.schema import Schema
from stressorkit.timeline.dictionary import meaning, readable
from stressorkit.timeline.questions import PATIENT, Form, forms_of, members_of
from stressorkit.timeline.topics import FIREARM_ACCESS, Kind, topics_of

# A name for a reader, and a definition.
_SUICIDE_TYPES = {
    "ideation": ("Ideation", "suicidal thoughts, wishes, plans or threats"),
    "attempt": ("Attempt", "a suicide attempt, an intentional overdose included"),
    "self_harm": ("Self-harm", "self-injury with no suicidal intent stated"),
    "death": ("Death by suicide", "someone died by suicide"),
    "unspecified": ("Suicidality", "suicidality, suicide risk or precautions, not further named"),
}
_LABELS = {
    "positive": ("Positive", "the patient's own, now or earlier; a relative's death is the patient's own stressor"),
    "negated": ("Denied", "denied, absent, answered No, or not ticked"),
    "other_person": ("Someone else", "it is someone else's"),
    "conditional": ("Hypothetical", "hypothetical, advice, a risk or a precaution"),
    "uncertain": ("Uncertain", "possible, or to be ruled out"),
    "current": ("Current", "in the present episode, or a lasting state"),
    "past": ("Past", "before the present episode, as with 'history of'"),
}
_DETAILS = {
    "subject": ("Whose", "the other person whose it is"),
    "method": ("Method", "the method that was used or thought of"),
    "level": ("Level", "passive (a wish to be dead), active, plan or intent: the highest that is not denied"),
    "times": ("Times", "the number of attempts that the text states"),
    "when": ("When", "the year, month or day, as precise as the text"),
    "age": ("At age", "the age at which it happened"),
    "precipitates": ("Led to", "the suicidal thought or act that the note says this stressor led to"),
}
_QUESTIONS = {
    "attempts": ("Number of attempts", "the least number of distinct attempts; one retold in four notes is one"),
    "last_attempt": ("Year of the last", "when the latest attempt happened, not when it was written down"),
    "methods": ("Methods", "the methods of the patient's own attempts"),
    "precipitants": ("Precipitants", "the stressors that a note says led to the patient's own thought or act"),
}


def labels_of(schema: Schema) -> dict[str, Any]:
    """Lists throughout, since the page's JSON sorts the keys of objects."""
    stored = schema.to_dict()
    return {
        "categories": schema.findings,
        "types": [described for category in schema.findings for described in _types_of(schema, category)],
        "assertions": [_worded(name, _LABELS) for name in ASSERTIONS],
        "temporalities": [_worded(name, _LABELS) for name in TEMPORALITIES],
        "details": [_worded(name, _DETAILS) | detail for name, detail in stored["details"].items()],
        "links": [_worded(name, _DETAILS) | link for name, link in stored["links"].items()],
    }


def _types_of(schema: Schema, category: str) -> list[dict[str, Any]]:
    """A category without types is offered as one choice."""
    topics = [topic for topic in topics_of(schema) if topic.category == category and topic.type]
    words = {str(topic.type): (readable(topic.name), meaning(topic)) for topic in topics}
    words |= _SUICIDE_TYPES if category == "suicide" else {}
    types = [_worded(name, words) for name in schema.types_of(category)] or [_worded(category, {}) | {"name": None}]
    return [
        described | {"category": category, "colour": schema.mention_type(category, described["name"]).colour}
        for described in types
    ]


def _worded(name: str, words: dict[str, tuple[str, str]]) -> dict[str, Any]:
    label, definition = words.get(name, (name.replace("_", " "), "a label of your site"))
    return {"name": name, "label": label, "meaning": definition}


def questions_of(schema: Schema) -> list[dict[str, Any]]:
    """Each with its ``form``, and for a list its ``members``."""
    topics = {topic.name: topic for topic in topics_of(schema)}
    words = {name: (readable(name), meaning(topic)) for name, topic in topics.items()} | _QUESTIONS
    words[FIREARM_ACCESS] = (readable(FIREARM_ACCESS), f"{words[FIREARM_ACCESS][1]}, by the latest note that says")
    questions = []
    for name, form in forms_of(schema, PATIENT).items():
        members = members_of(name, schema) if form == Form.LIST else []
        question = {
            "form": form.name.lower(),
            "members": [{"name": member, "label": readable(member)} for member in members],
            "isCircumstance": name in topics and topics[name].kind == Kind.CIRCUMSTANCE,
        }
        questions.append(_worded(name, words) | question)
    return questions
