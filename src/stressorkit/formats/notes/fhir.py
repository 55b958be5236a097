"""The notes of a FHIR R4 bulk export: its DocumentReference and DiagnosticReport resources, as plain records."""

import base64
import json
import re
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from email.message import Message
from functools import cached_property
from typing import Any

from stressorkit.errors import InputError
from stressorkit.formats.json_lines import Record
from stressorkit.formats.notes.shown import shown_text
from stressorkit.formats.table.sheet import PASSED_OVER

WITH_NOTES = ("DocumentReference", "DiagnosticReport")
BINARY = "Binary"
WITHDRAWN = "1"  # as MIMIC's ISERROR
REPLACED = "replaced"

_TEXT_TYPES = ("text/plain", "text/html", "application/xhtml+xml", "text/rtf", "application/rtf")  # the best first


class FhirExport:
    """A note's text, and the news that it was replaced, may stand in any file of the export."""

    def __init__(self, lines: Callable[[], Iterable[str]], *, as_written: bool) -> None:
        """``lines`` gives those of all its files."""
        self._lines = lines
        self._as_written = as_written

    def records(self, resources: Iterable[tuple[int, Record]], name: str) -> Iterator[tuple[int, Record]]:
        """A record for each resource."""
        for number, resource in resources:
            try:
                yield number, self._record(resource)
            except (KeyError, TypeError, AttributeError):
                raise InputError(f"{name}, line {number}: the resource does not have FHIR R4's structure.") from None
            except (ValueError, LookupError):
                raise InputError(
                    f"{name}, line {number}: the attachment is not base64 text in the charset that it names."
                ) from None

    def _record(self, resource: Record) -> Record:
        kind = resource["resourceType"]
        if kind not in WITH_NOTES:
            return {PASSED_OVER: "FHIR resources that are no notes"}
        is_document = kind == "DocumentReference"
        note_id = resource.get("id") if is_document else f"{kind}/{resource['id']}"
        status = None
        if "entered-in-error" in (resource.get("status"), resource.get("docStatus")):
            status = WITHDRAWN
        elif is_document and note_id in self.replaced:
            status = REPLACED
        attachments = (
            [one["attachment"] for one in resource["content"]] if is_document else resource.get("presentedForm", [])
        )
        text = "" if status else self._text(attachments)
        if text is None:
            return {PASSED_OVER: "without text in the export, such as scans"}
        if not is_document and self._is_also_a_document(resource, attachments):
            return {PASSED_OVER: "reports that are also documents"}
        type_of_note = resource.get("type") or resource.get("code") or {}
        return {
            "note_id": note_id,
            "patient_id": _subject_of(resource),
            "date": _date_of(resource),
            "text": text,
            "iserror": status,
            "status": resource.get("status"),
            "type": (type_of_note.get("coding") or [{}])[0].get("display") or type_of_note.get("text"),
        }

    def _text(self, attachments: list[Record]) -> str | None:
        """Attachments of different types are one note in several formats, and those of one type are its pages."""
        pages: dict[str, list[str]] = {}
        for attachment in map(self._with_data, attachments):
            kind = Message()
            kind["content-type"] = attachment.get("contentType", "text/plain")
            if kind.get_content_type() in _TEXT_TYPES and "data" in attachment:
                content = base64.b64decode("".join(attachment["data"].split()), validate=True)
                pages.setdefault(kind.get_content_type(), []).append(content.decode(kind.get_content_charset("utf-8")))
        best = next((list(dict.fromkeys(pages[kind])) for kind in _TEXT_TYPES if kind in pages), None)
        if best is None:
            return None
        return best[0] if len(best) == 1 or self._as_written else "\n\n".join(map(shown_text, best))

    def _with_data(self, attachment: Record) -> Record:
        """A link is followed only to a Binary in the export. Nothing is ever fetched."""
        binary_id = None if "data" in attachment else _id_in(attachment.get("url", ""), BINARY)
        found = binary_id and self._index.execute("SELECT json FROM binary WHERE id = ?", (binary_id,)).fetchone()
        return attachment | json.loads(found[0]) if found else attachment

    def _is_also_a_document(self, report: Record, attachments: list[Record]) -> bool:
        """US Core has servers give the same note as both resources."""
        query = "SELECT 1 FROM attachment WHERE key = ?"
        return any(
            self._attachments.execute(query, (_key_of(report, attachment),)).fetchone() for attachment in attachments
        )

    def _resources_with(self, word: str) -> Iterator[Record]:
        for line in self._lines():
            if word in line:
                try:
                    resource = json.loads(line)
                except (ValueError, RecursionError):
                    continue  # reading its own file names the place
                yield resource if isinstance(resource, dict) else {}

    @cached_property
    def replaced(self) -> set[str]:
        """The ids of the documents that another replaces. A status of "superseded" alone does not say that."""
        relations = (
            relation
            for resource in self._resources_with('"replaces"')
            if "entered-in-error" not in (resource.get("status"), resource.get("docStatus"))
            for relation in resource.get("relatesTo", [])
            if relation.get("code") == "replaces"
        )
        ids = (_id_in(_get(relation, "target", "reference") or "", "DocumentReference") for relation in relations)
        return set() if self._as_written else set(filter(None, ids))

    @cached_property
    def _index(self) -> sqlite3.Connection:
        """SQLite spills to a private file that vanishes with the process."""
        index = sqlite3.connect("")
        index.execute("CREATE TABLE binary (id TEXT PRIMARY KEY, json TEXT)")
        binaries = (one for one in self._resources_with(f'"{BINARY}"') if one.get("resourceType") == BINARY)
        texts = (
            binary for binary in binaries if binary.get("contentType", "text/plain").lower().startswith(_TEXT_TYPES)
        )
        index.executemany(
            "INSERT OR REPLACE INTO binary VALUES (?, ?)", ((text["id"], json.dumps(text)) for text in texts)
        )
        return index

    @cached_property
    def _attachments(self) -> sqlite3.Connection:
        index = sqlite3.connect("")
        index.execute("CREATE TABLE attachment (key INTEGER PRIMARY KEY)")
        documents = self._resources_with('"DocumentReference"')
        keys = (
            (_key_of(document, content["attachment"]),)
            for document in documents
            for content in document.get("content", [])
        )
        index.executemany("INSERT OR IGNORE INTO attachment VALUES (?)", keys)
        return index


def _key_of(resource: Record, attachment: Record) -> int:
    return hash((_subject_of(resource), attachment.get("data") or attachment.get("url")))


def _get(resource: Any, *path: str) -> Any:
    for name in path:
        resource = (resource or {}).get(name)
    return resource


def _id_in(reference: str, kind: str) -> str | None:
    match = re.search(rf"(?:^|/){kind}/([^/?]+)(?:/_history/[^/]+)?$|^urn:uuid:(.+)", reference)
    return match and (match[1] or match[2])


def _subject_of(resource: Record) -> str | None:
    """A patient's id. Any other kind of reference is kept whole, so that different subjects stay apart."""
    if reference := _get(resource, "subject", "reference"):
        return reference if reference.startswith("urn:") else _id_in(reference, "Patient") or reference
    identifier = _get(resource, "subject", "identifier") or {}
    return f"{identifier.get('system', '')}|{identifier['value']}" if "value" in identifier else None


def _date_of(resource: Record) -> str | None:
    """When it was written, or else when the care ended. A stay's start would date what happened in it too early."""
    period = _get(resource, "context", "period") or resource.get("effectivePeriod") or {}
    written = resource.get("date") or resource.get("issued")
    given = (written, period.get("end"), resource.get("effectiveDateTime"), period.get("start"))
    return next((day for day in given if day and len(day) >= len("2024-01-31")), None)
