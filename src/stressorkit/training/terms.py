"""Lexicon entries learned from labelled notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.examples import examples_of
from stressorkit.components.spans import Spans
from stressorkit.formats.rules import ALWAYS, CLASSES_FILE, GRAMMAR_FILE, IN_CONTEXT, RuleFile, Term, file_of_terms
from stressorkit.mention import CONCEPT, LabelledNote
from stressorkit.text.language import Language
from stressorkit.training.sources import Knowledge

_LONGEST_TERM = 80  # characters
_RELIABLE = 0.9  # the share of its occurrences that must be labelled for a site's phrase to count always


def gazetteer(notes: Iterable[LabelledNote]) -> RuleFile:
    """Every labelled phrase, as evidence for a CRF that has no other lexicon."""
    return file_of_terms([term._replace(type=None) for term in _labelled_phrases(notes)], IN_CONTEXT, local=False)


def site_terms(site: Sequence[LabelledNote], bundled: Sequence[LabelledNote], knowledge: Knowledge) -> RuleFile:
    """The site's phrases that are labelled wherever they occur, and that no lexicon holds or that have a new type."""
    bundled_types = {(mention.category, mention.type) for note in bundled for mention in note.mentions}
    names = _possible_names(site)
    terms = [term for term in _labelled_phrases(site) if term.phrase not in names]
    has_new_type = np.array([term.type and (term.category, term.type) not in bundled_types for term in terms], np.bool_)
    is_candidate = has_new_type | _is_unlisted(terms, knowledge.language())
    terms = [term for term, chosen in zip(terms, is_candidate, strict=True) if chosen]

    grammar = [file for file in knowledge.rule_files if file.name in (CLASSES_FILE, GRAMMAR_FILE)]
    alone = replace(
        knowledge, rule_files=[file_of_terms(terms, ALWAYS, local=False), *grammar], vectors=None
    ).language()
    counts = _occurrences(site, alone, len(terms))
    # The bundled notes were labelled without the site's new types, so they cannot speak against one.
    counts += _occurrences(bundled, alone, len(terms)) * ~has_new_type[is_candidate]
    seen, labelled = counts
    is_reliable = (seen > 0) & (labelled >= _RELIABLE * seen)
    return file_of_terms([term for term, chosen in zip(terms, is_reliable, strict=True) if chosen], ALWAYS, local=True)


def _labelled_phrases(notes: Iterable[LabelledNote]) -> list[Term]:
    """Each labelled phrase, in lower case, with its commonest type."""
    types: dict[tuple[str, str], Counter[str | None]] = defaultdict(Counter)
    for mention in (mention for note in notes for mention in note.mentions):
        phrase = " ".join(mention.text.lower().split())
        if mention.category != CONCEPT and len(phrase) <= _LONGEST_TERM and any(map(str.isalpha, phrase)):
            types[phrase, mention.category][mention.type] += 1
    return [Term(phrase, category, counted.most_common(1)[0][0]) for (phrase, category), counted in types.items()]


def _possible_names(notes: Sequence[LabelledNote]) -> set[str]:
    """A word that is labelled only when capitalised may be a name, which is a stressor in one note only."""
    texts = {mention.text for note in notes for mention in note.mentions}
    return {text.lower() for text in texts if text.istitle() and text.isalpha()} - texts


def _is_unlisted(terms: list[Term], language: Language) -> Array:
    """Whether no lexicon holds each term. If its type needs context, one labelled use says nothing of the next."""
    batch = language.read([term.phrase for term in terms])
    listed_tokens = {name: batch.count_per_note(batch.layers[name].covered) for name in batch.schema.categories}
    is_unlisted = np.zeros(len(terms), np.bool_)
    for index, term in enumerate(terms):
        listed = listed_tokens[term.category][index]
        if batch.schema.mention_type(term.category, term.type).needs_context:
            is_unlisted[index] = listed + listed_tokens[CONCEPT][index] == 0
        else:
            is_unlisted[index] = listed < batch.note_lengths[index]
    return is_unlisted


def _occurrences(notes: Sequence[LabelledNote], language: Language, term_count: int) -> Array:
    """Two rows: how often each term occurs in notes that are labelled for its category, and how often as a mention."""
    counts = np.zeros((2, term_count))
    for example in examples_of(notes, language):
        for category in example.batch.schema.findings:
            layer = example.batch.layers[category]
            found = Spans.matched(layer, category, example.is_labelled_for(category))
            is_labelled = found.overlaps(example.spans[example.spans.within(category)])
            counts[0] += np.bincount(layer.rules[found.first], minlength=term_count)
            counts[1] += np.bincount(layer.rules[found.first[is_labelled]], minlength=term_count)
    return counts
