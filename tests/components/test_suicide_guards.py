"""The rules that protect suicide mentions, each given just the probabilities at which it decides."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import stressorkit
from stressorkit.components.analysis import Analysis, Tagging
from stressorkit.components.labels.assertions import choose_assertions
from stressorkit.components.selection.calibration import Basis, Calibration
from stressorkit.components.selection.component import SpanSelector
from stressorkit.components.spans import Spans
from stressorkit.model import Model
from stressorkit.settings import Settings

LONG_NOTE = "The wound is clean and dry. " * 20


def token_of(batch, word):
    return batch.tokens.words(0, len(batch.tokens)).index(word)


def is_reported(selector, language, text, word, probability):
    batch = language.read([text])
    probabilities = np.tile(np.float32([1, 0, 0]), (len(batch.tokens), 1))
    probabilities[token_of(batch, word)] = [1 - probability, probability, 0]
    analysis = Analysis(batch, Settings(fast_threshold=0.5))
    analysis.taggings["suicide"] = Tagging(np.zeros(len(batch.tokens), np.uint8), probabilities)
    selector(analysis)
    return token_of(batch, word) in analysis.spans.first


@pytest.mark.parametrize(
    ("text", "word", "dropped_at", "reported_at"),
    [
        pytest.param("She is suicidal.", "suicidal", 0.03, 0.07, id="a term needs little"),
        pytest.param("She ingested it.", "ingested", 0.56, 0.6, id="other wording needs more"),
        pytest.param(LONG_NOTE + "She ingested it.", "ingested", 0.68, 0.72, id="most of all alone in a long note"),
        pytest.param(LONG_NOTE + "Suicidal. She ingested it.", "ingested", 0.56, 0.6, id="but not beside a term"),
    ],
)
def test_a_model_of_format_1_keeps_its_bars_for_a_suicide_mention(language, text, word, dropped_at, reported_at):
    selector = Model.load(Path(__file__).parents[1] / "stored/format-1/encoder-model").selector
    assert not is_reported(selector, language, text, word, dropped_at)
    assert is_reported(selector, language, text, word, reported_at)


@pytest.mark.parametrize("tier", ["fast", "default"])
def test_the_bundled_model_asks_less_of_a_suicide_term_than_of_other_wording(default, tier):
    bars = default.model.selector.calibration[f"{tier}/suicide"].bars
    assert bars[Basis.TERM].threshold < bars[Basis.WORDING].threshold


def test_each_bar_is_fitted_where_a_span_is_as_likely_true_as_false():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 3, 20_000)
    bases = rng.choice([Basis.TERM, Basis.LONE], len(log_odds))
    is_true = rng.logistic(size=len(log_odds)) < log_odds - 2 * (bases == Basis.LONE)
    fitted = Calibration.fit(1 / (1 + np.exp(-log_odds)), bases, is_true)
    thresholds = [fitted.bars[basis].threshold for basis in (Basis.TERM, Basis.LONE)]
    assert thresholds == pytest.approx([0.5, 1 / (1 + np.exp(-2))], abs=0.03)


def test_no_span_is_more_likely_false_than_true(annotator, calibration_notes):
    found = [mention for mentions in annotator.pipe(note.text for note in calibration_notes) for mention in mentions]
    assert min(mention.score for mention in found if mention.score is not None) >= 0.5
    assert all(0 < mention.assertion_score <= 1 for mention in found)


def kept_after_corroboration(model, text, scores):
    """The words that are still reported, of those that were found with these scores."""
    batch = model.language.read([text])
    first = np.array([token_of(batch, word) for word in scores])
    analysis = Analysis(batch, model.settings)
    analysis.spans = replace(Spans.of(first, first + 1, "suicide"), score=np.array(list(scores.values())))
    model.labeller(analysis)
    model.corroborator(analysis)
    return [word for word in scores if token_of(batch, word) in analysis.spans.first]


def test_a_doubtful_mention_is_kept_only_where_its_note_bears_it_out(fast):
    doubtful = LONG_NOTE + "She overdosed."
    assert kept_after_corroboration(fast.model, doubtful, {"overdosed": 0.5}) == []
    borne_out = {"overdosed": 0.5, "suicidal": 0.99, "attempt": 0.99}
    text = doubtful + " She is suicidal. This was an attempt."
    assert kept_after_corroboration(fast.model, text, borne_out) == list(borne_out)


def test_a_sites_own_term_is_kept_however_doubtful(write):
    terms = write("terms.csv", "term,category,type\nunalive,suicide,ideation\n")
    model = stressorkit.load(fast=True, terms=terms).model
    assert kept_after_corroboration(model, LONG_NOTE + "Talks of unalive.", {"unalive": 0.25}) == ["unalive"]


def test_a_doubtful_word_before_a_sure_span_is_no_mention_of_its_own(language):
    batch = language.read(["Since her attempt, overdose or cutting."])
    probabilities = np.tile(np.float32([1, 0, 0]), (len(batch.tokens), 1))
    for word, probability in {"her": 0.6, "attempt": 0.99, "overdose": 0.6}.items():
        probabilities[token_of(batch, word)] = [1 - probability, probability, 0]
    analysis = Analysis(batch, Settings())
    analysis.taggings["suicide"] = Tagging(np.zeros(len(batch.tokens), np.uint8), probabilities)
    SpanSelector()(analysis)
    assert batch.tokens.slices(analysis.spans.first, analysis.spans.stop) == ["attempt", "overdose"]


@pytest.mark.parametrize(
    ("text", "types"),
    [
        ("Have you wished you were dead or wished you could go to sleep and not wake up?\tYes", ["ideation"]),
        ("Suicidal ideation or suicide attempts: No", ["ideation", "attempt"]),
        ("Suicide attempt in 2015 and suicide attempt in 2019: Yes", ["attempt", "attempt"]),
        ("Wish to be dead: Yes\nSuicidal thoughts: Yes", ["ideation", "ideation"]),
    ],
)
def test_a_question_is_one_mention_of_each_type(annotator, text, types):
    assert [mention.type for mention in annotator(text)] == types


def test_a_review_of_systems_denies_its_whole_list(annotator):
    (mention,) = annotator("Psychiatric: Negative for agitation, confusion, insomnia and suicidal ideas.")
    assert (mention.assertion, mention.cue.strip(": ")) == ("negated", "Negative for")


def assertion_of(fast, text, category, **probabilities):
    batch = fast.model.language.read([text])
    classifier = fast.model.labeller.assertion
    first = np.array([token_of(batch, "overdosed")])
    logits = np.log([[probabilities.get(label, 1e-9) for label in classifier.labels]])
    spans = Spans.of(first, first + 1, category)
    return choose_assertions(batch, spans, np.array(["attempt"], object), classifier, logits, 2.0)[0][0]


@pytest.mark.parametrize(
    ("category", "positive", "expected"),
    [("suicide", 0.35, "positive"), ("suicide", 0.31, "negated"), ("stressor", 0.45, "negated")],
)
def test_dismissing_a_suicide_mention_can_be_made_to_cost_double(fast, category, positive, expected):
    assert assertion_of(fast, "Overdosed.", category, positive=positive, negated=1 - positive) == expected


@pytest.mark.parametrize(
    ("own", "family", "positive", "expected"),
    [
        ("Yes", "No", 0.16, "positive"),
        ("Yes", "No", 0.13, "other_person"),
        ("No", "Yes", 0.58, "other_person"),
        ("No", "Yes", 0.62, "positive"),
    ],
)
def test_the_history_fields_settle_only_an_unclear_subject(fast, own, family, positive, expected):
    text = f"Hx of Suicidal Behavior: {own}\nFamily History of Suicidal Behavior: {family}\n\nOverdosed in 2001."
    assert assertion_of(fast, text, "suicide", positive=positive, other_person=1 - positive) == expected


@pytest.mark.parametrize(
    ("text", "has_self_harm"),
    [
        ("Suicide attempt at age 17 by cutting.", False),
        ("Hx of SA x2 (OD, cutting).", False),
        ("Two suicide attempts by overdose and by cutting, both in her teens.", False),
        ("Suicide attempt by overdose and history of cutting.", True),
        ("One suicide attempt in 2019, and now copes by cutting.", True),
        ("Suicide attempt in 2019. Hurts herself by cutting.", True),
    ],
)
def test_the_method_of_an_attempt_is_no_self_harm(annotator, text, has_self_harm):
    types = [mention.type for mention in annotator(text)]
    assert "attempt" in types and ("self_harm" in types) == has_self_harm


@pytest.mark.parametrize(
    "text",
    [
        "A close colleague died in June. Lost his flat soon after. Reports SI and one attempt in 2012.",
        "Boyfriend was violent. She is deep in debt. Endorses thoughts of suicide most days.",
    ],
)
def test_someone_named_in_a_stressor_does_not_take_over_the_story(annotator, text):
    assert {mention.assertion for mention in annotator(text) if mention.category == "suicide"} == {"positive"}
