"""Labelled notes, read into batches with their true spans: what every component trains on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.spans import Spans, Tag
from stressorkit.mention import LabelledNote, Mention
from stressorkit.text.batch import Batch, batches
from stressorkit.text.language import Language

_MOST_PRESUMED_SENTENCES = 3000


@dataclass(frozen=True)
class Example:
    notes: Sequence[LabelledNote]
    batch: Batch
    spans: Spans
    mentions: list[Mention]  # one per span
    # In training on: whether the model is to go on reading these notes as it did, and else how much their labels count.
    is_rehearsed: bool = False
    importance: float = 1.0

    def tags(self, category: str) -> Array:
        """Each token's true tag."""
        return self.spans[self.spans.within(category)].tags(len(self.batch.tokens))

    def is_labelled_for(self, category: str) -> Array:
        """Per token, whether its note has all of its mentions of the category labelled."""
        return np.array([category in note.categories for note in self.notes])[self.batch.tokens.notes]

    def labels(self, name: str) -> Array:
        """Per span, a field of its mention."""
        return np.array([getattr(mention, name) for mention in self.mentions], object)


def examples_of(notes: Sequence[LabelledNote], language: Language) -> Iterator[Example]:
    """Read the notes, a batch at a time."""
    done = 0
    for texts in batches(note.text for note in notes):
        own_notes = notes[done : done + len(texts)]
        done += len(texts)
        batch = language.read(texts)
        mentions = [mention for note in own_notes for mention in note.mentions]
        spans = Spans.covering(
            batch.tokens,
            notes=np.repeat(np.arange(len(own_notes)), [len(note.mentions) for note in own_notes]),
            starts=np.array([mention.start for mention in mentions], np.int64),
            ends=np.array([mention.end for mention in mentions], np.int64),
            categories=[mention.category for mention in mentions],
        )
        has_tokens = spans.first < spans.stop
        yield Example(own_notes, batch, spans[has_tokens], [mentions[index] for index in np.flatnonzero(has_tokens)])


def sentences_to_tag(examples: Sequence[Example], category: str, seed: int) -> list[Array]:
    """Per example, which sentences can teach where a category's mentions are.

    Those of notes that are labelled for it can. A site's few notes show too little ordinary text, so some sentences of
    other notes are presumed to hold no mention: those that share no content word with one.
    """
    labelled = [example.batch.sentences.any(example.is_labelled_for(category)) for example in examples]
    if all(flags.all() for flags in labelled):
        return labelled
    words = np.concatenate([_content_words(example, category) for example in examples])
    harmless = [~example.batch.sentences.any(np.isin(example.batch.forms, words)) for example in examples]
    share = _MOST_PRESUMED_SENTENCES / max(sum(flags.sum() for flags in harmless), 1)
    rng = np.random.default_rng(seed)
    return [known | (free & (rng.random(len(free)) < share)) for known, free in zip(labelled, harmless, strict=True)]


def _content_words(example: Example, category: str) -> Array:
    layout = example.batch.layout
    is_content = (layout.roles == 0) & (layout.marks == 0)
    return example.batch.forms[is_content & (example.tags(category) != Tag.OUTSIDE)]
