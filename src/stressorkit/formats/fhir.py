"""FHIR R4 DocumentReference resources as plain records."""

import base64
from email.message import Message
from typing import Any

from stressorkit.errors import InputError
from stressorkit.formats.columns import MissingColumnError
from stressorkit.formats.rows import Record

_IN_ERROR = "entered-in-error"


def document_record(resource: Record, place: str) -> Record:
    if resource["resourceType"] != "DocumentReference":
        raise MissingColumnError(f"{place} holds a FHIR resource other than DocumentReference, so it has no notes.")
    try:
        in_error = _IN_ERROR in (resource.get("status"), resource.get("docStatus"))
        coding = _get(resource, "type", "coding") or [{}]
        return {
            "note_id": resource.get("id"),
            "patient_id": (_get(resource, "subject", "reference") or "").rpartition("Patient/")[2].partition("/")[0],
            "date": _get(resource, "context", "period", "start") or resource.get("date"),
            "text": "" if in_error else _text(resource, place),
            "iserror": "1" if in_error else None,
            "status": resource.get("status"),
            "type": coding[0].get("display") or _get(resource, "type", "text"),
        }
    except (KeyError, TypeError, AttributeError):
        raise InputError(f"{place}: the DocumentReference does not have FHIR R4's structure.") from None


def _get(resource: Any, *path: str) -> Any:
    for name in path:
        resource = (resource or {}).get(name)
    return resource


def _text(resource: Record, place: str) -> str:
    """Several attachments are one document in several formats, so the first in plain text is the note."""
    for attachment in (content["attachment"] for content in resource["content"]):
        kind = Message()
        kind["content-type"] = attachment.get("contentType", "text/plain")
        if kind.get_content_type() == "text/plain" and "data" in attachment:
            try:
                content = base64.b64decode("".join(attachment["data"].split()), validate=True)
                return content.decode(kind.get_content_charset("utf-8"))
            except (ValueError, LookupError):
                raise InputError(f"{place}: the attachment is not base64 text in the charset it names.") from None
    raise InputError(f"{place}: no attachment holds text/plain data. Export the notes inline, as plain text.")
