"""A batch of notes, with everything that the rules alone can tell about its text."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats.instruments import InstrumentItem
from stressorkit.formats.rules import CUE, PERSON, SENSE
from stressorkit.schema import Schema
from stressorkit.text.forms.items import Answers
from stressorkit.text.layers import Layer, RuleTable
from stressorkit.text.layout import Layout
from stressorkit.text.people import People
from stressorkit.text.sections import NO_SECTION, Sections
from stressorkit.text.senses import intent_of_acts, is_beside_distress
from stressorkit.text.sentences import Sentences
from stressorkit.text.tokens import Tokens
from stressorkit.text.vectors import SignVectors
from stressorkit.text.words import Words

_SHORT_NOTE = 80  # tokens
_BATCH_CHARACTERS = 500_000  # enough to hide the cost of each call, few enough to stay in the processor's cache


@dataclass(frozen=True, kw_only=True)
class Batch:
    """Flat arrays over the tokens of several notes. ``Language.read`` makes one."""

    schema: Schema
    vectors: SignVectors | None
    rule_table: RuleTable
    known_sections: list[str]  # the name of each kind of section
    instruments: dict[str, dict[str, InstrumentItem]]  # by name and item
    tokens: Tokens
    layout: Layout
    words: Words
    sentences: Sentences
    layers: dict[str, Layer]  # for each category, and for each file of patterns
    word_lists: list[Layer]
    site_terms: dict[str, Layer]  # per category in which a site has terms that always count: only those
    sections: Sections
    is_term: Array  # per token, whether it lies in a term of any category but concepts
    answers: Answers

    @cached_property
    def people(self) -> People:
        """Who is meant in each sentence."""
        return People(self.tokens, self.layout, self.sentences, self.sections, self.layers[PERSON], self.layers[CUE])

    @cached_property
    def intents(self) -> Array:
        """Per token of a word such as "overdose", the ``Intent`` that its note gives."""
        return intent_of_acts(self.tokens, self.sentences, self.layers[SENSE], self.layers[CUE])

    @cached_property
    def is_beside_distress(self) -> Array:
        """Per sentence, whether a neighbour speaks of distress."""
        return is_beside_distress(self.tokens, self.sentences, self.layers[SENSE])

    @cached_property
    def forms(self) -> Array:
        """Per token, the key of its word, with all years as one and all other numbers as another."""
        return self.words.forms[self.words.of_token]

    @cached_property
    def section_kinds(self) -> Array:
        """Per token, the kind of its section."""
        return self.sections.kinds[self.sections.of_token]

    @cached_property
    def note_lengths(self) -> Array:
        """Per note, its number of tokens."""
        return np.diff(self.tokens.note_bounds)

    @property
    def is_long_note(self) -> Array:
        """Per note, whether it is more than a message or an excerpt."""
        return self.note_lengths > _SHORT_NOTE

    def count_per_note(self, tokens: Array) -> Array:
        """How many of the tokens each note holds."""
        return np.bincount(self.tokens.notes[tokens], minlength=self.tokens.note_count)

    def section_names(self, tokens: Array) -> list[str | None]:
        """The name that the rules give each token's section, or else its heading in lower case."""
        of_token = self.sections.of_token[tokens].tolist()
        names = {section: self._section_name(section) for section in set(of_token)}
        return [names[section] for section in of_token]

    def _section_name(self, section: int) -> str | None:
        sections = self.sections
        if section == NO_SECTION:
            return None
        if kind := sections.kinds[section]:
            return self.known_sections[kind - 1]
        (heading,) = self.tokens.slices(sections.heading_first[section, None], sections.heading_stop[section, None])
        return " ".join(heading.lower().split())


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    """Group texts into lists of the size that is fastest to annotate."""
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch = []
            size = 0
    if batch:
        yield batch
