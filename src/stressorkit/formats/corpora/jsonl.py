"""JSON Lines: a note per line, with its mentions. ``review`` saves this format."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stressorkit.errors import InputError
from stressorkit.formats.corpora.drafts import DraftNote, DraftSpan
from stressorkit.formats.files import open_text
from stressorkit.formats.json_lines import json_records
from stressorkit.formats.migrations.review_weights import strata_by_weight
from stressorkit.formats.saved_review import is_done, stratum_of
from stressorkit.schema import Schema


def read_jsonl(path: Path, schema: Schema) -> Iterator[DraftNote]:
    """The notes that are not marked as still to do."""
    records = []
    drafts = []
    with open_text(path) as lines:
        for number, record in json_records(lines, str(path)):
            place = f"{path}, line {number}"
            if is_done(record, place):
                records.append(record)
                drafts.append(_draft_of({"note_id": f"{path.stem}:{number}", "weight": 1} | record, place, schema))
    of_format_1 = strata_by_weight(records)
    for draft in drafts:
        draft.stratum = draft.stratum or of_format_1.get(draft.weight)
        yield draft


def _draft_of(record: dict[str, Any], place: str, schema: Schema) -> DraftNote:
    if "answers" in record and "mentions" not in record:
        raise InputError(f"{place}: it holds answers about a patient. Labelled notes come from 'review --unit note'.")
    if not _is_list_of(dict, record.get("mentions")):
        raise InputError(f"{place}: a labelled note needs a list of 'mentions', even if it is empty.")
    if not (isinstance(record["weight"], int | float) and 0 < record["weight"] < math.inf):
        raise InputError(f"{place}: 'weight' must be a positive number.")
    if not _is_list_of(str, record.get("categories", [])):
        raise InputError(f"{place}: 'categories' must be a list of names.")
    return DraftNote(
        place=place,
        note_id=record["note_id"],
        text=record.get("text"),
        spans=[DraftSpan.of_record(place, mention, schema) for mention in record["mentions"]],
        patient_id=record.get("patient_id"),
        weight=record["weight"],
        date=record.get("date"),
        categories=record.get("categories"),
        stratum=stratum_of(record, place),
    )


def _is_list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(member, kind) for member in value)
