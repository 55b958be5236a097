"""Mentions on a terminal."""

import itertools
from pathlib import Path

import polars as pl
from rich.text import Text

from stressorkit.cli.console import inert, print_table, stderr, stdout, tell
from stressorkit.formats.labels import new_labels
from stressorkit.mention import MENTION_ID, NEGATED, PAST, POSITIVE
from stressorkit.reports.numbers import counted
from stressorkit.schema import bundled_schema
from stressorkit.workflows.annotate import Annotation


def print_sentences(mentions: pl.DataFrame) -> None:
    for note_id, of_note in itertools.groupby(mentions.iter_rows(named=True), key=lambda row: row["note_id"]):
        stdout.print(inert(note_id), style="bold")
        for sentence, rows in itertools.groupby(of_note, key=lambda row: row["sentence"]):
            stdout.print(Text("  ") + _coloured(sentence, list(rows)))


def _coloured(sentence: str, rows: list[dict[str, str]]) -> Text:
    """The sentence with each mention highlighted, or underlined if it is not positive, and its labels after it."""
    text, done = Text(), 0
    for row, start in zip(rows, _places(sentence, rows), strict=True):
        end = start + len(row["text"])
        colour = bundled_schema().mention_type(row["category"], row["type"]).colour
        is_positive = row["assertion"] in (POSITIVE, None)
        labels = [
            row["type"] or row["cui"],
            None if is_positive else row["assertion"],
            PAST if row["temporality"] == PAST else None,
            *_details(row),
        ]
        text.append(inert(sentence[done:start]))
        text.append(inert(sentence[max(start, done) : end]), f"black on {colour}" if is_positive else "underline")
        text.append(inert(f" [{', '.join(filter(None, labels))}]"), "dim")
        done = max(done, end)
    return text.append(inert(sentence[done:]))


def _details(row: dict[str, str]) -> list[str]:
    """The columns after the scores that have a value. Ids mean nothing to a reader, so a link shows only its name."""
    names = list(row)
    given = [
        name for name in names[names.index("assertion_score") + 1 :] if row[name] is not None and name != MENTION_ID
    ]
    is_link = {name: str(row[name]).startswith(f"{row['note_id']}:") for name in given}
    return [name if is_link[name] else f"{name} {row[name]}" for name in given]


def _places(sentence: str, rows: list[dict[str, str]]) -> list[int]:
    """Where the mentions start in their sentence: the first place at which all of them fit, as whole words."""
    gaps = [int(row["start"]) - int(rows[0]["start"]) for row in rows]
    fitting = [
        start
        for start in range(len(sentence))
        if all(sentence.startswith(row["text"], start + gap) for row, gap in zip(rows, gaps, strict=True))
    ]
    whole = [
        at
        for at in fitting
        if not (sentence[at - 1 : at].isalnum() or sentence[at + len(rows[0]["text"]) :][:1].isalnum())
    ]
    start = (whole or fitting or [sentence.find(rows[0]["text"])])[0]
    return [start + gap for gap in gaps]


def print_summary(result: Annotation, output: Path | None, *, with_table: bool) -> None:
    if with_table and result.counts:
        rows: dict[tuple[str, str | None], list[int]] = {}
        for (category, kind, assertion), count in result.counts.items():
            column = 0 if assertion in (POSITIVE, None) else 1 if assertion == NEGATED else 2
            rows.setdefault((category, kind), [0, 0, 0])[column] += count
        order = list(result.schema.categories)
        ranked = sorted(rows.items(), key=lambda row: (order.index(row[0][0]), -row[1][0], row[0][1] or ""))
        cells = ([category, kind or "", *(f"{n:,}" for n in counts)] for (category, kind), counts in ranked)
        print_table(stderr, "Mentions", ("Category", "Type", "Positive", "Negated", "Other"), cells, words=2)
    written = f" Wrote {output}." if output else ""
    tell(f"Found {counted(result.counts.total(), 'mention')} in {counted(result.note_count, 'note')}.{written}")
    if added := new_labels(result.schema, bundled_schema()):
        tell(f"Your own labels: {'; '.join(added)}.")
    if changes := result.changes:
        added_notes = counted(changes.added, "note")
        tell(f"The update added {added_notes}, replaced {changes.amended:,} and withdrew {changes.withdrawn:,}.")
