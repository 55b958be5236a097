"""Lexicon entries learned from labelled notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from stressorkit.formats.phrases import literal
from stressorkit.formats.rules import ALWAYS, IN_CONTEXT, LEARNED_FILE, RuleFile, parse_rules
from stressorkit.mention import CONCEPT, LabelledNote
from stressorkit.recognize.crf import TAGGED
from stressorkit.recognize.spans import Spans
from stressorkit.text.batch import Language
from stressorkit.training.examples import examples_of

_LONGEST_TERM = 80
_RELIABLE = 0.9  # the share of its occurrences that must be labelled for a site's phrase to count always
# These types count only in context, so one labelled use says nothing of the next.
_CONTEXT_TYPES = ("Health", "Baby_birth", "Pressure", "Transition")

Term = tuple[str, str]  # the category, and the phrase in lower case


def _terms_of(notes: Iterable[LabelledNote]) -> dict[Term, str]:
    """Each labelled phrase with its commonest type."""
    types: dict[Term, Counter[str]] = defaultdict(Counter)
    for mention in (mention for note in notes for mention in note.mentions):
        phrase = " ".join(mention.text.lower().split())
        if mention.category in TAGGED and len(phrase) <= _LONGEST_TERM and any(map(str.isalpha, phrase)):
            types[mention.category, phrase][mention.type or ""] += 1
    return {term: counted.most_common(1)[0][0] for term, counted in types.items()}


def _lexicon(terms: dict[Term, str], counts: str, *, local: bool) -> RuleFile:
    lines = [f"{literal(phrase)}\t{category}\t{kind}\t{counts}" for (category, phrase), kind in terms.items()]
    return RuleFile(LEARNED_FILE, "\n".join(["term\tcategory\ttype\tcounts", *lines]), local)


def gazetteer(notes: Iterable[LabelledNote]) -> RuleFile:
    """Every labelled phrase, as evidence for a CRF that has no other lexicon."""
    return _lexicon(dict.fromkeys(_terms_of(notes), ""), IN_CONTEXT, local=False)


def site_terms(site: Sequence[LabelledNote], others: Sequence[LabelledNote], language: Language) -> RuleFile:
    """The site's phrases that no lexicon holds and that are labelled wherever they occur. They overrule both tiers."""
    # A lone capitalised word may be a name, which is a stressor in one note only.
    names = {m.text.lower() for note in site for m in note.mentions if m.text.istitle() and m.text.isalpha()}
    names -= {m.text for note in site for m in note.mentions}
    terms = {term: kind for term, kind in _terms_of(site).items() if term[1] not in names}
    known = language.read([phrase for _, phrase in terms])
    is_listed = {
        name: np.bincount(known.tokens.notes[known.layers[name].covered], minlength=len(terms))
        for name in (*TAGGED, CONCEPT)
    }
    sizes = np.bincount(known.tokens.notes, minlength=len(terms))
    terms = {
        term: kind
        for index, (term, kind) in enumerate(terms.items())
        if is_listed[term[0]][index] < sizes[index]
        and not (kind in _CONTEXT_TYPES and is_listed[term[0]][index] + is_listed[CONCEPT][index])
    }
    language_files = [file for file in language.rules.files if file.name.endswith(("classes.txt", "grammar.txt"))]
    alone = Language(parse_rules([*language_files, _lexicon(terms, ALWAYS, local=True)]))
    seen, labelled = np.zeros(len(terms)), np.zeros(len(terms))
    for example in examples_of([*site, *others], alone):
        for category in TAGGED:
            layer = example.batch.layers[category]
            found = Spans.matched(layer, category, layer.kinds > 0)
            np.add.at(seen, layer.rules[found.first], 1)
            np.add.at(labelled, layer.rules[found.first], found.overlaps(example.spans[example.spans.within(category)]))
    is_reliable = (seen > 0) & (labelled >= _RELIABLE * seen)
    return _lexicon(
        {term: kind for (term, kind), ok in zip(terms.items(), is_reliable, strict=True) if ok}, ALWAYS, local=True
    )
