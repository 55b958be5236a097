"""Finding a table's columns by their usual names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from stressorkit.errors import InputError

PATIENT_NAMES = ("patient_id", "person_id", "subject_id", "pat_id", "patient", "mrn", "pat_mrn_id")


class MissingColumnError(InputError):
    pass


@dataclass(frozen=True)
class Column:
    """A column to look for. Of its names, the first that the header holds is taken."""

    names: tuple[str, ...]
    required: bool = True
    remedy: str = ""

    @classmethod
    def named(cls, given: str | None, usual: tuple[str, ...], option: str, *, required: bool = False) -> "Column":
        """The column that an option names, or else one with a usual name."""
        return cls((given,)) if given else cls(usual, required, f" Name it with {option}.")


def plain_name(name: str) -> str:
    """NOTE_ID, "Note ID" and noteId are one name."""
    return re.sub(r"[\W_]", "", name.casefold())


def locate(header: Sequence[str], columns: Sequence[Column], place: str) -> list[int | None]:
    """Where each column stands in the header."""
    names = [plain_name(name) for name in header]
    found: list[int | None] = []
    for column in columns:
        name = next((name for name in map(plain_name, column.names) if name in names), None)
        if name is None and column.required:
            raise MissingColumnError(
                f"{place} has no '{column.names[0]}' column.{_listing(header, columns)}{column.remedy}"
            )
        if name is not None and names.count(name) > 1:
            raise InputError(f"{place} has two columns named '{header[names.index(name)]}'. Rename one.")
        found.append(None if name is None else names.index(name))
    return found


def recognised(header: Sequence[str], columns: Sequence[Column]) -> int:
    """How many of the columns a row names."""
    names = set(map(plain_name, header))
    return sum(not names.isdisjoint(map(plain_name, column.names)) for column in columns)


def _listing(header: Sequence[str], columns: Sequence[Column]) -> str:
    """The first row of a file without a header is a patient's, so a row is shown only if it is surely a header."""
    names = [name.strip() for name in header if name.strip()]
    is_header = recognised(header, columns) and all(
        re.fullmatch(r"[A-Za-z_]\w{0,39}( \w{1,12})?", name) for name in names
    )
    return f" Its columns are: {', '.join(names[:30])}." if is_header else ""
