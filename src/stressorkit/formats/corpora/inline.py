"""The inline format: ``=== id`` starts a note, and ``{{span|type|assertion|past|detail=value}}`` labels a span."""

import re
from collections.abc import Iterator
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.drafts import DraftNote, DraftSpan
from stressorkit.formats.files import read_text
from stressorkit.mention import CURRENT, POSITIVE, TEMPORALITIES

_HEADER = re.compile(r"^=== (.*)$\n?", re.MULTILINE)
_MARKUP = re.compile(r"\{\{(?!\{[^{])|(?P<labels>(?:\|[^|{}\n]{0,100}){0,40})\}\}")
_KEY_MARK = "#"
_HEADER_FIELD = re.compile(r" \| (date|patient)=")


def read_inline(path: Path) -> Iterator[DraftNote]:
    """The notes of a file. A span is positive and current unless its labels say otherwise."""
    preamble, *parts = _HEADER.split(read_text(path))
    if preamble.strip():
        raise InputError(f"{path}, line 1: a note must start with a line such as '=== note-1'.")
    line = preamble.count("\n") + 2
    for header, body in zip(parts[::2], parts[1::2], strict=True):
        text, spans = _parse(body.rstrip("\r\n"), path, line)
        note_id, *named = _HEADER_FIELD.split(header.strip())
        fields = dict(zip(named[::2], named[1::2], strict=True))
        yield DraftNote(f"{path}, line {line}", note_id, text, spans, fields.get("patient"), date=fields.get("date"))
        line += body.count("\n") + 1


def _parse(body: str, path: Path, line: int) -> tuple[str, list[DraftSpan]]:
    """The text without its markup, and the spans in it."""
    pieces: list[str] = []
    opened: list[DraftSpan] = []
    closed: list[DraftSpan] = []
    length = 0
    position = 0
    for markup in _MARKUP.finditer(body):
        piece = body[position : markup.start()]
        pieces.append(piece)
        length += len(piece)
        line += piece.count("\n")
        position = markup.end()
        if markup["labels"] is None:
            opened.append(DraftSpan(f"{path}, line {line}", start=length, end=None))
        elif opened:
            span = opened.pop()
            span.end = length
            _label(span, [label.strip() for label in markup["labels"].split("|")[1:]])
            closed.append(span)
        else:
            raise InputError(f"{path}, line {line}: '}}}}' closes no label.")
    if opened:
        raise InputError(f"{opened[-1].place}: a label is opened with '{{{{' but never closed.")
    return "".join(pieces) + body[position:], closed


def _label(span: DraftSpan, written: list[str]) -> None:
    given = {"type": written[0] if written else None}
    for label in written[1:]:
        name, equals, value = (part.strip() for part in label.partition("="))
        if label.startswith(_KEY_MARK):
            span.key = label
            continue
        if value.startswith(_KEY_MARK):
            span.links[name] = value
            continue
        if not equals:
            name = "temporality" if label.lower() in TEMPORALITIES else "assertion"
            value = label
        if name.lower() in given:
            raise InputError(
                f"{span.place}: a label has a type, and at most one assertion, temporality and each detail."
            )
        given[name.lower()] = value
    span.labels = {"assertion": POSITIVE, "temporality": CURRENT} | given
