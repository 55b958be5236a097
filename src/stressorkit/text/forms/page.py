"""A note's tokens as the form reader looks at them: one at a time, in plain Python."""

import bisect
from enum import IntEnum
from typing import NamedTuple

from stressorkit.compiled import Array
from stressorkit.text.forms.items import Answer
from stressorkit.text.layers import Layer, cue_kind
from stressorkit.text.layout import Gap, Layout, Mark, Role, Shape
from stressorkit.text.sentences import Sentences
from stressorkit.text.tokens import Tokens


class Phrase(IntEnum):
    """The kinds of ``patterns/forms.txt``, in the order of ``rules.ANSWER_KINDS``."""

    NONE = 0
    YES = 1
    NO = 2
    BLANK = 3
    TICKED = 4
    UNTICKED = 5
    OWN_HISTORY = 6
    FAMILY_HISTORY = 7
    HIGH_RATING = 8
    LOW_RATING = 9
    FILLER = 10
    REVERSED = 11
    TITLE = 12
    NAME = 13
    ADDRESS = 14
    UNSURE = 15


ANSWER_OF_WORD: dict[int, Answer] = {
    Phrase.YES: Answer.YES,
    Phrase.NO: Answer.NO,
    Phrase.BLANK: Answer.BLANK,
    Phrase.UNSURE: Answer.UNSURE,
}
# A written answer may also be a rating. Beside a box, a rating is an option like any other.
WRITTEN_ANSWERS: dict[int, Answer] = {**ANSWER_OF_WORD, Phrase.HIGH_RATING: Answer.YES, Phrase.LOW_RATING: Answer.NO}
BAR = ord("|")
UNDERSCORE = ord("_")
BULLETS = frozenset(map(ord, "-*•·◦▪●○>"))
_SEPARATORS = frozenset(map(ord, ":?=|>-.•…→"))
_LABEL_ENDS = frozenset(map(ord, ":;|•"))
_LONGEST_LABEL = 50  # tokens
_NEGATION = cue_kind("negated after")
_AFFIRMATION = cue_kind("affirmed")


class Evidence(NamedTuple):
    """What the form reader is given of a batch."""

    tokens: Tokens
    layout: Layout
    sentences: Sentences
    phrases: Layer  # the matches of ``forms.txt``
    cues: Layer
    instruments: Layer
    is_term: Array  # per token, whether it lies in a lexicon's term


class Page:
    """One note, with its tokens counted from 0. Its views give plain integers, faster to read than NumPy's."""

    def __init__(self, evidence: Evidence, note: int) -> None:
        tokens, layout = evidence.tokens, evidence.layout
        start, end = tokens.note_starts[note : note + 2].tolist()
        self.offset, stop = tokens.note_bounds[note : note + 2].tolist()
        own = slice(self.offset, stop)
        self.text = tokens.plain_text[start:end]
        self.count = stop - self.offset
        self.starts = (layout.starts[own] - start).data
        self.ends = (layout.ends[own] - start).data
        self.shapes = layout.shapes.data[own]
        self.gaps = layout.gaps.data[own]
        self.marks = layout.marks.data[own]
        self.roles = layout.roles.data[own]
        self.phrases = evidence.phrases.kinds.data[own]
        self.phrase_lengths = evidence.phrases.lengths.data[own]
        self.cues = evidence.cues.kinds.data[own]
        self.is_term = evidence.is_term.data[own]
        self._sentence_of = evidence.sentences.of_token.data[own]
        self._bounds = evidence.sentences.bounds.data

    def gap(self, token: int) -> int:
        """What lies before a token, or after the last."""
        return self.gaps[token] if token < self.count else Gap.NEW_NOTE

    def mark(self, token: int) -> int:
        """A token's mark; none, beyond the note's ends."""
        return self.marks[token] if 0 <= token < self.count else Mark.NONE

    def phrase_at(self, token: int) -> int:
        """The kind of phrase that starts at a token."""
        return self.phrases[token] if token < self.count and self.phrase_lengths[token] else Phrase.NONE

    def token_at(self, character: int) -> int:
        """The first token that starts no earlier than a character."""
        return bisect.bisect_left(self.starts, character)

    def slice(self, first: int, stop: int) -> str:
        """The text of a run of tokens."""
        return self.text[self.starts[first] : self.ends[stop - 1]]

    def space_before(self, token: int) -> str:
        """The white space before a token, or after the last."""
        return self.text[self.ends[token - 1] if token else 0 : self.starts[token] if token < self.count else None]

    def indent(self, token: int) -> int:
        """How far the first token of a line is set in."""
        return len(self.space_before(token).rpartition("\n")[2].expandtabs())

    def cell_stop(self, first: int, most: int) -> int:
        """Where the cell that starts here ends: at a wide gap or a bar, or after ``most`` tokens."""
        stop = first + 1
        while stop < first + most and self.gap(stop) < Gap.WIDE and self.marks[stop] != BAR:
            stop += 1
        return stop

    def has_term(self, first: int, stop: int) -> bool:
        """Whether a run of tokens holds a lexicon's term."""
        return any(self.is_term[first:stop])

    def has_phrase(self, kind: Phrase, first: int, stop: int) -> bool:
        """Whether a run of tokens holds a phrase of the kind."""
        return kind in self.phrases[first:stop]

    def label_stop(self, answer: int, floor: int) -> int:
        """Where the label before an answer ends, without the colon, dots or the like that part the two."""
        stop = answer
        while stop > floor:
            if self.marks[stop - 1] not in _SEPARATORS and self.phrases[stop - 1] != Phrase.FILLER:
                break
            stop -= 1
        return stop

    def label_first(self, stop: int, floor: int) -> int:
        """Where the label that ends here starts. A wrapped question is followed back to its first line."""
        earliest = max(floor, self._bounds[self._sentence_of[stop - 1]] - self.offset, stop - _LONGEST_LABEL)
        for token in range(stop - 1, earliest, -1):
            before = self.marks[token - 1]
            if before in _LABEL_ENDS or (before == Mark.QUESTION_MARK and self.marks[token] != Mark.OPEN_BRACKET):
                return token
            if self.gaps[token] >= Gap.WIDE and not self._is_wrapped(token):
                return token
        return earliest

    def _is_wrapped(self, token: int) -> bool:
        if "\t" in self.space_before(token) and self.gaps[token] == Gap.WIDE:
            return False
        if self.roles[token - 1] & Role.NEEDS_MORE or self.marks[token - 1] in (Mark.COMMA, Mark.SLASH):
            return True
        return self.shapes[token] == Shape.LOWER_CASE or self.marks[token] == Mark.OPEN_BRACKET

    def sure_part(self, first: int, stop: int) -> range:
        """The tokens of a label that its answer surely bears on."""
        if self.has_phrase(Phrase.REVERSED, first, stop):
            return range(0)
        if not self.has_phrase(Phrase.ADDRESS, first, stop):  # a question to the patient is one whole
            first = self._last_statement_start(first, stop)
            if _AFFIRMATION in self.cues[first:stop]:
                return range(0)
        # To answer "No plan" with a yes is to deny one.
        return range(first, next((token for token in range(first, stop) if self.cues[token] == _NEGATION), stop))

    def _last_statement_start(self, first: int, stop: int) -> int:
        """In "suicidal today, appetite: no", the first words are no part of the label."""
        ends_in_colon = self.mark(stop) in (Mark.COLON, Mark.HYPHEN)
        is_title = all(self.shapes[token] != Shape.LOWER_CASE for token in range(first, min(first + 2, stop)))
        for token in range(stop - 1, first, -1):
            if ends_in_colon and self.marks[token - 1] == Mark.COMMA:
                return token
            if self.phrases[token - 1] == Phrase.YES and self.shapes[token] != Shape.LOWER_CASE:
                return token
            after_plain_word = self.shapes[token - 1] == Shape.LOWER_CASE and not self.roles[token - 1]
            if ends_in_colon and after_plain_word and self.shapes[token] == Shape.TITLE_CASE and not is_title:
                return token
        return first
