"""The page on which a reviewer corrects a sample of notes."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.mention import ASSERTIONS, CONCEPT, POSITIVE, TEMPORALITIES, LabelledNote, Mention
from stressorkit.reports.pages import write_page
from stressorkit.schema import Schema

_FIELDS = ("start", "end", "category", "type", "assertion", "temporality")


def write_review(
    path: Path,
    sample: Sequence[tuple[LabelledNote, int]],
    schema: Schema,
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
            **({"date": note.date.isoformat()} if note.date and schema.details else {}),
            "text": note.text,
            "stratum": stratum,
            "mentions": [_editable(mention) for mention in note.mentions if mention.category != CONCEPT],
        }
        for note, stratum in sample
    ]
    stored = schema.to_dict()
    data = {
        "id": hashlib.sha256(json.dumps([path.name, notes]).encode()).hexdigest()[:16],
        "name": path.stem,
        "notes": notes,
        "stratumSizes": stratum_sizes,
        # Lists, since the page's JSON sorts the keys of objects.
        "categories": [{"name": name, "types": _types_of(schema, name)} for name in schema.findings],
        "details": [{"name": name, **detail} for name, detail in stored["details"].items()],
        "links": [{"name": name, **link} for name, link in stored["links"].items()],
        "assertions": ASSERTIONS,
        "temporalities": TEMPORALITIES,
    }
    write_page(path, "review.html", data=data, totals=_totals(counts, schema), sentences=sentences.rows(named=True))


def _editable(mention: Mention) -> dict[str, Any]:
    fields = {name: getattr(mention, name) for name in _FIELDS}
    return fields | ({"details": mention.details} if mention.details else {})


def _types_of(schema: Schema, category: str) -> list[dict[str, str]]:
    return [{"name": name, "colour": one.colour} for name, one in schema.categories[category].types.items()]


def _totals(counts: pl.DataFrame, schema: Schema) -> list[dict[str, Any]]:
    """A row per type with its count of each assertion, from the most positive mentions to the fewest."""
    rows: dict[tuple[str, str | None], dict[str, Any]] = {}
    for category, type_name, assertion, size in counts.sort("len", "type", descending=True).rows():
        described = {"name": type_name or category, "colour": schema.mention_type(category, type_name).colour}
        row = rows.setdefault((category, type_name), described | dict.fromkeys(ASSERTIONS, 0))
        row[assertion or POSITIVE] += size
    return sorted(rows.values(), key=lambda row: -row[POSITIVE])
