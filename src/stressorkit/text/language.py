"""A model's rules, compiled: they turn notes into a ``Batch``."""

from collections.abc import Sequence

import numpy as np

from stressorkit.formats.instruments import InstrumentItem
from stressorkit.formats.rules import (
    ALWAYS,
    ANSWER,
    ANSWER_KINDS,
    CUE,
    CUE_KINDS,
    INSTRUMENT,
    PATTERN,
    PATTERN_KINDS,
    PERSON,
    PERSON_KINDS,
    SECTION,
    SENSE,
    SENSE_KINDS,
    TERM_KINDS,
    WORD_LIST_PREFIX,
    Rule,
    Rules,
)
from stressorkit.keys import string_keys
from stressorkit.text.batch import Batch
from stressorkit.text.forms.items import Answer
from stressorkit.text.forms.page import Evidence
from stressorkit.text.forms.reader import read_forms
from stressorkit.text.layers import Layer, RuleTable, TermKind
from stressorkit.text.matcher import PhraseMatcher
from stressorkit.text.sections import find_sections
from stressorkit.text.sentences import split_sentences, with_whole_items
from stressorkit.text.spelling import Speller
from stressorkit.text.tokens import tokenize
from stressorkit.text.vectors import SignVectors
from stressorkit.text.words import WordReader

_LONGEST_CORRECTED_TERM = 2  # words


class Language:
    """Reads notes by a set of rules. Without ``vectors``, which tell real words from slips, no spelling is mended."""

    def __init__(self, rules: Rules, vectors: SignVectors | None = None) -> None:
        self.rules = rules
        self.vectors = vectors
        layer_names = [rule.layer for rule in rules.rules]
        self._word_lists = sorted({name for name in layer_names if name.startswith(WORD_LIST_PREFIX)})
        self._known_sections = list(dict.fromkeys(rule.kind for rule in rules.rules if rule.layer == SECTION))
        self._instruments: dict[str, dict[str, InstrumentItem]] = {}
        for item in rules.instruments:
            self._instruments.setdefault(item.instrument, {})[item.item] = item
        kinds_of_layer: dict[str, Sequence[str]] = {
            **dict.fromkeys(rules.schema.categories, TERM_KINDS),
            CUE: CUE_KINDS,
            ANSWER: ANSWER_KINDS,
            PATTERN: PATTERN_KINDS,
            PERSON: PERSON_KINDS,
            SENSE: SENSE_KINDS,
            INSTRUMENT: list(self._instruments),
            SECTION: self._known_sections,
            **{name: [name.removeprefix(WORD_LIST_PREFIX)] for name in self._word_lists},
        }
        self._table = RuleTable.of(rules.rules, kinds_of_layer, rules.schema)

        # A site's terms are matched a second time in layers of their own, where no longer bundled term can hide them.
        site_rules = [number for number, rule in _sure_terms(rules).items() if rule.local]
        site_categories = dict.fromkeys(layer_names[number] for number in site_rules)
        self._rows = {name: row for row, name in enumerate(kinds_of_layer)}
        self._site_rows = {name: row for row, name in enumerate(site_categories, len(self._rows))}
        rule_numbers = [*range(len(layer_names)), *site_rules]
        rows = [self._rows[name] for name in layer_names]
        rows += [self._site_rows[layer_names[number]] for number in site_rules]
        self._matcher = self._build_matcher(rule_numbers, rows)
        self._word_reader = WordReader(rules.grammar, rules.classes, _speller(rules, vectors) if vectors else None)

    def _build_matcher(self, rule_numbers: list[int], rows: list[int]) -> PhraseMatcher:
        phrase_lists = [self.rules.rules[number].phrases for number in rule_numbers]
        counts = [len(phrases) for phrases in phrase_lists]
        return PhraseMatcher(
            [phrase for phrases in phrase_lists for phrase in phrases],
            values=np.repeat(np.array(rule_numbers, np.int32), counts),
            layers=np.repeat(np.array(rows, np.int32), counts),
            layer_count=len(self._rows) + len(self._site_rows),
            classes=list(self.rules.classes),
        )

    def read(self, notes: Sequence[str]) -> Batch:
        """Split the notes into tokens, sentences and sections, match the rules, and read the form items."""
        tokens = tokenize(notes)
        words = self._word_reader.read(tokens)
        layout = tokens.layout(words.roles[words.of_token])
        sentences = split_sentences(tokens, layout)
        found = self._matcher.match(layout, words, sentences)

        def layers_at(rows: dict[str, int]) -> dict[str, Layer]:
            return {name: Layer(found.values[row], found.lengths[row], self._table) for name, row in rows.items()}

        layers = layers_at(self._rows)
        is_term = np.zeros(len(tokens), np.bool_)
        for layer in (layers[category] for category in self.rules.schema.findings):
            is_term[layer.covered[layer.kinds[layer.covered] != TermKind.LOOK_ALIKE.value]] = True
        answers = read_forms(
            Evidence(tokens, layout, sentences, layers[ANSWER], layers[CUE], layers[INSTRUMENT], is_term)
        )
        sentences = with_whole_items(sentences, layout, [item.extent for item in answers.items if item.extent])
        answered = answers.certain & (answers.of_token != Answer.BLANK.value)
        return Batch(
            schema=self.rules.schema,
            vectors=self.vectors,
            rule_table=self._table,
            known_sections=self._known_sections,
            instruments=self._instruments,
            tokens=tokens,
            layout=layout,
            words=words,
            sentences=sentences,
            layers=layers,
            word_lists=[layers[name] for name in self._word_lists],
            site_terms=layers_at(self._site_rows),
            sections=find_sections(layout, sentences, layers[SECTION], answered),
            is_term=is_term,
            answers=answers,
        )


def _sure_terms(rules: Rules) -> dict[int, Rule]:
    """By their number, the rules for terms that always count, other than concepts."""
    findings = set(rules.schema.findings)
    return {number: rule for number, rule in enumerate(rules.rules) if rule.kind == ALWAYS and rule.layer in findings}


def _speller(rules: Rules, vectors: SignVectors) -> Speller:
    """Slips are mended towards the words of short terms that always count."""
    terms = [phrase for rule in _sure_terms(rules).values() for phrase in rule.phrases]
    keywords = " ".join(term for term in terms if term.count(" ") < _LONGEST_CORRECTED_TERM).split()
    in_rules = " ".join(phrase for rule in rules.rules for phrase in rule.phrases).lower().split()
    real_words = set(in_rules).union(*rules.classes.values())
    return Speller(set(keywords), np.concatenate([vectors.keys, string_keys(real_words)]))
