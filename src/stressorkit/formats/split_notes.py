"""Notes that an export cut into numbered rows, as Epic Clarity does."""

import itertools
import json
import sqlite3
from collections.abc import Iterator
from datetime import date
from typing import Any

from stressorkit.errors import InputError
from stressorkit.formats.limits import shown_id


class SplitNotes:
    """Collects rows in any order. SQLite spills them to a private file that vanishes with the process."""

    def __init__(self) -> None:
        self._store = sqlite3.connect("")
        self._store.execute(
            "CREATE TABLE line (note TEXT, number INTEGER, place TEXT, cells TEXT, UNIQUE (note, number))"
        )

    def add(self, place: str, line: str | None, note: list[Any]) -> None:
        """``note`` is the row's id, patient, date, text and kept cells."""
        number = (line or "").strip().removesuffix(".0")
        if not (number.isdecimal() and len(number) < 10):
            raise InputError(f"{place}: the line number is missing or not a whole number.")
        try:
            row = (note[0], int(number), place, json.dumps(note, default=date.isoformat))
            self._store.execute("INSERT INTO line VALUES (?, ?, ?, ?)", row)
        except sqlite3.IntegrityError:
            raise InputError(
                f"{place}: line {number} of note {shown_id(note[0])} is repeated. Remove one of the rows."
            ) from None
        except sqlite3.OperationalError as error:
            raise OSError(f"joining split notes needs room in the temporary folder ({error})") from None

    def joined(self) -> Iterator[tuple[str, list[Any]]]:
        """Each note, with the place of its first line. Lines are joined as they are, with nothing between them."""
        lines = self._store.execute("SELECT note, place, cells FROM line ORDER BY note, number")
        for _, group in itertools.groupby(lines, key=lambda line: line[0]):
            places, rows = zip(*((place, json.loads(cells)) for _, place, cells in group), strict=True)
            columns = list(zip(*rows, strict=True))
            if len(set(filter(None, columns[1]))) > 1:
                raise InputError(f"{places[0]}: the lines of note {shown_id(rows[0][0])} name different patients.")
            note = [next(filter(None, cells), None) for cells in columns]
            note[2], note[3] = note[2] and date.fromisoformat(note[2]), "".join(columns[3])
            yield places[0], note

    def close(self) -> None:
        self._store.close()
