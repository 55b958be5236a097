import pytest

from stressorkit.timeline.months import month_table
from stressorkit.timeline.notes import note_table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Knee is better.", {"ideation": "unstated", "new_attempt": "no", "level": None, "phq9": None}),
        ("Had suicidal thoughts in 2012. Denies SI now.", {"ideation": "no"}),
        ("Endorses passive suicidal ideation, no plan.", {"ideation": "yes", "level": "passive"}),
        ("C-SSRS: Q1 yes, Q2 yes, Q3 yes, Q4 no, Q5 no.", {"ideation": "yes", "level": "plan", "cssrs": 3}),
        ("C-SSRS: Q1 no, Q2 no.", {"ideation": "no", "cssrs": 0}),
        (
            "PHQ-9\t1/2/2019\t1/6/2020\nBetter off dead\t2\t0\nTotal\t21\t6",
            {"ideation": "no", "phq9": 6, "phq9_item9": 0},
        ),
        ("Suicide attempt by overdose two weeks ago.", {"new_attempt": "yes"}),
        ("Suicide attempt by overdose three months ago.", {"new_attempt": "no"}),
        ("He is homeless. Denies any abuse.", {"Homeless": "yes", "Abuse": "no", "War": "unstated"}),
    ],
)
def test_answers(charts_of, text, expected):
    row = note_table(charts_of({"p": [text]})).row(0, named=True)
    assert {name: row[name] for name in expected} == expected


def test_copies_are_measured_within_a_patient_and_bring_no_new_attempt(charts_of):
    copied = "Admitted after an intentional overdose yesterday."
    notes = {"a": [("2020-06-01", f"{copied} He is homeless."), ("2020-01-01", copied)], "b": [("2020-07-01", copied)]}
    table = note_table(charts_of(notes))
    assert table.select("copied", "new_attempt").rows() == [(0, "yes"), (0.5, "no"), (0, "yes")]


def test_months_have_no_gaps(charts_of):
    notes = {
        "a": [("2020-01-05", "He is homeless."), ("2020-01-20", "Well."), ("2020-03-01", "Still homeless.")],
        "b": [("2020-03-02", "She is homeless.")],
    }
    table = month_table(charts_of(notes)).select("month", "notes", "seen", "Homeless_flagged", "Homeless_new")
    assert table.rows() == [("2020-01", 2, 1, 1, 1), ("2020-02", 0, 0, 0, 0), ("2020-03", 2, 2, 2, 1)]
