"""brat standoff: ``name.txt`` beside ``name.ann``."""

import codecs
import itertools
import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from stressorkit.errors import InputError
from stressorkit.formats.corpora.attributes import (
    attribute_choices,
    attributes_of,
    free_values_of,
    label_choices,
    label_of,
    links_of,
)
from stressorkit.formats.corpora.drafts import DraftNote, DraftSpan
from stressorkit.formats.files import read_text
from stressorkit.formats.json_lines import json_records
from stressorkit.formats.labels import find_label
from stressorkit.formats.ledger import Account, entered
from stressorkit.mention import ASSERTIONS, POSITIVE, TEMPORALITIES, LabelledNote
from stressorkit.schema import Schema, bundled_schema

# brat has no place for a note's id and patient, and an id need not be a legal file name.
BRAT_INDEX = "notes.index"
_SPAN = re.compile(r"(?P<id>T\d+)\t(?P<type>\S+) (?P<offsets>\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)\t(?P<text>.*)")
_ATTRIBUTE = re.compile(r"[AM]\d+\t(?P<name>\S+) (?P<span>[TE]\d+)(?: (?P<value>\S+))?\s*")
_RELATION = re.compile(r"R\d+\t(?P<name>\S+) Arg1:(?P<span>T\d+) Arg2:(?P<target>T\d+)\s*")
_NOTE = re.compile(r"#\d+\tAnnotatorNotes (?P<span>T\d+)\t(?P<text>.*)")
_LINE = re.compile(r"\S(?:[^\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]*\S)?")


def read_brat(folder: Path, annotations: list[Path], schema: Schema) -> Iterator[DraftNote]:
    """The notes of the ``.ann`` files. Of their relations, only the schema's links are read."""
    index = read_text(folder / BRAT_INDEX).splitlines() if (folder / BRAT_INDEX).is_file() else []
    known = {record.get("file"): record for _, record in json_records(index, str(folder / BRAT_INDEX))}
    account = entered(Account("spans", {str(folder): {}}))
    for path in annotations:
        text = _text_of(path.with_suffix(".txt"))
        name = path.relative_to(folder).with_suffix("").as_posix()
        record = known.get(name, {})
        spans = _learnable(_spans(path, text, schema), account)
        yield DraftNote(str(path), record.get("note_id", name), text, spans, record.get("patient_id"))


def _text_of(path: Path) -> str:
    """brat counts a byte order mark as a character."""
    text = read_text(path)
    return "\ufeff" + text if path.read_bytes().startswith(codecs.BOM_UTF8) else text


def _spans(path: Path, text: str, schema: Schema) -> list[DraftSpan]:
    spans: dict[str, DraftSpan] = {}
    remarks = []  # attributes, relations and notes, which may come before their spans
    for number, line in enumerate(read_text(path).split("\n"), 1):
        place = f"{path}, line {number}"
        if (marked := _SPAN.fullmatch(line.rstrip("\r"))) and marked["id"] not in spans:
            spans[marked["id"]] = _draft_of(marked, text, place)
        elif attribute := _ATTRIBUTE.fullmatch(line):
            if attribute["span"].startswith("T"):
                remarks.append((place, attribute))
        elif (relation := _RELATION.fullmatch(line)) and find_label(relation["name"], schema.links):
            remarks.append((place, relation))
        elif note := _NOTE.fullmatch(line):
            remarks.append((place, note))
        elif line.strip() and line[0] not in "RNE#*":  # other relations, references, events and comments
            raise InputError(f"{place}: not a brat annotation, or its id is repeated.")
    for place, remark in remarks:
        if remark["span"] not in spans:
            raise InputError(f"{place}: it belongs to {remark['span']}, which is not in the file.")
        if remark.re is _NOTE:  # the only free text that brat allows, where counts, dates and ages go
            pairs = re.findall(r"(\w+)=(\S+)", remark["text"])
            spans[remark["span"]].labels |= {name: value for name, value in pairs if name in schema.details}
        elif remark.re is _RELATION:
            spans[remark["span"]].links[remark["name"]] = remark["target"]
        else:
            span = spans[remark["span"]]
            span.labels |= _label_of(
                remark["name"].lower(), remark["value"], place, is_ours=_is_ours(span.labels["type"])
            )
    return list(spans.values())


def _is_ours(label: str) -> bool:
    """A corpus of other types was made under other rules, which may let spans nest or skip words."""
    return find_label(label, label_choices(bundled_schema())) is not None


def _learnable(spans: list[DraftSpan], account: Account) -> list[DraftSpan]:
    """A tagger gives a word one span of a category. Of such spans that overlap, the first and longest stays."""
    account.read += len(spans)
    reached: dict[str | None, int] = {}
    dropped = set()
    for span in sorted(
        (span for span in spans if not _is_ours(span.labels["type"])), key=lambda one: (one.start, -one.end)
    ):
        category = span.labels.get("category")
        if span.start < reached.get(category, 0):
            dropped.add(span.key)
        else:
            reached[category] = span.end
    account.leave_out("overlapping another span", len(dropped))
    for span in spans:
        span.links = {name: target for name, target in span.links.items() if target not in dropped}
    return [span for span in spans if span.key not in dropped]


def _draft_of(span: re.Match[str], text: str, place: str) -> DraftSpan:
    offsets = [int(offset) for offset in re.split("[ ;]", span["offsets"])]
    gaps = zip(offsets[1:-1:2], offsets[2::2], strict=True)
    is_discontinuous = any(end > start or text[end:start].strip() for end, start in gaps)
    if is_discontinuous and _is_ours(span["type"]):
        raise InputError(f"{place}: the span is discontinuous. Mark each part as a span of its own.")
    labels = {"type": span["type"], "assertion": POSITIVE}  # a flag that is absent is false
    return DraftSpan(
        place, min(offsets), max(offsets), None if is_discontinuous else span["text"], labels, key=span["id"]
    )


def _label_of(name: str, value: str | None, place: str, *, is_ours: bool) -> dict[str, str]:
    if value:
        return {"temporality" if name == "time" else name: value}
    if name in (*ASSERTIONS, *TEMPORALITIES):
        return {"assertion" if name in ASSERTIONS else "temporality": name}
    if not is_ours:
        return {name: "yes"}
    raise InputError(f"{place}: the attribute '{name}' is unknown. Give it a value, or use a flag such as Negated.")


def write_brat(folder: Path, notes: Iterable[LabelledNote], schema: Schema) -> None:
    """Write the notes, and a configuration with the schema's labels."""
    labels = dict.fromkeys(label_choices(schema))
    with (folder / BRAT_INDEX).open("w", encoding="utf-8") as index:
        for number, note in enumerate(notes, 1):
            # The number keeps names apart where the file system ignores case, and clear of reserved ones.
            name = f"{number:06}-{quote(note.note_id, safe='').replace('.', '_')[:80]}"
            index.write(json.dumps({"file": name, "note_id": note.note_id, "patient_id": note.patient_id}) + "\n")
            (folder / f"{name}.txt").write_bytes(note.text.encode())
            (folder / f"{name}.ann").write_bytes("".join(_lines(note, schema)).encode())
            labels |= dict.fromkeys(map(label_of, note.mentions))
    (folder / "annotation.conf").write_bytes(_configuration(labels, schema).encode())


def _word(label: str) -> str:
    """brat's names hold no spaces or marks."""
    return re.sub(r"[^\w-]", "_", label)


def _lines(note: LabelledNote, schema: Schema) -> Iterator[str]:
    attribute_ids = itertools.count(1)
    for number, mention in enumerate(note.mentions, 1):
        label = _word(label_of(mention))
        pieces = list(_LINE.finditer(note.text, mention.start, mention.end))
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        yield f"T{number}\t{label} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"
        for name, value in attributes_of(mention, schema).items():
            yield f"A{next(attribute_ids)}\t{name.capitalize()} T{number} {_word(value)}\n"
        if values := free_values_of(mention, schema):
            pairs = " ".join(f"{name}={value}" for name, value in values.items())
            yield f"#{number}\tAnnotatorNotes T{number}\t{pairs}\n"
        if mention.cui:
            yield f"N{number}\tReference T{number} UMLS:{mention.cui}\t{label}\n"
    for number, (name, source, target) in enumerate(links_of(note, schema), 1):
        yield f"R{number}\t{name} Arg1:T{source} Arg2:T{target}\n"


def _configuration(labels: Iterable[str], schema: Schema) -> str:
    lines = ["[entities]", *map(_word, labels), "", "[relations]"]
    lines.append("<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>")
    lines += [f"{name}\tArg1:<ENTITY>, Arg2:<ENTITY>" for name in schema.links]
    lines += ["", "[events]", "", "[attributes]"]
    for name, values in attribute_choices(schema).items():
        lines.append(f"{name.capitalize()}\tArg:<ENTITY>, Value:{'|'.join(map(_word, values))}")
    return "\n".join([*lines, ""])
