"""Carrying work over days, computers and reviewers, in real browsers."""

import json
import shutil

import pytest

import stressorkit
from stressorkit.formats.corpora.reader import read_corpus
from tests.browsers import Chromium, eventually
from tests.reports.review.steps import done_count, load, save

NOTES = [f"😀 He is homeless. Visit {number}." for number in range(12)] + [f"Well on day {day}." for day in range(30)]


def test_work_survives_an_exit_and_goes_on_in_a_fresh_profile(launch, make_page):
    page = make_page(NOTES[:12])
    first = launch(page)
    first.press(*"AB", "Enter", *"dddddd", "a")
    seventh = first.text("#title")
    saved = save(first)
    assert saved.name == "page-AB-corpus.jsonl"
    first.restart()
    first.open(page).click("#returning button", "Go on as AB: 6 of 12 done")
    assert "Denied" in first.text("#contents")

    fresh = launch(page)
    assert fresh.texts("#returning button") == []
    assert "AB on 7 notes" in load(fresh, saved)
    assert (done_count(fresh), fresh.text("#title"), "Denied" in fresh.text("#contents")) == (6, seventh, True)
    fresh.press("d")
    later = save(fresh)
    assert [note.mentions[0].assertion for note in read_corpus([later])] == ["positive"] * 6 + ["negated"]
    assert "later work on 1 note, which was kept" in load(fresh, saved)
    assert done_count(fresh) == 7
    assert stressorkit.evaluate([saved, later]).scores.equals(stressorkit.evaluate(later).scores)


def test_files_from_two_computers_are_weighted_as_one(launch, make_page):
    page = make_page(NOTES, sample=16)
    first, second = launch(page), launch(page)
    first.press("Enter", *"xdddd")
    second.press("Enter", *"nnnn", *"d" * 11)
    notes = read_corpus([save(first), save(second)])
    totals = [sum(note.weight for note in notes if ("Visit" in note.text) == flagged) for flagged in (True, False)]
    assert (len(notes), totals) == (15, pytest.approx([12, 30]))


def test_reviewers_copies_and_folders_keep_apart(launch, make_page, tmp_path):
    page = make_page(NOTES)
    browser = launch(page)
    browser.press(*"AB", "Enter", "d", "d")
    for other in (shutil.copy(page, tmp_path / "copy.html"), make_page(name="elsewhere/page.html")):
        assert browser.open(other).texts("#returning button") == []
    browser.open(page).click("#save")
    assert "Choose who you are" in browser.text("#message")
    browser.press("Enter")
    assert browser.texts("#workspace") == []  # until they say who they are
    browser.click("#start")
    assert done_count(browser) == 0
    browser.press("d")
    assert [words[-12:] for words in browser.open(page).texts("#returning button")] == ["2 of 42 done", "1 of 42 done"]


def test_a_larger_sample_keeps_the_work(launch, make_page):
    browser = launch(make_page(NOTES, sample=6))
    browser.press(*"AB", "Enter", *"dddd")
    saved = save(browser)
    browser.open(make_page(sample=20)).click("#returning button", "AB: 4 of 20")
    browser.open(make_page(name="larger.html", sample=30))
    assert ("on 4 notes" in load(browser, saved), done_count(browser)) == (True, 4)


def test_foreign_and_damaged_files_are_refused_and_change_nothing(launch, make_page, write):
    browser = launch(make_page(NOTES[:12], name="other.html", seed=1))
    browser.press("Enter", "d")
    foreign = save(browser)
    browser.open(make_page()).press(*"AB", "Enter", *"ddd")
    text = save(browser).read_text("utf-8")
    browser.press("d")
    before = browser.run("() => JSON.stringify(Object.entries(localStorage).sort())")
    first, *rest = map(json.loads, text.splitlines())
    (mention,) = first["mentions"]
    for path, reason in (
        (foreign, "another sample"),
        (write("cut.jsonl", text[:-40]), "damaged at line 3"),
        (write("short.jsonl", rest), "lines are missing"),
        (write("empty.jsonl", ""), "empty"),
        (write("binary.jsonl", bytes(range(256))), "no saved review"),
        (write("text.jsonl", [*rest, first | {"text": "Other."}]), "damaged at line 3"),
        (write("offset.jsonl", [first | {"mentions": [mention | {"end": 999}]}, *rest]), "damaged at line 1"),
        (write("label.jsonl", [first | {"mentions": [mention | {"type": "<i>"}]}, *rest]), "damaged at line 1"),
    ):
        assert reason in load(browser, path), path.name
    assert browser.run("() => JSON.stringify(Object.entries(localStorage).sort())") == before
    assert done_count(browser) == 4


def test_saved_is_said_only_of_a_checked_file(launch, make_page):
    browser = launch(make_page(NOTES))
    browser.press("Enter", "d")
    saved = save(browser)
    browser.give_file("#file-to-check", saved)
    eventually(lambda: browser.text("#notice-text").startswith("Saved"))
    browser.press("d")
    assert browser.texts("#notice") == []
    browser.give_file("#file-to-check", saved)
    eventually(lambda: "does not hold your latest work" in browser.text("#notice-text"))


@pytest.mark.parametrize("launch", [Chromium], indirect=True)
def test_a_refused_download_leaves_a_warning(launch, make_page):
    browser = launch(make_page(NOTES), allows_downloads=False)
    browser.press("Enter", "d", "Control+s")
    assert "your work is not saved" in browser.texts("#notice")[0]
    assert "Saved" not in browser.text("#notice") + browser.text("#message")
