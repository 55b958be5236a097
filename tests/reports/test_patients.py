"""The page of patients, in a real browser."""

import pytest
from playwright.sync_api import expect

import stressorkit
from stressorkit import InputError
from stressorkit.reports import patients

MARKUP = "<img src=x onerror=alert(1)></script>"
NOTES = [
    {"patient_id": MARKUP, "date": "2020-01-02", "text": f"Suicide attempt by overdose yesterday {MARKUP}"},
    {"patient_id": MARKUP, "date": "2020-05-01", "text": "He is homeless. PHQ-9 12."},
    *({"patient_id": f"p{number}", "date": None, "text": "Well."} for number in range(120)),
]


@pytest.fixture
def page(browser, write, tmp_path):
    stressorkit.phenotype(write("notes.jsonl", NOTES), tmp_path / "page.html")
    page = browser.new_page()
    page.on("pageerror", lambda error: pytest.fail(str(error)))
    page.goto((tmp_path / "page.html").as_uri())
    return page


def test_the_list_sorts_filters_and_grows(page):
    ids = page.locator("#list tbody a")
    assert (ids.first.inner_text(), ids.count()) == (MARKUP, 100)
    page.click("#more")
    page.get_by_role("button", name="Patient", exact=True).click()
    assert ids.all_inner_texts()[1:4] == ["p0", "p1", "p2"] and ids.count() == 121
    page.select_option("#filter", "Homeless")
    assert ids.all_inner_texts() == [MARKUP]
    assert "holds sentences" in page.inner_text(".warning")


def test_a_click_on_the_timeline_shows_the_sentence_as_text(page):
    page.click("#list tbody a >> nth=0")
    page.get_by_label("Attempt: 2020-01-01, poisoning").click()
    expect(page.locator("#quotes")).to_contain_text(MARKUP[:20])
    page.get_by_label("Homelessness, 2020-05-01").click()
    assert page.locator("#quotes mark").all_inner_texts() == ["homeless"]
    assert page.locator("#chart img").count() == 0
    page.go_back()
    page.click("#list tbody a >> nth=5")
    expect(page.locator("#quotes")).to_contain_text("No sentence")


def test_too_large_a_page_is_refused(write, tmp_path, monkeypatch):
    monkeypatch.setattr(patients, "MOST_NOTES", 100)
    with pytest.raises(InputError, match="up to 100 notes"):
        stressorkit.phenotype(write("notes.jsonl", NOTES), tmp_path / "page.html", fast=True)
