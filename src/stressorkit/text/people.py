"""Who is meant: whether a pronoun, or a sentence without a subject, is about the patient or about someone else.

The tracker follows who was last named and who was last the subject, and rules out by gender where it can. It only
gives evidence: both tiers learn how far to trust each of its verdicts.
"""

import bisect
import re
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats.rules import PERSON_KINDS
from stressorkit.text.layers import Layer, cue_kind
from stressorkit.text.layout import Gap, Layout, Mark, Role
from stressorkit.text.sections import Sections
from stressorkit.text.sentences import Sentences
from stressorkit.text.tokens import Tokens

_SENTENCES_BACK = 8
_OPENING = 1500  # characters of a note in which its patient's gender is looked for
_STATED_GENDER = re.compile(
    r"(?i:(?:\bold|\by\.?/?o\.?|\dy/?o|\byrs?|\b(?:sex|gender)[: \t])[\w ,.:\t-]{0,30}?"
    r"\b(?:(?P<male>male|man|boy|gentleman|father of)|(?P<female>female|woman|girl|lady|mother of))\b)"
    r"|(?:\b\d{1,3} ?(?:[yY]\.?/?[oO]\.? ?)?|\b(?i:sex|gender): *)(?:(?P<m>M)|(?P<f>F))\b(?![/.]\w)"
)
# In a chart, the subject that these verbs leave out is the patient.
_IMPLIES_PATIENT = re.compile(r"(?i)(?:(?:also|now|today) )?(?:reports|endorses|denies|admits|presents|c/o)\b")
_VERB = int(Role.VERB)
_INFORMANT = cue_kind("informant")


class Referent(IntEnum):
    NONE = 0  # nobody else is in view
    PATIENT = 1  # by gender, though someone else is in view
    LIKELY_PATIENT = 2
    LIKELY_OTHER = 3
    OTHER = 4  # by gender, or by name
    EITHER = 6  # someone who fits was named last, though not as a subject
    AFTER_OTHER = 5  # the sentence has no subject, and the last one's was someone else


class Reference(NamedTuple):
    token: int
    referent: Referent
    relation: str = ""  # the other person's: relative, partner or other
    is_pronoun: bool = False


class _Person(NamedTuple):
    gender: str  # male, female or any
    relation: str  # as in a Reference; or patient, pronoun, object or possessive


_PERSON_OF_KIND = [_Person("", ""), *(_Person(*kind.split()) for kind in PERSON_KINDS)]
_OTHERS = ("relative", "partner", "other")
_IS_PATIENT = np.array([person.relation == "patient" for person in _PERSON_OF_KIND])
_IS_OTHER = np.array([person.relation in _OTHERS for person in _PERSON_OF_KIND])
_IS_PRONOUN = np.array([person.relation in ("pronoun", "object", "possessive") for person in _PERSON_OF_KIND])
_GENDER = np.array([person.gender for person in _PERSON_OF_KIND])


class Fit(IntEnum):
    """Whether the pronouns after a person can stand for them. Stored weights depend on these numbers."""

    NO_PRONOUN = 0
    ALL = 1
    NONE = 2
    SOME = 3
    ANY_GENDER = 4


@dataclass
class _Scene:
    """Who is in view, while a paragraph is read."""

    patient_gender: str | None
    named: list[_Person] = field(default_factory=list)  # the others, in order
    topics: list[_Person] = field(
        default_factory=list
    )  # others who were subjects since the patient was, if no informants
    subject: _Person | None = None  # of the last sentence that had one, if that was such a topic
    has_patient_since: bool = False  # whether the patient came up after the last of the others

    def introduce(self, person: _Person, *, is_subject: bool, is_informant: bool) -> None:
        self.named.append(person)
        self.has_patient_since = is_informant
        if is_subject:
            self.subject = None if is_informant else person
            self.topics = [] if is_informant else [*self.topics, person]

    def turn_to_patient(self, *, is_subject: bool) -> None:
        self.has_patient_since = True
        if is_subject:
            self.subject = None
            self.topics = []

    def resolve(self, pronoun: _Person, excluded: _Person | None) -> tuple[Referent, _Person | None]:
        """Whom a pronoun stands for, with the other person who fits it best."""
        fitting = [person for person in self.named if person != excluded and person.gender in ("any", pronoun.gender)]
        if pronoun.gender != "any" and self.patient_gender not in (None, pronoun.gender):
            return Referent.OTHER, fitting[-1] if fitting else None
        if not fitting:
            if excluded and excluded.gender in ("any", pronoun.gender):
                return Referent.LIKELY_PATIENT, None
            return Referent.PATIENT if self.named and pronoun.gender != "any" else Referent.NONE, None
        if topics := [topic for topic in self.topics if topic in fitting]:
            return Referent.LIKELY_OTHER, topics[-1]
        if not self.has_patient_since:
            return Referent.EITHER, fitting[-1]
        return Referent.LIKELY_PATIENT, None


class People:
    """Answers for one sentence at a time, since only the few with a mention are asked about."""

    def __init__(
        self, tokens: Tokens, layout: Layout, sentences: Sentences, sections: Sections, people: Layer, cues: Layer
    ) -> None:
        self._tokens = tokens
        # Views give plain integers, which are faster to read one at a time than NumPy's.
        self._gaps = layout.gaps.data
        self._marks = layout.marks.data
        self._roles = layout.roles.data
        self._bounds = sentences.bounds.data
        self._section_of = sections.of_token.data
        self._kinds = people.kinds.data
        self._people = people
        self._cues = cues
        self._firsts = people.firsts.data
        self._known: dict[int, list[Reference]] = {}
        self._genders: dict[int, str | None] = {}

    def references(self, sentence: int) -> list[Reference]:
        """Whom each pronoun and each word for a person in a sentence stands for, in order."""
        if sentence not in self._known:
            self._known[sentence] = self._track(sentence)
        return self._known[sentence]

    def named_between(self, firsts: Array, stops: Array) -> tuple[Array, Array]:
        """Per run of tokens, whether it names the patient, and whether it names someone else."""
        tokens = self._people.firsts
        kinds = self._people.kinds[tokens]
        of_patient, of_others = tokens[_IS_PATIENT[kinds]], tokens[_IS_OTHER[kinds]]
        return (
            np.searchsorted(of_patient, stops) > np.searchsorted(of_patient, firsts),
            np.searchsorted(of_others, stops) > np.searchsorted(of_others, firsts),
        )

    def last_other(self, firsts: Array, stops: Array) -> Array:
        """Per run of tokens, the last that names someone other than the patient, or -1."""
        tokens = self._people.firsts
        others = np.append(-1, tokens[_IS_OTHER[self._people.kinds[tokens]]])
        last = others[np.searchsorted(others, stops) - 1]
        return np.where(last >= firsts, last, -1)

    def fit_of_pronouns(self, persons: Array, stops: Array) -> Array:
        """Per token that names a person, the ``Fit`` of the pronouns from there up to a stop."""
        tokens = self._people.firsts
        kinds = self._people.kinds[tokens]
        male, female = (tokens[_IS_PRONOUN[kinds] & (_GENDER[kinds] == gender)] for gender in ("male", "female"))
        has_male, has_female = (np.searchsorted(one, stops) > np.searchsorted(one, persons) for one in (male, female))
        gender = _GENDER[self._people.kinds[persons]]
        fits = np.where(gender == "male", has_male, has_female)
        misfits = np.where(gender == "male", has_female, has_male)
        cases = [(gender == "any") & (has_male | has_female), fits & misfits, fits, misfits]
        return np.select(
            cases, [Fit.ANY_GENDER.value, Fit.SOME.value, Fit.ALL.value, Fit.NONE.value], Fit.NO_PRONOUN.value
        )

    def _track(self, sentence: int) -> list[Reference]:
        bounds = self._bounds
        earliest = sentence
        while earliest > sentence - _SENTENCES_BACK and not self._opens_paragraph(bounds[earliest]):
            earliest -= 1
        if not self._persons(bounds[earliest], bounds[sentence + 1]):
            return []
        scene = _Scene(self._patient_gender(int(self._tokens.notes[bounds[sentence]])))
        for number in range(earliest, sentence + 1):
            references = self._read(scene, bounds[number], bounds[number + 1])
        return references

    def _opens_paragraph(self, token: int) -> bool:
        sections = self._section_of
        return self._gaps[token] >= Gap.BLANK_LINE or sections[token] != sections[token - 1]

    def _persons(self, first: int, stop: int) -> list[tuple[int, _Person]]:
        begin = bisect.bisect_left(self._firsts, first)
        tokens = self._firsts[begin : bisect.bisect_left(self._firsts, stop, begin)]
        return [(token, _PERSON_OF_KIND[self._kinds[token]]) for token in tokens]

    def _read(self, scene: _Scene, first: int, stop: int) -> list[Reference]:
        """Resolve one sentence, and leave the scene as the next one finds it."""
        persons = self._persons(first, stop)
        references = []
        has_subject = False
        if _IMPLIES_PATIENT.match(self._tokens.text, self._tokens.starts[first]):
            scene.turn_to_patient(is_subject=True)
        for index, (token, person) in enumerate(persons):
            end = token + int(self._people.lengths[token])
            owns_next = index + 1 < len(persons) and self._owns(person, end, persons[index + 1][0])
            is_subject = not (has_subject or owns_next) and self._is_subject(first, token)
            if _is_other(person):
                references.append(Reference(token, Referent.OTHER, person.relation))
                if not owns_next:
                    scene.introduce(
                        person, is_subject=is_subject, is_informant=int(self._cues.kinds[token]) == _INFORMANT
                    )
            elif person.relation == "patient":
                references.append(Reference(token, Referent.PATIENT))
                if not owns_next:
                    scene.turn_to_patient(is_subject=is_subject)
            else:
                # Whoever "found him" or "told her" is someone other than the one found or told.
                excluded = scene.subject if has_subject and self._is_object(person, token) else None
                referent, antecedent = scene.resolve(person, excluded)
                references.append(
                    Reference(token, referent, antecedent.relation if antecedent else "", is_pronoun=True)
                )
                if referent in (Referent.LIKELY_OTHER, Referent.OTHER):
                    scene.subject = antecedent if is_subject else scene.subject
                elif not owns_next and referent != Referent.EITHER:
                    scene.turn_to_patient(is_subject=is_subject or excluded is not None)
            has_subject |= is_subject
        if not has_subject and scene.subject and not (references and references[0].token == first):
            references.insert(0, Reference(first, Referent.AFTER_OTHER, scene.subject.relation))
        return references

    def _is_object(self, pronoun: _Person, token: int) -> bool:
        """ "Her" is taken for an object where no noun can follow."""
        if pronoun.relation != "possessive" or pronoun.gender != "female":
            return pronoun.relation == "object"
        after = token + 1
        return after == len(self._tokens) or bool(self._marks[after] or self._roles[after])

    def _owns(self, person: _Person, end: int, next_person: int) -> bool:
        """Whether a word only says whose the next person is: "her older brother", "the patient's son"."""
        has_clitic = self._gaps[end] == Gap.JOINED and self._marks[end] == Mark.NONE
        return (person.relation == "possessive" or has_clitic) and next_person - end <= 2 + has_clitic

    def _is_subject(self, first: int, token: int) -> bool:
        """A sentence's first person is its subject, unless a verb or a preposition comes just before."""
        if any(role & _VERB for role in self._roles[first:token]):
            return self._marks[token - 1] == Mark.COMMA
        last_words = range(max(first, token - 2), token)
        return not any(self._roles[at] == Role.NEEDS_MORE and self._marks[at] == Mark.NONE for at in last_words)

    def _patient_gender(self, note: int) -> str | None:
        if note not in self._genders:
            self._genders[note] = self._stated_gender(note) or self._gender_by_pronouns(note)
        return self._genders[note]

    def _stated_gender(self, note: int) -> str | None:
        start, end = self._tokens.note_starts[note : note + 2]
        match = _STATED_GENDER.search(self._tokens.text, start, min(end, start + _OPENING))
        return match and ("male" if match["male"] or match["m"] else "female")

    def _gender_by_pronouns(self, note: int) -> str | None:
        """That of the first pronoun or title that nobody named before it could claim, or else of most pronouns."""
        first, stop = self._tokens.note_bounds[note : note + 2]
        claimed: set[str] = set()
        votes = {"male": 0, "female": 0}
        for _, person in self._persons(first, stop):
            if _is_other(person):
                claimed |= set(votes) if person.gender == "any" else {person.gender}
            elif person.gender in votes:
                if person.gender not in claimed:
                    return person.gender
                votes[person.gender] += 1
        fewer, more = sorted(votes, key=votes.__getitem__)
        return more if votes[more] >= 2 * votes[fewer] + 4 else None


def _is_other(person: _Person) -> bool:
    return person.relation in _OTHERS
