"""The loop annotate, review, evaluate, train, in a real browser."""

import json

import pytest

import stressorkit
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.stats.span_scores import evaluate_mentions

PHRASE = "on the teal list"
MARKUP = "</script><script>document.title='run'</script><img src=x onerror=\"document.title='run'\">"


@pytest.fixture
def open_review(browser, write, tmp_path):
    def open_review(texts, sample=100):
        if not (tmp_path / "run").exists():
            notes = write("notes.jsonl", [{"id": f"<b>{index}", "text": text} for index, text in enumerate(texts)])
            stressorkit.annotate(notes, tmp_path / "run")
            stressorkit.review(tmp_path / "run", tmp_path / "page.html", sample=sample)
        page = browser.new_page()
        page.on("pageerror", lambda error: pytest.fail(str(error)))
        page.goto((tmp_path / "page.html").as_uri())
        page.keyboard.press("Enter")
        return page

    return open_review


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page, tmp_path):
    with page.expect_download() as download:
        press(page, "Control+s")
    download.value.save_as(tmp_path / "corpus.jsonl")
    return read_corpus([tmp_path / "corpus.jsonl"])


def test_a_correction_reaches_the_default_tier(open_review, small_bundled_corpus, default, calibration_notes, tmp_path):
    new_note = f"Came in for a refill. Has been {PHRASE} since June."
    assert default(new_note) == []
    page = open_review([f"😀😀\r\nShe is now {PHRASE}.\r\n"])
    press(page, "/")
    page.keyboard.type("TEAL list")
    press(page, "Enter", "s")
    page.select_option("#type", "Homeless")
    press(page, "d")
    (note,) = saved(page, tmp_path)
    assert [(m.start, m.text, m.type) for m in note.mentions] == [(22, "teal list", "Homeless")]
    assert stressorkit.evaluate(tmp_path / "corpus.jsonl").score("sensitivity", match="positive") == 0

    stressorkit.train(tmp_path / "corpus.jsonl", tmp_path / "model")
    retrained = stressorkit.load(tmp_path / "model")
    assert [(m.text[-9:], m.type) for m in retrained(new_note)] == [("teal list", "Homeless")]
    before, after = (
        evaluate_mentions(calibration_notes, list(one.pipe(note.text for note in calibration_notes))).score("f1")
        for one in (default, retrained)
    )
    assert after > before - 0.03  # the first tier has lost most of its corpus here


def test_keys_edit_and_progress_survives_without_text_in_the_browser(open_review, tmp_path):
    text = f"{MARKUP}\nHe is divorced. He is homeless. He is unemployed."
    page = open_review([text])
    assert (page.text_content("#text"), page.title()) == (text, "Review: page")
    press(page, "c", "a", "p", "j", "x", "x", "z")
    stored = page.evaluate("JSON.stringify(localStorage)")
    assert "Homeless" in stored
    assert not any(word in stored for word in ("divorced", "script", "<b>"))
    page.close()

    page = open_review([text])
    press(page, "d")
    assert [(m.text, m.assertion, m.temporality) for m in saved(page, tmp_path)[0].mentions] == [
        ("divorced", "positive", "current"),
        ("homeless", "negated", "past"),
    ]


def test_a_mouse_selection_beside_emoji_and_crlf(open_review, tmp_path):
    page = open_review(["😀 He is homeless.\r\n\r\n👩‍👧gloomy😀"])
    box = page.evaluate(
        """() => { const node = document.querySelector("#text").lastChild.firstChild, range = new Range();
        range.setStart(node, node.data.indexOf("gloomy")); range.setEnd(node, node.data.indexOf("gloomy") + 6);
        return range.getBoundingClientRect().toJSON(); }"""
    )
    page.mouse.move(box["left"] + 1, box["y"] + 5)
    page.mouse.down()
    page.mouse.move(box["right"] - 1, box["y"] + 5)
    page.mouse.up()
    page.click("#add-suicide")
    press(page, "d")
    assert [(m.start, m.text) for m in saved(page, tmp_path)[0].mentions] == [(8, "homeless"), (24, "gloomy")]


def test_only_done_notes_are_saved_and_their_weights_restore_the_run(open_review, tmp_path):
    page = open_review(["He is homeless."] * 6 + ["Well."] * 30, sample=8)
    assert "He is homeless." in page.text_content("#overview")
    press(page, *"ddddddd")
    notes = saved(page, tmp_path)
    assert len(notes) == 7
    assert [sum(n.weight for n in notes if bool(n.mentions) == flagged) for flagged in (True, False)] == pytest.approx(
        [6, 30]
    )
    page.click("#legend >> text=Homeless")
    assert page.locator("#notes li").count() == 4
    assert json.loads(page.text_content("#data"))["stratumSizes"] == [6, 30]
