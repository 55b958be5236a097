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


def test_the_cui_is_finer_than_the_type(annotator):
    assert [m.cui for m in annotator("He is unemployed. He lost his job in May.")] == ["C0041674", "C0425083"]


def test_given_spans_are_classified_in_their_order(fast):
    found = fast.classify("No edema, but has a rash.", [(20, 24), (3, 8)])
    assert [(m.text, m.assertion) for m in found] == [("rash", "positive"), ("edema", "negated")]
    with pytest.raises(InputError, match="within the text"):
        fast.classify("No edema", [(2, 3)])
