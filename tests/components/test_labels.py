from datetime import date

import pytest

from stressorkit import InputError


def found_at(annotator, marked):
    """The mentions that overlap the words between asterisks."""
    start, end = marked.index("*"), marked.rindex("*") - 1
    return [m for m in annotator(marked.replace("*", "")) if m.start < end and start < m.end]


@pytest.mark.parametrize(
    ("marked", "kind", "assertion", "temporality", "cue"),
    [
        ("She was *laid off* last week.", "Financial", "positive", "current", None),
        ("He was *sexually abused* as a child.", "Abuse", "positive", "past", None),
        ("Denies any history of *suicide attempts*.", "attempt", "negated", "past", "Denies"),
        ("Denies nausea but endorses *suicidal thoughts*.", "ideation", "positive", "current", None),
        ("Her aunt *attempted suicide* in 1990.", "attempt", "other_person", "past", "aunt"),
        ("His wife reports that he has been *suicidal*.", "ideation", "positive", "current", None),
        ("Return to the clinic if *suicidal thoughts* develop.", "ideation", "conditional", "current", "if"),
        ("The crash was a possible *suicide attempt*.", "attempt", "uncertain", "current", "possible"),
        ("She isn't *suicidal*.", "ideation", "negated", "current", "isn't"),
        ("Thought content: no *SI*.", "ideation", "negated", "current", "no"),
        ("*Homeless*: No", "Homeless", "negated", "current", "No"),
        ("[ ] *Suicidal ideation*\n[x] Insomnia", "ideation", "negated", "current", "[ ]"),
        ("Her nephew drinks. He *attempted suicide* in 2010.", "attempt", "other_person", "past", None),
        ("*Suicidal thoughts*\tNone noted", "ideation", "negated", "current", "None noted"),
        ("(-) insomnia (+) *SI* (-) HI", "ideation", "positive", "current", None),
        ("*Suicidal ideation*: unknown", "ideation", "uncertain", "current", "unknown"),
        ("Hx of *Suicidal Behavior*: Yes", "attempt", "positive", "past", None),
    ],
)
def test_labels(annotator, marked, kind, assertion, temporality, cue):
    (mention,) = found_at(annotator, marked)
    assert (mention.type, mention.assertion, mention.temporality, mention.cue) == (kind, assertion, temporality, cue)


@pytest.mark.parametrize(
    "marked",
    [
        "Injection of the right *SI* joint.",
        "A nuclear *stress* test is planned.",
        "PMH: breast *cancer*, asthma.",
        "*Suicidal ideation*: not assessed",
        "*Stressors* include debt and divorce.",
    ],
)
def test_not_mentions(annotator, marked):
    assert found_at(annotator, marked) == []


@pytest.mark.parametrize(
    ("marked", "assertion"),
    [
        ("*Suicidal ideation*: [ ] Denies [x] Passive [ ] Active", "positive"),
        ("*Suicidal ideation*: [ ] Yes, with plan [x] No", "negated"),
        ("Family History: Noncontributory\n*Suicidal ideation*: Yes", "positive"),
    ],
)
def test_forms_with_other_options(annotator, marked, assertion):
    assert [mention.assertion for mention in found_at(annotator, marked)] == [assertion]


def test_details_and_the_link_to_a_precipitant(annotator):
    text = (
        "He attempted suicide twice by hanging in 2019 after his divorce. Passive SI since yesterday. Owns a handgun."
    )
    found = annotator(text, date(2024, 3, 5))
    attempt, divorce, ideation, handgun = (
        next(m for m in found if word in m.text) for word in ("suicide", "divorce", "SI", "gun")
    )
    assert (attempt.method, attempt.times, attempt.when, attempt.level) == ("hanging", 2, "2019", None)
    assert divorce.precipitates in [m.mention_id for m in found if m.type == "attempt"]
    assert (ideation.level, ideation.when) == ("passive", "2024-03-04")
    assert (handgun.category, handgun.type, handgun.assertion) == ("means", "firearm_access", "positive")


@pytest.mark.parametrize(("person", "subject"), [("uncle", "relative"), ("wife", "partner"), ("friend", "other")])
def test_another_persons_mention_says_whose(annotator, person, subject):
    (mention,) = found_at(annotator, f"His {person} *attempted suicide* last year.")
    assert (mention.assertion, mention.subject) == ("other_person", subject)


def test_the_cui_is_finer_than_the_type(annotator):
    assert [m.cui for m in annotator("He is unemployed. He lost his job in May.")] == ["C0041674", "C0425083"]


def test_given_spans_are_classified_in_their_order(fast):
    found = fast.classify("No edema, but has a rash.", [(20, 24), (3, 8)])
    assert [(m.text, m.assertion) for m in found] == [("rash", "positive"), ("edema", "negated")]
    with pytest.raises(InputError, match="within the text"):
        fast.classify("No edema", [(2, 3)])
