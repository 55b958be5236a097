"""The rows of ``patterns/instruments.tsv``: the screening instruments whose results are read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from stressorkit.errors import InputError
from stressorkit.formats.phrases import expand

TOTAL = "total"
OPENING = "opening"  # the words of the item by which a form is known that does not name its instrument
INSTRUMENT_COLUMNS = ["instrument", "item", "words"]


@dataclass(frozen=True)
class InstrumentItem:
    instrument: str
    item: str
    phrases: list[str]  # key words of the item; for the total, the instrument's names
    values: range | None  # None where there is no number to read
    value_of_answer: dict[str, int]
    loinc: str | None

    @classmethod
    def of_row(cls, row: Mapping[str, str]) -> "InstrumentItem":
        """Check and convert one row."""
        if not (row["instrument"] and row["item"]):
            raise InputError("the instrument or the item is empty.")
        bounds = [row.get("lowest", ""), row.get("highest", "")]
        if any(bounds) and not all(bound.isdecimal() for bound in bounds):
            raise InputError("lowest and highest must both be whole numbers, or both be empty.")
        answers = [
            re.fullmatch(r"\s*(.+?)\s*=\s*(\d+)\s*", written)
            for written in row.get("answers", "").split(";")
            if written
        ]
        if not all(answers):
            raise InputError("answers must look like 'never=0; often=1'.")
        return cls(
            instrument=row["instrument"],
            item=row["item"].lower() if row["item"].lower() in (TOTAL, OPENING) else row["item"],
            phrases=expand(row["words"].lower(), ()),
            values=range(int(bounds[0]), int(bounds[1]) + 1) if any(bounds) else None,
            value_of_answer={answer[1].lower(): int(answer[2]) for answer in answers if answer},
            loinc=row.get("loinc") or None,
        )
