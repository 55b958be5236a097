"""A user's vocabulary: MRCONSO.RRF, or a table of ``cui`` and ``term``."""

from collections.abc import Iterator
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.columns import Column
from stressorkit.formats.files import open_text, suffix_of
from stressorkit.formats.rows import read_rows

_CUI, _LANGUAGE, _TERM, _SUPPRESS, _FIELDS = 0, 1, 14, 16, 18
_LONGEST_TERM = 200  # characters; longer names are descriptions that no note repeats


def read_vocabulary(path: Path) -> tuple[list[str], list[str]]:
    """The terms, and the CUI of each."""
    terms, cuis = [], []
    for cui, term in _mrconso(path) if suffix_of(path) == ".rrf" else _table(path):
        if len(term) <= _LONGEST_TERM:
            terms.append(term)
            cuis.append(cui)
    if not terms:
        raise InputError(f"{path} holds no usable term.")
    return terms, cuis


def _mrconso(path: Path) -> Iterator[tuple[str, str]]:
    with open_text(path) as lines:
        for number, line in enumerate(lines, 1):
            fields = line.split("|")
            if len(fields) < _FIELDS and line.strip():
                raise InputError(f"{path}, line {number}: it has {len(fields)} fields, but MRCONSO.RRF has {_FIELDS}.")
            if line.strip() and fields[_LANGUAGE] == "ENG" and fields[_SUPPRESS] == "N":
                yield fields[_CUI], fields[_TERM]


def _table(path: Path) -> Iterator[tuple[str, str]]:
    for number, (cui, term) in read_rows(path, [Column(("cui",)), Column(("term", "str", "name"))]):
        if not (cui and term and cui.strip() and term.strip()):
            raise InputError(f"{path}, row {number}: the cui or the term is empty.")
        yield cui.strip(), term.strip()
