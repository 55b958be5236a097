"""CSV and its kin, parsed by Arrow a block at a time.

Arrow takes any quotes, and would let a stray one swallow the rows after it. So each block is first held to the rules of
CSV here, which also tells where its last whole row ends.
"""

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import IO, Literal, NoReturn

import polars as pl
import pyarrow as pa
from pyarrow import csv as arrow_csv

from stressorkit.errors import InputError
from stressorkit.formats.limits import LONGEST_NOTE
from stressorkit.formats.table.columns import TITLE_ROWS, Wanted
from stressorkit.formats.table.sheet import BATCH_BYTES, PASSED_OVER, ROW, Sheet, columns_at, reason_to_pass_over

Opener = Callable[[], AbstractContextManager[IO[str]]]

_SEPARATORS = ",\t;|"
_LONGEST_HEADER = 1_000_000
_LONGEST_ROW = LONGEST_NOTE + _LONGEST_HEADER
_FOOTER = re.compile(r"\(\d+ rows?( affected)?\)|Completion time: \S+|\d+ rows selected\.")
_QUOTED_CELL = r'"[^"]*+(?:""[^"]*+)*+'
_STRAY_QUOTE = "a quote is stray or never closed. Inside quoted text, a quote must be doubled."


@dataclass(frozen=True)
class Layout:
    """How a delimited file is laid out."""

    lines_above: int  # its header
    separator: str
    header: list[str]

    @classmethod
    def of(cls, file: IO[str], wanted: Wanted, name: str) -> "Layout":
        """From a file's first lines."""
        candidates = []
        for index, line in enumerate(itertools.islice(iter(partial(file.readline, _LONGEST_HEADER), ""), TITLE_ROWS)):
            separator = max(_SEPARATORS, key=re.sub(r'"[^"]*"', "", line).count)
            cells = re.findall(rf'(?:^|{re.escape(separator)})("[^"]*"|[^{re.escape(separator)}\r\n]*)', line)
            candidates.append(((index, separator), [cell.strip('"') for cell in cells]))
        (lines_above, separator), header = wanted.header_among(candidates, name)
        return cls(lines_above, separator, header)


def delimited_sheet(
    opener: Opener,
    name: str,
    wanted: Wanted,
    *,
    stem: str = "",
    allow_short_rows: bool = False,
    quoted_tabs: bool = True,
) -> Sheet:
    """Short rows, which leave off empty cells, are usual in typed files. Some exports never quote between tabs."""
    with opener() as file:
        layout = Layout.of(file, wanted, name)
    places = wanted.locate(layout.header, name)
    parser = _Parser(name, layout, places, allow_short_rows, is_quoted=quoted_tabs or layout.separator != "\t")
    return Sheet(name, columns_at(layout.header, places), partial(parser.batches, opener), stem, has_guards=True)


@dataclass(frozen=True)
class _Parser:
    name: str
    layout: Layout
    places: Mapping[str, int]
    allow_short_rows: bool
    is_quoted: bool

    def batches(self, opener: Opener) -> Iterator[pl.DataFrame]:
        with opener() as file:
            for _ in range(self.layout.lines_above + 1):
                file.readline(_LONGEST_HEADER)
            next_row = self.layout.lines_above + 2
            rest = ""
            while (read := file.read(max(BATCH_BYTES // 2, len(rest) // 2))) or rest:
                text = rest + read if read or rest.endswith(("\n", "\r")) else rest + "\n"
                end = self._end_of_whole_rows(text, is_last=not read)
                rest = text[end:]
                if end:
                    batch = self._parsed(text[:end], next_row)
                    next_row += len(batch)
                    yield batch
                if rest and not (read and self._start_of_row.fullmatch(rest)):
                    self._refuse(next_row, _STRAY_QUOTE)
                if len(rest) > _LONGEST_ROW:
                    self._refuse(next_row, f"it is over the limit of {LONGEST_NOTE:,} characters, or {_STRAY_QUOTE}")

    def _refuse(self, row: int, problem: str) -> NoReturn:
        raise InputError(f"{self.name}, row {row}: {problem}")

    @cached_property
    def _cell(self) -> str:
        separator = re.escape(self.layout.separator)
        if not self.is_quoted:
            return rf"[^{separator}\r\n]*+"
        return rf'(?:{_QUOTED_CELL}"|[^"{separator}\r\n][^{separator}\r\n]*+)?+'

    @cached_property
    def _whole_rows(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self._cell}(?:{re.escape(self.layout.separator)}{self._cell})*+(?:\r\n?|\n))*+")

    @cached_property
    def _start_of_row(self) -> re.Pattern[str]:
        return re.compile(rf"(?:{self._cell}{re.escape(self.layout.separator)})*+(?:{self._cell}\r?|{_QUOTED_CELL})")

    def _end_of_whole_rows(self, text: str, *, is_last: bool) -> int:
        stop = len(text) - (text.endswith("\r") and not is_last)  # a line feed may follow
        if not (self.is_quoted and '"' in text):
            return max(text.rfind("\n", 0, stop), text.rfind("\r", 0, stop)) + 1
        match = self._whole_rows.match(text, 0, stop)
        return match.end() if match else 0

    def _parsed(self, text: str, first_row: int) -> pl.DataFrame:
        has_quotes = self.is_quoted and '"' in text
        wanted = sorted(set(self.places.values()))
        unnamed = [at for at, name in enumerate(self.layout.header) if not name.strip() and at >= self._named_width]
        cells = self._cells(text, first_row, None if has_quotes or unnamed or not wanted else wanted)
        if self._passed_over(cells).count() and cells.width <= len(self.layout.header) + 1:
            cells = self._cells(text, first_row, None)  # a row is empty only if its other cells are too
        if has_quotes:
            self._check_quotes(cells)
        if unnamed and len(overfull := cells.filter(pl.any_horizontal(pl.col(str(at)) != "" for at in unnamed))):
            self._refuse_width(overfull[ROW][0], len(self.layout.header))
        roles = (pl.col(str(at)).alias(role) for role, at in self.places.items())
        return cells.select(ROW, self._passed_over(cells), *roles)

    @cached_property
    def _named_width(self) -> int:
        return max(at for at, name in enumerate(self.layout.header) if name.strip()) + 1

    def _passed_over(self, cells: pl.DataFrame) -> pl.Series:
        names = [name for name in cells.columns if name.isdecimal() and int(name) < self._named_width]
        reason = reason_to_pass_over(list(map(pl.col, names)), [self.layout.header[int(name)] for name in names])
        return cells.select(pl.coalesce(PASSED_OVER, reason)).to_series()

    def _cells(self, text: str, first_row: int, only: list[int] | None) -> pl.DataFrame:
        """Columns are named by their place. Arrow hands back the few rows of another width, to be looked at here."""
        names = [str(at) for at in range(len(self.layout.header))]
        chosen = names if only is None else [str(at) for at in only]
        odd_rows: dict[int, str] = {}

        def set_aside(row: arrow_csv.InvalidRow) -> str:
            odd_rows[first_row + row.number - 1] = row.text
            return "skip"

        content = text.encode()
        parsed = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
            arrow_csv.ParseOptions(
                delimiter=self.layout.separator,
                quote_char='"' if self.is_quoted else False,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(chosen, pa.string()), include_columns=chosen),
        )
        rows = pl.int_range(first_row, first_row + len(parsed) + len(odd_rows), eager=True).alias(ROW)
        cells = pl.DataFrame(parsed).with_columns(
            rows.filter(~rows.is_in(list(odd_rows))), pl.lit(None, pl.String).alias(PASSED_OVER)
        )
        if not odd_rows:
            return cells
        mended = pl.DataFrame(
            list(itertools.starmap(self._mended, odd_rows.items())),
            dict.fromkeys(names, pl.String) | {ROW: pl.Int64, PASSED_OVER: pl.String},
            orient="row",
        )
        return pl.concat([cells, mended.select(cells.columns)]).sort(ROW)

    def _mended(self, row: int, text: str) -> list[str | int | None]:
        width = len(self.layout.header)
        if _FOOTER.fullmatch(text.strip()):
            return [*[""] * width, row, "lines of a footer"]
        csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_ROW))
        quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if self.is_quoted else csv.QUOTE_NONE
        cells = next(csv.reader(io.StringIO(text, newline=""), delimiter=self.layout.separator, quoting=quoting), [])
        is_short = len(cells) < self._named_width and any(map(str.strip, cells)) and not self.allow_short_rows
        if is_short or any(cells[self._named_width :]):
            self._refuse_width(row, len(cells))
        return [*(cells + [""] * width)[:width], row, None]

    def _refuse_width(self, row: int, count: int) -> NoReturn:
        self._refuse(
            row,
            f"it has {count} cells, but the header has {self._named_width}. "
            "Text that holds a separator, a quote or a line break must be in quotes.",
        )

    def _check_quotes(self, cells: pl.DataFrame) -> None:
        """Two stray quotes make one valid cell of the rows between them. That has a row's separators on each line."""
        per_row = len(self.layout.header) - 1
        for name in (name for name in cells.columns if name.isdecimal() and per_row):
            breaks = pl.col(name).str.count_matches("\n", literal=True)
            separators = pl.col(name).str.count_matches(self.layout.separator, literal=True)
            suspects = cells.filter(breaks > 0).filter(separators >= breaks * per_row)
            for row, first_cell, cell in suspects.select(ROW, pl.col("0").alias("first"), name).iter_rows():
                if self._holds_rows(cell, first_cell.partition("\n")[0]):
                    self._refuse(row, _STRAY_QUOTE)

    def _holds_rows(self, cell: str, first_cell: str) -> bool:
        """A note's own numbered list or table can have as many separators, but its lines do not start like the ids."""
        lines = [line.partition(self.layout.separator) for line in cell.split("\n")[1:]]
        if any(" " in start or rest.startswith(" ") for start, _, rest in lines):
            return False
        are_like_ids = all(re.search(r"\d", start) and abs(len(start) - len(first_cell)) <= 1 for start, _, _ in lines)
        ends_in_inches = cell[-1].isdecimal()
        return len(lines) >= TITLE_ROWS or (are_like_ids and (len(self.layout.header) > 2 or ends_in_inches))
