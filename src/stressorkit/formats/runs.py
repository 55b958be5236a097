"""A run: a folder with the mentions, the screens, a row for every note, and the record of how they were made."""

import io
import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import STDIN, files_below, whole_file
from stressorkit.formats.mention_table import NOTE_COLUMNS, SCREEN_COLUMNS, AnnotatedNotes, Findings, mentions_in
from stressorkit.formats.migrations.format_1 import format_1_schema
from stressorkit.formats.notes import NoteOptions, NoteReader
from stressorkit.formats.sources import RUN_FILE
from stressorkit.mention import LabelledNote
from stressorkit.schema import Schema
from stressorkit.version import __version__

FORMAT_VERSION = 2
_MENTIONS = "mentions"
_SCREENS = "screens"
_NOTES = "notes"
_TABLES = (_MENTIONS, _SCREENS, _NOTES)
_LOCK = ".lock"
_PARTS_AT_ONCE = 8
# What must be the same for a run to be resumed, and the words for it.
_IDENTITY = {"inputs": "other inputs", "model_digest": "another model", "options": "other options"}


def is_run(path: Path) -> bool:
    return (path / RUN_FILE).is_file()


def note_rows(notes: pl.DataFrame) -> pl.DataFrame:
    """What a run keeps of each note."""
    return notes.with_columns(pl.col("text").str.len_chars().cast(pl.Int64)).rename({"text": "characters"})


def _part(folder: Path, table: str, index: int) -> Path:
    return folder / table / f"part-{index:06}.parquet"


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RUN_FILE).read_bytes())
        is_newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        record, is_newer = {}, False
    if is_newer:
        raise InputError(f"The run {folder} has a newer format than this version reads. Upgrade stressorkit.")
    if not record.keys() >= {"finished", "counts", *_IDENTITY}:
        raise InputError(f"{folder / RUN_FILE} is damaged or not ours. Annotate into a new folder.")
    return record


@dataclass(frozen=True)
class Run:
    """A finished run."""

    folder: Path
    record: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> "Run":
        if not is_run(folder):
            raise InputError(f"{folder} is not a run. Make one with 'stressorkit annotate NOTES -o FOLDER'.")
        run = cls(folder, _read_record(folder))
        if not run.record["finished"]:
            raise InputError(f"The run {folder} is unfinished. Repeat its annotate command to finish it.")
        for path in run._files():
            if not path.is_file():
                raise InputError(f"The run {folder} has lost {path.name}. Repeat its annotate command to restore it.")
        return run

    @cached_property
    def schema(self) -> Schema:
        """The labels of the model that made it."""
        if self.record["format_version"] == 1:
            types = self.mentions().select(pl.col("type").drop_nulls().unique()).collect(engine="streaming")
            return format_1_schema(sorted(types["type"]))
        try:
            return Schema.from_dict(self.record["schema"])
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{self.folder / RUN_FILE} is damaged. Annotate into a new folder.") from None

    def paths(self) -> list[Path]:
        """Its own files and those of its notes, none of which an output may replace."""
        inputs = [Path(one["path"]) for one in self.record["inputs"]]
        inputs += [file for path in inputs if path.is_dir() for file in files_below(path)]
        return [self.folder / RUN_FILE, *self._files(), *inputs]

    def _files(self) -> list[Path]:
        tables = (_MENTIONS, _NOTES) if self.record["format_version"] == 1 else _TABLES
        return [path for table in tables for path in self._parts(table)]

    def _parts(self, table: str) -> list[Path]:
        return [_part(self.folder, table, index) for index in range(self.record["counts"]["parts"])]

    def mentions(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts(_MENTIONS), glob=False)

    def notes(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts(_NOTES), glob=False)

    def screen_parts(self) -> Iterator[pl.DataFrame]:
        """The screens, part by part."""
        if self.record["format_version"] == 1:
            raise InputError(f"The run {self.folder} is from a version that read no screens. Annotate its notes again.")
        return (pl.read_parquet(path, glob=False) for path in self._parts(_SCREENS))

    def mention_parts(self) -> Iterator[pl.DataFrame]:
        """The mentions, part by part. All of a note's mentions are in one part."""
        return (pl.read_parquet(path, glob=False) for path in self._parts(_MENTIONS))

    def parts(self) -> Iterator[AnnotatedNotes]:
        """The three tables, for some thousands of notes at a time."""
        has_screens = self.record["format_version"] > 1
        for indexes in self._batches_of_parts():
            notes, mentions, screens = (
                [_part(self.folder, table, index) for index in indexes] for table in (_NOTES, _MENTIONS, _SCREENS)
            )
            yield AnnotatedNotes(
                pl.read_parquet(notes, glob=False),
                pl.read_parquet(mentions, glob=False),
                pl.read_parquet(screens, glob=False) if has_screens else pl.DataFrame(schema=SCREEN_COLUMNS),
            )

    def _batches_of_parts(self) -> list[range]:
        """A query costs some milliseconds however small its table, so parts are read several at once."""
        count = self.record["counts"]["parts"]
        return [range(first, min(first + _PARTS_AT_ONCE, count)) for first in range(0, count, _PARTS_AT_ONCE)]

    def labelled_notes(self, only: Collection[str] | None = None) -> Iterator[LabelledNote]:
        """The notes with their mentions, or ``only`` those with these ids. Their text comes from the inputs."""
        for notes, path in zip(self.note_parts(), self._parts(_MENTIONS), strict=False):
            wanted = pl.lit(True) if only is None else pl.col("note_id").is_in(list(only))
            found = defaultdict(list)
            for note_id, mention in mentions_in(pl.read_parquet(path, glob=False).filter(wanted), self.schema):
                found[note_id].append(mention)
            for note_id, patient_id, day, text in notes.filter(wanted).select(*NOTE_COLUMNS).rows():
                yield LabelledNote(
                    note_id, text, found[note_id], patient_id, categories=tuple(self.schema.findings), date=day
                )

    def note_parts(self) -> Iterator[pl.DataFrame]:
        paths, options = (
            [Path(one["path"]) for one in self.record["inputs"]],
            NoteOptions(**self.record["options"]["notes"]),
        )
        if STDIN in paths:
            raise InputError(f"The run {self.folder} was read from standard input, so its notes cannot be read again.")
        if missing := [path for path in paths if not path.exists()]:
            raise InputError(f"The notes of the run {self.folder} are no longer at {missing[0]}. Put them back there.")
        inputs = options.inputs(paths)
        if inputs.fingerprints() != self.record["inputs"]:
            raise InputError(f"The notes of the run {self.folder} have changed since it was made. Annotate them again.")
        return NoteReader(inputs.sources, options).parts()


class RunWriter:
    def __init__(self, folder: Path, record: dict[str, Any]) -> None:
        self._folder, self._record = folder, record

    def has(self, index: int) -> bool:
        return all(_part(self._folder, table, index).is_file() for table in _TABLES)

    def write(self, index: int, notes: pl.DataFrame, found: Findings) -> None:
        for table, rows in ((_MENTIONS, found.mentions), (_SCREENS, found.screens), (_NOTES, notes)):
            content = io.BytesIO()
            rows.write_parquet(content)
            with whole_file(_part(self._folder, table, index)) as draft:
                draft.write_bytes(content.getbuffer())

    def mentions(self, part_count: int) -> pl.LazyFrame:
        return Run(self._folder, {"counts": {"parts": part_count}}).mentions()

    def save(self, counts: dict[str, int] | None = None) -> None:
        """Write the record; with ``counts``, as finished."""
        record = {**self._record, "counts": counts, "finished": counts is not None}
        with whole_file(self._folder / RUN_FILE) as draft:
            draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def check_run_folder(folder: Path) -> None:
    is_empty = folder.is_dir() and all(path.name.startswith((_LOCK, f".{RUN_FILE}")) for path in folder.iterdir())
    if folder.exists() and not (is_empty or is_run(folder)):
        raise InputError(f"{folder} exists and is not a run. Choose a new or empty folder.")


@contextmanager
def open_run(folder: Path, identity: dict[str, Any], schema: Schema) -> Iterator[RunWriter]:
    """Start a run, or take up an earlier one of the same inputs, model and options."""
    from filelock import FileLock, Timeout

    check_run_folder(folder)
    folder.mkdir(exist_ok=True)
    versions = {"format_version": FORMAT_VERSION, "package_version": __version__}
    record = json.loads(json.dumps({**versions, **identity, "schema": schema.to_dict()}))
    try:
        lock = FileLock(folder / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"Another process is writing the run {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        writer = RunWriter(folder, record)
        if is_run(folder):
            _check_same(folder, _read_record(folder), record)
        else:
            writer.save()
        for table in _TABLES:
            (folder / table).mkdir(exist_ok=True)
        for draft in (*folder.glob(".*.draft"), *folder.glob("*/.*.draft")):
            draft.unlink()
        yield writer


def _check_same(folder: Path, earlier: dict[str, Any], record: dict[str, Any]) -> None:
    for key, words in {"package_version": "another version of stressorkit", **_IDENTITY}.items():
        if earlier.get(key) != record[key]:
            raise InputError(f"The run {folder} was made with {words}. Choose another folder, or delete this one.")
