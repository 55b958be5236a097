"""Saved reviews of format 1, which hold weights in place of their sample's design.

Each weight was a stratum's size, divided by the number of its notes in that file. So the sizes can be had back, and
two files that were saved from one page can be weighted together.
"""

import math
from collections import Counter
from collections.abc import Sequence

from stressorkit.formats.json_lines import Record
from stressorkit.sampling import Stratum

FORMAT_1 = "format 1"
_FIELDS = {"note_id", "patient_id", "text", "mentions", "weight", "done"}
_LATER_FIELDS = {"date", "categories"}


def strata_by_weight(records: Sequence[Record]) -> dict[float, Stratum]:
    """The stratum that each weight stands for; nothing for a file that the page did not write."""
    if not all(record.keys() - _LATER_FIELDS == _FIELDS for record in records):
        return {}
    counts = Counter(record["weight"] for record in records)
    sizes = {weight: weight * count for weight, count in counts.items()}
    if not 0 < len(sizes) <= 2 or not all(size < 2**53 and math.isclose(size, round(size)) for size in sizes.values()):
        return {}
    # The file does not say which stratum was flagged. The smaller is taken for it, alike in every file.
    first, *second = sorted(sizes, key=sizes.__getitem__)
    flagged = Stratum(FORMAT_1, (), True, round(sizes[first]), round(sizes[second[0]]) if second else 0)
    return {first: flagged} | dict.fromkeys(second, flagged.other)


def pooled(strata: Sequence[Stratum | None]) -> list[Stratum | None]:
    """A file that reached only one stratum joins the file that has a stratum of that size, and another."""
    of_format_1 = [stratum for stratum in strata if stratum and stratum.design == FORMAT_1]
    by_size = {one.size: one for one in of_format_1 if one.unflagged}
    joined = {one: by_size.get(one.size, one) for one in of_format_1 if not one.unflagged}
    return [joined.get(stratum, stratum) if stratum else None for stratum in strata]
