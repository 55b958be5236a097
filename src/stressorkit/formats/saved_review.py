"""What every line of a file from the review page says, beside its labels or answers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StrictBool, ValidationError

from stressorkit.errors import InputError
from stressorkit.formats.files import open_lines, suffix_of
from stressorkit.formats.json_lines import Record, json_records
from stressorkit.formats.table.reader import JSON_LINES
from stressorkit.sampling import Stratum

CONFLICT = "Name only the latest save of a review, or settle two reviewers' differences with 'stressorkit adjudicate'."

_Size = Annotated[int, Field(ge=0, le=2**53)]


class _StoredStratum(BaseModel):
    design: str
    by: tuple[str, ...]
    is_flagged: StrictBool
    flagged: _Size
    unflagged: _Size


def records_of(path: Path) -> Iterator[tuple[int, Record]]:
    """Each line's number and object; nothing for a file of another format."""
    if path.is_file() and suffix_of(path) in JSON_LINES:
        with open_lines(path) as lines:
            yield from json_records(lines, str(path))


def first_record(path: Path) -> Record:
    return next(records_of(path), (0, {}))[1]


def reviewer_of(path: Path) -> str:
    """The name given on the page, or else the file's."""
    return str(first_record(path).get("reviewer") or path.name)


def is_done(record: Record, place: str) -> bool:
    done = record.get("done", True)
    if done not in (True, False):
        raise InputError(f"{place}: 'done' must be true or false.")
    return bool(done)


def check_settled(path: Path) -> None:
    """Scores without the cases on which reviewers differed would rest on the easy ones."""
    if count := sum(record.get("disputed") is True and not record.get("done") for _, record in records_of(path)):
        raise InputError(f"{path}: not all disagreements are settled ({count:,} left). Finish them, and save again.")


def stratum_of(record: Record, place: str) -> Stratum | None:
    """Another program's corpus may use the word for something else, so only an object counts."""
    stored = record.get("stratum")
    if not isinstance(stored, dict):
        return None
    try:
        stratum = Stratum(**dict(_StoredStratum.model_validate(stored)))
    except ValidationError:
        stratum = None
    if not (stratum and stratum.size):
        raise InputError(f"{place}: its 'stratum' is damaged. Save the review again from its page.")
    return stratum
