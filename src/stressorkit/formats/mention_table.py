"""The columns of the tables of notes, mentions and screens."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import polars as pl

from stressorkit.errors import InputError
from stressorkit.mention import FIXED_FIELDS, MENTION_ID, Mention, MentionColumns
from stressorkit.schema import Schema

NOTE_KEYS: dict[str, pl.DataType] = {"note_id": pl.String(), "patient_id": pl.String(), "date": pl.Date()}
NOTE_COLUMNS = NOTE_KEYS | {"text": pl.String()}
_NUMBERS = {"start": pl.Int64(), "end": pl.Int64(), "score": pl.Float64(), "assertion_score": pl.Float64()}
SCREEN_COLUMNS = NOTE_KEYS | {
    **dict.fromkeys(("instrument", "item", "answer"), pl.String()),
    "value": pl.Int64(),
    "loinc": pl.String(),
    "start": pl.Int64(),
    "end": pl.Int64(),
}


class Findings(NamedTuple):
    """What was found in a table of notes."""

    mentions: pl.DataFrame
    screens: pl.DataFrame


class AnnotatedNotes(NamedTuple):
    """Some notes, without their text, and all that was found in them."""

    notes: pl.DataFrame
    mentions: pl.DataFrame
    screens: pl.DataFrame


def mention_columns(schema: Schema) -> dict[str, pl.DataType]:
    """The name and type of each column of a table of mentions."""
    numbers = _NUMBERS | {
        name: pl.Int64() for name, detail in schema.details.items() if detail.kind in ("count", "age")
    }
    return NOTE_KEYS | {name: numbers.get(name, pl.String()) for name in (*FIXED_FIELDS, *schema.extra_columns)}


def findings_of(notes: pl.DataFrame, batches: Sequence[MentionColumns], schema: Schema) -> Findings:
    """Join what was found in successive batches to their notes."""
    return Findings(_mention_table(notes, batches, schema), _screen_table(notes, batches))


def with_kept(mentions: pl.DataFrame, notes: pl.DataFrame) -> pl.DataFrame:
    """The mentions, each with the further columns of its note."""
    kept = [name for name in notes.columns if name not in NOTE_COLUMNS]
    if clashes := set(kept).intersection(mentions.columns):
        raise InputError(f"'{min(clashes)}' cannot be kept, since mentions have a column of that name. Rename it.")
    return mentions.join(notes.select("note_id", *kept), on="note_id", maintain_order="left") if kept else mentions


def _screen_table(notes: pl.DataFrame, batches: Sequence[MentionColumns]) -> pl.DataFrame:
    offsets = itertools.accumulate((batch.note_count for batch in batches), initial=0)
    placed = [
        (done + note, screen) for done, batch in zip(offsets, batches, strict=False) for note, screen in batch.screens
    ]
    keys = notes["note_id", "patient_id"][pl.Series([row for row, _ in placed], dtype=pl.UInt32)]
    types = {name: kind for name, kind in SCREEN_COLUMNS.items() if name not in keys.columns}
    return keys.hstack(pl.DataFrame({name: [getattr(screen, name) for _, screen in placed] for name in types}, types))


def _mention_table(notes: pl.DataFrame, batches: Sequence[MentionColumns], schema: Schema) -> pl.DataFrame:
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
        fields = {name: row[name] for name in FIXED_FIELDS if name in row}
        yield row["note_id"], Mention(**fields, details=details)
