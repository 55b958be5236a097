"""A site's table of terms, as ``annotate --terms`` and ``train --terms`` take it."""

from pathlib import Path

from stressorkit.errors import InputError, at_place
from stressorkit.formats.files import suffix_of
from stressorkit.formats.labels import LabelRegistry, checked_cui, find_label
from stressorkit.formats.rules import ALWAYS, TERMS_FILE, RuleFile, Term, file_of_terms
from stressorkit.formats.table.columns import optional, required
from stressorkit.formats.table.reader import read_table
from stressorkit.mention import STRESSOR, SUICIDE

_COLUMNS = {
    "term": required("term"),
    "type": required("type"),
    "category": optional("category"),
    "cui": optional("cui"),
}
_LONGEST_TERM = 100  # characters
_MOST_TERMS = 100_000


def read_terms(path: Path, labels: LabelRegistry) -> RuleFile:
    """The table as rules that overrule the models. Its new categories and types are added to ``labels``."""
    unit = "row" if suffix_of(path) in (".xlsx", ".parquet") else "line"
    terms: dict[tuple[str, str], tuple[int, Term]] = {}
    for number, *cells in read_table("terms", path, _COLUMNS, allow_short_rows=True).iter_rows():
        with at_place(f"{path}, {unit} {number}"):
            term = _term_of(*(" ".join(str(cell or "").split()) for cell in cells), labels=labels)
            first_number, first = terms.setdefault((term.category, term.phrase), (number, term))
            if first.type != term.type:
                raise InputError(f"the same term has the type {first.type} in {unit} {first_number}. Keep one of them.")
            if len(terms) > _MOST_TERMS:
                raise InputError(f"there may be up to {_MOST_TERMS:,} terms. Give a larger list as --vocabulary.")
    if not terms:
        raise InputError(f"{path} holds no term. Below its header, give one term and its type per {unit}.")
    return file_of_terms([term for _, term in terms.values()], ALWAYS, local=True, name=TERMS_FILE)


def _term_of(phrase: str, type_label: str, category_label: str, cui: str, *, labels: LabelRegistry) -> Term:
    if not any(map(str.isalnum, phrase)):
        raise InputError("the term is empty, or holds no letter or digit.")
    if len(phrase) > _LONGEST_TERM:
        raise InputError(f"the term is over {_LONGEST_TERM} characters long. Give each term a row of its own.")
    if not type_label:
        raise InputError("the type is empty. Give each term one of the bundled types, or a new one.")
    category = labels.category(category_label) if category_label else _default_category(type_label, labels)
    return Term(phrase.lower(), category, labels.type(category, type_label), checked_cui(cui))


def _default_category(type_label: str, labels: LabelRegistry) -> str:
    """A stressor, unless the type, such as "ideation", can only be that of a suicide mention."""
    is_stressor = find_label(type_label, labels.schema.types_of(STRESSOR))
    is_suicide = find_label(type_label, labels.schema.types_of(SUICIDE))
    return SUICIDE if is_suicide and not is_stressor else STRESSOR
