from datetime import date, timedelta

import pytest

from stressorkit.risk.records import days_of, to_day

START = date(2012, 1, 1)


@pytest.fixture
def outcomes(write, open_source):
    """Of one patient's events, each a day, a code and perhaps a last day."""

    def outcomes(study, *events):
        write("data/patients.csv", "patient_id,birth_year,sex\n1,1980,F\n")
        lines = [
            f"1,{START + timedelta(day)},{code},{START + timedelta(max([day, *end]))}\n" for day, code, *end in events
        ]
        data = write("data/events.csv", "patient_id,date,code,end_date\n" + "".join(lines)).parent
        return open_source(data, study).cohort(for_scoring=True).outcomes

    return outcomes


def days(outcomes):
    return (days_of(outcomes.patient_day) - to_day(START)).tolist()


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([(5, "965.4")], [5]),
        ([(5, "965.4"), (5, "E850.4")], []),
        ([(5, "965.4"), (5, "E935.4")], []),
        ([(5, "881.02"), (5, "E920.3")], []),
        ([(5, "965.4"), (5, "E849.0")], [5]),
        ([(5, "965.4"), (5, "E850.4"), (5, "E950.0")], [5]),
        ([(5, "965.4"), (5, "E850.4"), (20, "965.4")], []),
        ([(5, "965.4"), (5, "E850.4"), (200, "965.4")], [200]),
        ([(5, "visit/inpatient", 9), (5, "965.4"), (9, "E850.4")], []),
    ],
)
def test_a_poisoning_with_another_cause_is_no_attempt(outcomes, events, expected):
    assert days(outcomes("lifetime", (0, "visit/outpatient"), *events)) == expected


def test_every_code_that_is_no_new_attempt_is_counted(outcomes):
    events = [(0, "E950.0"), (9, "visit/emergency"), (9, "E950.0"), (90, "E950.0"), (95, "E959"), (99, "E959")]
    found = outcomes("visit", *events)
    assert (days(found), found.coded_days, list(found.not_counted.values())) == ([0], 5, [2, 0, 1, 1])


@pytest.mark.parametrize(("setting", "expected"), [("", [1, 10, 90]), ("is_self_harm = true", [1])])
def test_another_outcome_may_repeat_anywhere(outcomes, study_file, setting, expected):
    study = study_file("visit", ('"self-harm"', '"311"'), ("new_event_gap_days = 30", setting))
    assert days(outcomes(study, (0, "visit/outpatient"), (1, "311"), (10, "311"), (90, "311"))) == expected


def test_overdoses_of_any_intent_keep_their_accidents(outcomes, study_file):
    study = study_file("visit", ('"self-harm"', '"965.0*", "T40*"'))
    events = [(0, "visit/outpatient"), (5, "965.09"), (5, "E850.2"), (2000, "T40.2X1A"), (2100, "T40.2X2A")]
    assert days(outcomes(study, *events)) == [5, 2000, 2100]
