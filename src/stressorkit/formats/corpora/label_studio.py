"""Label Studio's JSON: a list of tasks, each with its reviewed annotations or its predictions."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

from stressorkit.errors import InputError
from stressorkit.formats.corpora.attributes import attribute_choices, attributes_of, free_values_of, label_of, links_of
from stressorkit.formats.corpora.drafts import DraftNote, DraftSpan
from stressorkit.formats.files import read_text
from stressorkit.formats.labels import find_label
from stressorkit.mention import POSITIVE, LabelledNote
from stressorkit.schema import Schema


def read_label_studio(path: Path, schema: Schema) -> Iterator[DraftNote]:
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
                spans = _spans(version["result"], data["text"], place, schema)
                note_id = data.get("note_id", task.get("id", number))
                yield DraftNote(place, note_id, data["text"], spans, data.get("patient_id"))
        except (KeyError, TypeError, AttributeError, IndexError):
            raise InputError(
                f"{place}: it lacks data.text or a well-formed result. Export the format 'JSON'."
            ) from None


def _spans(results: list[dict[str, Any]], text: str, place: str, schema: Schema) -> list[DraftSpan]:
    """The results with one id make one span. Of the relations, only the schema's links are read."""
    spans: dict[Any, DraftSpan] = {}
    # A text area's own text takes the place of the span's, so such results come last.
    for index, result in sorted(enumerate(results), key=lambda pair: pair[1].get("type") == "textarea"):
        value = result.get("value", {})
        if "start" not in value:
            continue
        key = result.get("id", index)
        is_typed = result.get("type") == "textarea"
        if is_typed and result["from_name"].lower() not in schema.details:
            continue
        if key not in spans:
            quoted = _quoted(text, value)
            spans[key] = DraftSpan(place, *_offsets(text, value["start"], value["end"], quoted), quoted, key=key)
        chosen = value["text"] if is_typed else value.get("labels") or value.get("choices") or []
        if len(chosen) > 1:
            raise InputError(f"{place}: a span may have one label, and one value of each choice, no more.")
        if chosen:
            name = "type" if "labels" in value else result["from_name"].lower()
            spans[key].labels[name] = POSITIVE if (name, chosen[0]) == ("assertion", "present") else chosen[0]
    for relation in (result for result in results if result.get("type") == "relation"):
        ends = [relation["from_id"], relation["to_id"]]
        source, target = reversed(ends) if relation.get("direction") == "left" else ends
        for label in relation.get("labels") or []:
            if find_label(label, schema.links):
                spans[source].links[label] = target
    return list(spans.values())


def _quoted(text: str, region: dict[str, Any]) -> Any:
    """In a region's own text, Label Studio writes a line break as a backslash and an n."""
    quoted = region.get("text")
    return quoted.replace("\\n", "\n") if isinstance(quoted, str) and quoted not in text else quoted


def _offsets(text: str, start: Any, end: Any, quoted: Any) -> tuple[Any, Any]:
    """Label Studio sometimes counts an emoji as two or CRLF as one. Such offsets are mended if the text confirms it."""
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


def write_label_studio(path: Path, notes: Iterable[LabelledNote], schema: Schema, model_version: str) -> set[str]:
    """Write tasks with the mentions as predictions, and return the labels used."""
    used: set[str] = set()
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for number, note in enumerate(notes):
            data = {"text": note.text, "note_id": note.note_id, "patient_id": note.patient_id}
            task = {
                "data": data,
                "predictions": [{"model_version": model_version, "result": list(_results(note, schema))}],
            }
            file.write(("," if number else "") + "\n" + json.dumps(task))
            used.update(map(label_of, note.mentions))
        file.write("\n]\n")
    return used


def _results(note: LabelledNote, schema: Schema) -> Iterator[dict[str, Any]]:
    for number, mention in enumerate(note.mentions, 1):
        span = {"start": mention.start, "end": mention.end, "text": mention.text}
        region = {"id": f"m{number}", "to_name": "text"}
        yield region | {"from_name": "label", "type": "labels", "value": span | {"labels": [label_of(mention)]}}
        for name, choice in attributes_of(mention, schema).items():
            yield region | {"from_name": name, "type": "choices", "value": span | {"choices": [choice]}}
        for name, value in free_values_of(mention, schema).items():
            yield region | {"from_name": name, "type": "textarea", "value": span | {"text": [value]}}
    for name, source, target in links_of(note, schema):
        yield {
            "from_id": f"m{source}",
            "to_id": f"m{target}",
            "type": "relation",
            "direction": "right",
            "labels": [name],
        }


def labelling_config(labels: Iterable[str], schema: Schema) -> str:
    """The XML that sets up a Label Studio project for the tasks."""
    lines = ["<View>", '  <Labels name="label" toName="text">']
    lines += [f"    <Label value={quoteattr(label)}/>" for label in labels]
    lines += ["  </Labels>", '  <Text name="text" value="$text"/>']
    for name, values in attribute_choices(schema).items():
        lines += [f'  <Choices name="{name}" toName="text" perRegion="true" showInline="true">']
        lines += [*(f"    <Choice value={quoteattr(value)}/>" for value in values), "  </Choices>"]
    for name in (name for name, detail in schema.details.items() if not detail.values):
        lines.append(
            f'  <TextArea name="{name}" toName="text" perRegion="true" maxSubmissions="1" placeholder="{name}"/>'
        )
    if schema.links:
        lines += ["  <Relations>", *(f'    <Relation value="{name}"/>' for name in schema.links), "  </Relations>"]
    return "\n".join([*lines, "</View>", ""])
