"""Notes that an export cut into numbered rows, and holds in several versions, as Epic Clarity does."""

import itertools
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.ledger import Account
from stressorkit.formats.limits import LONGEST_NOTE, shown_id
from stressorkit.formats.notes.options import LINE, VERSION, VERSION_ORDER
from stressorkit.formats.table.reader import Batch, place_of
from stressorkit.formats.table.sheet import BATCH_BYTES, ROW

# A file's longest row is of full length from so many characters on: alone, and with another row that is as long.
_SURELY_CUT = 250
_CUT_IF_TIED = 30


class _Row(NamedTuple):
    sheet: str
    row: int
    version: str | None
    order: float | None
    line: int
    note_id: str
    patient_id: str | None
    date: int | None
    text: str
    kept: tuple[str | None, ...]


class SplitNotes:
    """Collects rows in any order. SQLite spills them to a private file that vanishes with the process."""

    def __init__(self, schema: dict[str, pl.DataType], account: Account, *, as_written: bool) -> None:
        """``schema`` is that of the joined notes: id, patient, date, text and the kept columns."""
        self._schema = schema
        self._account = account
        self._as_written = as_written
        self._longest: dict[str, set[tuple[int, str]]] = defaultdict(
            set
        )  # per sheet: up to two rows, with their length
        self.continued: list[str] = []  # the ids of joined notes that do not start with line 1
        self._store = sqlite3.connect("")
        self._columns = [
            "sheet",
            "row",
            "version",
            "rank",
            "line",
            "note",
            *(f"c{at}" for at in range(len(schema) - 1)),
        ]
        self._store.execute(f"CREATE TABLE line ({', '.join(self._columns)})")

    def add(self, batch: Batch) -> None:
        """The batch has the columns of the schema, and those of lines and versions."""
        line = pl.col(LINE) if LINE in batch.sheet.columns else pl.lit(1.0)
        line = line.fill_null(pl.when(pl.col("text") == "").then(0))
        batch.refuse(
            ~(line.is_between(0, 10**9) & (line % 1 == 0)).fill_null(False),
            "the line number is missing or not a whole number.",
        )
        version = pl.lit(None, pl.String) if self._as_written else pl.col(VERSION)
        rows = batch.rows.with_columns(pl.col("date").cast(pl.Int32)).select(
            pl.lit(batch.sheet.name),
            ROW,
            version.alias(VERSION),
            VERSION_ORDER,
            line.cast(pl.Int64).alias(LINE),
            *self._schema,
        )
        length = pl.col("text").str.len_chars()
        longest = rows.filter(length == length.max()).select(length.alias("length"), "text").unique().head(2).rows()
        self._longest[batch.sheet.name] = set(sorted({*self._longest[batch.sheet.name], *longest})[-2:])
        try:
            self._store.executemany(f"INSERT INTO line VALUES ({', '.join('?' * rows.width)})", rows.iter_rows())
        except sqlite3.OperationalError as error:
            raise OSError(f"joining split notes needs room in the temporary folder ({error})") from None

    def joined(self) -> Iterator[pl.DataFrame]:
        """The latest version of each note."""
        stored = self._store.execute("SELECT * FROM line ORDER BY note, line, rowid")
        rows = (_Row._make((*cells[:9], cells[9:])) for cells in stored)
        full_lengths = {sheet: _full_length(longest) for sheet, longest in self._longest.items()}
        notes: list[list[Any]] = []
        size = 0
        for _, of_note in itertools.groupby(rows, key=lambda row: row.note_id):
            notes.append(self._note(list(of_note), full_lengths))
            size += len(notes[-1][3]) + 100
            if size >= BATCH_BYTES:
                yield self._table(notes)
                notes = []
                size = 0
        if notes:
            yield self._table(notes)

    def _table(self, notes: list[list[Any]]) -> pl.DataFrame:
        return pl.DataFrame(notes, self._schema | {"date": pl.Int32()}, orient="row").cast({"date": pl.Date})

    def _note(self, of_all_versions: list[_Row], full_lengths: dict[str, int | None]) -> list[Any]:
        first = of_all_versions[0]
        patients = {row.patient_id for row in of_all_versions} - {None}
        if len(patients) > 1:
            _refuse(first, f"the lines of note {shown_id(first.note_id)} name different patients.")
        rows = _latest_version(of_all_versions)
        self._account.leave_out("of earlier versions", len(of_all_versions) - len(rows))
        pieces = [rows[0].text]
        for row, following in itertools.pairwise(rows):
            if following.line == row.line:
                _refuse(
                    following,
                    (
                        f"line {row.line} of note {shown_id(row.note_id)} is repeated. Remove one of the rows or, if "
                        "two deliveries hold it, add the later one with --update."
                    ),
                )
            is_cut = len(row.text) == full_lengths[row.sheet] and following.line == row.line + 1
            is_apart = row.text[-1:].isspace() or following.text[:1].isspace()
            pieces += ["" if is_cut or is_apart or self._as_written else "\n", following.text]
        self.continued += [first.note_id] * (rows[0].line > 1)
        self._account.note("notes that lack a line", rows[0].line > 1 or rows[-1].line - rows[0].line >= len(rows))
        if sum(map(len, pieces)) > LONGEST_NOTE:
            _refuse(first, f"note {shown_id(first.note_id)} is over the limit of {LONGEST_NOTE:,} characters.")
        day = next((row.date for row in rows if row.date is not None), None)
        kept = (next(filter(None, cells), None) for cells in zip(*(row.kept for row in rows), strict=True))
        return [first.note_id, next(iter(patients), None), day, "".join(pieces), *kept]

    def close(self) -> None:
        self._store.close()


def _full_length(longest: set[tuple[int, str]]) -> int | None:
    """A row of full length was cut wherever it had got to, even within a word. A shorter one ended a line."""
    lengths = sorted(length for length, _ in longest)
    if not lengths:
        return None
    least = _CUT_IF_TIED if lengths.count(lengths[-1]) > 1 else _SURELY_CUT
    return lengths[-1] if lengths[-1] >= least else None


def _latest_version(rows: list[_Row]) -> list[_Row]:
    """A contact that only signs a note has no text, and leaves the text of the one before."""

    def recency(row: _Row) -> tuple[bool, float, int, int, str]:
        version = row.version or ""
        return bool(row.text.strip()), row.order or 0, row.date or 0, len(version), version

    latest = max(rows, key=recency).version
    return [row for row in rows if row.version == latest]


def _refuse(row: _Row, problem: str) -> None:
    raise InputError(f"{place_of(row.sheet, row.row)}: {problem}")
