"""Bringing a finished run up to date.

All that changes is first written to a folder inside the run. Its record comes last, and only then do its files move
into place. So a killed update leaves either the old run, or one that the next command can finish.
"""

import itertools
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import STDIN, fingerprint
from stressorkit.formats.ledger import Account, entered
from stressorkit.formats.limits import shown_id
from stressorkit.formats.mention_table import NOTE_KEYS
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader, Survey
from stressorkit.formats.notes.inputs import RUN_FILE
from stressorkit.formats.notes.reader import digests_of, in_parts
from stressorkit.formats.runs.folder import (
    MENTIONS,
    NOTES,
    ORIGINS,
    SCREENS,
    STAGE,
    TABLES,
    RunFolder,
    files_of_input,
    is_run,
    part_path,
)
from stressorkit.formats.runs.texts import deliveries_of, present_files
from stressorkit.formats.runs.writer import Engine, PartWriter, key_of, recorded_inputs, write_part, write_record

FOR_GOOD = 2**32 - 1  # in place of the delivery that withdrew a note: one that is replaced never comes back


@dataclass
class Changes:
    """What an update does to a run's notes."""

    added: int = 0
    amended: int = 0
    withdrawn: int = 0
    characters: int = 0  # that are to be annotated


@dataclass
class _Delivery:
    """Files that are read together: the new ones, or those of an earlier command of which one has changed."""

    number: int
    inputs: Inputs
    recorded: list[dict[str, Any]]
    reader: NoteReader = field(init=False)
    survey: Survey = field(init=False)
    notes: pl.DataFrame = field(init=False)  # the keys, digest and characters of each that it holds

    def read(self) -> None:
        self.reader = NoteReader.of(self.inputs)
        self.survey = self.reader.survey()
        self.notes = pl.concat(map(self._summary, itertools.chain([self.reader.no_notes()], self.reader.batches())))

    def withdrawals(self) -> pl.DataFrame:
        """A replaced note may be in any delivery."""
        return _withdrawals(dict.fromkeys(self.survey.withdrawn, self.number) | withdrawn_for_good(self.inputs))

    def _summary(self, notes: pl.DataFrame) -> pl.DataFrame:
        columns = digests_of(notes), pl.col("text").str.len_bytes().alias("characters")
        return notes.select(*NOTE_KEYS, *columns, delivery=pl.lit(self.number, pl.UInt32))


class Update:
    """Making one reads and checks the inputs, and changes nothing."""

    def __init__(self, folder: RunFolder, paths: Sequence[Path], options: NoteOptions) -> None:
        self._folder = folder
        self._deliveries = [*self._changed(options), *self._new(paths, options)]
        for delivery in self._deliveries:
            delivery.read()
        self.changes = Changes()
        self._wanted = pl.DataFrame(schema={"note_id": pl.String, "delivery": pl.UInt32})
        self._dropped = pl.Series("note_id", [], pl.String)
        # An old file that is read again must not bring back a note that a later one withdrew.
        self._withdrawals = _withdrawals(folder.record["withdrawn"])
        if self._deliveries:
            self._compare(folder.scan(ORIGINS).filter("is_current").select("note_id", "digest", "delivery").collect())

    def _changed(self, options: NoteOptions) -> Iterator[_Delivery]:
        for number, recorded in deliveries_of(self._folder.record).items():
            inputs = present_files(recorded, options)
            digests = {file: digest for source in recorded for file, digest in files_of_input(source).items()}
            if any(fingerprint(file) != digests[file] for file in inputs.files()):
                yield _Delivery(number, inputs, recorded_inputs(inputs, number))

    def _new(self, paths: Sequence[Path], options: NoteOptions) -> Iterator[_Delivery]:
        record = self._folder.record
        known = {file.resolve() for source in record["inputs"] for file in files_of_input(source) if file != STDIN}
        inputs = Inputs.find(paths, options, known)
        if inputs.files():
            number = len(record["ledger"])
            recorded = recorded_inputs(inputs, number)
            self._check_not_moved(recorded)
            yield _Delivery(number, inputs, recorded)
        else:
            entered(Account("new notes", skipped=list(map(str, inputs.skipped))))

    def _check_not_moved(self, recorded: list[dict[str, Any]]) -> None:
        """Ids may be made from a file's name, and then its notes would count twice."""
        new = {digest for source in recorded for digest in source["files"].values()}
        for source in self._folder.record["inputs"]:
            for file, digest in files_of_input(source).items():
                if digest in new and file != STDIN and not file.exists():
                    raise InputError(f"{file}, which the run has read, was moved or renamed. Put it back there.")

    def _compare(self, held: pl.DataFrame) -> None:
        """Of a note's versions, that of the latest delivery counts."""
        read = pl.concat(delivery.notes for delivery in self._deliveries)
        if len(shared := read.filter(pl.col("patient_id").drop_nulls().n_unique().over("note_id") > 1)):
            self._refuse_other_patient(shared["note_id"][0])
        withdrawals = pl.concat([self._withdrawals, *(delivery.withdrawals() for delivery in self._deliveries)])
        withdrawals = withdrawals.group_by("note_id").max()
        is_withdrawn = (pl.col("withdrawn_by") > pl.col("delivery")).fill_null(False)
        read = read.unique("note_id", keep="last", maintain_order=True)
        read = read.join(withdrawals, on="note_id", how="left", maintain_order="left").filter(~is_withdrawn)
        both = read.join(held, on="note_id", how="left", suffix="_held", maintain_order="left")
        new = both.filter(pl.col("digest_held").is_null())
        amended = self._amendments(both.filter(pl.col("digest") != pl.col("digest_held")))

        unread = held.join(read, on="note_id", how="anti").join(withdrawals, on="note_id", how="left")
        is_gone = (pl.col("withdrawn_by") >= pl.col("delivery")).fill_null(False)
        self._check_none_vanished(unread.filter(~is_gone))
        self._withdrawals = withdrawals
        self._wanted = pl.concat([new, amended]).select("note_id", "delivery")
        self._dropped = pl.concat([amended["note_id"], unread.filter(is_gone)["note_id"]])
        characters = int(pl.concat([new, amended])["characters"].cast(pl.Int64).sum())
        self.changes = Changes(len(new), len(amended), len(self._dropped) - len(amended), characters)

    def _amendments(self, differing: pl.DataFrame) -> pl.DataFrame:
        """Of the notes that differ from those held under their ids, the ones that replace them."""
        if differing.is_empty():
            return differing
        held = self._folder.scan(NOTES).select(*NOTE_KEYS).collect()
        compared = differing.join(held, on="note_id", suffix="_held", maintain_order="left")
        from_elsewhere = compared.filter(pl.col("delivery") != pl.col("delivery_held"))
        for delivery in self._deliveries:
            self._check_same_notes(from_elsewhere.filter(delivery=delivery.number), delivery.survey)
        # In Epic, a contact without text only signs a note, and an older version may be exported later.
        with_versions = [delivery.number for delivery in self._deliveries if delivery.survey.has_versions]
        is_stale = (pl.col("characters") == 0) | (pl.col("date") < pl.col("date_held")).fill_null(False)
        is_later = (pl.col("delivery") > pl.col("delivery_held")) & ~(
            pl.col("delivery").is_in(with_versions) & is_stale
        )
        return compared.filter(is_later | (pl.col("delivery") == pl.col("delivery_held"))).select(differing.columns)

    def _check_same_notes(self, notes: pl.DataFrame, survey: Survey) -> None:
        """Where ids start again with each export, a new note would take the place of another."""
        if len(notes) and survey.has_made_ids:
            raise InputError(
                f"A file's name gives the id {shown_id(notes['note_id'][0])}, which another file's note has in the run "
                f"{self._folder.path}. Rename the new file or, to amend a note, change its own file."
            )
        if len(moved := notes.filter(pl.col("patient_id") != pl.col("patient_id_held"))):
            self._refuse_other_patient(moved["note_id"][0])
        if len(rests := notes.filter(pl.col("note_id").is_in(survey.continued))):
            raise InputError(
                f"The lines of note {shown_id(rests['note_id'][0])} go on from a file that the run has read. "
                "Put all of its lines in the new file, or annotate both files into a new folder."
            )

    def _refuse_other_patient(self, note_id: str) -> None:
        raise InputError(
            f"The note {shown_id(note_id)} is of another patient in another file of the run {self._folder.path}, "
            "so it cannot be an amendment. Give new notes ids of their own, or annotate into a new folder."
        )

    def _check_none_vanished(self, unread: pl.DataFrame) -> None:
        if len(vanished := unread.filter(pl.col("delivery").is_in([delivery.number for delivery in self._deliveries]))):
            raise InputError(
                f"{len(vanished):,} notes of the run {self._folder.path} are no longer in its input files, such as "
                f"{shown_id(vanished['note_id'][0])}. Restore the file and put new notes in another, "
                "or annotate into a new folder."
            )

    def write(self, engine: Engine, reported: Callable[[Iterable[pl.DataFrame]], Iterable[pl.DataFrame]]) -> None:
        """Annotate the new and amended notes, and drop what they replace."""
        if not self._deliveries:
            return
        record = self._folder.record
        stage = self._folder.path / STAGE
        stage.mkdir(exist_ok=True)
        writer = PartWriter(stage, record, record["keys"])
        for delivery in self._deliveries:
            wanted = pl.col("note_id").is_in(self._wanted.filter(delivery=delivery.number)["note_id"].implode())
            parts = in_parts(batch.filter(wanted) for batch in delivery.reader.batches())
            writer.write(reported(parts), engine, delivery.number)
        check_all_written(writer.note_count, len(self._wanted))
        purged = self._purge(stage, writer.keys)
        staged = {*purged, *range(len(record["keys"]), len(writer.keys))}
        for path in set(stage.glob("*/*")) - {part_path(stage, table, index) for table in TABLES for index in staged}:
            path.unlink()  # of an update that was broken off
        write_record(stage, self._record_after(writer.keys, stage, staged))
        finish_update(self._folder.path)

    def _purge(self, stage: Path, keys: list[str]) -> list[int]:
        """Stage a copy of each part that holds a dropped note, without it. Returns their numbers."""
        if self._dropped.is_empty():
            return []
        paths = self._folder.parts(ORIGINS)
        is_dropped = pl.col("note_id").is_in(self._dropped.implode())
        origins = pl.scan_parquet(paths, glob=False, include_file_paths="path")
        holding = origins.filter(is_dropped, "is_current").select(pl.col("path").unique()).collect()["path"]
        indexes = sorted(int(Path(path).stem.removeprefix("part-")) for path in holding)
        for index in indexes:
            tables = {
                table: pl.read_parquet(part_path(self._folder.path, table, index), glob=False) for table in TABLES
            }
            kept = {table: tables[table].filter(~is_dropped) for table in (MENTIONS, SCREENS, NOTES)}
            kept[ORIGINS] = tables[ORIGINS].with_columns(pl.col("is_current") & ~is_dropped)
            keys[index] = key_of(keys[index], self._folder.record["updates"])
            write_part(stage, index, keys[index], kept)
        return indexes

    def _record_after(self, keys: list[str], stage: Path, staged: set[int]) -> dict[str, Any]:
        record = self._folder.record
        inputs = deliveries_of(record) | {delivery.number: delivery.recorded for delivery in self._deliveries}
        ledger = dict(enumerate(record["ledger"])) | {
            delivery.number: delivery.reader.account.to_dict() for delivery in self._deliveries
        }
        mentions = [part_path(stage if at in staged else self._folder.path, MENTIONS, at) for at in range(len(keys))]
        counts = {
            "notes": record["counts"]["notes"] + self.changes.added - self.changes.withdrawn,
            "mentions": pl.scan_parquet(mentions, glob=False).select(pl.len()).collect().item(),
            "parts": len(keys),
        }
        return record | {
            "inputs": [source for recorded in inputs.values() for source in recorded],
            "ledger": list(ledger.values()),
            "withdrawn": dict(self._withdrawals.sort("note_id").rows()),
            "keys": keys,
            "counts": record["counts"] | counts,
            "updates": record["updates"] + 1,
        }


def withdrawn_for_good(inputs: Inputs) -> dict[str, int]:
    """For a record's ``withdrawn``."""
    return dict.fromkeys(sorted(inputs.fhir.replaced), FOR_GOOD)


def _withdrawals(by_id: dict[str, int]) -> pl.DataFrame:
    return pl.DataFrame(list(by_id.items()), {"note_id": pl.String, "withdrawn_by": pl.UInt32}, orient="row")


def check_all_written(written: int, expected: int) -> None:
    """The notes are read twice, and a file may be replaced or cut short in between."""
    if written != expected:
        raise InputError(
            f"The input changed while it was read: it had {expected:,} notes to annotate, and then {written:,}. "
            "Repeat the command once it is whole."
        )


def finish_update(folder: Path) -> None:
    """Move the files of an update into place, if it got as far as its record."""
    stage = folder / STAGE
    if is_run(stage):
        for path in stage.glob("*/part-*.parquet"):
            path.replace(folder / path.relative_to(stage))
        (stage / RUN_FILE).replace(folder / RUN_FILE)
        shutil.rmtree(stage)
