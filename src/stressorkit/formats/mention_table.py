"""The columns of the tables of notes and of mentions."""

from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl

from stressorkit.mention import FIXED_FIELDS, MENTION_ID, Mention, MentionColumns
from stressorkit.schema import Schema

NOTE_KEYS: dict[str, pl.DataType] = {"note_id": pl.String(), "patient_id": pl.String(), "date": pl.Date()}
NOTE_COLUMNS = NOTE_KEYS | {"text": pl.String()}
_NUMBERS = {"start": pl.Int64(), "end": pl.Int64(), "score": pl.Float64()}


def mention_columns(schema: Schema) -> dict[str, pl.DataType]:
    """The name and type of each column of a table of mentions."""
    return NOTE_KEYS | {name: _NUMBERS.get(name, pl.String()) for name in (*FIXED_FIELDS, *schema.extra_columns)}


def mention_table(notes: pl.DataFrame, batches: Iterable[MentionColumns], schema: Schema) -> pl.DataFrame:
    """Join the mentions of successive batches to their notes."""
    types = {name: kind for name, kind in mention_columns(schema).items() if name not in NOTE_KEYS}
    columns: dict[str, list[Any]] = {name: [] for name in types}
    note_rows: list[int] = []
    done = 0
    for batch in batches:
        note_rows += [done + note for note in batch.notes]
        done += batch.note_count
        for name, values in (batch.fields | batch.details).items():
            columns[name] += values
    table = notes[list(NOTE_KEYS)][pl.Series(note_rows, dtype=pl.UInt32)].hstack(pl.DataFrame(columns, types))
    if not schema.links:
        return table
    # Within a table, an id must tell the note too.
    return table.with_columns(pl.format("{}:{}", "note_id", name).alias(name) for name in (MENTION_ID, *schema.links))


def mentions_in(table: pl.DataFrame, schema: Schema) -> Iterator[tuple[str, Mention]]:
    """Each row of a table of mentions, with its note's id, which is taken off the mention's own ids again."""
    if schema.links:
        table = table.with_columns(pl.col(MENTION_ID, *schema.links).str.strip_prefix(pl.col("note_id") + ":"))
    for row in table.iter_rows(named=True):
        details = {name: row[name] for name in schema.extra_columns}
        yield row["note_id"], Mention(**{name: row[name] for name in FIXED_FIELDS}, details=details)
