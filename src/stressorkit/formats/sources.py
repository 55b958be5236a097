"""Where notes come from: text files, tables, folders of them, and standard input."""

import hashlib
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.columns import Column, MissingColumnError, locate, recognised
from stressorkit.formats.fhir import document_record
from stressorkit.formats.files import STDIN, files_below, name_of, open_lines, read_text, suffix_of
from stressorkit.formats.rows import (
    JSON_LINES,
    TABLE_SUFFIXES,
    Row,
    delimited_rows,
    json_records,
    read_rows,
    record_rows,
)

RUN_FILE = "run.json"
_OF_MENTIONS = [Column((name,), required=False) for name in ("start", "end", "category", "sentence")]
_NOT_TEXT = (".json", ".xml", ".xls", ".doc", ".docx", ".pdf", ".rtf", ".zip", ".html", ".htm")


@dataclass(frozen=True)
class Source:
    name: str  # for messages
    stem: str  # its path below the folder, without the suffix
    rows: Callable[[Sequence[Column]], Iterator[Row]]
    is_table: bool = True


class Inputs:
    """The files of notes at and below the paths that a user named."""

    def __init__(self, paths: Sequence[Path], encoding: str, columns: Sequence[Column]) -> None:
        """``columns`` tell a table of notes from others: it has those that are required."""
        self.paths, self._encoding, self._columns = paths, encoding, columns
        self._stdin = read_text(STDIN, encoding) if STDIN in paths else ""
        self._files: dict[Path, list[Path]] = {}
        self.skipped: list[Path] = []
        for path in paths:
            if path != STDIN and path.is_dir():
                self._files[path] = self._readable_below(path)
            elif path != STDIN and not path.exists():
                raise InputError(f"Cannot read {path}: no such file or folder.")
            elif suffix_of(path) in _NOT_TEXT:
                raise InputError(
                    f"Cannot read {path}. Notes must be text files, or one of: {', '.join(TABLE_SUFFIXES)}."
                )
            else:
                self._files[path] = [path]

    def _readable_below(self, folder: Path) -> list[Path]:
        found = files_below(folder)
        runs = {path.parent for path in found if path.name == RUN_FILE and path.with_name("mentions").is_dir()}
        if folder in runs:
            raise InputError(f"{folder} is a run, not a folder of notes. Name the notes that it was made from.")
        found = [path for path in found if not runs.intersection(path.parents[:2])] if runs else found
        readable: list[Path] = []
        lacking = None
        for path in found:
            try:
                (readable if self._holds_notes(path, folder) else self.skipped).append(path)
            except MissingColumnError as error:
                lacking = lacking or error
                self.skipped.append(path)
        if not readable:
            raise lacking or InputError(f"{folder} holds no notes: no .txt file and no table.")
        return readable

    def _holds_notes(self, path: Path, folder: Path) -> bool:
        if suffix_of(path) not in TABLE_SUFFIXES:
            return suffix_of(path) == ".txt"
        _, cells = next(self._source(path, folder).rows([*self._columns, *_OF_MENTIONS]), (0, [None]))
        return not all(cells[-len(_OF_MENTIONS) :])  # an earlier output has a text column too

    def files(self) -> list[Path]:
        return [file for files in self._files.values() for file in files]

    def sources(self) -> Iterator[Source]:
        return (self._source(file, path) for path in self.paths for file in self._files[path])

    def _source(self, file: Path, named: Path) -> Source:
        stem = "stdin" if file == STDIN else file.name if file == named else file.relative_to(named).as_posix()
        name, stem = name_of(file), _without(_without(stem, ".gz"), ".txt")
        if suffix_of(file) in JSON_LINES or (file == STDIN and re.match(r'\s*\{\s*"', self._stdin)):
            return Source(name, stem, partial(self._json_rows, file))
        if suffix_of(file) in TABLE_SUFFIXES:
            return Source(name, stem, partial(read_rows, file, encoding=self._encoding))
        if file == named and self._starts_with_header(file):
            return Source(name, stem, partial(self._delimited_rows, file))
        return Source(name, stem, partial(self._text_rows, file, stem), is_table=False)

    def _lines(self, file: Path) -> AbstractContextManager[Iterator[str]]:
        return io.StringIO(self._stdin, newline="") if file == STDIN else open_lines(file, self._encoding)

    def _starts_with_header(self, file: Path) -> bool:
        """Databases export tables as .txt too, and one read as a single note would mix up its patients."""
        with self._lines(file) as lines:
            cells = re.split("[,\t;|]", next(lines, "")[:10_000])
        return recognised(cells, self._columns) > 1 and recognised(cells, [c for c in self._columns if c.required]) > 0

    def _delimited_rows(self, file: Path, columns: Sequence[Column]) -> Iterator[Row]:
        with self._lines(file) as lines:
            yield from delimited_rows(lines, columns, name_of(file))

    def _json_rows(self, file: Path, columns: Sequence[Column]) -> Iterator[Row]:
        name = name_of(file)
        with self._lines(file) as lines:
            records = (
                (number, document_record(record, f"{name}, line {number}") if "resourceType" in record else record)
                for number, record in json_records(lines, name)
            )
            yield from record_rows(records, columns, name)

    def _text_rows(self, file: Path, stem: str, columns: Sequence[Column]) -> Iterator[Row]:
        cells = [stem, self._stdin if file == STDIN else read_text(file, self._encoding)]
        yield 1, [None if at is None else cells[at] for at in locate(["note_id", "text"], columns, name_of(file))]

    def fingerprints(self) -> list[dict[str, str]]:
        """Per path named, a digest of the names and contents of its files."""
        prints = []
        for path in self.paths:
            digest = hashlib.sha256(self._stdin.encode(errors="replace"))
            for file in self._files[path] if path != STDIN else ():
                digest.update(f"{file.relative_to(path).as_posix()}{fingerprint(file)}".encode(errors="replace"))
            prints.append({"path": str(path if path == STDIN else path.resolve()), "sha256": digest.hexdigest()})
        return prints


def fingerprint(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _without(name: str, suffix: str) -> str:
    return name[: -len(suffix)] if name.lower().endswith(suffix) else name
