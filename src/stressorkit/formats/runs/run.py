"""Reading one finished run, or several as one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths
from stressorkit.formats.ledger import Account, entered
from stressorkit.formats.limits import shown_id
from stressorkit.formats.mention_table import NOTE_COLUMNS, SCREEN_COLUMNS, AnnotatedNotes, mentions_in
from stressorkit.formats.migrations.format_1 import format_1_schema
from stressorkit.formats.notes.inputs import RUN_FILE
from stressorkit.formats.runs import texts
from stressorkit.formats.runs.folder import MENTIONS, NOTES, ORIGINS, SCREENS, RunFolder, files_of_input
from stressorkit.mention import LabelledNote, Mention
from stressorkit.schema import Schema

_PARTS_AT_ONCE = 8  # a query costs some milliseconds however small its table


@dataclass(frozen=True)
class Run:
    """Finished runs that were made alike, of different notes."""

    folders: list[RunFolder]

    @classmethod
    def open(cls, paths: PathLike | Iterable[PathLike]) -> "Run":
        run = cls([RunFolder.open(path) for path in as_paths(paths)])
        if not run.folders:
            raise InputError("Name at least one run.")
        if len(run.folders) > 1:
            run._check_alike()
            run._check_apart()
        for folder in run.folders:
            for account in _accounts_of(folder):
                entered(account)
        return run

    def _check_alike(self) -> None:
        first, *others = self.folders
        for other in others:
            if _making_of(other.record) != _making_of(first.record):
                raise InputError(
                    f"The runs {first.path} and {other.path} were made with different versions, models or options, "
                    "so their mentions cannot be pooled. Annotate both alike."
                )

    def _check_apart(self) -> None:
        ids = self.notes().select("note_id").collect()["note_id"]
        if len(repeated := ids.filter(~ids.is_first_distinct())):
            raise InputError(
                f"The runs {self.name} have note ids in common, such as {shown_id(repeated[0])}, which would count "
                "twice. To replace notes with amended ones, use 'annotate --update'."
            )

    @property
    def name(self) -> str:
        return ", ".join(str(folder.path) for folder in self.folders)

    @property
    def record(self) -> dict[str, Any]:
        """That of the first. The others have the same versions, model and options."""
        return self.folders[0].record

    @cached_property
    def schema(self) -> Schema:
        """The labels of the model that made it."""
        if self.record["format_version"] == 1:
            types = self.mentions().select(pl.col("type").drop_nulls().unique()).collect(engine="streaming")
            return format_1_schema(sorted(types["type"]))
        try:
            return Schema.from_dict(self.record["schema"])
        except (KeyError, TypeError, AttributeError):
            raise InputError(f"{self.folders[0].path / RUN_FILE} is damaged. Annotate into a new folder.") from None

    @property
    def trained_on(self) -> np.ndarray:
        """The keys of a site's notes that its model learned from."""
        return np.frombuffer(bytes.fromhex(self.record.get("trained_on", "")), "<u8")

    def paths(self) -> list[Path]:
        """Its own files and those of its notes, none of which an output may replace."""
        paths = []
        for folder in self.folders:
            paths += [folder.path / RUN_FILE, *(folder.path / table for table in folder.tables)]
            for source in folder.record["inputs"]:
                paths += files_of_input(source) or [Path(source["path"])]
        return paths

    def _parts(self, table: str) -> list[Path]:
        return [path for folder in self.folders for path in folder.parts(table)]

    def mentions(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts(MENTIONS), glob=False)

    def notes(self) -> pl.LazyFrame:
        return pl.scan_parquet(self._parts(NOTES), glob=False)

    def screen_parts(self) -> Iterator[pl.DataFrame]:
        """The screens, part by part."""
        if SCREENS not in self.folders[0].tables:
            raise InputError(f"The run {self.name} is from a version that read no screens. Annotate its notes again.")
        return (pl.read_parquet(path, glob=False) for path in self._parts(SCREENS))

    def mention_parts(self) -> Iterator[pl.DataFrame]:
        """The mentions, part by part. All of a note's mentions are in one part."""
        return (pl.read_parquet(path, glob=False) for path in self._parts(MENTIONS))

    def numbered_mention_parts(self) -> Iterator[pl.DataFrame]:
        """The same, with a ``mention number`` from 1. Updates change none: a replaced note's stay unused."""
        done = 0
        for folder in self.folders:
            for mentions, origins in zip(folder.parts(MENTIONS), folder.parts(ORIGINS), strict=True):
                part = pl.read_parquet(mentions, glob=False)
                is_current = pl.repeat(True, len(part), eager=True)
                if ORIGINS in folder.tables:
                    of_mentions = pl.col("is_current").repeat_by("mentions").explode(empty_as_null=False)
                    is_current = pl.read_parquet(origins, glob=False).select(of_mentions).to_series()
                yield part.with_columns((is_current.arg_true().cast(pl.Int64) + done + 1).alias("mention number"))
                done += len(is_current)

    def parts(self) -> Iterator[AnnotatedNotes]:
        """The three tables, for some thousands of notes at a time."""
        has_screens = SCREENS in self.folders[0].tables
        notes, mentions, screens = map(self._parts, (NOTES, MENTIONS, SCREENS))
        for first in range(0, len(notes), _PARTS_AT_ONCE):
            some = slice(first, first + _PARTS_AT_ONCE)
            yield AnnotatedNotes(
                pl.read_parquet(notes[some], glob=False),
                pl.read_parquet(mentions[some], glob=False),
                pl.read_parquet(screens[some], glob=False) if has_screens else pl.DataFrame(schema=SCREEN_COLUMNS),
            )

    def note_parts(self) -> Iterator[pl.DataFrame]:
        """The notes with their text, which comes from the inputs."""
        return (part for folder in self.folders for part in texts.note_parts(folder))

    def labelled_notes(self, only: Collection[str] | None = None) -> Iterator[LabelledNote]:
        """The notes with their mentions, or ``only`` those with these ids."""
        is_wanted = pl.lit(True) if only is None else pl.col("note_id").is_in(list(only))
        wanted = self.mentions().filter(is_wanted)
        wanted = wanted if only is None else wanted.collect().lazy()
        for part in self.note_parts():
            notes = part.filter(is_wanted)
            found = defaultdict(list)
            if len(notes):
                of_notes = wanted.filter(pl.col("note_id").is_in(notes["note_id"].implode())).collect()
                for note_id, mention in mentions_in(of_notes, self.schema):
                    found[note_id].append(mention)
            for note_id, patient_id, day, text in notes.select(*NOTE_COLUMNS).rows():
                self._check_offsets(text, found[note_id])
                categories = tuple(self.schema.findings)
                yield LabelledNote(note_id, text, found[note_id], patient_id, categories=categories, date=day)

    def _check_offsets(self, text: str, mentions: list[Mention]) -> None:
        if any(text[mention.start : mention.end] != mention.text for mention in mentions):
            raise InputError(f"The notes of the run {self.name} have changed since it was made. Annotate them again.")


def _making_of(record: dict[str, Any]) -> tuple[object, ...]:
    """How the notes were read may differ, as long as the same columns were kept."""
    options = record["options"] | {"notes": record["options"]["notes"]["keep"]}
    return record["format_version"], record.get("package_version"), record["model_digest"], options


def _accounts_of(folder: RunFolder) -> list[Account]:
    """How its notes were read, and what it holds of them now."""
    of_inputs = [Account.from_dict(stored) for stored in folder.record.get("ledger", [])]
    counts = folder.record["counts"]
    own = Account("run", {str(folder.path): {}}, read=counts["notes"])
    return [*of_inputs, own]
