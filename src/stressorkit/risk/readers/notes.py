"""A data set's notes: their text, and the concepts found in them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.formats import codes
from stressorkit.formats.exports import cui_counts
from stressorkit.formats.ledger import Account, entered, unrecorded
from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader
from stressorkit.formats.table.columns import PATIENT, Kind, Wanted, required
from stressorkit.formats.table.reader import Table
from stressorkit.mention import POSITIVE
from stressorkit.risk.baselines import CSSRS, PHQ9_ITEM_9
from stressorkit.risk.readers.dataset import EventCoder, EventTable, Roster, check_placed
from stressorkit.risk.readers.tables import Folder, batches_of
from stressorkit.risk.records import EARLIEST, LATEST, Events, Rows, patient_days
from stressorkit.risk.visits import merged_spans
from stressorkit.schema import Schema
from stressorkit.timeline.history import answer_history
from stressorkit.timeline.screens import screen_answers
from stressorkit.timeline.timeline import Timeline

_DAY = pl.col("date").cast(pl.Int32)


def notes_in(folder: Folder, name: str) -> Callable[[Roster], Iterator[pl.DataFrame]] | None:
    """What reads the notes of a table, if it has any."""
    inputs = Inputs.find(folder.files(name), NoteOptions(date_format=folder.date_format))
    with unrecorded():
        reader = NoteReader.of(inputs)
    checked = cache(reader.survey)

    def parts(roster: Roster) -> Iterator[pl.DataFrame]:
        checked()
        entered(reader.account)
        for part in reader.parts():
            yield roster.placed(part, "date", reader.account)[0].drop("patient")
        reader.account.noted = {}  # such notes were left out
        check_placed(reader.account)

    return parts if next(reader.parts(), None) is not None else None


def mention_events(mentions: pl.DataFrame, schema: Schema) -> pl.DataFrame:
    """The positive CUIs and stressor types of some notes, as events."""
    cuis = cui_counts(mentions).select(
        "patient_id", event_day=_DAY, code=f"{codes.CUI}/" + pl.col("cui"), value="count"
    )
    type_codes = [(*kind, f"{codes.STRESSOR}/{name}") for kind, name in schema.exposures().items()]
    coded = mentions.filter(assertion=POSITIVE).join(
        pl.DataFrame(type_codes, ["category", "type", "code"], orient="row"),
        on=["category", "type"],
        maintain_order="left",
    )
    types = coded.select("patient_id", event_day=_DAY, code="code", value=pl.lit(1, pl.Int64))
    return pl.concat([cuis, types])


def answer_events(timeline: Timeline) -> pl.DataFrame:
    """The changes in each chart's answers, as events."""
    history = answer_history(timeline.only(pl.col("date").is_not_null() & pl.col("patient_id").is_not_null()))
    return history.select("patient_id", event_day=_DAY, code="answer/" + pl.col("name"), value="value")


def exported_events(path: Path, date_format: str | None) -> EventTable:
    """From a run's export of CUIs."""
    columns = {"patient_id": PATIENT, "event_day": required("date", kind=Kind.DATE), "cui": required("cui")}
    wanted = Wanted(columns | {"value": required("count", kind=Kind.NUMBER)})
    table = Table.in_files("concepts of notes", [path], wanted, date_format)
    return EventTable(
        table.account, (rows.with_columns(code=f"{codes.CUI}/" + pl.col("cui")) for rows in batches_of(table))
    )


def events_found(name: str, source: str, parts: Iterable[pl.DataFrame]) -> EventTable:
    """Events that were found in notes, with an account of their own."""
    account = entered(Account(name, {source: {}}))

    def counted() -> Iterator[pl.DataFrame]:
        for part in parts:
            account.read += len(part)
            yield part

    return EventTable(account, counted())


def _as_written(code: str, before_icd10: bool) -> str:
    """The codes that come from notes are already in our form."""
    return code


def concepts_of(table: EventTable, roster: Roster) -> Events:
    """What was found in notes as sorted events; a table that loses too many rows is refused."""
    coder = EventCoder(_as_written)
    for rows in table.batches:
        table.account.leave_out("without a code", rows["code"].null_count())
        coder.add(roster.placed(rows.drop_nulls("code"), "event_day", table.account)[0])
    check_placed(table.account)
    return coder.events()


def screen_events(found: AnnotatedNotes) -> pl.DataFrame:
    """The answers that some notes give for their own day to item 9 of the PHQ and to the C-SSRS."""
    notes = found.notes.select("patient_id", "date", note="note_id")
    answers = screen_answers(found.screens.rename({"note_id": "note"}), notes).join(notes, on="note")
    return pl.concat(
        answers.select("patient_id", event_day=_DAY, code=pl.lit(code), value=column).drop_nulls()
        for code, column in ((PHQ9_ITEM_9, "phq9_item9"), (CSSRS, "cssrs"))
    )


def screens_of_notes(parts: Iterable[pl.DataFrame], roster: Roster) -> Events:
    """The answers to screens as sorted events, without those of unknown patients."""
    coder = EventCoder(_as_written)
    for rows in parts:
        coder.add(rows.with_columns(patient=roster.numbers(rows["patient_id"])).drop_nulls("patient"))
    return coder.events()


@dataclass(frozen=True)
class NoteWindows:
    """The times in which notes can matter to some rows. In a large data set, most notes lie outside them."""

    starts: Array
    ends: Array
    roster: Roster

    @classmethod
    def before(cls, rows: Rows, days: int | None, roster: Roster) -> "NoteWindows":
        """From so many days before each row's care began to its day; with None, all of its patient's time."""
        starts = patient_days(rows.patient, EARLIEST if days is None else rows.start - days)
        ends = patient_days(rows.patient, LATEST if days is None else rows.day)
        order = np.argsort(starts)
        return cls(*merged_spans(starts[order], ends[order], 0), roster)

    def filter(self, notes: pl.DataFrame) -> pl.DataFrame:
        """The dated notes of known patients that lie in a window."""
        notes = notes.filter(self.roster.numbers(notes["patient_id"]).is_not_null(), pl.col("date").is_not_null())
        written = _patient_days_of(notes, self.roster)
        has_begun = np.searchsorted(self.starts, written, side="right")
        return notes.filter(has_begun > np.searchsorted(self.ends, written))


def _patient_days_of(notes: pl.DataFrame, roster: Roster) -> Array:
    return patient_days(roster.numbers(notes["patient_id"]).to_numpy(), notes["date"].cast(pl.Int32).to_numpy())


def texts_of(parts: Iterable[pl.DataFrame], roster: Roster) -> pl.DataFrame:
    """Dated notes of known patients, in order."""
    return pl.concat(part.select("text", patient_day=_patient_days_of(part, roster)) for part in parts).sort(
        "patient_day", "text"
    )
