"""Label Studio's JSON: a list of tasks, each with its reviewed annotations or its predictions."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from stressorkit.errors import InputError
from stressorkit.formats.corpora.checks import MentionCollector
from stressorkit.formats.files import read_text
from stressorkit.mention import ASSERTIONS, TEMPORALITIES, LabelledNote

_CHOICES = {"assertion": ASSERTIONS, "temporality": TEMPORALITIES}


def read_label_studio(path: Path, any_type: bool) -> Iterator[LabelledNote]:
    """The reviewed tasks. Only where none is reviewed, as in a file just exported, do the predictions count."""
    try:
        tasks = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError):
        tasks = None
    if not (isinstance(tasks, list) and all(isinstance(task, dict) for task in tasks)):
        raise InputError(f"{path} is not a Label Studio export. Export the project in the format 'JSON'.")
    source = "annotations" if any("annotations" in task for task in tasks) else "predictions"
    for number, task in enumerate(tasks, 1):
        place = f"{path}, task {number}"
        try:
            versions = [version for version in task.get(source, []) if not version.get("was_cancelled")]
            if len(versions) > 1:
                raise InputError(f"{place}: it has {len(versions)} {source}. Export one reviewer's at a time.")
            data = task["data"]
            for version in versions:
                collector = MentionCollector(data["text"], any_type, place)
                for labels in _regions(version["result"], place):
                    collector.add(place, *_offsets(collector.text, labels), labels)
                yield collector.note(data.get("note_id", task.get("id", number)), data.get("patient_id"))
        except (KeyError, TypeError, AttributeError, IndexError):
            raise InputError(
                f"{place}: it lacks data.text or a well-formed result. Export the format 'JSON'."
            ) from None


def _regions(results: list[dict[str, Any]], place: str) -> Iterable[dict[str, Any]]:
    regions: dict[Any, dict[str, Any]] = {}
    for index, result in enumerate(results):
        value = result.get("value", {})
        if "start" in value:
            region = regions.setdefault(result.get("id", index), {})
            region |= {name: value[name] for name in ("start", "end", "text") if name in value}
            chosen = value.get("labels") or value.get("choices") or []
            name = "type" if "labels" in value else result["from_name"].lower()
            if len(chosen) > 1 or (chosen and name not in ("type", *_CHOICES)):
                raise InputError(f"{place}: a span may have one label, one 'assertion' and one 'temporality', no more.")
            if chosen:
                region[name] = "positive" if chosen[0] == "present" else chosen[0]
    return regions.values()


def _offsets(text: str, region: dict[str, Any]) -> tuple[Any, Any]:
    """Label Studio sometimes counts an emoji as two or CRLF as one. Such offsets are mended if the text confirms it."""
    start, end, quoted = region["start"], region["end"], region.get("text")
    if quoted is None or text[start:end] == quoted:
        return start, end
    for emoji, line_end in ((2, 2), (1, 1), (2, 1)):
        units = [
            piece.start()
            for piece in re.finditer(r"(?s)\r\n|.|$", text)
            for _ in range(line_end if piece[0] == "\r\n" else emoji if piece[0] > "\uffff" else 1)
        ]
        if 0 <= start < end < len(units) and text[units[start] : units[end]].split() == quoted.split():
            return units[start], units[end]
    return start, end


def write_label_studio(path: Path, notes: Iterable[LabelledNote], model_version: str) -> set[str]:
    """Write tasks with the mentions as predictions, and return the labels used."""
    used = set()
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for number, note in enumerate(notes):
            data = {"text": note.text, "note_id": note.note_id, "patient_id": note.patient_id}
            task = {"data": data, "predictions": [{"model_version": model_version, "result": list(_results(note))}]}
            file.write(("," if number else "") + "\n" + json.dumps(task))
            used |= {mention.type or mention.category for mention in note.mentions}
        file.write("\n]\n")
    return used


def _results(note: LabelledNote) -> Iterator[dict[str, Any]]:
    for number, mention in enumerate(note.mentions, 1):
        span = {"start": mention.start, "end": mention.end, "text": mention.text}
        shared = {"id": f"m{number}", "to_name": "text"}
        yield shared | {
            "from_name": "label",
            "type": "labels",
            "value": span | {"labels": [mention.type or mention.category]},
        }
        for name in _CHOICES:
            if choice := getattr(mention, name):
                yield shared | {"from_name": name, "type": "choices", "value": span | {"choices": [choice]}}


def labelling_config(labels: Iterable[str]) -> str:
    lines = ["<View>", '  <Labels name="label" toName="text">']
    lines += [f"    <Label value={quoteattr(label)}/>" for label in labels]
    lines += ["  </Labels>", '  <Text name="text" value="$text"/>']
    for name, values in _CHOICES.items():
        lines += [f'  <Choices name="{name}" toName="text" perRegion="true" showInline="true">']
        lines += [*(f'    <Choice value="{value}"/>' for value in values), "  </Choices>"]
    return "\n".join([*lines, "</View>", ""])
