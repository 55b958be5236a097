"""One result of a screen."""

import datetime
from typing import NamedTuple

from stressorkit.formats.instruments import InstrumentItem


class Result(NamedTuple):
    """An answer in a note. Offsets point into the batch's text."""

    item: InstrumentItem
    start: int
    end: int
    value: int | None
    date: datetime.date | None = None  # of its column, in a table of visits
