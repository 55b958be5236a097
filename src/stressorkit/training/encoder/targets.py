"""What the encoder should say of each sentence of a corpus."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from stressorkit.compiled import Array
from stressorkit.recognize.encoder import HEADS, Passage, passage_of

if TYPE_CHECKING:
    from stressorkit.training.examples import Example

UNLABELLED = -1
Lesson = tuple[Passage, Array]  # the array has a row per word, and a column per head with the label's index


def lessons_of(examples: Iterable["Example"]) -> list[Lesson]:
    lessons = []
    for example in examples:
        batch, spans = example.batch, example.spans
        targets = np.full((len(batch.tokens), len(HEADS)), UNLABELLED, np.int8)
        for column, ((category, name), labels) in enumerate(HEADS.items()):
            if name == "tag":
                targets[:, column] = example.tags(category)
                continue
            for first, stop, mention in zip(spans.first, spans.stop, example.mentions, strict=True):
                if mention.category == category and getattr(mention, name):
                    targets[first:stop, column] = labels.index(getattr(mention, name))
        for sentence, rows in enumerate(np.split(targets, batch.sentences.bounds[1:-1])[: len(batch.sentences)]):
            lessons.append((passage_of(batch, sentence), rows))
    return lessons


def holds_mention(lesson: Lesson) -> bool:
    return bool((lesson[1][:, [name == "tag" for _, name in HEADS]] > 0).any())
