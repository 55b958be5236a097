"""Reading a run's notes again. A run holds no whole text, so it comes from the recorded inputs."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import STDIN
from stressorkit.formats.ledger import unrecorded
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader
from stressorkit.formats.notes.reader import digests_of
from stressorkit.formats.runs.folder import NOTES, ORIGINS, RunFolder, files_of_input
from stressorkit.formats.table.lookup import Lookup


def deliveries_of(record: dict[str, Any]) -> dict[int, list[dict[str, Any]]]:
    """The inputs that were read together: those of the first command, and the new ones of each update."""
    groups = itertools.groupby(record["inputs"], key=lambda source: source["delivery"])
    return {delivery: list(inputs) for delivery, inputs in groups}


def present_files(recorded: list[dict[str, Any]], options: NoteOptions) -> Inputs:
    """Those of a delivery's files that are still there."""
    files = {Path(source["path"]): [file for file in files_of_input(source) if file.is_file()] for source in recorded}
    return Inputs({path: held for path, held in files.items() if path != STDIN}, options)


def note_parts(folder: RunFolder) -> Iterator[pl.DataFrame]:
    """Every note of the run, as it was annotated, in any order. One that cannot be found so is an error."""
    has_origins = ORIGINS in folder.tables
    notes = folder.scan(NOTES).select("note_id", "patient_id", "date", digest="characters")
    if has_origins:
        digests = folder.scan(ORIGINS).filter("is_current").select("note_id", "digest")
        notes = notes.drop("digest").join(digests, on="note_id")
    known = notes.collect()
    lookup = Lookup(known, "note_id")
    is_found = pl.repeat(False, len(known), eager=True)
    for batch in _batches(folder):
        # Before runs kept a digest of each note, its length has to do.
        digest = digests_of(batch) if has_origins else batch["text"].str.len_chars().alias("digest")
        rows = lookup.rows(batch["note_id"])
        is_wanted = ((known["digest"].gather(rows) == digest) & ~is_found.gather(rows)).fill_null(False)
        rows = rows.filter(is_wanted)
        is_found.scatter(rows, True)
        yield known[rows].drop("digest").with_columns(batch["text"].filter(is_wanted))
    if not is_found.all():
        raise InputError(_why_lost(folder, len(known) - int(is_found.sum())))


def _batches(folder: RunFolder) -> Iterator[pl.DataFrame]:
    record = folder.record
    if ORIGINS in folder.tables:
        options = NoteOptions(**record["options"]["notes"])
        deliveries = [present_files(inputs, options) for inputs in deliveries_of(record).values()]
    else:
        paths = [path for path in _paths(folder) if path != STDIN and path.exists()]
        deliveries = [Inputs.find(paths, NoteOptions(**record["options"]["notes"], as_written=True))]
    for inputs in deliveries:
        with unrecorded():
            reader = NoteReader.of(inputs)
        yield from reader.batches()


def _paths(folder: RunFolder) -> list[Path]:
    return [Path(source["path"]) for source in folder.record["inputs"]]


def _why_lost(folder: RunFolder, count: int) -> str:
    files = [file for source in folder.record["inputs"] for file in files_of_input(source)]
    if STDIN in _paths(folder):
        return f"The run {folder.path} was read from standard input, so its notes cannot be read again."
    if missing := [path for path in (*_paths(folder), *files) if not path.exists()]:
        return f"The notes of the run {folder.path} are no longer at {missing[0]}. Put them back there."
    return (
        f"The notes of the run {folder.path} have changed since it was made ({count:,} of them). "
        "Bring it up to date with 'annotate --update', or annotate them again."
    )
