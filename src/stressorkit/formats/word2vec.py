"""word2vec files: text, or binary where the name ends in ``.bin``."""

from pathlib import Path

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats.files import suffix_of

_MOST_WORDS = 300_000


def is_binary(path: Path) -> bool:
    return suffix_of(path) == ".bin"


def read_word2vec(path: Path) -> tuple[list[str], Array]:
    """The commonest words, which such files list first, and their vectors."""
    from gensim.models import KeyedVectors

    if not path.is_file():
        raise InputError(f"Cannot read {path}: no such file.")
    try:
        vectors = KeyedVectors.load_word2vec_format(str(path.resolve()), binary=is_binary(path), limit=_MOST_WORDS)
    except (ValueError, EOFError, OSError, MemoryError):
        vectors = None
    if vectors is None or not len(vectors) or not np.isfinite(vectors.vectors).all():
        raise InputError(f"{path} is not a whole word2vec file. A binary one's name must end in .bin.")
    return [word or "" for word in vectors.index_to_key], vectors.vectors
