import numpy as np
import pytest

from stressorkit.text.sentences import LONGEST_SENTENCE


def token_at(batch, text, word):
    return np.searchsorted(batch.tokens.starts, [text.index(word)])


@pytest.mark.parametrize(
    "marked",
    [
        "Seen by Dr. X today. |Takes 2.5 mg b.i.d. with food.",
        'She said "I give up." |Then she left.',
        "Denies pain.|Sleeps well.",
        "He attributes the worsening of his sleep to a great deal of work\nstress in the spring.",
        "Mood: low\n|Sleep: poor",
        "Pt denies SI\n|homeless since May",
        "Mood: low  |Sleep: poor",
        "Suicidal ideation:\nDenied",
        "Suicidal ideation:\n|Insight: fair",
        "Any thoughts of death? No\n|Any plan? No",
        "Any thoughts of death?\n[ ] Yes\n[x] No",
        "Stressors:\n|- rent\n|- 2 jobs\n|1. Divorce",
    ],
)
def test_sentences(language, marked):
    batch = language.read([marked.replace("|", "")])
    bounds = batch.sentences.bounds
    assert batch.tokens.slices(bounds[:-1], bounds[1:]) == [sentence.strip() for sentence in marked.split("|")]


def test_text_without_an_end_is_cut(language):
    assert np.diff(language.read(["word " * 1000]).sentences.bounds).max() == LONGEST_SENTENCE


@pytest.mark.parametrize(
    ("text", "section"),
    [
        ("Lives here.", None),
        ("Family History: Noncontributory\nSuicidal here: Yes", None),
        ("Family History:\nDiabetes: No\nSuicide here: Yes", "family history"),
        ("FHx: Mother is well. Uncle lives here.", "family history"),
        ("Social History\nLives here.", "social history"),
        ("FAMILY HISTORY:\nMother: lives here", "family history"),
        ("FAMILY HISTORY: None. HOBBIES AND SPORTS: Plays here.", "hobbies and sports"),
        ("AXIS IV:  1. Debt.  2. Moving here.", "stressors"),
    ],
)
def test_sections(language, text, section):
    batch = language.read([text])
    assert batch.section_names(token_at(batch, text, "here")) == [section]


def test_a_section_ends_with_its_note(language):
    batch = language.read(["FAMILY HISTORY: None.", "Well."])
    assert batch.section_names(np.array([len(batch.tokens) - 1])) == [None]
