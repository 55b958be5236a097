"""Where notes come from: text files, tables, folders of them, and standard input."""

import hashlib
import io
import itertools
import re
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import replace
from enum import Enum, auto
from functools import cached_property, partial
from pathlib import Path
from typing import IO

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import STDIN, files_below, fingerprint, name_of, open_lines, open_text, suffix_of
from stressorkit.formats.json_lines import Record, json_records
from stressorkit.formats.ledger import Account
from stressorkit.formats.limits import LONGEST_NOTE, LONGEST_STANDARD_INPUT, checked_text
from stressorkit.formats.notes.fhir import BINARY, WITH_NOTES, FhirExport
from stressorkit.formats.notes.options import NoteOptions
from stressorkit.formats.table.columns import TITLE_ROWS, MissingColumnError, Wanted, optional
from stressorkit.formats.table.delimited import delimited_sheet
from stressorkit.formats.table.json_table import json_sheet
from stressorkit.formats.table.reader import JSON_LINES, TABLE_SUFFIXES, sheets_in
from stressorkit.formats.table.records import record_sheet
from stressorkit.formats.table.sheet import BATCH_BYTES, ROW, Sheet

RUN_FILE = "run.json"
FILE_ID = "file"  # the column with the id that a text file has from its name
START_OF_A_FILE = r"^\s*(?:%PDF-|PK\x03\x04)"
NOT_TEXT_PROBLEM = "the note is binary or UTF-16. Make it plain text, or use --encoding."

_BRAT_FILE = "annotation.conf"
# Our own tables can have a column "text" or "notes". These columns tell them from an export.
_OF_OUR_OUTPUTS = (
    {"start", "end", "sentence"},
    {"first_note", "last_note"},
    {"answer", "sentence"},
    {"start", "end", "context"},
)
_NOT_NOTES = (".json", ".xml", ".xls", ".doc", ".docx", ".pdf", ".zip")
_HEAD = 20_000  # characters
_FIXED_WIDTH = re.compile(r"^(.+?)\r?\n-+(?: +-+)+ *\r?$", re.MULTILINE)


class _Form(Enum):
    NOTE = auto()
    TABLE = auto()
    DELIMITED_TEXT = auto()
    JSON_LINES = auto()
    FHIR_NOTES = auto()
    FHIR_BINARIES = auto()


class Inputs:
    """The files of notes at and below the paths that a user named."""

    def __init__(
        self, files: Mapping[Path, Sequence[Path]], options: NoteOptions, skipped: Sequence[Path] = ()
    ) -> None:
        """``files`` has those of each named path."""
        self.files_of = dict(files)
        self.options = options
        self.skipped = list(skipped)
        self._wanted = options.wanted()
        self._forms: dict[Path, _Form] = {}

    @classmethod
    def find(cls, paths: Sequence[Path], options: NoteOptions, known: Container[Path] = ()) -> "Inputs":
        """Files whose full path is ``known`` are passed over."""
        inputs = cls({}, options)
        for path in paths:
            if path != STDIN and not path.exists():
                raise InputError(f"Cannot read {path}: no such file or folder.")
            if path in inputs.files_of:
                raise InputError(f"{name_of(path)} is named twice.")
            if path != STDIN and path.is_dir():
                inputs.files_of[path] = inputs._readable_below(path, known)
            elif suffix_of(path) in _NOT_NOTES:
                raise InputError(
                    f"Cannot read {path}. Notes must be text files, or one of: {', '.join(TABLE_SUFFIXES)}."
                )
            else:
                inputs.files_of[path] = [path] if path == STDIN or path.resolve() not in known else []
        return inputs

    def _readable_below(self, folder: Path, known: Container[Path]) -> list[Path]:
        found = files_below(folder)
        runs = {path.parent for path in found if path.name == RUN_FILE and path.with_name("mentions").is_dir()}
        if folder in runs:
            raise InputError(f"{folder} is a run, not a folder of notes. Name the notes that it was made from.")
        outputs = (runs | {path.parent for path in found if path.name == _BRAT_FILE}) - {folder}
        found = [path for path in found if not outputs.intersection(path.parents)] if outputs else found
        new = [path for path in found if path.resolve() not in known] if known else found
        readable: list[Path] = []
        lacking = None
        for path in new:
            try:
                (readable if self._holds_notes(path) else self.skipped).append(path)
            except MissingColumnError as error:
                lacking = lacking or error
                self.skipped.append(path)
        if not readable and len(new) == len(found):
            raise lacking or InputError(f"{folder} holds no notes: no .txt file and no table.")
        return readable

    def _holds_notes(self, path: Path) -> bool:
        if suffix_of(path) not in TABLE_SUFFIXES:
            return suffix_of(path) in (".txt", ".rtf")  # a page of HTML is more likely one of our reports
        form = self._form(path)
        if form not in (_Form.TABLE, _Form.JSON_LINES):
            return not self.options.as_written or self._resource_type(path) == WITH_NOTES[0]
        keys = {role: self._wanted.columns[role].optional() for role in ("note_id", "patient_id", "date")}
        ours = {name: optional(name) for names in _OF_OUR_OUTPUTS for name in names}
        wanted = Wanted({**keys, "text": self._wanted.columns["text"], **ours}, takes_first=True)
        first, *_ = sheets_in(path, wanted, [], encoding=self.options.encoding)
        return bool(first.columns) and not any(names <= first.columns.keys() for names in _OF_OUR_OUTPUTS)

    @property
    def paths(self) -> list[Path]:
        return list(self.files_of)

    def files(self) -> list[Path]:
        return [file for files in self.files_of.values() for file in files]

    def fingerprints(self) -> dict[Path, str]:
        """The SHA-256 of each file."""
        of_stdin = hashlib.sha256(self._stdin.encode(errors="replace")).hexdigest() if STDIN in self.files_of else ""
        return {file: of_stdin if file == STDIN else fingerprint(file) for file in self.files()}

    @cached_property
    def _stdin(self) -> str:
        with open_text(STDIN, self.options.encoding) as file:
            text = file.read(LONGEST_STANDARD_INPUT + 1)
        if len(text) > LONGEST_STANDARD_INPUT:
            raise InputError(f"Standard input is over the limit of {LONGEST_STANDARD_INPUT:,} characters. Name a file.")
        return text

    def _open(self, file: Path) -> AbstractContextManager[IO[str]]:
        return io.StringIO(self._stdin, newline="") if file == STDIN else open_text(file, self.options.encoding)

    def _lines(self, file: Path) -> Iterator[str]:
        with self._open(file) if file == STDIN else open_lines(file, self.options.encoding) as lines:
            yield from lines

    def _records(self, file: Path) -> Iterator[tuple[int, Record]]:
        return json_records(self._lines(file), name_of(file))

    def _resource_type(self, file: Path) -> object:
        with closing(self._lines(file)) as lines:  # type: ignore[type-var]
            _, first = next(json_records(lines, name_of(file)), (0, {}))
        return first.get("resourceType")

    def _form(self, file: Path) -> _Form:
        if file not in self._forms:
            self._forms[file] = self._form_by_content(file)
        return self._forms[file]

    def _form_by_content(self, file: Path) -> _Form:
        if suffix_of(file) in JSON_LINES or (file == STDIN and re.match(r'\s*\{\s*"', self._stdin)):
            kind = self._resource_type(file)
            if kind is None:
                return _Form.JSON_LINES
            if kind not in (*WITH_NOTES, BINARY):
                raise MissingColumnError(
                    f"{name_of(file)} starts with a FHIR resource that is no note. Give each type its own file."
                )
            return _Form.FHIR_BINARIES if kind == BINARY else _Form.FHIR_NOTES
        if suffix_of(file) in TABLE_SUFFIXES:
            return _Form.TABLE
        with self._open(file) as text:
            return _Form.DELIMITED_TEXT if self._is_table(text.read(_HEAD), file) else _Form.NOTE

    def _is_table(self, head: str, file: Path) -> bool:
        """Databases export tables as .txt too, and one that is read as a single note would mix up its patients."""
        lines = head.splitlines()[:TITLE_ROWS]
        if self.options.as_written:
            return file in self.files_of and any(self._is_header(re.split("[,\t;|]", line), 0) for line in lines[:1])
        if (ruled := _FIXED_WIDTH.search("\n".join(lines))) and self._is_header(ruled[1].split(), 1):
            raise InputError(
                f"{name_of(file)} is a table with columns of fixed width, which cut long notes short. Export it as CSV."
            )
        rows = ((at, re.split("[,\t;|]", line)) for at, line in enumerate(lines) if self._may_name_text.search(line))
        return any(self._is_header(cells, at) and not _is_typed_in_a_note(cells, lines[:at]) for at, cells in rows)

    @cached_property
    def _may_name_text(self) -> re.Pattern[str]:
        text = self._wanted.columns["text"]
        return re.compile("|".join(re.escape(name[-4:]) for name in (*text.names, *text.else_names)), re.IGNORECASE)

    def _is_header(self, cells: list[str], lines_above: int) -> bool:
        """Further down, a note can hold a table of its own under "Date" and "Note". An export has ids."""
        named = self._wanted.roles_named(cells)
        return (
            "text" in named and len(named) > 1 and (not lines_above or not named.isdisjoint(("note_id", "patient_id")))
        )

    @cached_property
    def fhir(self) -> FhirExport:
        forms = (_Form.FHIR_NOTES, _Form.FHIR_BINARIES)
        files = [file for file in self.files() if self._form(file) in forms]
        return FhirExport(
            lambda: itertools.chain.from_iterable(map(self._lines, files)), as_written=self.options.as_written
        )

    def sheets(self, account: Account) -> Iterator[Sheet]:
        """All that hold notes, in order. Text files that follow each other make one sheet."""
        account.skipped += [name for name in map(str, self.skipped) if name not in account.skipped]
        for named, files in self.files_of.items():
            for form, group in itertools.groupby(files, self._form):
                if form == _Form.NOTE:
                    yield self._sheet_of_notes(list(group), named)
                elif form != _Form.FHIR_BINARIES:
                    yield from (sheet for file in group for sheet in self._sheets_of(file, named, account))

    def _sheets_of(self, file: Path, named: Path, account: Account) -> list[Sheet]:
        name = name_of(file)
        stem = _stem(file, named)
        form = self._form(file)
        if form == _Form.TABLE:
            return sheets_in(file, self._wanted, account.skipped, encoding=self.options.encoding, stem=stem)
        if form == _Form.DELIMITED_TEXT:
            return [delimited_sheet(partial(self._open, file), name, self._wanted, stem=stem)]
        if form == _Form.JSON_LINES:
            return [json_sheet(partial(self._open, file), name, self._wanted, stem)]
        sheet = record_sheet(lambda: self.fhir.records(self._records(file), name), name, self._wanted, stem)
        return [
            replace(sheet, columns={"note_id": "id", "patient_id": "subject", "date": "date", "text": "attachment"})
        ]

    def _sheet_of_notes(self, files: list[Path], named: Path) -> Sheet:
        if self.options.keep:
            raise InputError(f"{name_of(files[0])} is a text file, so it has no '{self.options.keep[0]}' column.")
        return Sheet(name_of(named), {}, partial(self._batches_of_notes, files, named))

    def _batches_of_notes(self, files: list[Path], named: Path) -> Iterator[pl.DataFrame]:
        notes: list[tuple[int, str, str]] = []
        size = 0
        for file in files:
            with self._open(file) as content:
                text = checked_text(content.read(LONGEST_NOTE + 1), name_of(file))
            if "\0" in text or re.match(START_OF_A_FILE, text):
                raise InputError(f"{name_of(file)}: {NOT_TEXT_PROBLEM}")
            notes.append((0, checked_text(_stem(file, named), "A file's name"), text))
            size += len(text)
            if size >= BATCH_BYTES or file == files[-1]:
                yield pl.DataFrame(notes, {ROW: pl.Int64, FILE_ID: pl.String, "text": pl.String}, orient="row")
                notes = []
                size = 0


def _is_typed_in_a_note(cells: list[str], lines_above: list[str]) -> bool:
    """People pad their cells with spaces, and write sentences above them."""
    return any(cell != cell.strip() for cell in cells) and any(line.rstrip().endswith(".") for line in lines_above)


def _stem(file: Path, named: Path) -> str:
    """Its path below the folder that was named, from which ids are made."""
    stem = "stdin" if file == STDIN else file.name if file == named else file.relative_to(named).as_posix()
    return re.sub(r"(?i)(\.txt)?(\.gz)?$", "", stem, count=1)
