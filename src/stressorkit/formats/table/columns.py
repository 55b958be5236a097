"""The columns that a job wants, and finding them in a header by their usual names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import TypeVar

from stressorkit.errors import InputError

_Tag = TypeVar("_Tag")
TITLE_ROWS = 30  # a header may stand this far down


class MissingColumnError(InputError):
    pass


class Kind(Enum):
    """How a column's cells are read. ``cells.py`` has the rules."""

    TEXT = auto()
    ID = auto()
    DATE = auto()
    NUMBER = auto()
    NOTE = auto()  # text that is kept as it is, white space and all


@dataclass(frozen=True)
class Column:
    """A header may hold only one of ``names``. ``else_names`` are looked for where it holds none."""

    names: tuple[str, ...]
    required: bool = True
    kind: Kind = Kind.TEXT
    else_names: tuple[str, ...] = ()
    option: str = ""  # with which a user can name it

    def named(self, given: str | None) -> "Column":
        """The column that its option names, if that was given."""
        return Column((given,), kind=self.kind) if given else self

    def optional(self) -> "Column":
        return replace(self, required=False)


def required(*names: str, kind: Kind = Kind.TEXT) -> Column:
    """A column under the first of the names, or else under one of the others."""
    return Column(names[:1], kind=kind, else_names=names[1:])


def optional(*names: str, kind: Kind = Kind.TEXT) -> Column:
    """The same, for a column that a table may lack."""
    return required(*names, kind=kind).optional()


PATIENT = Column(
    ("patient_id", "person_id", "subject_id", "pat_id"), kind=Kind.ID, else_names=("pat_mrn_id", "mrn", "patient")
)
PATIENT_NAMES = (*PATIENT.names, *PATIENT.else_names)
# In a table with a row per patient, a bare id is the patient's.
PATIENT_OR_ID = replace(PATIENT, else_names=(*PATIENT.else_names, "id"))


def covariate(name: str) -> str:
    """A user's column, under a name that cannot clash with ours."""
    return f"column {name}"


def plain_name(name: str) -> str:
    """NOTE_ID, "Note ID" and noteId are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


@dataclass(frozen=True)
class Wanted:
    """The columns to read, by the role that each has in the job."""

    columns: Mapping[str, Column]
    others: bool = False  # whether all further columns are read too, as covariates
    takes_first: bool = False  # of two candidates, as runs of format 1 did

    def locate(self, header: Sequence[str], place: str) -> dict[str, int]:
        """Where in the header each role's column stands, if it does."""
        names = [plain_name(name) for name in header]
        places = {}
        for role, column in self.columns.items():
            candidates = _held(column.names, names) or _held(column.else_names, names)
            if not candidates and column.required:
                remedy = f" Name it with {column.option}." if column.option else ""
                raise MissingColumnError(f"{place} has no '{column.names[0]}' column.{self._listing(header)}{remedy}")
            if len(candidates) > 1 and not self.takes_first:
                first, second = (header[at].strip() for at in candidates[:2])
                remedy = (
                    f"Name the right one with {column.option}." if column.option and first != second else "Rename one."
                )
                raise InputError(
                    f"{place} has two columns that could be its {role}: '{first}' and '{second}'. {remedy}"
                )
            if candidates:
                places[role] = candidates[0]
        if self.others:
            places |= {covariate(name): at for at, name in enumerate(header) if name and at not in places.values()}
        return places

    def recognised(self, header: Iterable[str]) -> int:
        """How many of the columns a row names."""
        return len(self.roles_named(header))

    def roles_named(self, header: Iterable[str]) -> set[str]:
        """The roles for which a row has a column."""
        names = set(map(plain_name, header))
        return {
            role
            for role, column in self.columns.items()
            if names.intersection(map(plain_name, (*column.names, *column.else_names)))
        }

    def header_among(self, candidates: Iterable[tuple[_Tag, list[str]]], name: str) -> tuple[_Tag, list[str]]:
        """Of the tagged rows, the first that names the most columns.

        One name is not enough below a row as wide, since a cell of the data can say "Note" too.
        """
        rows = [(tag, cells) for tag, cells in candidates if _width(cells)]
        if not rows:
            raise MissingColumnError(f"{name} is empty: it has not even a header.")
        best = max(rows, key=lambda row: (self.recognised(row[1]), _width(row[1]) > 1))
        if self.recognised(best[1]) >= 2:
            return best
        return next(row for row in rows if row is best or _width(row[1]) >= max(_width(best[1]), 2))

    def _listing(self, header: Sequence[str]) -> str:
        """The first row of a file without a header is a patient's, so a row is shown only if it is surely a header."""
        names = [name.strip() for name in header if name.strip()]
        is_header = self.recognised(header) and all(
            re.fullmatch(r"[A-Za-z_]\w{0,39}( \w{1,12})?", name) for name in names
        )
        return f" Its columns are: {', '.join(names[:30])}." if is_header else ""


def _held(wanted: Sequence[str], names: list[str]) -> list[int]:
    return [at for sought in dict.fromkeys(map(plain_name, wanted)) for at, name in enumerate(names) if name == sought]


def _width(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)
