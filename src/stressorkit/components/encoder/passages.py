"""What the encoder is given to read."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from stressorkit.text.batch import Batch
from stressorkit.text.sections import NO_SECTION

_MOST_PIECES = 4  # per word; with the limits on sentences and headings, an input stays within 512 pieces
_LONGEST_HEADING = 6  # words


class Passage(NamedTuple):
    """A sentence's lower-case words, and its section's heading unless it holds that itself."""

    heading: tuple[str, ...]
    words: tuple[str, ...]


def passage_of(batch: Batch, sentence: int) -> Passage:
    """The passage of one of the batch's sentences."""
    first, stop = batch.sentences.bounds[sentence : sentence + 2]
    sections = batch.sections
    section = sections.of_token[first]
    heading = []
    if section != NO_SECTION and sections.heading_first[section] < first:
        heading = batch.tokens.words(sections.heading_first[section], sections.heading_stop[section])
    return Passage(tuple(heading[-_LONGEST_HEADING:]), tuple(batch.tokens.words(first, stop)))


class Pieces(NamedTuple):
    ids: list[int]
    word_starts: list[int]  # where each word of the sentence starts among the ids


@dataclass(frozen=True)
class PieceSplitter:
    """Spells a passage as a transformer's word pieces: start, heading, separator, sentence, separator."""

    pieces_of_word: Callable[[str], list[int]]
    start: int
    separator: int

    def __call__(self, passage: Passage) -> Pieces:
        ids = [self.start]
        for word in passage.heading:
            ids += self.pieces_of_word(word)[:_MOST_PIECES]
        ids.append(self.separator)
        word_starts = []
        for word in passage.words:
            word_starts.append(len(ids))
            ids += self.pieces_of_word(word)[:_MOST_PIECES]
        ids.append(self.separator)
        return Pieces(ids, word_starts)
