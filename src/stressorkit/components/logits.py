"""What the encoder says of each token, and which of its outputs means what."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.spans import TAG_NAMES
from stressorkit.mention import ASSERTIONS, TEMPORALITIES
from stressorkit.schema import Detail, Schema

TAG = "tag"
NOT_SAID = ""  # the label of a detail that the text does not give


class Head(NamedTuple):
    """One question that the encoder answers for each token, such as the type of stressor that it is part of."""

    category: str
    name: str  # TAG, a field of ``Mention`` or a detail
    labels: tuple[str, ...]


class Heads:
    """An encoder's heads, whose logits stand side by side in this order."""

    def __init__(self, heads: Iterable[Head]) -> None:
        self._heads = {(head.category, head.name): head for head in heads}
        edges = list(itertools.accumulate((len(head.labels) for head in self), initial=0))
        self._columns = {head: slice(*pair) for head, pair in zip(self, itertools.pairwise(edges), strict=True)}
        self.width = edges[-1]

    @classmethod
    def of(cls, schema: Schema, categories: Iterable[str]) -> "Heads":
        """The heads that the schema asks for, in the categories that are tagged."""
        heads = []
        for category in categories:
            questions = {TAG: TAG_NAMES, "type": schema.types_of(category)}
            questions |= {"assertion": ASSERTIONS, "temporality": TEMPORALITIES}
            for name, detail in schema.details.items():
                if detail.values and _can_have(category, detail, schema):
                    questions[name] = [NOT_SAID, *detail.values]
            heads += [Head(category, name, tuple(labels)) for name, labels in questions.items() if labels]
        return cls(heads)

    def __iter__(self) -> Iterator[Head]:
        return iter(self._heads.values())

    def __len__(self) -> int:
        return len(self._heads)

    def find(self, category: str, name: str) -> Head | None:
        """The head for a question, if there is one."""
        return self._heads.get((category, name))

    def columns(self, head: Head) -> slice:
        """Where a head's logits stand among all."""
        return self._columns[head]


def _can_have(category: str, detail: Detail, schema: Schema) -> bool:
    has_type = not detail.types or any(name in detail.types for name in schema.types_of(category))
    return has_type and category in (detail.categories or [category])


@dataclass(frozen=True)
class TokenLogits:
    heads: Heads
    tokens: Array  # those that the encoder read, in order
    values: Array  # a row for each, and a last row of zeros

    def of_head(self, head: Head) -> Array:
        """A row for each token that was read."""
        return self.values[:-1, self.heads.columns(head)]

    def mean(self, head: Head, tokens: Array) -> Array:
        """The mean over each row of tokens, which -1 pads. A token that was not read favours no label."""
        rows = np.searchsorted(self.tokens, tokens)
        was_read = np.append(self.tokens, -1)[rows] == tokens
        logits = self.values[np.where(was_read, rows, -1), self.heads.columns(head)]
        return logits.sum(axis=1) / (tokens >= 0).sum(axis=1)[:, None]
