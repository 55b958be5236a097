"""A batch of notes, read: everything that the rules alone can tell about its text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats import rules as rule_files
from stressorkit.formats.rules import ALWAYS, ANSWER, CUE, IN_CONTEXT, LOOK_ALIKE, PATTERN, SECTION, Rules
from stressorkit.keys import string_keys
from stressorkit.mention import CATEGORIES, STRESSOR, SUICIDE, TYPES
from stressorkit.text.forms import BLANK, Answers, read_answers
from stressorkit.text.matcher import PhraseMatcher
from stressorkit.text.sections import Sections, find_sections
from stressorkit.text.sentences import Sentences, split_sentences
from stressorkit.text.spelling import Speller
from stressorkit.text.tokens import Tokens, tokenize
from stressorkit.text.words import WordReader, Words

# Kinds are numbered from 1 within their layer; 0 is no match.
_TERM_KINDS = (ALWAYS, IN_CONTEXT, LOOK_ALIKE)
ALWAYS_KIND, IN_CONTEXT_KIND, LOOK_ALIKE_KIND = 1, 2, 3


def cue_kind(name: str) -> int:
    return rule_files.CUE_KINDS.index(name) + 1


@dataclass(frozen=True)
class Layer:
    """One layer's matches, token by token."""

    rules: Array  # the rule that covers the token, or -1
    lengths: Array  # the length of the match that starts at the token, or 0
    language: "Language"

    @cached_property
    def covered(self) -> Array:
        return np.flatnonzero(self.rules >= 0)

    @cached_property
    def kinds(self) -> Array:
        return self._spread(self.language.rule_kinds)

    @cached_property
    def types(self) -> Array:
        return self._spread(self.language.rule_types)

    @cached_property
    def local(self) -> Array:
        return self._spread(self.language.rule_is_local)

    def _spread(self, of_rule: Array) -> Array:
        values = np.zeros(len(self.rules), of_rule.dtype)
        values[self.covered] = of_rule[self.rules[self.covered]]
        return values


@dataclass(frozen=True)
class Batch:
    language: "Language"
    tokens: Tokens
    words: Words
    sentences: Sentences
    layers: dict[str, Layer]
    sections: Sections
    answers: Answers
    roles: Array  # per token

    @cached_property
    def forms(self) -> Array:
        return self.words.forms[self.words.of_token]

    @cached_property
    def section_kinds(self) -> Array:
        return self.sections.kinds[self.sections.of_token]

    def section_names(self, tokens: Array) -> list[str | None]:
        """The name that the rules give each token's section, or else its heading in lower case."""
        sections, of_token = self.sections, self.sections.of_token[tokens].tolist()
        names: dict[int, str | None] = {0: None}
        for section in set(of_token) - {0}:
            if kind := sections.kinds[section]:
                names[section] = self.language.section_names[kind - 1]
            else:
                first, stop = sections.heading_first[section, None], sections.heading_stop[section, None]
                names[section] = " ".join(self.tokens.slices(first, stop)[0].lower().split())
        return [names[section] for section in of_token]


class Language:
    """The rules, compiled. ``known_words`` are the keys of real words, which are never taken for misspellings."""

    def __init__(self, rules: Rules, known_words: Array | None = None) -> None:
        self.rules = rules
        listed = rules.rules
        self.word_lists = sorted({rule.layer for rule in listed if rule.layer.startswith("words/")})
        self.section_names = list(dict.fromkeys(rule.kind for rule in listed if rule.layer == SECTION))
        kinds: dict[str, Sequence[str]] = {
            **dict.fromkeys(CATEGORIES, _TERM_KINDS),
            CUE: rule_files.CUE_KINDS,
            ANSWER: rule_files.ANSWER_KINDS,
            PATTERN: rule_files.PATTERN_KINDS,
            SECTION: self.section_names,
            **{name: [name.removeprefix("words/")] for name in self.word_lists},
        }
        self._layer_names = list(kinds)
        self.rule_kinds = np.array([kinds[rule.layer].index(rule.kind) + 1 for rule in listed], np.int16)
        self.rule_types = np.array([TYPES[r.layer].index(r.type) + 1 if r.type else 0 for r in listed], np.uint8)
        # These end with the value for -1, which is no rule.
        self.rule_is_local = np.array([*(rule.local for rule in listed), False])
        self.rule_type_names = np.array([*(rule.type for rule in listed), None], object)
        self.rule_cuis = np.array([*(rule.cui for rule in listed), None], object)
        self.rule_has_type, self.rule_has_cui = self.rule_type_names.astype(np.bool_), self.rule_cuis.astype(np.bool_)

        phrases = [phrase for rule in listed for phrase in rule.phrases]
        owners = np.repeat(np.arange(len(listed)), [len(rule.phrases) for rule in listed])
        layers = np.array([self._layer_names.index(rule.layer) for rule in listed], np.int32)[owners]
        self._matcher = PhraseMatcher(phrases, owners, layers, len(kinds), list(rules.classes))
        self._word_reader = WordReader(rules.grammar, rules.classes, self._speller(phrases, known_words))

    def _speller(self, phrases: list[str], known_words: Array | None) -> Speller | None:
        if known_words is None:
            return None
        terms = [rule for rule in self.rules.rules if rule.layer in (STRESSOR, SUICIDE) and rule.kind == ALWAYS]
        keywords = set(" ".join(phrase for rule in terms for phrase in rule.phrases if phrase.count(" ") < 2).split())
        in_rules = set(" ".join(phrases).lower().split()).union(*self.rules.classes.values())
        return Speller(keywords, np.concatenate([known_words, string_keys(in_rules)]))

    def read(self, notes: Sequence[str]) -> Batch:
        tokens = tokenize(notes)
        words = self._word_reader.read(tokens)
        roles = words.roles[words.of_token]
        sentences = split_sentences(tokens, roles)
        found = self._matcher.match(tokens, words, sentences)
        layers = {name: Layer(found.values[at], found.lengths[at], self) for at, name in enumerate(self._layer_names)}
        cues = layers[CUE].kinds
        asserting = (cues == cue_kind("affirmed")) | (cues == cue_kind("negated after"))
        answers = read_answers(tokens, sentences, roles, layers[ANSWER].kinds, layers[ANSWER].lengths, asserting)
        answered = answers.certain & (answers.of_token != BLANK)
        sections = find_sections(tokens, sentences, layers[SECTION].kinds, layers[SECTION].lengths, answered)
        return Batch(self, tokens, words, sentences, layers, sections, answers, roles)
