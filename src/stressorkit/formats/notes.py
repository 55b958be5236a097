"""Reading notes: checked, joined where they were split, and handed on in parts."""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.columns import PATIENT_NAMES, Column, plain_name
from stressorkit.formats.dates import MISSING, DateReader
from stressorkit.formats.limits import LONGEST_NOTE, checked_text, shown_id
from stressorkit.formats.mention_table import NOTE_COLUMNS
from stressorkit.formats.sources import Inputs, Source
from stressorkit.formats.split_notes import SplitNotes
from stressorkit.keys import KeyTable, string_keys

_ID_NAMES = ("note_id", "document_id", "doc_id", "note_csn_id", "report_id", "id", "row_id")
_DATE_NAMES = (
    "date", "note_date", "chartdate", "charttime", "note_datetime", "contact_date", "date_of_service",
    "service_date", "encounter_date", "visit_date", "datetime",
)  # fmt: skip
_TEXT_NAMES = ("text", "note_text", "report_text", "document_text", "note_body", "body", "content", "note", "notes")
_LINE_NAMES = ("line", "line_number", "line_num", "line_no", "note_line")
_NOT_PLAIN_TEXT = re.compile(r"\s*(?:\{\\rtf|%PDF-|PK\x03\x04)")

# Parts start small, so that short jobs use every worker, and grow, so that long ones leave few files.
_FIRST_PART, _LARGEST_PART = 250_000, 4_000_000
_COST_OF_A_NOTE = 100  # in characters

Note = list[Any]  # id, patient, date, text, and then the kept cells


@dataclass(frozen=True, kw_only=True)
class NoteOptions:
    text_column: str | None = None
    id_column: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    date_format: str | None = None
    encoding: str = "utf-8"
    keep: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep", tuple(dict.fromkeys([self.keep] if isinstance(self.keep, str) else self.keep)))
        taken = {*map(plain_name, (*NOTE_COLUMNS, "characters", self.text_column or "text", "note_text"))}
        if clashes := [name for name in self.keep if plain_name(name) in taken]:
            raise InputError(
                f"'{clashes[0]}' cannot be kept: a run has its own ids and dates, and holds no whole text."
            )

    def inputs(self, paths: list[Path]) -> Inputs:
        keys, text = self.columns()[:3], self.columns()[3]
        return Inputs(paths, self.encoding, [*(replace(column, required=False) for column in keys), text])

    def columns(self) -> list[Column]:
        return [
            Column.named(self.id_column, _ID_NAMES, "--id-column"),
            Column.named(self.patient_column, PATIENT_NAMES, "--patient-column"),
            Column.named(self.date_column, _DATE_NAMES, "--date-column"),
            Column.named(self.text_column, _TEXT_NAMES, "--text-column", required=True),
            *(Column((name,)) for name in self.keep),
            Column(_LINE_NAMES, required=False),
            Column(("iserror",), required=False),
        ]


@dataclass
class Survey:
    """What a first pass over the input found."""

    notes: int = 0
    characters: int = 0
    in_error: int = 0  # rows that their source marks as entered in error


class NoteReader:
    def __init__(self, sources: Callable[[], Iterable[Source]], options: NoteOptions) -> None:
        self._sources, self.options = sources, options

    def survey(self, progress: Callable[[int], None] = lambda notes: None) -> Survey:
        """Read everything once, so that bad input is refused before any work is done or any output is written."""
        survey, seen = Survey(), KeyTable()
        for part in _in_parts(self._notes(survey)):
            rows = seen.add(string_keys(note[0] for _, _, note in part))
            if (repeats := np.flatnonzero(rows != survey.notes + np.arange(len(part)))).size:
                source, number, note = part[repeats[0]]
                raise InputError(
                    f"{_place(source, number)}: the note id {shown_id(note[0])} is repeated. Name a column of "
                    "unique ids with --id-column, or add a LINE column if the rows are pieces of one note."
                )
            survey.notes += len(part)
            survey.characters += sum(len(note[3]) for _, _, note in part)
            progress(survey.notes)
        return survey

    def parts(self) -> Iterator[pl.DataFrame]:
        """The notes in tables of a few megabytes, cut at the same places each time."""
        for part in _in_parts(self._notes(Survey())):
            yield self.table([note for _, _, note in part])

    def table(self, notes: list[Note]) -> pl.DataFrame:
        schema = NOTE_COLUMNS | dict.fromkeys(self.options.keep, pl.String())
        return pl.DataFrame(list(map(list, zip(*notes, strict=True))), schema, orient="col")

    def _notes(self, survey: Survey) -> Iterator[tuple[str, int, Note]]:
        with closing(SplitNotes()) as split:
            for source in self._sources():
                yield from self._notes_of(source, survey, split)
            for place, note in split.joined():
                note[3] = checked_text(note[3], f"{place}: note {shown_id(note[0])}")
                yield place, 0, note

    def _notes_of(self, source: Source, survey: Survey, split: SplitNotes) -> Iterator[tuple[str, int, Note]]:
        columns = (self.options if source.is_table else NoteOptions(keep=self.options.keep)).columns()
        dates = DateReader(self.options.date_format, lambda: (cells[2] for _, cells in source.rows(columns)))
        has_kept, ids_given = bool(self.options.keep), None
        for number, note in source.rows(columns):
            number *= source.is_table
            in_error, line = note.pop(), note.pop()
            if in_error and in_error.strip().removesuffix(".0") == "1":
                survey.in_error += 1
                continue
            place = partial(_place, source.name, number)
            note_id, patient, day, text = note[:4]
            ids_given = note_id is not None if ids_given is None else ids_given
            note_id = f"{source.stem}:{number}" if note_id is None and not ids_given else str(note_id or "").strip()
            if not note_id:
                raise InputError(
                    f"{place()}: the note id is empty. Fill it in, or name another column with --id-column."
                )
            text = str(text or "")
            if "\0" in text or _NOT_PLAIN_TEXT.match(text):
                raise InputError(
                    f"{place()}: the note is RTF, binary or UTF-16. Make it plain text, or use --encoding."
                )
            if len(text) > LONGEST_NOTE or not text.isascii():
                text = checked_text(text, f"{place()}: note {shown_id(note_id)}")
            patient = str(patient or "").strip()
            if not (note_id.isascii() and patient.isascii()):
                note_id, patient = (checked_text(one, place()) for one in (note_id, patient))
            note[:4] = (
                note_id,
                None if patient.lower() in MISSING else patient,
                (day and dates(day, place)) or None,
                text,
            )
            if has_kept:
                note[4:] = [(cell and str(cell).strip()) or None for cell in note[4:]]
            if line is not None and not ids_given:
                raise InputError(
                    f"{source.name} numbers its lines, but has no note id to join them by. Use --id-column."
                )
            if line is not None:
                split.add(place(), line if text else line or "0", note)
            else:
                yield source.name, number, note


def _place(source: str, number: int) -> str:
    return f"{source}, row {number}" if number else source


def _in_parts(notes: Iterable[tuple[str, int, Note]]) -> Iterator[list[tuple[str, int, Note]]]:
    part, size, limit = [], 0, _FIRST_PART
    for placed in notes:
        part.append(placed)
        size += len(placed[2][3]) + _COST_OF_A_NOTE
        if size >= limit:
            yield part
            part, size, limit = [], 0, min(limit + limit // 20, _LARGEST_PART)
    if part:
        yield part
