import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stressorkit.formats.phrases import expand
from stressorkit.keys import KeyTable
from stressorkit.text.matcher import PhraseMatcher

WORDS = st.lists(st.sampled_from(["aa", "bb", "cc"]), min_size=1, max_size=12)


def matches(language, phrases, text):
    batch, count = language.read([text]), len(phrases)
    matcher = PhraseMatcher(phrases, np.arange(count), np.zeros(count, int), 1, list(language.rules.classes))
    lengths = matcher.match(batch.layout, batch.words, batch.sentences).lengths[0]
    first = np.flatnonzero(lengths)
    return batch.tokens.slices(first, first + lengths[first])


@given(st.lists(WORDS.map(lambda words: words[:3]), max_size=5), WORDS)
def test_matches_are_the_leftmost_longest(language, phrases, words):
    expected, at = [], 0
    while at < len(words):
        length = max((len(phrase) for phrase in phrases if words[at : at + len(phrase)] == phrase), default=0)
        expected += [" ".join(words[at : at + length])] * bool(length)
        at += length or 1
    assert matches(language, [" ".join(phrase) for phrase in phrases], " ".join(words)) == expected


@pytest.mark.parametrize(
    ("notation", "text", "found"),
    [
        ("self harm", "SELF-HARM", ["SELF-HARM"]),
        ("<kin>'s death", "her Uncle’s death", ["Uncle’s death"]),
        ("upset ... about", "upset all last week about it", ["upset all last week about"]),
        ("job loss", "Has a job. Loss of hair.", []),
        ("divorce", "pending divorse", ["divorse"]),
        ("housing", "hosing the yard", []),
    ],
)
def test_notation_and_spelling(language, notation, text, found):
    assert matches(language, expand(notation, language.rules.classes), text) == found


def test_key_table_numbers_keys_like_a_dict():
    keys = np.random.default_rng(0).integers(1, 20_000, 50_000).astype(np.uint64)
    rows = {}
    table = KeyTable()
    assert table.add(keys).tolist() == [rows.setdefault(key, len(rows)) for key in keys.tolist()]
    assert table.find(np.array([0, 20_001], np.uint64)).tolist() == [-1, -1]
