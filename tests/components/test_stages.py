import numpy as np
import pytest

from stressorkit.components.crf.patterns import NEARBY, proposed_tags
from stressorkit.components.selection.postprocess import spread
from stressorkit.components.spans import Spans
from stressorkit.keys import string_keys
from stressorkit.text.vectors import MINUS, PLUS, SignVectors


def test_vectors_are_binarized_by_the_means_of_each_sign():
    vectors = SignVectors.binarize(list("abcde"), np.array([[3.0], [1.0], [0.0], [-1.0], [-5.0]]))
    assert vectors[string_keys("abcdez")].ravel().tolist() == [PLUS, 0, 0, 0, MINUS, 0]


def test_a_span_ends_with_its_sentence():
    spans = Spans.tagged(np.array([0, 1, 2, 2]), np.array([0, 0, 1, 1]), "stressor")
    assert list(zip(spans.first, spans.stop, strict=True)) == [(1, 2), (2, 4)]


def test_a_pattern_proposes_each_member_of_its_list(language):
    batch = language.read(["Stressors include the harvest, her old boat and taxes. Eats well."])
    tags = proposed_tags(batch)
    spans = Spans.tagged(tags * (tags != NEARBY), batch.sentences.of_token, "stressor")
    assert batch.tokens.slices(spans.first, spans.stop) == ["harvest", "old boat", "taxes"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Divorce is near. The divorce is final.", ["Divorce", "divorce"]),
        ("Pain upsets him. The pain is dull.", ["Pain"]),
        ("Divorce and his pain upset him.", ["Divorce", "pain"]),
    ],
)
def test_post_processing_spreads_from_the_first_word(language, text, expected):
    batch = language.read([text, "Another divorce."])
    spans = spread(batch, Spans.of(np.array([0]), np.array([1]), "stressor"), np.full(len(batch.tokens), 0.2))
    assert batch.tokens.slices(spans.first, spans.stop) == expected
