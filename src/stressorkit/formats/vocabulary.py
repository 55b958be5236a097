"""A user's vocabulary: MRCONSO.RRF, or a table of ``cui`` and ``term``."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import open_lines, suffix_of
from stressorkit.formats.ledger import Account, entered
from stressorkit.formats.table.columns import Wanted, required
from stressorkit.formats.table.reader import Table

_CUI, _LANGUAGE, _TERM, _SUPPRESS, _FIELDS = 0, 1, 14, 16, 18
_OF_PREFERRED_NAME = {2: "P", 4: "PF", 6: "Y"}  # TS, STT and ISPREF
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
    """A term that several concepts share belongs to the first, so preferred names come before synonyms."""
    account = entered(Account("vocabulary", {str(path): {}}))
    synonyms = []
    with open_lines(path) as lines:
        for number, line in enumerate(lines, 1):
            fields = line.split("|")
            account.read += 1
            if len(fields) < _FIELDS and line.strip():
                raise InputError(f"{path}, line {number}: it has {len(fields)} fields, but MRCONSO.RRF has {_FIELDS}.")
            if not line.strip() or fields[_LANGUAGE] != "ENG" or fields[_SUPPRESS] != "N":
                account.leave_out("empty, suppressed or not in English", 1)
            elif all(fields[at] == flag for at, flag in _OF_PREFERRED_NAME.items()):
                yield fields[_CUI], fields[_TERM]
            else:
                synonyms.append((fields[_CUI], fields[_TERM]))
    yield from synonyms


def _table(path: Path) -> Iterator[tuple[str, str]]:
    wanted = Wanted({"cui": required("cui"), "term": required("term", "str", "name")})
    for batch in Table.in_files("vocabulary", [path], wanted).batches():
        batch.refuse(pl.col("cui").is_null() | pl.col("term").is_null(), "the cui or the term is empty.")
        yield from batch.rows.select("cui", "term").iter_rows()
