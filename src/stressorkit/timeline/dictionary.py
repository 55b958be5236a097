"""Each answer and column in plain words, for data dictionaries, pages and plots."""

from collections.abc import Sequence

import polars as pl

from stressorkit.timeline.topics import FIREARM_ACCESS, Topic

# Each bundled topic's name for a reader, and what it covers.
_TOPICS = {
    "attempt": ("Suicide attempt", "the patient's own suicide attempt"),
    "ideation": ("Suicidal ideation", "suicidal thoughts, from a wish to be dead to intent, in words or on a screen"),
    "self_harm": ("Self-harm", "self-injury with no suicidal intent stated"),
    "family_suicide": ("Suicide in the family", "a relative's suicide attempt or death by suicide"),
    "firearm_access": ("Firearm access", "owning or being able to reach a firearm"),
    "unspecified": ("Suicidality, not further named", "suicidality that is not further named"),
    "suicide_death": ("Death by suicide", "the patient's own death by suicide"),
    "Abuse": ("Abuse or assault", "abuse of any kind, assault, neglect, bullying or domestic violence"),
    "Emotional": ("Partner problems", "divorce, separation, a break-up, infidelity or conflict with a partner"),
    "Relation": ("Conflict or isolation", "conflict with others than a partner, estrangement or isolation"),
    "Trauma": ("Other trauma", "trauma that is not further named, a disaster, an accident or witnessed violence"),
    "Financial": ("Money or job loss", "debt, poverty, job loss or unemployment"),
    "Death": ("Bereavement", "the death of someone close"),
    "Health": ("Illness or pain", "illness, pain or disability that is tied to distress"),
    "Caring_for": ("Caregiving", "caregiving, or the custody or raising of children"),
    "Baby_birth": ("Pregnancy or birth", "pregnancy, birth, miscarriage or infertility that is tied to distress"),
    "Homeless": ("Homelessness", "homelessness, eviction or unstable housing"),
    "Pressure": ("Work or school pressure", "demands at work or school that are tied to distress"),
    "Transition": ("Life transition", "foster care, or a move, retirement or the like that is tied to distress"),
    "War": ("Combat or deployment", "combat, deployment or attack"),
    "Other": ("Legal or other stress", "legal trouble, a rare stressor, or stress that is not further named"),
}
_YES_NO = "yes, no, unstated"
_FIXED = {
    "patient_id": ("text", "The patient's id."),
    "note_id": ("text", "The note's id. In a table of patients, that of a note which names no patient."),
    "date": ("date", "The note's date."),
    "month": ("YYYY-MM", "The calendar month."),
    "notes": ("count", "The number of notes."),
    "seen": ("count", "The number of patients with a note in the month."),
    "first_note": ("date", "The date of the first note."),
    "last_note": ("date", "The date of the last note."),
    "attempts": ("count", "The least number of distinct attempts that the chart supports."),
    "last_attempt": ("YYYY, YYYY-MM or YYYY-MM-DD", "When the latest attempt with a known time happened."),
    "methods": ("list, joined by ;", "The methods of the patient's attempts."),
    "precipitants": ("list, joined by ;", "The stressor types that a note says led to the patient's thought or act."),
    FIREARM_ACCESS: (_YES_NO, "Whether the patient can reach a firearm, by the latest note that says."),
    "level": ("passive, active, plan, intent", "The highest level of present ideation, where the note shows one."),
    "new_attempt": ("yes, no", "Whether the note tells of an attempt within the 30 days before it."),
    "phq9": ("0 to 27", "The PHQ-9 or PHQ-A total of the note's day."),
    "phq9_item9": ("0 to 3", "The answer to item 9 of that day's PHQ-9."),
    "cssrs": ("0 to 5", "The highest of the C-SSRS screener's questions 1 to 5 that was answered yes; 0 if none was."),
    "copied": (
        "0 to 1",
        "The share of the note's mentions that stand word for word in an earlier note of the patient.",
    ),
}


def readable(name: str) -> str:
    """A topic's name for a reader. A site's own type keeps its name."""
    return _TOPICS[name][0] if name in _TOPICS else name.replace("_", " ")


def meaning(topic: Topic) -> str:
    """What a topic covers."""
    own = f"the type '{topic.type}' of the category '{topic.category}'"
    return _TOPICS[topic.name][1] if topic.name in _TOPICS else own


def data_dictionary(columns: Sequence[str], topics: Sequence[Topic], unit: str) -> pl.DataFrame:
    """A row for each of a table's columns."""
    described: dict[str, tuple[str, str]] = {}
    for topic in topics:
        name = topic.name
        what = meaning(topic)
        told = "the chart credibly affirms, at any time of life," if unit == "patient" else "the note affirms"
        if unit == "note" and name == "ideation":
            told += ", in the present episode,"
        described |= {
            name: (_YES_NO, f"Yes if {told} {what}; else no if that is denied; else unstated."),
            f"{name}_score": ("0 to 1", f"The probability that {name} is yes."),
            f"{name}_first": ("date", f"The date of the first note that affirms {name}."),
            f"{name}_flagged": ("count", f"Patients with a note in the month that affirms {what}."),
            f"{name}_new": ("count", f"Those of {name}_flagged for whom no earlier month had such a note."),
        }
    described |= _FIXED
    return pl.DataFrame([(name, *described[name]) for name in columns], ["column", "values", "meaning"], orient="row")
