"""Writing a run, so that a command that is repeated after a crash takes it up again."""

import hashlib
import io
import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import STDIN
from stressorkit.formats.mention_table import Findings
from stressorkit.formats.notes import Inputs
from stressorkit.formats.notes.inputs import RUN_FILE
from stressorkit.formats.notes.reader import digests_of
from stressorkit.formats.outputs import allowed_mode, whole_file
from stressorkit.formats.runs.folder import (
    KEY,
    MENTIONS,
    NOTES,
    ORIGIN_COLUMNS,
    ORIGINS,
    SCREENS,
    TABLES,
    has_key,
    is_run,
    note_rows,
    part_path,
)

# Takes parts of notes and gives each part's findings, in the same order.
Engine = Callable[[Iterable[pl.DataFrame]], Iterator[Findings]]

_LOCK = ".lock"
# What must be the same for a run to be resumed or updated, and the words for it.
_MAKING = {
    "format_version": "another version of stressorkit",
    "package_version": "another version of stressorkit",
    "model_digest": "another model",
}


def check_run_folder(folder: Path) -> None:
    is_empty = folder.is_dir() and all(path.name.startswith((_LOCK, f".{RUN_FILE}")) for path in folder.iterdir())
    if folder.exists() and not (is_empty or is_run(folder)):
        raise InputError(f"{folder} exists and is not a run. Choose a new or empty folder.")


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder if need be, and keep other processes from writing it."""
    from filelock import FileLock, Timeout

    check_run_folder(folder)
    folder.mkdir(allowed_mode(folder), exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK, timeout=0).acquire()
    except Timeout:
        raise InputError(
            f"Another process is writing the run {folder}. Wait for it, or choose another folder."
        ) from None
    with lock:
        for draft in folder.rglob(".*.draft"):
            draft.unlink()
        yield


def check_made_alike(folder: Path, earlier: dict[str, Any], record: dict[str, Any]) -> None:
    """Refuse to add to a run with anything that could give other mentions."""
    for key, words in _MAKING.items():
        if earlier.get(key) != record[key]:
            raise InputError(f"The run '{folder}' was made with {words}. Use that, or choose another folder.")
    if differing := _differing_options(earlier["options"], record["options"]):
        raise InputError(
            f"The run '{folder}' was made with other options: check {', '.join(differing)}. Give the same as then, or "
            "choose another folder."
        )


def _differing_options(earlier: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """As the command spells them."""
    before, after = ({**options, **options["notes"], "notes": None} for options in (earlier, now))
    names = [name for name in before | after if before.get(name) != after.get(name)]
    return ["--fast" if name == "tier" else f"--{name.replace('_', '-')}" for name in names]


def recorded_inputs(inputs: Inputs, delivery: int) -> list[dict[str, Any]]:
    """For a record's ``inputs``: each path that has files to read, and their fingerprints by their names below it."""
    digests = inputs.fingerprints()
    return [
        {
            "path": str(path if path == STDIN else path.resolve()),
            "delivery": delivery,
            "files": {file.relative_to(path).as_posix(): digests[file] for file in files},
        }
        for path, files in inputs.files_of.items()
        if files
    ]


def write_record(folder: Path, record: dict[str, Any]) -> None:
    with whole_file(folder / RUN_FILE) as draft:
        draft.write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")


def write_part(folder: Path, index: int, key: str, tables: dict[str, pl.DataFrame]) -> None:
    for table, rows in tables.items():
        content = io.BytesIO()
        rows.write_parquet(content, metadata={KEY: f"{table} {key}"})
        path = part_path(folder, table, index)
        path.parent.mkdir(exist_ok=True)
        with whole_file(path) as draft:
            draft.write_bytes(content.getbuffer())


def key_of(*contents: object) -> str:
    """A part's key tells it from that of any other notes, place or model."""
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]


class PartWriter:
    """Annotates parts of notes into a folder, passing over those that it already holds."""

    def __init__(self, folder: Path, record: dict[str, Any], keys: Iterable[str] = ()) -> None:
        """``keys`` are those of the parts that come before."""
        self._folder = folder
        self._making = [record[name] for name in _MAKING]
        self.keys = list(keys)
        self.note_count = 0

    def write(self, parts: Iterable[pl.DataFrame], engine: Engine, delivery: int) -> None:
        pending: deque[tuple[int, pl.DataFrame, pl.Series]] = deque()

        def unwritten() -> Iterator[pl.DataFrame]:
            for part in parts:
                index = len(self.keys)
                digests = digests_of(part)
                of_notes = hashlib.sha256(digests.to_numpy().astype("<u4").tobytes()).hexdigest()
                self.keys.append(key_of(self._making, index, delivery, of_notes))
                self.note_count += len(part)
                if not all(has_key(part_path(self._folder, table, index), table, self.keys[index]) for table in TABLES):
                    pending.append((index, note_rows(part), digests))
                    yield part

        for found in engine(unwritten()):
            index, notes, digests = pending.popleft()
            origins = _origins(notes["note_id"], digests, found.mentions, delivery)
            tables = {MENTIONS: found.mentions, SCREENS: found.screens, ORIGINS: origins, NOTES: notes}
            write_part(self._folder, index, self.keys[index], tables)


def _origins(ids: pl.Series, digests: pl.Series, mentions: pl.DataFrame, delivery: int) -> pl.DataFrame:
    counts = mentions.group_by("note_id").len("mentions")
    notes = pl.DataFrame([ids, digests]).join(counts, on="note_id", how="left", maintain_order="left")
    origins = notes.with_columns(pl.col("mentions").fill_null(0), delivery=delivery, is_current=True)
    return origins.select(*ORIGIN_COLUMNS).cast(pl.Schema(ORIGIN_COLUMNS))
