"""Who is meant, and which sense a word has."""

import numpy as np
import pytest

from stressorkit.text.people import Fit
from stressorkit.text.senses import Intent


@pytest.mark.parametrize(
    ("text", "referent", "relation"),
    [
        ("A 40 y.o. female. She visits a nephew. He fell.", "OTHER", "relative"),
        ("Her boyfriend drinks. He fell.", "OTHER", "partner"),
        ("31F. Her aunt is ill. She fell.", "LIKELY_OTHER", "relative"),
        ("31F. Her aunt reports the events. She fell.", "LIKELY_PATIENT", ""),
        ("31F. Her aunt is ill. The patient is tired. She fell.", "LIKELY_PATIENT", ""),
        ("17M. His father came home and carried him inside. He fell.", "LIKELY_PATIENT", ""),
        ("Sex: F\nHer uncle hit her. She fell.", "PATIENT", ""),
        ("52 yo man. He talks about a friend. He fell.", "EITHER", "other"),
        ("31F. Her aunt is ill.\n\nShe fell.", "NONE", ""),
        ("31F. Her aunt is ill. Fell twice.", "AFTER_OTHER", "relative"),
        ("31F. Her aunt is ill. Reports that she fell.", "LIKELY_PATIENT", ""),
    ],
)
def test_the_last_sentences_subject(language, text, referent, relation):
    batch = language.read(["His sister is ill.", text])
    reference = batch.people.references(len(batch.sentences) - 1)[0]
    assert (reference.referent.name, reference.relation) == (referent, relation)


@pytest.mark.parametrize(
    ("text", "person", "fit"),
    [
        ("An aunt and an uncle came. He fell.", "uncle", Fit.ALL),
        ("An aunt came. He fell.", "aunt", Fit.NONE),
        ("An aunt came. She told him.", "aunt", Fit.SOME),
        ("A friend came. He fell.", "friend", Fit.ANY_GENDER),
        ("His aunt came. Fell.", "aunt", Fit.NO_PRONOUN),
    ],
)
def test_the_last_other_person_and_whether_later_pronouns_fit(language, text, person, fit):
    batch = language.read([text])
    start, stop = np.array([0]), np.array([len(batch.tokens)])
    last = batch.people.last_other(start, stop)
    assert batch.tokens.slices(last, last + 1) == [person]
    assert batch.people.fit_of_pronouns(last, stop).tolist() == [fit]
    assert batch.people.last_other(last + 1, stop).tolist() == [-1]


@pytest.mark.parametrize(
    ("rest", "intent"),
    [
        ("Pupils are small.", Intent.UNSTATED),
        ("Pupils are small.\n\nIt was taken by mistake.", Intent.ACCIDENTAL),
        ("It was not intentional.", Intent.ACCIDENTAL),
        ("She had wanted to die.", Intent.DELIBERATE),
    ],
)
def test_an_overdose_takes_its_sense_from_its_own_note(language, rest, intent):
    batch = language.read([f"Overdose. {rest}", "An accidental cut. An intentional weight loss."])
    assert batch.intents[0] == intent


def test_distress_reaches_the_neighbouring_sentences_of_its_paragraph(language):
    batch = language.read(["Eats well. Has a stoma. Is tearful about it.\n\nWalks daily.", "Is upset."])
    assert batch.is_beside_distress.tolist() == [False, True, False, False, False]


@pytest.mark.parametrize(
    ("text", "intent"),
    [
        ("Attempts: 4. Wants to quit smoking.", Intent.ACCIDENTAL),
        ("Attempts: 4. Has bipolar disorder.", Intent.DELIBERATE),
        ("SI is worse. Tender over the buttock.", Intent.ACCIDENTAL),
        ("SI is worse.", Intent.UNSTATED),
    ],
)
def test_other_words_take_their_sense_from_the_text_nearby(language, text, intent):
    assert language.read(["Smokes, and has back pain.", text]).intents[7] == intent
