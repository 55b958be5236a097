"""spaCy's tokenizer, asked only about the chunks that the compiled loop cannot split: those with an odd apostrophe."""

import functools
import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spacy.tokenizer import Tokenizer

CLITICS = ("'s", "n't", "'m", "'re", "'ve", "'d", "'ed", "'ll", "'")
_MARK = r"[^\w\s.'\u0300-\u036f]|_"
_DOT = r"(?<!\d)\.|\.(?!\d)"  # any but a decimal point


def spacy_tokenizer() -> "Tokenizer":
    """English contractions as spaCy splits them, and every other mark on its own, since notes often omit spaces."""
    from spacy.lang.en.tokenizer_exceptions import TOKENIZER_EXCEPTIONS
    from spacy.tokenizer import Tokenizer
    from spacy.vocab import Vocab

    contractions = {form: split for form, split in TOKENIZER_EXCEPTIONS.items() if re.fullmatch("[a-z]+'[a-z']+", form)}
    return Tokenizer(
        Vocab(),
        rules=contractions,
        prefix_search=re.compile(rf"^(?:{_MARK}|[.'])").search,
        suffix_search=re.compile(rf"(?:(?<=[^\W_])(?:{'|'.join(CLITICS)})|{_MARK}|[.'])$").search,
        infix_finditer=re.compile(rf"{_MARK}|{_DOT}").finditer,
    )


class ChunkSplitter:
    """Gives the offsets at which the tokens of a lower-case chunk start, asking spaCy once per distinct chunk."""

    _LIMIT = 100_000

    def __init__(self) -> None:
        self._known: dict[str, list[int]] = {}

    @functools.cached_property
    def _tokenizer(self) -> "Tokenizer":
        return spacy_tokenizer()

    def __call__(self, chunk: str) -> list[int]:
        if chunk not in self._known:
            if len(self._known) >= self._LIMIT:  # spaCy's vocabulary grows too, so it goes with the cache
                self._known.clear()
                del self._tokenizer
            self._known[chunk] = [token.idx for token in self._tokenizer(chunk)]
        return self._known[chunk]


split_chunk = ChunkSplitter()
