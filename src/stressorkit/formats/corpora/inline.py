"""The inline format: ``=== id`` starts a note, and ``{{span|type|assertion|past}}`` labels a span."""

import re
from collections.abc import Iterator
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.checks import MentionCollector
from stressorkit.formats.files import read_text
from stressorkit.mention import CURRENT, POSITIVE, TEMPORALITIES, LabelledNote

_HEADER = re.compile(r"^=== (.*)$\n?", re.MULTILINE)
_MARKUP = re.compile(r"\{\{(?!\{[^{])|((?:\|[^|{}\n]{0,40}){0,9})\}\}")


def read_inline(path: Path, any_type: bool) -> Iterator[LabelledNote]:
    preamble, *parts = _HEADER.split(read_text(path))
    if preamble.strip():
        raise InputError(f"{path}, line 1: a note must start with a line such as '=== note-1'.")
    line = preamble.count("\n") + 2
    for note_id, body in zip(parts[::2], parts[1::2], strict=True):
        yield _parse(note_id.strip(), body.rstrip("\r\n"), path, line, any_type)
        line += body.count("\n") + 1


def _parse(note_id: str, body: str, path: Path, line: int, any_type: bool) -> LabelledNote:
    pieces: list[str] = []
    opened: list[tuple[int, int]] = []
    spans: list[tuple[int, int, int, list[str]]] = []
    length = position = 0
    for markup in _MARKUP.finditer(body):
        pieces.append(body[position : markup.start()])
        length, line, position = length + len(pieces[-1]), line + pieces[-1].count("\n"), markup.end()
        if markup[1] is None:
            opened.append((line, length))
        elif opened:
            spans.append((*opened.pop(), length, [label.strip() for label in markup[1].split("|")[1:]]))
        else:
            raise InputError(f"{path}, line {line}: '}}}}' closes no label.")
    if opened:
        raise InputError(f"{path}, line {opened[-1][0]}: a label is opened with '{{{{' but never closed.")

    collector = MentionCollector("".join(pieces) + body[position:], any_type, f"{path}, line {line}")
    for line, start, end, names in spans:
        labels = {"type": names[0] if names else None, "assertion": POSITIVE, "temporality": CURRENT}
        given = {"temporality" if name.lower() in TEMPORALITIES else "assertion": name for name in names[1:]}
        if len(given) < len(names[1:]):
            raise InputError(f"{path}, line {line}: a label has a type, and at most one assertion and one temporality.")
        collector.add(f"{path}, line {line}", start, end, labels | given)
    return collector.note(note_id)
