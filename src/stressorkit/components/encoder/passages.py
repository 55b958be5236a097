"""What the encoder is given to read: one sentence, with markers for what the rules know from beyond it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stressorkit.text.batch import Batch
from stressorkit.text.forms.items import Answer
from stressorkit.text.people import Referent
from stressorkit.text.sections import NO_SECTION
from stressorkit.text.senses import Intent

_MOST_PIECES = 4  # per word with its marker; with the limits on sentences and headings, an input stays within 512
_LONGEST_HEADING = 6  # words


class Marker(NamedTuple):
    sign: str  # one piece of the encoder's vocabulary that English notes do not use
    hint: str  # the word whose vector it starts training with


_REFERENT_MARKERS = {
    Referent.PATIENT: Marker("あ", "patient"),
    Referent.LIKELY_PATIENT: Marker("い", "client"),
    Referent.LIKELY_OTHER: Marker("う", "cousin"),
    Referent.OTHER: Marker("え", "relative"),
    Referent.EITHER: Marker("た", "someone"),
    Referent.AFTER_OTHER: Marker("お", "family"),
}
_ANSWER_MARKERS: dict[int, Marker] = {
    Answer.YES: Marker("か", "yes"),
    Answer.NO: Marker("き", "no"),
    Answer.BLANK: Marker("く", "blank"),
    Answer.UNSURE: Marker("そ", "unsure"),
    Answer.MAYBE_SKIPPED: Marker("け", "skipped"),
}
_INTENT_MARKERS: dict[int, Marker] = {
    Intent.UNSTATED: Marker("こ", "possible"),
    Intent.ACCIDENTAL: Marker("さ", "accidental"),
    Intent.DELIBERATE: Marker("し", "deliberate"),
    Intent.BOTH: Marker("す", "unclear"),
}
_DISTRESS_MARKER = Marker("せ", "distress")
MARKERS = [*_REFERENT_MARKERS.values(), *_ANSWER_MARKERS.values(), *_INTENT_MARKERS.values(), _DISTRESS_MARKER]
_SIGNS = {marker.sign for marker in MARKERS}


class Passage(NamedTuple):
    """A sentence's lower-case words, and its section's heading unless it holds that itself.

    A word may be followed by a space and a marker. Markers for the whole sentence end the heading.
    """

    heading: tuple[str, ...]
    words: tuple[str, ...]

    def without_markers(self) -> "Passage":
        """As an encoder reads it that has not learned the markers."""
        heading = tuple(word for word in self.heading if word not in _SIGNS)
        return Passage(heading, tuple(word.partition(" ")[0] for word in self.words))


def passage_of(batch: Batch, sentence: int, *, with_markers: bool = True) -> Passage:
    """The passage of one of the batch's sentences."""
    first, stop = batch.sentences.bounds[sentence : sentence + 2].tolist()
    sections = batch.sections
    section = sections.of_token[first]
    heading = []
    if section != NO_SECTION and sections.heading_first[section] < first:
        heading = batch.tokens.words(sections.heading_first[section], sections.heading_stop[section])
    heading = heading[-_LONGEST_HEADING:]
    words = batch.tokens.words(first, stop)
    if with_markers:
        for token, marker in dict(_word_markers(batch, sentence, first, stop)).items():
            words[token - first] += f" {marker.sign}"
        if any(one.referent == Referent.AFTER_OTHER for one in batch.people.references(sentence)):
            heading.append(_REFERENT_MARKERS[Referent.AFTER_OTHER].sign)
        if batch.is_beside_distress[sentence]:
            heading.append(_DISTRESS_MARKER.sign)
    return Passage(tuple(heading), tuple(words))


def _word_markers(batch: Batch, sentence: int, first: int, stop: int) -> Iterator[tuple[int, Marker]]:
    for reference in batch.people.references(sentence):
        if reference.is_pronoun and reference.referent != Referent.NONE:
            yield reference.token, _REFERENT_MARKERS[reference.referent]
    for token in (first + np.flatnonzero(batch.intents[first:stop])).tolist():
        yield token, _INTENT_MARKERS[batch.intents[token]]
    answers = batch.answers
    for token in (first + np.flatnonzero(answers.of_token[first:stop])).tolist():
        ends_label = token + 1 == answers.items[answers.item_of_token[token]].label_stop
        if ends_label and answers.of_token[token] in _ANSWER_MARKERS:
            yield token, _ANSWER_MARKERS[answers.of_token[token]]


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
        for marked_word in passage.words:
            word_starts.append(len(ids))
            word, _, marker = marked_word.partition(" ")
            if marker:
                ids += [*self.pieces_of_word(word)[: _MOST_PIECES - 1], self.pieces_of_word(marker)[-1]]
            else:
                ids += self.pieces_of_word(word)[:_MOST_PIECES]
        ids.append(self.separator)
        return Pieces(ids, word_starts)
