"""CoNLL: a token and its tag per line, and a blank line after each sentence. Each sentence becomes a note."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.checks import MentionCollector
from stressorkit.formats.files import open_text
from stressorkit.mention import LabelledNote

_TAG = re.compile(r"O|([BIESLU])(?:-(.+))?")


def read_conll(path: Path, any_type: bool) -> Iterator[LabelledNote]:
    with open_text(path) as lines:
        rows = ((number, line.split()) for number, line in enumerate(lines, 1) if not line.startswith("-DOCSTART-"))
        for has_tokens, sentence in itertools.groupby(rows, key=lambda row: bool(row[1])):
            if has_tokens:
                yield _note(list(sentence), path, any_type)


def _note(rows: list[tuple[int, list[str]]], path: Path, any_type: bool) -> LabelledNote:
    collector = MentionCollector(" ".join(cells[0] for _, cells in rows), any_type, f"{path}, line {rows[0][0]}")
    spans: list[tuple[int, int, int, str | None]] = []
    start, is_open = 0, False
    for number, cells in rows:
        if len(cells) < 2 or not (tag := _TAG.fullmatch(cells[-1])):
            raise InputError(f"{path}, line {number}: expected a token and then a tag such as O, B-Abuse or I-Abuse.")
        end = start + len(cells[0])
        if tag[1] in ("I", "E", "L") and is_open and spans[-1][3] == tag[2]:
            spans[-1] = (*spans[-1][:2], end, tag[2])
        elif tag[1]:
            spans.append((number, start, end, tag[2]))
        start, is_open = end + 1, tag[1] in ("B", "I")
    for number, start, end, kind in spans:
        collector.add(f"{path}, line {number}", start, end, {"type": kind})
    return collector.note(f"{path.stem}:{rows[0][0]}")
