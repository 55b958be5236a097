"""The columns of the tables of notes and of mentions."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

NOTE_KEYS: dict[str, pl.DataType] = {"note_id": pl.String(), "patient_id": pl.String(), "date": pl.Date()}
NOTE_COLUMNS = NOTE_KEYS | {"text": pl.String()}
_LABELS = ("text", "category", "type", "assertion", "temporality", "cui", "cue", "section", "sentence")
_MENTION_FIELDS = {"start": pl.Int64(), "end": pl.Int64(), **dict.fromkeys(_LABELS, pl.String()), "score": pl.Float64()}
MENTION_COLUMNS = NOTE_KEYS | _MENTION_FIELDS


def mention_table(notes: pl.DataFrame, batches: Iterable[tuple[int, Mapping[str, list[Any]]]]) -> pl.DataFrame:
    """Join batches of mentions to their notes. Each is a count of notes, and columns whose ``note`` counts from 0."""
    rows: list[int] = []
    columns: dict[str, list[Any]] = {name: [] for name in _MENTION_FIELDS}
    done = 0
    for count, found in batches:
        rows += [done + note for note in found["note"]]
        for name, values in columns.items():
            values += found[name]
        done += count
    return notes[list(NOTE_KEYS)][pl.Series(rows, dtype=pl.UInt32)].hstack(pl.DataFrame(columns, _MENTION_FIELDS))
