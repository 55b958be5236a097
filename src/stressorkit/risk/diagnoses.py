"""The titles of diagnoses, and the groups that ICD-9-CM and ICD-10-CM share.

The groups are those of AHRQ's Clinical Classifications Software. ``scripts/diagnosis_table.py`` builds the table.
"""

import functools
import gzip
from importlib.resources import files
from typing import NamedTuple

from stressorkit.formats.codes import DIAGNOSIS

GROUP = f"{DIAGNOSIS}/CCS/"  # and its number make the code of a group
MOOD, SUBSTANCE = 657, 661
MENTAL_HEALTH = (*range(650, 664), 670)
_CATEGORY_LENGTH = 3


class Diagnosis(NamedTuple):
    """A code's CCS group, if it has one, and its title."""

    group: int | None
    title: str


@functools.cache
def known_diagnoses() -> dict[str, Diagnosis]:
    """By our form of the code."""
    content = gzip.decompress(files(__package__).joinpath("diagnoses.tsv.gz").read_bytes())
    rows = (line.split("\t") for line in content.decode().split("\n")[1:])
    return {f"{DIAGNOSIS}/{code}": Diagnosis(int(group) if group else None, title) for code, group, title in rows}


def _lineage(code: str) -> list[Diagnosis]:
    """What the table has of an ICD code and the categories above it, the nearest first. So new codes are known too."""
    if not code.startswith(f"{DIAGNOSIS}/ICD"):
        return []
    shortest = code.rindex("/") + 1 + _CATEGORY_LENGTH
    starts = (code[:length] for length in range(len(code), shortest - 1, -1))
    known = known_diagnoses()
    return [known[start] for start in starts if start in known]


def ccs_group(code: str) -> int | None:
    """
    >>> ccs_group("dx/ICD9/311"), ccs_group("dx/ICD10/F32A"), ccs_group("drug/lithium")
    (657, 657, None)
    """
    lineage = _lineage(code)
    return lineage[0].group if lineage else None


@functools.lru_cache(500_000)
def grouped(code: str) -> str:
    """The code of a diagnosis's group. Any other code stays as it is."""
    group = ccs_group(code)
    return f"{GROUP}{group}" if group else code


def title_of(code: str) -> str | None:
    """Of an ICD code or a group."""
    lineage = [known_diagnoses()[code]] if code.startswith(GROUP) and code in known_diagnoses() else _lineage(code)
    return next((entry.title for entry in lineage if entry.title), None)
