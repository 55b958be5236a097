"""CoNLL: a token and its tag per line, and a blank line after each sentence. Each sentence becomes a note."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.drafts import DraftNote, DraftSpan
from stressorkit.formats.files import open_text
from stressorkit.schema import Schema

_TAG = re.compile(r"O|(?P<position>[BIESLU])(?:-(?P<type>.+))?")


def read_conll(path: Path, schema: Schema) -> Iterator[DraftNote]:
    """The sentences of a file. The format has no place for details, so the schema goes unused."""
    with open_text(path) as lines:
        rows = ((number, line.split()) for number, line in enumerate(lines, 1) if not line.startswith("-DOCSTART-"))
        for has_tokens, sentence in itertools.groupby(rows, key=lambda row: bool(row[1])):
            if has_tokens:
                yield _draft_of(list(sentence), path)


def _draft_of(rows: list[tuple[int, list[str]]], path: Path) -> DraftNote:
    spans: list[DraftSpan] = []
    start = 0
    is_open = False
    for number, cells in rows:
        if len(cells) < 2 or not (tag := _TAG.fullmatch(cells[-1])):
            raise InputError(f"{path}, line {number}: expected a token and then a tag such as O, B-Abuse or I-Abuse.")
        end = start + len(cells[0])
        if is_open and tag["position"] in ("I", "E", "L") and tag["type"] == spans[-1].labels["type"]:
            spans[-1].end = end
        elif tag["position"]:
            spans.append(DraftSpan(f"{path}, line {number}", start, end, labels={"type": tag["type"]}))
        start = end + 1
        is_open = tag["position"] in ("B", "I")
    first_line = rows[0][0]
    text = " ".join(cells[0] for _, cells in rows)
    return DraftNote(f"{path}, line {first_line}", f"{path.stem}:{first_line}", text, spans)
