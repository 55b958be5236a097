"""The files of one run.

Besides the tables that users read, ``origins`` has a row for every note that the run ever held, in order of arrival.
An update reads it to tell new notes from known and amended ones.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import STDIN
from stressorkit.formats.notes.inputs import RUN_FILE

FORMAT_VERSION = 3
MENTIONS = "mentions"
SCREENS = "screens"
NOTES = "notes"
ORIGINS = "origins"
TABLES = (MENTIONS, SCREENS, NOTES, ORIGINS)
STAGE = ".update"  # the folder in which an update is made ready
KEY = "stressorkit.key"  # in a part's metadata
ORIGIN_COLUMNS = {
    "note_id": pl.String(),
    "digest": pl.UInt32(),
    "delivery": pl.UInt32(),  # which of the record's deliveries brought it
    "mentions": pl.UInt32(),
    "is_current": pl.Boolean(),
}

_TABLES_OF_FORMAT = {1: (MENTIONS, NOTES), 2: (MENTIONS, SCREENS, NOTES), 3: TABLES}


def is_run(path: Path) -> bool:
    return (path / RUN_FILE).is_file()


def note_rows(notes: pl.DataFrame) -> pl.DataFrame:
    """What a run keeps of each note."""
    return notes.with_columns(pl.col("text").str.len_chars().cast(pl.Int64)).rename({"text": "characters"})


def part_path(folder: Path, table: str, index: int) -> Path:
    return folder / table / f"part-{index:06}.parquet"


def has_key(path: Path, table: str, key: str) -> bool:
    """Whether a file is whole, and is that table of the part with that key."""
    try:
        return pl.read_parquet_metadata(path).get(KEY) == f"{table} {key}"
    except (OSError, pl.exceptions.PolarsError):
        return False


def read_record(folder: Path) -> dict[str, Any]:
    try:
        record = json.loads((folder / RUN_FILE).read_bytes())
        is_newer = record["format_version"] > FORMAT_VERSION
    except (ValueError, KeyError, TypeError):
        record = {}
        is_newer = False
    if is_newer:
        raise InputError(f"The run {folder} has a newer format than this version reads. Upgrade stressorkit.")
    if not record.keys() >= {"finished", "counts", "inputs", "model_digest", "options"}:
        raise InputError(f"{folder / RUN_FILE} is damaged or not ours. Annotate into a new folder.")
    return record


def files_of_input(recorded: dict[str, Any]) -> dict[Path, str]:
    """The SHA-256 of each file of one of a record's ``inputs``."""
    path = Path(recorded["path"])
    return {path if path == STDIN else path / name: digest for name, digest in recorded.get("files", {}).items()}


@dataclass(frozen=True)
class RunFolder:
    """A finished run, with all its parts."""

    path: Path
    record: dict[str, Any]

    @classmethod
    def open(cls, path: Path) -> "RunFolder":
        if not is_run(path):
            raise InputError(f"{path} is not a run. Make one with 'stressorkit annotate NOTES -o FOLDER'.")
        folder = cls(path, read_record(path))
        if not folder.record["finished"] or is_run(path / STAGE):
            raise InputError(f"The run {path} is unfinished. Repeat its annotate command to finish it.")
        folder._check_parts()
        return folder

    def _check_parts(self) -> None:
        remedy = (
            "Annotate into a new folder."
            if self.record.get("updates")
            else "Repeat its annotate command to restore it."
        )
        for table in self.tables:
            for index, path in enumerate(self.parts(table)):
                if not path.is_file():
                    raise InputError(f"The run {self.path} has lost {path.name}. {remedy}")
                if ORIGINS in self.tables and not has_key(path, table, self.record["keys"][index]):
                    raise InputError(f"{path} is damaged, or is not the part that this run wrote. {remedy}")

    @property
    def tables(self) -> tuple[str, ...]:
        return _TABLES_OF_FORMAT[self.record["format_version"]]

    def parts(self, table: str) -> list[Path]:
        return [part_path(self.path, table, index) for index in range(self.record["counts"]["parts"])]

    def scan(self, table: str) -> pl.LazyFrame:
        return pl.scan_parquet(self.parts(table), glob=False)
