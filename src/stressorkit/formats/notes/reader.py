"""Reading notes: checked, joined where they were split, and handed on in parts."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.ledger import Account
from stressorkit.formats.limits import MOST_MARKS, checked_text, shown_id
from stressorkit.formats.mention_table import NOTE_COLUMNS
from stressorkit.formats.notes.fhir import REPLACED, WITHDRAWN
from stressorkit.formats.notes.inputs import FILE_ID, NOT_TEXT_PROBLEM, START_OF_A_FILE, Inputs
from stressorkit.formats.notes.lines import SplitNotes
from stressorkit.formats.notes.options import IN_ERROR, LINE, VERSION, NoteOptions
from stressorkit.formats.notes.shown import shown_texts
from stressorkit.formats.table.columns import covariate
from stressorkit.formats.table.frames import frame_sheet
from stressorkit.formats.table.reader import Batch, Table, place_of
from stressorkit.formats.table.sheet import ROW, Sheet
from stressorkit.keys import KeyTable

ENTERED_IN_ERROR = "entered in error"

# Parts start small, so that short jobs use every worker, and grow, so that long ones leave few files.
_FIRST_PART = 250_000
_LARGEST_PART = 4_000_000
_COST_OF_A_NOTE = 100  # in bytes
_WITHDRAWALS = dict.fromkeys((WITHDRAWN, "true", "y", "yes"), ENTERED_IN_ERROR) | {REPLACED: "replaced by another note"}


@dataclass
class Survey:
    """What a first pass over the input found."""

    notes: int = 0
    characters: int = 0
    has_made_ids: bool = False  # whether some note has its file's name or its row's number for an id
    has_versions: bool = False
    continued: list[str] = field(default_factory=list)  # the ids of notes whose first line is not there
    withdrawn: list[str] = field(default_factory=list)  # the ids of notes that were entered in error or replaced


class NoteReader:
    def __init__(self, sheets: Callable[[Account], Iterable[Sheet]], options: NoteOptions) -> None:
        self.options = options
        self._table = Table("notes", sheets, options.wanted(), options.date_format)
        self._schema = NOTE_COLUMNS | {covariate(name): pl.String() for name in options.keep}

    @classmethod
    def of(cls, inputs: Inputs) -> "NoteReader":
        return cls(inputs.sheets, inputs.options)

    @property
    def account(self) -> Account:
        return self._table.account

    def survey(self, progress: Callable[[int], None] = lambda notes: None) -> Survey:
        """Read everything once, so that bad input is refused before any work is done or any output is written."""
        survey = Survey()
        seen = KeyTable()
        for name, notes in self._notes(survey):
            rows = seen.add(notes["note_id"].hash().to_numpy(writable=True))
            if (repeats := np.flatnonzero(rows != survey.notes + np.arange(len(notes)))).size:
                row, note_id = notes.select(ROW, "note_id").row(repeats[0])
                raise InputError(
                    f"{place_of(name, row)}: the note id {shown_id(note_id)} is repeated. Name a column of "
                    "unique ids with --id-column, or add a LINE column if the rows are pieces of one note."
                )
            survey.notes += len(notes)
            survey.characters += int(notes["text"].str.len_bytes().cast(pl.Int64).sum())
            progress(survey.notes)
        return survey

    def parts(self) -> Iterator[pl.DataFrame]:
        """The notes in tables of a few megabytes, cut at the same places each time."""
        return in_parts(self.batches())

    def batches(self) -> Iterator[pl.DataFrame]:
        """The notes in tables of any size."""
        for _, notes in self._notes(Survey()):
            text = notes["text"] if self.options.as_written else shown_texts(notes["text"])
            yield self._named(notes.drop(ROW).with_columns(text))

    def no_notes(self) -> pl.DataFrame:
        """A part that has only the columns."""
        return self._named(pl.DataFrame(schema=self._schema))

    def _named(self, notes: pl.DataFrame) -> pl.DataFrame:
        return notes.rename({covariate(name): name for name in self.options.keep})

    def _notes(self, survey: Survey) -> Iterator[tuple[str, pl.DataFrame]]:
        """Each table of notes, with ``ROW`` and the name of its source."""
        with closing(SplitNotes(self._schema, self.account, as_written=self.options.as_written)) as split:
            for batch in self._table.batches():
                batch = self._checked(self._with_ids(batch, survey), survey)
                if _is_split(batch.sheet):
                    split.add(batch)
                    survey.has_versions |= VERSION in batch.sheet.columns
                else:
                    yield batch.sheet.name, self._counted(batch.rows.select(ROW, *self._schema), batch.sheet.name)
            for notes in split.joined():
                name = "The joined lines"
                yield name, self._counted(notes.select(pl.lit(0).alias(ROW), pl.all()), name)
            survey.continued = split.continued

    def _with_ids(self, batch: Batch, survey: Survey) -> Batch:
        rows, sheet = batch
        if FILE_ID in rows.columns:
            rows = rows.with_columns(note_id=FILE_ID)
            survey.has_made_ids = True
        elif "note_id" not in sheet.columns and len(rows):
            if LINE in sheet.columns:
                raise InputError(
                    f"{sheet.name} numbers its lines, but has no note id to join them by. Use --id-column."
                )
            rows = rows.with_columns(note_id=f"{sheet.stem}:" + pl.col(ROW).cast(pl.String))
            survey.has_made_ids = True
        if self.options.as_written:
            rows = rows.with_columns(date=pl.lit(None, pl.Date))
        return Batch(rows.with_columns(pl.col("text").fill_null("")), sheet)

    def _checked(self, batch: Batch, survey: Survey) -> Batch:
        """The rows that their source has not withdrawn."""
        rows = batch.rows
        if rows[IN_ERROR].count():
            reasons = (
                rows[IN_ERROR]
                .str.to_lowercase()
                .str.strip_suffix(".0")
                .replace_strict(_WITHDRAWALS, default=None, return_dtype=pl.String)
            )
            for reason, count in reasons.drop_nulls().value_counts().iter_rows():
                self.account.leave_out(reason, count)
            survey.withdrawn += rows["note_id"].filter(reasons.is_not_null()).drop_nulls().to_list()
            batch = Batch(rows.filter(reasons.is_null()), batch.sheet)
        batch.refuse(
            pl.col("note_id").is_null(), "the note id is empty. Fill it in, or name another column with --id-column."
        )
        batch.refuse(
            pl.col("text").str.contains("\0", literal=True) | pl.col("text").str.contains(START_OF_A_FILE),
            NOT_TEXT_PROBLEM,
        )
        return batch

    def _counted(self, notes: pl.DataFrame, name: str) -> pl.DataFrame:
        for row, note_id, text in (
            notes.filter(pl.col("text").str.len_bytes() > MOST_MARKS).select(ROW, "note_id", "text").iter_rows()
        ):
            checked_text(text, f"{place_of(name, row)}: note {shown_id(note_id)}")
        self.account.note("notes without a patient", notes["patient_id"].null_count())
        self.account.note("notes without a date", notes["date"].null_count())
        return notes


def _is_split(sheet: Sheet) -> bool:
    has_versions = sheet.columns.get(VERSION, sheet.columns.get("note_id")) != sheet.columns.get("note_id")
    return LINE in sheet.columns or has_versions


def in_parts(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Tables of notes, cut anew into the parts that are annotated and stored."""
    held: list[pl.DataFrame] = []
    limit = room = _FIRST_PART
    for notes in batches:
        ends = np.cumsum(notes["text"].str.len_bytes().to_numpy() + _COST_OF_A_NOTE, dtype=np.int64)
        first = done = 0
        while (last := int(np.searchsorted(ends, done + room))) < len(notes):
            yield pl.concat([*held, notes[first : last + 1]], rechunk=True)
            held = []
            first = last + 1
            done = int(ends[last])
            limit = room = min(limit + limit // 20, _LARGEST_PART)
        if first < len(notes):
            held.append(notes[first:])
            room -= int(ends[-1]) - done
    if held:
        yield pl.concat(held, rechunk=True)


def digests_of(notes: pl.DataFrame) -> pl.Series:
    """A checksum of all that was read of each note, which is the same in every version and on every machine."""
    cells = pl.concat_str(pl.all().cast(pl.String).fill_null(""), separator="\x1f").cast(pl.Binary)
    return pl.Series("digest", list(map(zlib.crc32, notes.select(cells).to_series().to_list())), pl.UInt32)


def notes_of_sheet(sheet: Sheet, options: NoteOptions) -> Iterator[pl.DataFrame]:
    """The checked notes of a table that is in memory, in at least one part."""
    reader = NoteReader(lambda account: [sheet], options)
    reader.survey()
    yield reader.no_notes()
    yield from reader.batches()


def notes_of_frame(frame: Any, options: NoteOptions) -> pl.DataFrame:
    """Those of a pandas, Polars or Arrow table."""
    return pl.concat(notes_of_sheet(frame_sheet(frame, options.wanted()), options))
