"""Answering for patients, and settling two reviews, in real browsers."""

import json

import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.formats.corpora.reader import read_corpus
from tests.reports.review.steps import distance_from_middle, done_count, load, save

FILLER = "Lungs are clear.\n" * 80
ATTEMPT = "😀 She attempted suicide by overdose in 2019."


def chart(patient, *texts):
    """The notes are listed latest first."""
    dated = [{"patient_id": patient, "date": f"2024-01-{day:02}", "text": text} for day, text in enumerate(texts, 1)]
    return dated[::-1]


CHARTS = [
    *chart("a", *[FILLER] * 20, ATTEMPT),
    *chart("b", ATTEMPT),
    *(note for name in "cdef" for note in chart(name, "He is homeless.", "Denies suicidal ideation.")),
]


def answers_in(path):
    return {record["patient_id"]: record["answers"] for record in map(json.loads, path.read_text().splitlines())}


def choose(browser, question, answer):
    browser.click(f".choices label:has([name={question}])", answer)


def test_a_chart_is_in_order_and_answered_by_mouse(launch, make_page):
    browser = launch(make_page(CHARTS, unit="patient", type="attempt"))
    browser.click("#start")
    browser.click("#items li", ". a")
    assert [row[:10] for row in browser.texts("#contents li")] == [f"2024-01-{day:02}" for day in range(1, 22)]
    browser.click(".ours", "yes")
    assert browser.text(".spot").startswith("attempted suicide")
    assert distance_from_middle(browser, ".spot") < 30
    choose(browser, "attempt", "yes")
    browser.click("#done")
    assert (done_count(browser), "still open" in browser.text("#message")) == (0, True)
    browser.pick("[name=attempts]", "2")
    browser.pick("[name=last_attempt]", "2019")
    for question, answer in (("methods", "cutting"), ("methods", "poisoning"), ("precipitants", "none"), ("War", "no")):
        choose(browser, question, answer)
    browser.click("#fill-unstated")
    browser.click("#done")
    given = answers_in(browser.download(lambda: browser.click("#save")))["a"]
    names = ("attempt", "attempts", "last_attempt", "methods", "precipitants", "War", "Abuse")
    assert [given[name] for name in names] == ["yes", "2", "2019", "poisoning;cutting", "none", "no", "unstated"]


def test_answers_by_keyboard_are_resumed_and_weighted(launch, make_page, tmp_path):
    page = make_page(CHARTS, unit="patient", type="attempt", sample=4)
    first = launch(page)
    first.press("Enter", "m", "d", "m", "d")
    second = launch(page)
    load(second, save(first))
    second.press("m", "d", "1", "q", " ", "Escape", "m", "q", "ArrowDown", "ArrowDown", "Escape", "d")
    assert done_count(second) == 4
    saved = save(second)
    result = stressorkit.evaluate(saved, predictions=tmp_path / "run")
    attempt = result.scores.filter(answer="attempt").row(0, named=True)
    # Two of the four unflagged patients were drawn, so one whom we missed stands for two.
    expected = 2 / (2 + 2 * attempt["false_negative"])
    assert (result.count, attempt["ppv"], attempt["sensitivity"]) == (4, 1, pytest.approx(expected))
    assert "overdose" not in saved.read_text()


def test_a_blind_page_holds_none_of_our_answers(launch, make_page):
    browser = launch(make_page(CHARTS, unit="patient", blind=True))
    items = json.loads(browser.text("#data"))["items"]
    assert not any(word in json.dumps(items) for word in ("ours", "evidence", "assertion", "Homeless"))
    browser.press("Enter", "m")
    assert browser.texts("mark") and not any(browser.texts(".ours")) and browser.texts("input:checked") == []


def test_two_reviews_of_patients_are_settled(launch, make_page, cli, tmp_path):
    browser = launch(make_page(CHARTS, unit="patient"))
    browser.press(*"AB", "Enter", *"md" * 5)
    first = save(browser)
    browser.press("o")
    browser.click("#reviewer")
    browser.press(*"CD", "Enter", *"3334", "m", "d", "m", "d", "m", "d")
    second = save(browser)
    told = cli("adjudicate", first, second, "--run", tmp_path / "run", "-o", tmp_path / "settle.html").err
    assert "Agreement on 3 patients" in told and "1 patient to settle" in told

    browser.open(tmp_path / "settle.html").press("Enter")
    assert "on 1 of the patients that both finished" in browser.text("#overview")
    assert "AB: unstated · CD: ?" in browser.texts(".opinions")
    with pytest.raises(InputError, match="not all disagreements are settled"):
        stressorkit.evaluate(save(browser), predictions=tmp_path / "run")
    browser.press("r", "d")
    assert stressorkit.evaluate(save(browser), predictions=tmp_path / "run").count == 5


def test_overruling_both_reviewers_opens_what_followed_from_their_answers(launch, make_page, tmp_path):
    browser = launch(make_page(chart("a", "Lungs are clear."), unit="patient"))
    browser.press("Enter", "2", "r", "d", "Escape")
    first = save(browser)
    choose(browser, "attempt", "unstated")
    stressorkit.adjudicate(first, save(browser), tmp_path / "settle.html", run=tmp_path / "run")

    browser.open(tmp_path / "settle.html").press("Enter", "1")
    assert browser.texts(".open .asked") == ["Number of attempts", "Year of the last", "Methods", "Precipitants"]
    browser.press("z", "2", "d")
    assert done_count(browser) == 1


def test_two_reviews_of_notes_are_settled(launch, make_page, tmp_path):
    browser = launch(make_page([f"😀 He is divorced. He is homeless. He is unemployed. Day {day}." for day in "abc"]))
    browser.press(*"AB", "Enter", "x", "d", "d")
    first = save(browser)
    browser.press("o")
    browser.click("#reviewer")
    browser.press(*"CD", "Enter", "j", "a", "j", ",", *"ddd")
    second = save(browser)
    assert stressorkit.adjudicate(first, second, tmp_path / "settle.html").disputed == 1

    browser.open(tmp_path / "settle.html").press("Enter", "2", "d")
    assert (done_count(browser), len(browser.texts("#items li"))) == (0, 1)
    assert (browser.text("#contents-title"), len(browser.texts(".settled"))) == ("3 differences, 1 mention", 1)
    browser.click(".dispute.current button", "AB: “homeless”")
    browser.press("2", "d")
    settled, *others = read_corpus([save(browser)])
    assert [(one.text, one.assertion) for one in settled.mentions] == [
        ("divorced", "positive"),
        ("homeless", "positive"),
        ("is unemployed", "positive"),
    ]
    assert [(len(note.mentions), note.weight) for note in others] == [(3, 1), (3, 1)]
