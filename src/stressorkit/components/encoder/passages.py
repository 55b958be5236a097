"""What the encoder is given to read: one sentence, with markers for what the rules know from beyond it."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stressorkit.compiled import Array
from stressorkit.text.batch import Batch
from stressorkit.text.forms.items import Answer
from stressorkit.text.people import Reference, Referent
from stressorkit.text.sections import NO_SECTION
from stressorkit.text.senses import Intent

_MOST_PIECES = 4  # per word with its marker; with the limits on sentences and headings, an input stays within 512
_LONGEST_HEADING = 6  # words
_REMEMBERED_WORDS = 50_000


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


def passages_of(batch: Batch, sentences: Array, *, with_markers: bool = True) -> list[Passage]:
    """The passages of some of the batch's sentences."""
    if not len(sentences):
        return []
    firsts = batch.sentences.bounds[sentences]
    stops = batch.sentences.bounds[sentences + 1]
    marked_tokens = _marked_tokens(batch) if with_markers else {}
    passages = []
    for sentence, first, stop in zip(sentences.tolist(), firsts.tolist(), stops.tolist(), strict=True):
        heading = _heading_before(batch, first)
        words = batch.tokens.words(first, stop)
        if with_markers:
            references = batch.people.references(sentence)
            for token, marker in (_pronoun_markers(references) | marked_tokens.get(sentence, {})).items():
                words[token - first] += f" {marker.sign}"
            if any(reference.referent == Referent.AFTER_OTHER for reference in references):
                heading.append(_REFERENT_MARKERS[Referent.AFTER_OTHER].sign)
            if batch.is_beside_distress[sentence]:
                heading.append(_DISTRESS_MARKER.sign)
        passages.append(Passage(tuple(heading), tuple(words)))
    return passages


def _heading_before(batch: Batch, token: int) -> list[str]:
    """The last words of the heading of the token's section, unless that starts no earlier than the token."""
    sections = batch.sections
    section = sections.of_token.item(token)
    if section == NO_SECTION or sections.heading_first.item(section) >= token:
        return []
    heading = batch.tokens.words(sections.heading_first.item(section), sections.heading_stop.item(section))
    return heading[-_LONGEST_HEADING:]


def _pronoun_markers(references: list[Reference]) -> dict[int, Marker]:
    resolved = (reference for reference in references if reference.is_pronoun and reference.referent != Referent.NONE)
    return {one.token: _REFERENT_MARKERS[one.referent] for one in resolved}


def _marked_tokens(batch: Batch) -> dict[int, dict[int, Marker]]:
    """By sentence and token, the markers of words such as "overdose", and of the last word of a form's label."""
    acts = np.flatnonzero(batch.intents)
    markers = dict(zip(acts.tolist(), map(_INTENT_MARKERS.__getitem__, batch.intents[acts].tolist()), strict=True))
    answers = batch.answers
    for number, item in enumerate(answers.items):
        last = item.label_stop - 1
        is_own_label = item.label_first <= last and answers.item_of_token.item(last) == number
        if is_own_label and item.answer in _ANSWER_MARKERS:
            markers[last] = _ANSWER_MARKERS[item.answer]
    by_sentence: dict[int, dict[int, Marker]] = {}
    for token, marker in markers.items():
        by_sentence.setdefault(batch.sentences.of_token.item(token), {})[token] = marker
    return by_sentence


class Pieces(NamedTuple):
    ids: list[int]
    word_starts: list[int]  # where each word of the sentence starts among the ids


class PieceSplitter:
    """Spells a passage as a transformer's word pieces: start, heading, separator, sentence, separator."""

    def __init__(self, pieces_of_word: Callable[[str], list[int]], start: int, separator: int) -> None:
        self._start = start
        self._separator = separator

        @functools.lru_cache(_REMEMBERED_WORDS)
        def pieces_of_marked_word(marked_word: str) -> list[int]:
            word, _, marker = marked_word.partition(" ")
            if marker:
                return [*pieces_of_word(word)[: _MOST_PIECES - 1], pieces_of_word(marker)[-1]]
            return pieces_of_word(word)[:_MOST_PIECES]

        self._pieces_of = pieces_of_marked_word

    def __call__(self, passage: Passage) -> Pieces:
        ids = [self._start]
        for pieces in map(self._pieces_of, passage.heading):
            ids += pieces
        ids.append(self._separator)
        word_starts = []
        for pieces in map(self._pieces_of, passage.words):
            word_starts.append(len(ids))
            ids += pieces
        ids.append(self._separator)
        return Pieces(ids, word_starts)
