"""brat standoff: ``name.txt`` beside ``name.ann``."""

import codecs
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from stressorkit.errors import InputError
from stressorkit.formats.corpora.checks import MentionCollector
from stressorkit.formats.files import read_text
from stressorkit.formats.rows import json_records
from stressorkit.mention import ASSERTIONS, POSITIVE, STRESSOR_TYPES, SUICIDE_TYPES, TEMPORALITIES, LabelledNote

# brat has no place for a note's id and patient, and an id need not be a legal file name.
BRAT_INDEX = "notes.index"
_SPAN = re.compile(r"(T\d+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)\t(.*)")
_ATTRIBUTE = re.compile(r"[AM]\d+\t(\S+) ([TE]\d+)(?: (\S+))?\s*")
_LINE = re.compile(r"\S(?:[^\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]*\S)?")


def read_brat(folder: Path, annotations: list[Path], any_type: bool) -> Iterator[LabelledNote]:
    index = read_text(folder / BRAT_INDEX).splitlines() if (folder / BRAT_INDEX).is_file() else []
    known = {record.get("file"): record for _, record in json_records(index, str(folder / BRAT_INDEX))}
    for path in annotations:
        collector = MentionCollector(_text_of(path.with_suffix(".txt")), any_type, str(path))
        for place, start, end, labels in _spans(path, collector.text):
            collector.add(place, start, end, labels)
        name = path.relative_to(folder).with_suffix("").as_posix()
        record = known.get(name, {})
        yield collector.note(record.get("note_id", name), record.get("patient_id"))


def _text_of(path: Path) -> str:
    """brat counts a byte order mark as a character."""
    text = read_text(path)
    return "\ufeff" + text if path.read_bytes().startswith(codecs.BOM_UTF8) else text


def _spans(path: Path, text: str) -> Iterable[tuple[str, int, int, dict[str, Any]]]:
    spans: dict[str, tuple[str, int, int, dict[str, Any]]] = {}
    attributes = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        place = f"{path}, line {number}"
        if (span := _SPAN.fullmatch(line.rstrip("\r"))) and span[1] not in spans:
            offsets = [int(offset) for offset in re.split("[ ;]", span[3])]
            gaps = zip(offsets[1:-1:2], offsets[2::2], strict=True)
            if any(end > start or text[end:start].strip() for end, start in gaps):
                raise InputError(f"{place}: the span is discontinuous. Mark each part as a span of its own.")
            labels = {"type": span[2], "text": span[4], "assertion": POSITIVE}  # a flag that is absent is false
            spans[span[1]] = (place, offsets[0], offsets[-1], labels)
        elif attribute := _ATTRIBUTE.fullmatch(line):
            attributes.append((place, *attribute.groups()))
        elif line.strip() and line[0] not in "RNE#*":  # relations, links, events and comments are not labels of ours
            raise InputError(f"{place}: not a brat annotation, or its id is repeated.")
    for place, name, target, value in attributes:
        if target.startswith("T"):
            if target not in spans:
                raise InputError(f"{place}: the attribute belongs to {target}, which is not in the file.")
            spans[target][3].update(_label_of(place, name.lower(), value))
    return spans.values()


def _label_of(place: str, name: str, value: str | None) -> dict[str, str]:
    if value and name in ("assertion", "temporality", "time"):
        return {"assertion" if name == "assertion" else "temporality": value}
    if not value and name in (*ASSERTIONS, *TEMPORALITIES):
        return {"assertion" if name in ASSERTIONS else "temporality": name}
    raise InputError(
        f"{place}: the attribute '{name}' is unknown. Use Assertion, Temporality or a flag such as Negated."
    )


def write_brat(folder: Path, notes: Iterable[LabelledNote]) -> None:
    types: dict[str, None] = {}
    with (folder / BRAT_INDEX).open("w", encoding="utf-8") as index:
        for number, note in enumerate(notes, 1):
            # The number keeps names apart where the file system ignores case, and clear of reserved ones.
            name = f"{number:06}-{quote(note.note_id, safe='').replace('.', '_')[:80]}"
            index.write(json.dumps({"file": name, "note_id": note.note_id, "patient_id": note.patient_id}) + "\n")
            (folder / f"{name}.txt").write_bytes(note.text.encode())
            (folder / f"{name}.ann").write_bytes("".join(_lines(note)).encode())
            types |= dict.fromkeys(mention.type or mention.category for mention in note.mentions)
    (folder / "annotation.conf").write_bytes(_configuration(types).encode())


def _lines(note: LabelledNote) -> Iterator[str]:
    attribute_ids = itertools.count(1)
    for number, mention in enumerate(note.mentions, 1):
        pieces = list(_LINE.finditer(note.text, mention.start, mention.end))
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        yield f"T{number}\t{mention.type or mention.category} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"
        for name, value in (("Assertion", mention.assertion), ("Temporality", mention.temporality)):
            if value:
                yield f"A{next(attribute_ids)}\t{name} T{number} {value}\n"
        if mention.cui:
            yield f"N{number}\tReference T{number} UMLS:{mention.cui}\t{mention.type or mention.category}\n"


def _configuration(found_types: Iterable[str]) -> str:
    entities = "\n".join(dict.fromkeys([*STRESSOR_TYPES, *SUICIDE_TYPES, *found_types]))
    return (
        f"[entities]\n{entities}\n\n[relations]\n<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>\n\n"
        f"[events]\n\n[attributes]\nAssertion\tArg:<ENTITY>, Value:{'|'.join(ASSERTIONS)}\n"
        f"Temporality\tArg:<ENTITY>, Value:{'|'.join(TEMPORALITIES)}\n"
    )
