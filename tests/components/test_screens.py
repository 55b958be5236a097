from datetime import date

import pytest

import stressorkit

DAY = date(2024, 3, 5)


def results(annotator, text):
    screens = annotator.screens(text, DAY)
    assert all(text[screen.start : screen.end] == screen.answer for screen in screens)
    return [(screen.instrument, screen.item, screen.value) for screen in screens]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("PHQ-9 18, item 9 = 2.", [("PHQ-9", "total", 18), ("PHQ-9", "9", 2)]),
        ("PHQ9 score today is 7/27 and GAD-7 was 12.", [("PHQ-9", "total", 7), ("GAD-7", "total", 12)]),
        ("PHQ-9 improved from 19 to 8.", [("PHQ-9", "total", 8)]),
        ("PHQ-2: 0", [("PHQ-2", "total", 0)]),
        ("EPDS 14 (Q10: hardly ever)", [("EPDS", "total", 14), ("EPDS", "10", 1)]),
        ("PHQ-9: 45", [("PHQ-9", "total", None)]),
        ("Repeat the PHQ-9 in 4 weeks.", []),
        ("PHQ-9 on 3/2/2024 was 11.", [("PHQ-9", "total", 11)]),
        ("Goal: PHQ-9 < 5", []),
        ("PHQ-9 not done. Pain score 6.", []),
        (
            "PHQ-9\n1. Little interest: 2\n9. Better off dead: Several days\nTotal score: 13",
            [("PHQ-9", "1", 2), ("PHQ-9", "9", 1), ("PHQ-9", "total", 13)],
        ),
        (
            "C-SSRS\n1. Wish to be dead\tYes\n2. Suicidal thoughts\tNo\n3. Method\t--",
            [("C-SSRS", "1", 1), ("C-SSRS", "2", 0)],
        ),
        ("C-SSRS: Q1 yes, Q2 no", [("C-SSRS", "1", 1), ("C-SSRS", "2", 0)]),
        (
            "C-SSRS\nSuicidal behavior (lifetime): [x] Yes [ ] No\nSuicidal behavior (3 months): [ ] Yes [x] No",
            [("C-SSRS", "6", 1), ("C-SSRS", "6 recent", 0)],
        ),
        ("C-SSRS: yes to 1-2, no to 3", [("C-SSRS", "1", 1), ("C-SSRS", "2", 1), ("C-SSRS", "3", 0)]),
        ("C-SSRS Q1 Y / Q2 N", [("C-SSRS", "1", 1), ("C-SSRS", "2", 0)]),
        ("C-SSRS screen was negative.", [("C-SSRS", "1", 0), ("C-SSRS", "2", 0)]),
        ("Wish to be dead: Yes\nSuicidal thoughts: No", [("C-SSRS", "1", 1), ("C-SSRS", "2", 0)]),
        ("Wish to be dead: No\nSleep: fair", []),
        (
            "C-SSRS\tLifetime\tPast month\nWish to be dead\tYes\tNo\nSuicidal thoughts\tYes\tNo",
            [("C-SSRS", "1", 0), ("C-SSRS", "2", 0)],
        ),
        ("Thoughts that you would be better off dead: Several days", [("PHQ-9", "9", 1)]),
        ("PHQ-9 6, with a zero on the ninth question", [("PHQ-9", "total", 6), ("PHQ-9", "9", 0)]),
        ("PHQ-A: 5. Item 9: 1.", [("PHQ-A", "total", 5), ("PHQ-A", "9", 1)]),
        ("PHQ-9 trend: 20 in May, today 8", [("PHQ-9", "total", 8)]),
        ("PHQ-9 Total (range 0-27)\t14", [("PHQ-9", "total", 14)]),
        ("PHQ-9 22 > 15 > 9", [("PHQ-9", "total", 9)]),
        ("PHQ-9 13 (9: 1)", [("PHQ-9", "total", 13), ("PHQ-9", "9", 1)]),
        ("PHQ-9 8, 0 on the suicide question", [("PHQ-9", "total", 8), ("PHQ-9", "9", 0)]),
        ("PHQ-9 8. Sleep 3, pain 2.", [("PHQ-9", "total", 8)]),
        (
            "PHQ-9: interest 3, sleep 2, better off dead 1, total 17",
            [("PHQ-9", "1", 3), ("PHQ-9", "3", 2), ("PHQ-9", "9", 1), ("PHQ-9", "total", 17)],
        ),
        (
            "PHQ-9 Poor appetite Nearly every day, Better off dead Not at all, Total Score 9",
            [("PHQ-9", "5", 3), ("PHQ-9", "9", 0), ("PHQ-9", "total", 9)],
        ),
        ("C-SSRS: questions 1 and 2 endorsed", [("C-SSRS", "1", 1), ("C-SSRS", "2", 1)]),
        ("C-SSRS: Q1 endorsed, Q2 not endorsed", [("C-SSRS", "1", 1), ("C-SSRS", "2", 0)]),
        ("C-SSRS done. 2 days ago endorsed SI.", []),
        ("PHQ-9 was 9. 2 weeks ago it was higher.", [("PHQ-9", "total", 9)]),
        ("PHQ-9 at week 8 was 6.", [("PHQ-9", "total", 6)]),
        ("PHQ-9 score of 14 > 10", [("PHQ-9", "total", 14)]),
        ("PHQ-9 14, item 9 suicidal thoughts for 2 weeks", [("PHQ-9", "total", 14)]),
        ("PHQ-9 14, item 9 = 2  3 prior admissions", [("PHQ-9", "total", 14), ("PHQ-9", "9", 2)]),
        ("PHQ-9 14. Suicide attempts: 2.", [("PHQ-9", "total", 14)]),
        ("Date\tPHQ-9 item 9\tSleep\n1/2/24\t2\t3", [("PHQ-9", "9", 2)]),
        ("PHQ-4 = 3", [("PHQ-4", "total", 3)]),
        ("CARDIA\nDifficulty paying for basics: Not very hard", [("CARDIA", "1", 4)]),
        ("Hunger Vital Sign\nWorried about food: Sometimes true", [("Hunger Vital Sign", "1", 1)]),
    ],
)
def test_results(fast, text, expected):
    assert results(fast, text) == expected


@pytest.mark.parametrize("line_end", ["\n", "  "])
def test_a_table_of_visits_dates_each_column(fast, line_end):
    rows = ["PHQ-9\t1/9/2024\t2/6/2024\t3/5/2024", "Better off dead\t2\t-\t0", "PHQ-9 Total\t21\t15\t6"]
    screens = fast.screens(line_end.join(rows), DAY)
    assert [(one.item, one.date.month, one.value) for one in screens] == [
        ("9", 1, 2), ("9", 3, 0), ("total", 1, 21), ("total", 2, 15), ("total", 3, 6),
    ]  # fmt: skip


@pytest.mark.parametrize(
    "table",
    [
        "\t1/9/24\t3/5/24\nPain\t3/10\t2/10\nPHQ-9\t21\t6\nItem 9\t2\t0",
        "\t1/9\t3/5\nPHQ-9\t21\t6\nItem 9\t2\t0",
        "Date    PHQ-9    Item 9    GAD-7\n1/9/24    21    2    -\n3/5/24    6    0    -\nSeen 3 times.",
        "PHQ-9\t21 (1/9/2024)\t6 (3/5/2024)\nItem 9\t2 (1/9/2024)\t0 (3/5/2024)",
    ],
)
def test_dates_may_lack_a_year_or_start_rows_or_follow_scores(fast, table):
    found = {(one.item, one.date, one.value) for one in fast.screens(table, DAY)}
    assert found == {("total", date(2024, 1, 9), 21), ("9", date(2024, 1, 9), 2), ("total", DAY, 6), ("9", DAY, 0)}


def test_a_run_exports_its_screens(cli, write, tmp_path):
    notes = [
        {"note_id": "a", "patient_id": "p", "date": "2024-03-05", "text": "😀 PHQ-9: 12"},
        {"note_id": "b", "text": "3"},
    ]
    assert cli("annotate", write("notes.jsonl", notes), "--fast", "-o", tmp_path / "run").code == 0
    assert cli("export", tmp_path / "run", "--to", "screens", "-o", tmp_path / "screens.csv").code == 0
    assert (tmp_path / "screens.csv").read_text().splitlines() == [
        "note_id,patient_id,date,instrument,item,answer,value,loinc,start,end",
        "a,p,2024-03-05,PHQ-9,total,12,12,44261-6,9,11",
    ]


def test_a_site_adds_an_instrument_without_training(write, tmp_path):
    patterns = write(
        "patterns/instruments.tsv", "instrument\titem\twords\tlowest\thighest\nK10\ttotal\tk10\t10\t50\n"
    ).parent
    stressorkit.train(output=tmp_path / "model", patterns=patterns)
    assert results(stressorkit.load(tmp_path / "model", fast=True), "K10 = 31") == [("K10", "total", 31)]
