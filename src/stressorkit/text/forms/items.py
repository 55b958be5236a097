"""What the form reader finds."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array


class Answer(IntEnum):
    """What a form says of a label. Stored weights depend on these numbers."""

    NONE = 0  # the token is in no label
    YES = 1
    NO = 2
    BLANK = 3  # unanswered, or a title or heading: no mention
    UNSURE = 4
    FREE_TEXT = 8
    MAYBE_SKIPPED = 9  # a bare line among answered items


class Cell(NamedTuple):
    """The tokens of one answer."""

    first: int
    stop: int
    answer: Answer


class Item(NamedTuple):
    """A label or question with its answer; in a table of visits, with one cell per column."""

    label_first: int
    label_stop: int
    answer: Answer
    cells: Sequence[Cell] = ()
    certain: range = range(0)  # the label's tokens for which the layout leaves no doubt of the answer
    extent: range = range(0)  # the tokens that belong in one sentence

    @property
    def stop(self) -> int:
        """The token after its last."""
        return max(self.label_stop, self.extent.stop, *(cell.stop for cell in self.cells))

    def moved(self, by: int) -> "Item":
        """The item with all its tokens counted from an earlier start."""
        return Item(
            self.label_first + by,
            self.label_stop + by,
            self.answer,
            [Cell(cell.first + by, cell.stop + by, cell.answer) for cell in self.cells],
            range(self.certain.start + by, self.certain.stop + by) if self.certain else self.certain,
            range(self.extent.start + by, self.extent.stop + by) if self.extent else self.extent,
        )


@dataclass(frozen=True)
class Answers:
    """The items of a batch, and what they say of each token."""

    items: list[Item]
    of_token: Array
    certain: Array
    item_of_token: Array  # an index into ``items``, for the tokens of labels

    @classmethod
    def of(cls, items: list[Item], token_count: int) -> "Answers":
        """Spread the items over their labels' tokens. Where two overlap, the later one wins."""
        answers = cls(
            items, np.zeros(token_count, np.uint8), np.zeros(token_count, np.bool_), np.zeros(token_count, np.int32)
        )
        for number, item in enumerate(items):
            label = slice(item.label_first, item.label_stop)
            answers.of_token[label] = item.answer.value
            answers.item_of_token[label] = number
            answers.certain[label] = False
            answers.certain[item.certain.start : item.certain.stop] = True
        return answers

    @cached_property
    def codes(self) -> Array:
        """Per token, its answer and whether that is certain, as one number for features."""
        return self.of_token * 2 + self.certain

    @cached_property
    def settled(self) -> Array:
        """Per token, its answer if that is certain."""
        return self.of_token * self.certain

    def deciding_cell(self, token: int) -> Cell | None:
        """The cell that gives a label's token its answer."""
        item = self.items[self.item_of_token[token]]
        return next((cell for cell in item.cells if cell.answer == item.answer), None)
