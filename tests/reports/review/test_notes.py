"""Correcting a note's mentions, in real browsers."""

import pytest

import stressorkit
from stressorkit.stats.span_scores import evaluate_mentions
from tests.browsers import Chromium, eventually
from tests.reports.review.steps import (
    distance_from_middle,
    done_count,
    drag_over,
    save,
    saved_mentions,
    scrolled,
)

PHRASE = "on the teal list"
MARKUP = "</script><script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"
THREE = "He is divorced. He is homeless. He is unemployed."


@pytest.mark.parametrize("launch", [Chromium], indirect=True)
def test_a_correction_reaches_the_default_tier(
    launch, make_page, small_bundled_corpus, default, calibration_notes, tmp_path
):
    new_note = f"Came in for a refill. Has been {PHRASE} since June."
    assert default(new_note) == []
    browser = launch(make_page([f"😀😀\r\nShe is now {PHRASE}.\r\n"]))
    browser.press("Enter", "/", *"TEAL list", "Enter")
    browser.click("#types button", "Homelessness")
    browser.press("d")
    assert saved_mentions(browser, "start", "text", "type") == [(22, "teal list", "Homeless")]
    corpus = save(browser)
    assert stressorkit.evaluate(corpus).score("sensitivity", match="positive") == 0

    stressorkit.train(corpus, tmp_path / "model")
    retrained = stressorkit.load(tmp_path / "model")
    assert [(m.text[-9:], m.type) for m in retrained(new_note)] == [("teal list", "Homeless")]
    before, after = (
        evaluate_mentions(calibration_notes, list(one.pipe(note.text for note in calibration_notes))).score("f1")
        for one in (default, retrained)
    )
    assert after > before - 0.03  # the first tier has lost most of its corpus here


def test_by_keyboard_alone(launch, make_page):
    text = f"{MARKUP}\n{THREE} He swallowed zorbs."
    browser = launch(make_page([{"text": text, "patient_id": "p7", "date": "2024-03-05"}]))
    browser.press("Enter")
    assert (browser.text(".text"), browser.run("() => document.title")) == (text, "Review: page")
    assert "patient p7 · 2024-03-05" in browser.text("#title")
    browser.press(",", "c", "a", "p", "j", "x", "z")
    browser.press(
        "/", *"swallowed zo", "Enter", "u", "t", "e", "ArrowDown", "Tab", "2", "Tab", *"2019-03", "Enter", "d"
    )
    assert saved_mentions(browser, "text", "type", "assertion", "temporality") == [
        ("is divorced", "Emotional", "positive", "current"),
        ("homeless", "Homeless", "negated", "past"),
        ("unemployed", "Financial", "positive", "current"),
        ("swallowed zorbs", "attempt", "positive", "current"),
    ]
    details = saved_mentions(browser, "details")[-1][0]
    assert (details["method"], details["times"], details["when"]) == ("poisoning", 2, "2019-03")
    stored = browser.run("() => JSON.stringify(localStorage)")
    assert "Homeless" in stored
    assert not any(word in stored for word in ("divorced", "script", "<b>", "zorbs"))


def test_by_mouse_alone(launch, make_page):
    browser = launch(make_page([f"😀 {THREE}\r\n\r\n👩‍👧gloomy rooms😀"]))
    browser.click("#start")
    drag_over(browser, "oomy ro")
    browser.click("#types button", "Suicidality")
    browser.click("#end-earlier")
    browser.click("mark", "homeless")
    browser.click("#assertions button", "Someone else")
    browser.pick("#detail-subject", "partner")
    for words in ("unemployed", "divorced"):
        browser.click("mark", words)
        browser.click("#delete")
    browser.click("#undo")
    browser.click("#done")
    saved = browser.download(lambda: browser.click("#save-finished"))
    assert saved.name == "page-corpus.jsonl"
    assert saved_mentions(browser, "start", "text", "type", "assertion") == [
        (8, "divorced", "Emotional", "positive"),
        (24, "homeless", "Homeless", "other_person"),
        (58, "gloomy", "unspecified", "positive"),
    ]
    assert saved_mentions(browser, "details")[1][0]["subject"] == "partner"


def test_selected_words_keep_keys_from_touching_another_mention(launch, make_page):
    browser = launch(make_page(["He is homeless. He has zorbs."]))
    browser.press("Enter")
    drag_over(browser, "zorbs")
    browser.press("a", "x", "t", "d")
    assert saved_mentions(browser, "text", "type", "assertion") == [
        ("homeless", "Homeless", "positive"),
        ("zorbs", "Other", "positive"),
    ]


def test_a_double_click_or_held_key_is_one_decision(launch, make_page):
    browser = launch(make_page([f"{THREE} Visit {number}." for number in range(9)]))
    browser.press("Enter")
    browser.click("#delete", times=2)
    assert len(browser.texts("mark")) == 2
    browser.hold("x", 4)
    assert len(browser.texts("mark")) == 1
    browser.click("#done", times=2)
    assert done_count(browser) == 1
    browser.hold("d", 4)
    assert done_count(browser) == 2
    browser.run("() => document.getElementById('done').focus()")
    browser.hold("Enter", 4)
    assert done_count(browser) == 3


def test_long_notes_open_at_the_top_scroll_and_centre(launch, make_page):
    filler = "Lungs are clear.\n" * 200
    browser = launch(make_page([f"{filler}He is homeless.\n{filler}Likes zorbs."] * 2))
    browser.press("Enter")
    assert scrolled(browser) == 0
    browser.press("x")  # which must not delete what cannot be seen
    for key in ("PageDown", "ArrowDown", " "):
        browser.press("n", "b", key)
        eventually(lambda: scrolled(browser) > 0)
    browser.click("#next")
    eventually(lambda: scrolled(browser) == 0)
    browser.press("j")
    assert distance_from_middle(browser, "mark.current") < 30
    browser.press("/", *"zorbs", "Enter")
    assert distance_from_middle(browser, ".spot") < 30
    browser.press("b")
    assert (scrolled(browser), browser.texts("mark")) == (0, ["homeless"])


def test_buttons_stay_in_place_and_filters_list_their_notes(launch, make_page):
    browser = launch(make_page([THREE * 9, "Well.", "He attempted suicide."]))
    browser.press("Enter")
    places = "() => ['done', 'undo', 'delete'].map((id) => document.getElementById(id).offsetTop)"
    first = browser.run(places)
    for _ in range(2):
        browser.press("n")
        assert browser.run(places) == first
    browser.pick("#type-filter", "Homelessness")
    assert len(browser.texts("#items li")) == 1
    browser.press("h")
    assert "eviction" in browser.texts("#help")[0]


def test_ticked_sentences_are_ignored_whatever_their_dates(launch, make_page, tmp_path):
    days = ("03/04/2023", "2023-11-30 14:05", "Jan 5, 2024")
    browser = launch(make_page([f"Homeless per registration on {day}.\nHe is divorced." for day in days]))
    assert sorted(browser.texts("#sentences label")) == [" He is divorced.", " Homeless per registration on [date]."]
    browser.click("#sentences label", "registration")
    ignored = browser.download(lambda: browser.click("#save-ignored"))
    found = stressorkit.annotate(tmp_path / "notes.jsonl", ignore=ignored).mentions
    assert found["text"].to_list() == ["divorced"] * 3


def test_a_blind_page_holds_no_mention(launch, make_page):
    browser = launch(make_page([THREE, THREE], blind=True))
    assert "mention_id" not in browser.text("#data")
    browser.press("Enter")
    assert browser.texts("mark") == browser.texts("#sentences") == []


def test_a_table_of_eighty_columns_is_not_wrapped(launch, make_page):
    browser = launch(make_page([f"{'Item':<77}Yes\n{'Feels rested':<79}X\n"]))
    browser.press("Enter")
    lines = "() => new Set([...document.querySelector('.text span').getClientRects()].map((box) => box.top)).size"
    assert browser.run(lines) == 2


def test_a_link_is_shown_by_its_words_while_its_target_lasts(launch, make_page):
    browser = launch(make_page(["He is divorced. He attempted suicide."]))
    browser.press("Enter")
    browser.pick("#detail-precipitates", "attempted suicide")
    assert "led to “attempted suicide”" in browser.text("#contents")
    browser.press("Escape", "j", "x")
    assert "led to" not in browser.text("#contents")
