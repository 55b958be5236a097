"""Labelled notes, read into batches with their true spans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stressorkit.annotator import batches
from stressorkit.compiled import Array
from stressorkit.mention import CATEGORIES, LabelledNote, Mention
from stressorkit.recognize.spans import Spans
from stressorkit.text.batch import Batch, Language


@dataclass(frozen=True)
class Example:
    batch: Batch
    spans: Spans
    mentions: list[Mention]  # one per span

    def tags(self, category: str) -> Array:
        return self.spans[self.spans.within(category)].tags(len(self.batch.tokens))


def examples_of(notes: Sequence[LabelledNote], language: Language) -> Iterator[Example]:
    done = 0
    for texts in batches(note.text for note in notes):
        batch = language.read(texts)
        owned = [(at, mention) for at, note in enumerate(notes[done : done + len(texts)]) for mention in note.mentions]
        table = [(at, mention.start, mention.end, CATEGORIES.index(mention.category)) for at, mention in owned]
        spans = Spans.covering(batch.tokens, *np.array(table, np.int64).reshape(-1, 4).T)
        has_tokens = spans.first < spans.stop
        yield Example(batch, spans[has_tokens], [owned[at][1] for at in np.flatnonzero(has_tokens)])
        done += len(texts)
