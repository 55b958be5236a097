import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from spacy.lang.en.tokenizer_exceptions import TOKENIZER_EXCEPTIONS
from spacy.tokenizer import Tokenizer
from spacy.vocab import Vocab

from stressorkit.text.tokens import CLITICS, tokenize

# The oracle: English contractions as spaCy splits them, and every other mark but a decimal point on its own.
MARK = r"[^\w\s.'\u0300-\u036f]|_"
SPACY = Tokenizer(
    Vocab(),
    rules={form: split for form, split in TOKENIZER_EXCEPTIONS.items() if re.fullmatch("[a-z]+'[a-z']+", form)},
    prefix_search=re.compile(rf"^(?:{MARK}|[.'])").search,
    suffix_search=re.compile(rf"(?:(?<=[^\W_])(?:{'|'.join(CLITICS)})|{MARK}|[.'])$").search,
    infix_finditer=re.compile(rf"{MARK}|(?<!\d)\.|\.(?!\d)").finditer,
)
PIECES = [
    "si",
    "Can't",
    "pt",
    "'s",
    "'",
    "2.5",
    "x2",
    "é",
    "😀",
    " ",
    " ",
    "\n",
    ".",
    ",",
    "/",
    "-",
    "(",
    ")",
    "_",
    "I'm",
]


def ours(text):
    tokens = tokenize([text])
    return [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]


def spacys(text):
    return [text[token.idx : token.idx + len(token)] for token in SPACY(text.lower()) if not token.text.isspace()]


def test_corpus_is_split_as_spacy_splits_it(calibration_notes):
    for note in calibration_notes:
        text = note.text.encode("ascii", "ignore").decode()
        assert ours(text) == spacys(text)


@given(st.lists(st.sampled_from([piece for piece in PIECES if piece not in ("'", "'s")]), max_size=20).map("".join))
def test_random_text_is_split_as_spacy_splits_it(text):
    assert ours(text) == spacys(text)


@given(st.lists(st.text() | st.lists(st.sampled_from(PIECES)).map("".join), max_size=4))
def test_tokens_hold_all_but_white_space_and_stay_in_their_note(notes):
    tokens = tokenize(notes)
    for index, note in enumerate(notes):
        own = tokens.notes == index
        joined = "".join(tokens.text[a:b] for a, b in zip(tokens.starts[own], tokens.ends[own], strict=True))
        assert joined == "".join(c for c in note if not c.isspace() and c not in "\0\u200b\ufeff\u2060")


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("Denies etoh.Reports SI/HI", ["Denies", "etoh", ".", "Reports", "SI", "/", "HI"]),
        ("wife’s 2.5mg", ["wife", "’s", "2.5mg"]),
        ("DOESN'T", ["DOES", "N'T"]),
    ],
)
def test_clinical_forms(text, tokens):
    assert ours(text) == tokens


@pytest.mark.parametrize("text", ["O'Brien's", "(o'clock)", "shouldn't've,", "5'10\"", "parents'.", "'he's'", "ma'am"])
def test_odd_apostrophes_are_split_as_spacy_splits_them(text):
    assert ours(text) == spacys(text)
