"""Labelled notes as they are scored: each once, and with no disagreement left open."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.reader import read_corpus, weighted
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.limits import shown_id
from stressorkit.formats.saved_review import CONFLICT, check_settled
from stressorkit.mention import MENTION_ID, LabelledNote, Mention


def read_reviewed(paths: Sequence[Path], labels: LabelRegistry) -> list[LabelledNote]:
    """A note that is in several files counts once, since a later save holds the work of an earlier one."""
    for path in paths:
        check_settled(path)
    distinct: dict[tuple[str, str], LabelledNote] = {}
    for note in read_corpus(paths, labels):
        first = distinct.setdefault((note.note_id, note.text), note)
        if list(bare(first.mentions)) != list(bare(note.mentions)):
            raise InputError(f"The corpus holds the note {shown_id(note.note_id)} twice, with other labels. {CONFLICT}")
    return weighted(list(distinct.values()))


def bare(mentions: Sequence[Mention]) -> Iterator[Mention]:
    """The mentions with only what a reviewer decided, for comparing. Files differ in which ids and blanks they list."""
    for mention in mentions:
        given = {name: value for name, value in mention.details.items() if value is not None and name != MENTION_ID}
        yield replace(mention, details=given)
