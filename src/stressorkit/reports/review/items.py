"""What the page's script is told of each note or patient that it lists."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import Any

from stressorkit.mention import CONCEPT, MENTION_ID, LabelledNote, Mention, mention_id
from stressorkit.sampling import Stratum

Item = dict[str, Any]

_FIELDS = ("start", "end", "category", "type", "assertion", "temporality")


def note_item(note: LabelledNote, mentions: Iterable[Mention]) -> Item:
    """A note whose review starts from these mentions."""
    item = _item(note.note_id, [note], note.stratum)
    item["notes"] = [_shown(note, [])]
    item["start"] = {"done": False, "mentions": editable(mentions)}
    return item | ({} if note.stratum else {"weight": note.weight})


def chart_item(patient_id: str, notes: Sequence[LabelledNote], stratum: Stratum | None, *, blind: bool) -> Item:
    """A patient's notes, in order. A blind reviewer is shown where a topic is spoken of, but not how we read it."""
    item = _item(patient_id, notes, stratum)
    fields = ("start", "end") if blind else _FIELDS
    item["notes"] = [_shown(note, [_picked(finding, fields) for finding in _findings(note.mentions)]) for note in notes]
    item["start"] = {"done": False, "answers": {}}
    return item


def editable(mentions: Iterable[Mention]) -> list[dict[str, Any]]:
    """The mentions that a reviewer can change, each with an id; plain concepts are left out."""
    return [
        _picked(finding, _FIELDS)
        | {"details": {MENTION_ID: mention_id(finding.category, finding.start), **finding.details}}
        for finding in _findings(mentions)
    ]


def digest(*contents: object) -> str:
    """A short hash that tells contents apart without showing them."""
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]


def _item(own_id: str, notes: Sequence[LabelledNote], stratum: Stratum | None) -> Item:
    """The browser stores work under ``key``, which gives away neither id nor text, and changes with either."""
    key = digest(own_id, *(note.text for note in notes))
    return {"key": key, "id": own_id, "patient": notes[0].patient_id, "stratum": stratum and asdict(stratum)}


def _shown(note: LabelledNote, marks: list[dict[str, Any]]) -> dict[str, Any]:
    return {"id": note.note_id, "date": note.date and note.date.isoformat(), "text": note.text, "marks": marks}


def _findings(mentions: Iterable[Mention]) -> list[Mention]:
    return [mention for mention in mentions if mention.category != CONCEPT]


def _picked(mention: Mention, fields: Sequence[str]) -> dict[str, Any]:
    return {name: getattr(mention, name) for name in fields}
