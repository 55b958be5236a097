"""JSON Lines: a note per line, with its mentions. ``review`` saves this format."""

import math
from collections.abc import Iterator
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.checks import MentionCollector
from stressorkit.formats.files import open_text
from stressorkit.formats.rows import json_records
from stressorkit.mention import LabelledNote


def read_jsonl(path: Path, any_type: bool) -> Iterator[LabelledNote]:
    with open_text(path) as lines:
        for number, record in json_records(lines, str(path)):
            place, weight, mentions = f"{path}, line {number}", record.get("weight", 1), record.get("mentions")
            if record.get("done", True) not in (True, False):
                raise InputError(f"{place}: 'done' must be true or false.")
            if not record.get("done", True):
                continue
            if not (isinstance(mentions, list) and all(isinstance(mention, dict) for mention in mentions)):
                raise InputError(f"{place}: a labelled note needs a list of 'mentions', even if it is empty.")
            if not (isinstance(weight, int | float) and 0 < weight < math.inf):
                raise InputError(f"{place}: 'weight' must be a positive number.")
            collector = MentionCollector(record.get("text"), any_type, place)
            for mention in mentions:
                collector.add(place, mention.get("start"), mention.get("end"), mention)
            yield collector.note(record.get("note_id", f"{path.stem}:{number}"), record.get("patient_id"), weight)
