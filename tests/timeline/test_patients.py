from datetime import date

import pytest

NEGATIVE_SCREEN = "Suicidal thoughts: No\nPast suicide attempt: No\nPain: {}"


@pytest.mark.parametrize(
    ("notes", "column", "answer"),
    [
        (["Knee is better."], "attempt", "unstated"),
        (["Denies any history of suicide attempts."], "attempt", "no"),
        (["He attempted suicide in 2004.", "Denies any history of suicide attempts."], "attempt", "yes"),
        (["His brother attempted suicide."], "attempt", "unstated"),
        (["His brother attempted suicide."], "family_suicide", "yes"),
        (["A friend of his died by suicide."], "family_suicide", "unstated"),
        (["No family history of suicide attempts."], "family_suicide", "no"),
        (["No family history of suicide attempts."], "attempt", "unstated"),
        (["PHQ-9 14, item 9 = 2."], "ideation", "yes"),
        (["PHQ-9 14, item 9 = 0."], "ideation", "no"),
        (["He owns a handgun.", "No firearms in the home."], "firearm_access", "no"),
        (["No firearms in the home.", "He owns a handgun."], "firearm_access", "yes"),
        ([("2021-01-01", "No firearms in the home."), ("2020-01-01", "He owns a handgun.")], "firearm_access", "no"),
        (["He became suicidal after he lost his job. He is divorced."], "precipitants", "Financial"),
        (["He has suicidal thoughts of hanging himself. Cuts his arms for relief."], "methods", None),
    ],
)
def test_answers(answers, notes, column, answer):
    assert answers(*notes)[column] == answer


def test_one_clear_statement_stands_among_200_negative_screens(answers):
    screens = [NEGATIVE_SCREEN.format(number) for number in range(200)]
    assert answers(*screens)["attempt"] == "no"
    found = answers(*screens[:100], "She attempted suicide by overdose in 2011.", *screens[100:])
    assert (found["attempt"], found["attempt_first"]) == ("yes", date(2021, 12, 6))


def test_copies_count_once_and_independent_statements_add_up(answers):
    def score(*notes):
        return answers(*notes)["self_harm_score"]

    once = score("Visit 0: self-harm by cutting.")
    assert score(*(f"Visit {number}: self-harm by cutting." for number in range(50))) == once
    assert score("Visit 0: self-harm by cutting.", "Long history of self-injury by burning.") > once


@pytest.mark.parametrize(
    ("note", "answer"),
    [("Endorses SI.", "ideation"), ("He is suicidal.", "ideation"), ("History of self-harm.", "self_harm")],
)
def test_one_plain_statement_is_a_yes(answers, note, answer):
    assert answers(note)[answer] == "yes"


def test_templates_count_once_together(charts_of):
    template = ["Endorses suicidal ideation.", "Thoughts of suicide are present."]
    alone = charts_of({"a": template}).table()["ideation_score"][0]
    shared = charts_of(dict.fromkeys("abcde", template)).table()["ideation_score"][0]
    assert 0.5 < shared < alone


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (
            [
                ("2022-03-10", "Admitted after an intentional overdose yesterday."),
                ("2022-03-24", "Follow-up after her suicide attempt by overdose on 3/9."),
                ("2022-08-01", "Admitted after an intentional overdose yesterday."),
                ("2024-03-20", "History of a suicide attempt two years ago."),
            ],
            (1, "2022-03-09", "poisoning"),
        ),
        (
            [
                ("2020-01-01", "Two suicide attempts, in 2001 and 2015."),
                ("2022-03-10", "Last night he tried to hang himself. This suicide attempt followed a binge."),
            ],
            (3, "2022-03-09", "hanging"),
        ),
        (
            [("2020-01-01", "She tried to drown herself in 1998. She attempted suicide by overdose in 2010.")],
            (2, "2010", "drowning;poisoning"),
        ),
        ([("2020-01-01", "History of suicide attempt."), ("2021-01-01", "Prior suicide attempt.")], (1, None, None)),
        ([("2020-01-01", "This is her third suicide attempt.")], (3, "2020-01", None)),
    ],
)
def test_attempts_are_counted_and_dated_as_they_happened(answers, notes, expected):
    found = answers(*notes)
    assert (found["attempts"], found["last_attempt"], found["methods"]) == expected


def test_an_age_is_dated_by_the_birth(answers):
    notes = ["Suicide attempt at age 19.", "She attempted suicide in 1999."]
    assert answers(notes[0])["last_attempt"] is None
    found = answers(*notes, born=date(1980, 2, 1))
    assert (found["attempts"], found["last_attempt"]) == (1, "1999")
    assert answers(*notes, born=date(1960, 2, 1))["attempts"] == 2
