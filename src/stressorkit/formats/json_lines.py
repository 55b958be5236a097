"""The objects of a JSON Lines file."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from stressorkit.errors import InputError

Record = dict[str, Any]


def json_records(lines: Iterable[str], name: str, first_line: int = 1) -> Iterator[tuple[int, Record]]:
    """Each object with the number of its line."""
    for number, line in enumerate(lines, first_line):
        if not line.isspace():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(f"{name}, line {number}: not a JSON object. Each line must hold one whole object.")
            yield number, record
