"""The page on which a reviewer corrects a sample of notes."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from stressorkit.mention import ASSERTIONS, CONCEPT, POSITIVE, STRESSOR, SUICIDE, TEMPORALITIES, TYPES, LabelledNote
from stressorkit.reports.pages import write_page
from stressorkit.reports.palette import COLOURS, OTHER_COLOUR

_FIELDS = ("start", "end", "category", "type", "assertion", "temporality")


def write_review(
    path: Path,
    sample: Sequence[tuple[LabelledNote, int]],
    *,
    stratum_sizes: list[int],
    counts: pl.DataFrame,
    sentences: pl.DataFrame,
) -> None:
    """``sample`` holds each note with its stratum; ``counts`` and ``sentences`` describe the whole run."""
    notes = [
        {
            "note_id": note.note_id,
            "patient_id": note.patient_id,
            "text": note.text,
            "stratum": stratum,
            "mentions": [{name: getattr(m, name) for name in _FIELDS} for m in note.mentions if m.category != CONCEPT],
        }
        for note, stratum in sample
    ]
    types = {name: dict.fromkeys(TYPES[name]) for name in (STRESSOR, SUICIDE)}
    totals: dict[str, dict[str, int]] = {}
    for category, kind, assertion, size in counts.sort("len", "type", descending=True).rows():
        types[category].setdefault(kind or category)
        totals.setdefault(kind or category, dict.fromkeys(ASSERTIONS, 0))[assertion or POSITIVE] += size
    data = {
        "id": hashlib.sha256(json.dumps([path.name, notes]).encode()).hexdigest()[:16],
        "name": path.stem,
        "notes": notes,
        "stratumSizes": stratum_sizes,
        "types": {category: list(names) for category, names in types.items()},
        "assertions": ASSERTIONS,
        "temporalities": TEMPORALITIES,
        "colours": {name: COLOURS.get(name, OTHER_COLOUR) for names in types.values() for name in names},
    }
    ranked = sorted(totals.items(), key=lambda item: -item[1][POSITIVE])
    write_page(path, "review.html", data=data, totals=ranked, sentences=sentences.rows(named=True))
