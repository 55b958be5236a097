from datetime import date

import pytest

from stressorkit.components.measures.counts import count_of
from stressorkit.components.measures.times import ages_in, dates_in

DAY = date(2024, 3, 5)  # a Tuesday


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in 1998", "1998"),
        ("in march of 2019", "2019-03"),
        ("on 14 feb 2020", "2020-02-14"),
        ("5/2019", "2019-05"),
        ("on 12/24/23", "2023-12-24"),
        ("on 24/12/2023", "2023-12-24"),
        ("on 12/24", "2023-12-24"),
        ("in november", "2023-11"),
        ("3 yrs ago", "2021"),
        ("last year", "2023"),
        ("four months ago", "2023-11"),
        ("a week ago", "2024-02-27"),
        ("last tuesday", "2024-02-27"),
        ("on saturday", "2024-03-02"),
        ("last night", "2024-03-04"),
        ("on 01/03/24", "2024-03-01"),
        ("on 02/03/21", "2021-02-03"),
        ("2024-02-03", "2024-02-03"),
        ("09jan2022", "2022-01-09"),
        ("2/52 ago", "2024-02-20"),
        ("in february of last year", "2023-02"),
        ("last march", "2023-03"),
        ("attempt 2/18", "2024-02-18"),
        ("overdose 2/2 pain", None),
        ("three years since her last attempt", "2021"),
        ("three years since her last drink", None),
        ("overdose of 1/2 bottle", None),
        ("her last fall", None),
        ("last summer", "2023"),
        ("on 2/30/2020", None),
        ("in 2031", None),
        ("took 2000 mg", None),
        ("at 2030", None),
        ("in the last year", None),
        ("she may relapse", None),
    ],
)
def test_dates(text, expected):
    assert next((found.value for found in dates_in(text, DAY)), None) == expected


def test_a_relative_time_needs_the_notes_date():
    assert [found.value for found in dates_in("in 2001 and two years ago", None)] == ["2001", None]


@pytest.mark.parametrize(
    ("text", "ages"),
    [
        ("at age 16", [16]),
        ("when she was twenty-one", [21]),
        ("at 9", [9]),
        ("at 9 pm", []),
        ("at 10:30", []),
        ("at about 10 last night", []),
        ("at 20 weeks", []),
    ],
)
def test_ages(text, ages):
    assert [found.value for found in ages_in(text)] == ages


@pytest.mark.parametrize(
    ("before", "after", "count"),
    [
        ("three prior ", "", 3),
        ("", " x2", 2),
        ("", " twice as a teen", 2),
        ("", ": 4", 4),
        ("", " x 3 days ago", None),
        ("at age 15 ", "", None),
        ("in 2015 ", "", None),
        ("", " with 28 x 50mg", None),
        ("z91.5 ", "", None),
        ("", " (2)", 2),
        ("", " x70", None),
        ("", "  x3", 3),
        ("", ", remote, x3", 3),
        ("", " at 17, admitted x1", None),
        ("", " ........ 2", 2),
    ],
)
def test_counts(before, after, count):
    assert count_of(before, "suicide attempts", after) == count


@pytest.mark.parametrize(
    ("text", "years"),
    [
        ("In 2011, soon after the mill closed and because of the debts that followed, he attempted suicide.", ["2011"]),
        (
            "In 2011, soon after the mill closed, he moved to the coast and is now, by his own account, suicidal.",
            [None],
        ),
        ("DOB: 03/04/1985, man with gout, diabetes, asthma and low back pain, seen after a suicide attempt.", [None]),
        ("1989\tAsthma\n2004\tSuicide attempt by overdose\n2015\tGout", ["2004"]),
    ],
)
def test_a_time_that_opens_a_sentence_or_a_row_dates_it(fast, text, years):
    assert list({mention.details["when"] for mention in fast(text, DAY) if mention.category == "suicide"}) == years
