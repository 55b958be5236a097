"""Reading and checking the lexicons and patterns."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from stressorkit.errors import InputError, at_place, choices
from stressorkit.formats.files import read_text
from stressorkit.formats.instruments import INSTRUMENT_COLUMNS, TOTAL, InstrumentItem
from stressorkit.formats.labels import LabelRegistry, checked_cui, known_label
from stressorkit.formats.phrases import ANY_WORD, expand, literal
from stressorkit.mention import CONCEPT
from stressorkit.schema import Schema, bundled_schema

# Rules compete for a word only within a layer. Each category and each word list is a layer too. The slash keeps these
# names apart from those of a site's categories.
CUE = "/cue"
ANSWER = "/answer"
SECTION = "/section"
PATTERN = "/pattern"
PERSON = "/person"
SENSE = "/sense"
INSTRUMENT = "/instrument"
WORD_LIST_PREFIX = "/words/"

ALWAYS = "always"
IN_CONTEXT = "context"
LOOK_ALIKE = "look-alike"
TERM_KINDS = (ALWAYS, IN_CONTEXT, LOOK_ALIKE)
CUE_KINDS = (
    "negated after", "negated before", "other_person after", "other_person before",
    "conditional after", "conditional before", "uncertain after", "uncertain before",
    "past after", "past before", "current after", "current before",
    "affirmed", "patient", "informant", "stop", "pseudo",
)  # fmt: skip
ANSWER_KINDS = (
    "yes", "no", "blank", "ticked", "unticked", "own history", "family history",
    "high rating", "low rating", "filler", "reversed", "title", "name", "address", "unsure",
)  # fmt: skip
PERSON_KINDS = tuple(
    f"{gender} {relation}"
    for relation in ("relative", "partner", "other", "patient", "pronoun", "object", "possessive")
    for gender in ("male", "female", "any")
)
SENSE_KINDS = ("act", "accident", "intent", "distress", "effort", "other effort", "initials", "joint", "mind")
PATTERN_KINDS = ("list after", "list before")

CLASSES_FILE = "lexicons/classes.txt"
GRAMMAR_FILE = "patterns/grammar.txt"
_INSTRUMENTS_FILE = "patterns/instruments.tsv"
_LOOK_ALIKES_FILE = "lexicons/look_alikes.tsv"
# These two are written by ``file_of_terms``, never by hand: from a corpus, and from a site's table of terms.
LEARNED_FILE = "learned.tsv"
TERMS_FILE = "terms.tsv"
_PATTERNS = {
    "patterns/cues.txt": (CUE, CUE_KINDS),
    "patterns/forms.txt": (ANSWER, ANSWER_KINDS),
    "patterns/people.txt": (PERSON, PERSON_KINDS),
    "patterns/senses.txt": (SENSE, SENSE_KINDS),
    "patterns/sections.txt": (SECTION, None),
    "patterns/stressors.txt": (PATTERN, PATTERN_KINDS),
}
# What is true of clinical English whatever the task: a model trained from scratch keeps these.
LANGUAGE_FILES = (
    CLASSES_FILE, GRAMMAR_FILE, _INSTRUMENTS_FILE,
    "patterns/cues.txt", "patterns/forms.txt", "patterns/people.txt", "patterns/sections.txt",
)  # fmt: skip
_WORD_LISTS = "lexicons/words/"
_MOST_CLASSES = 60
_MOST_WORD_LISTS = 30


@dataclass(frozen=True)
class RuleFile:
    name: str  # its role, such as lexicons/stressors.tsv
    text: str
    local: bool = False  # a site's own, whose terms overrule the models
    origin: str = field(default="", repr=False, compare=False)  # its path, for messages


@dataclass(frozen=True, slots=True)
class Rule:
    layer: str
    kind: str
    phrases: list[str]
    type: str | None = None
    cui: str | None = None
    local: bool = False
    exact: bool = False  # whether its match is the whole span, rather than part of one that the models may widen


@dataclass(frozen=True)
class Rules:
    files: list[RuleFile]
    schema: Schema
    rules: list[Rule]
    classes: dict[str, list[str]]
    grammar: dict[str, list[str]]
    instruments: list[InstrumentItem]


class Term(NamedTuple):
    phrase: str  # plain words, not notation
    category: str
    type: str | None = None
    cui: str | None = None


def file_of_terms(terms: Iterable[Term], counts: str, *, local: bool, name: str = LEARNED_FILE) -> RuleFile:
    """A rule file that holds the terms, each of which counts ``ALWAYS`` or ``IN_CONTEXT``."""
    rows = [[literal(term.phrase), term.category, term.type or "", counts, term.cui or ""] for term in terms]
    return RuleFile(name, "\n".join(["term\tcategory\ttype\tcounts\tcui", *map("\t".join, rows)]), local)


def read_rule_files(folder: Path, role: str, schema: Schema | None = None, *, local: bool = False) -> list[RuleFile]:
    """The files of a folder of ``lexicons`` or ``patterns``."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of {role}.")
    names = (
        *_lexicons(schema or bundled_schema()),
        _LOOK_ALIKES_FILE,
        _INSTRUMENTS_FILE,
        *_PATTERNS,
        CLASSES_FILE,
        GRAMMAR_FILE,
    )
    known = [name for name in names if name.startswith(role)]
    files = []
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        name = f"{role}/{path.relative_to(folder).as_posix()}".lower()
        if name in known or (name.startswith(_WORD_LISTS) and name.endswith(".txt")):
            files.append(RuleFile(name, read_text(path).replace("\r\n", "\n"), local, str(path)))
        elif path.suffix.lower() in (".txt", ".tsv", ".csv", ".xlsx"):
            raise InputError(f"{path} is not one of the {role} files. {choices(name, known)}")
    if not files and not any(folder.glob("*.toml")):
        raise InputError(f"{folder} holds no {role}. Expected any of: {', '.join(known)}.")
    return files


def register_types(file: RuleFile, labels: LabelRegistry) -> None:
    """Add the new types in a site's lexicon to ``labels``."""
    if category := _lexicons(labels.schema).get(file.name):
        for number, row in _table_rows(file, _lexicon_columns(category)):
            with _at(file, number):
                labels.type(category, row[_type_column(category)])


def parse_rules(files: list[RuleFile], schema: Schema | None = None) -> Rules:
    """Check and expand the files. Where two rules of a layer share a phrase, the later one wins."""
    schema = schema or bundled_schema()
    classes = {ANY_WORD: [], **_word_groups(files, CLASSES_FILE)}
    word_lists = {file.name for file in files if file.name.startswith(_WORD_LISTS)}
    if len(classes) > _MOST_CLASSES or len(word_lists) > _MOST_WORD_LISTS:
        raise InputError(f"The lexicons may hold up to {_MOST_CLASSES} word classes and {_MOST_WORD_LISTS} word lists.")
    lexicons = _lexicons(schema)
    rules: list[Rule] = []
    instruments: list[InstrumentItem] = []
    for file in files:
        if file.name in lexicons:
            rules += _lexicon_rules(file, lexicons[file.name], schema, classes)
        elif file.name == _LOOK_ALIKES_FILE:
            rules += _look_alike_rules(file, schema, classes)
        elif file.name in (LEARNED_FILE, TERMS_FILE):
            rules += _term_rules(file)
        elif file.name == _INSTRUMENTS_FILE:
            instruments += _instrument_items(file)
        elif file.name in _PATTERNS:
            rules += _pattern_rules(file, classes)
        elif file.name in word_lists:
            rules += _word_list_rules(file, classes)
    rules += [
        Rule(INSTRUMENT, instrument.instrument, instrument.phrases)
        for instrument in instruments
        if instrument.item == TOTAL
    ]
    return Rules(files, schema, rules, classes, _word_groups(files, GRAMMAR_FILE), instruments)


def _lexicons(schema: Schema) -> dict[str, str]:
    """The category of each lexicon file."""
    return {
        f"lexicons/{category.lexicon}".lower(): name for name, category in schema.categories.items() if category.lexicon
    }


def _type_column(category: str) -> str:
    return "group" if category == CONCEPT else "type"


def _lexicon_columns(category: str) -> list[str]:
    return ["term", "group"] if category == CONCEPT else ["term", "type", "counts"]


def _lines(file: RuleFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.text.split("\n"), 1):
        if line.strip() and not line.lstrip(' "').startswith("#"):
            yield number, line


def _at(file: RuleFile, number: int) -> AbstractContextManager[None]:
    return at_place(f"{file.origin or file.name}, line {number}")


def _name_and_phrases(line: str) -> tuple[str, str]:
    name, colon, notation = line.partition(":")
    if not (colon and re.fullmatch(r"[\w ]+", name.strip())):
        raise InputError("expected a name, a colon and then phrases.")
    return " ".join(name.lower().split()), notation


def _word_groups(files: list[RuleFile], file_name: str) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for file in (file for file in files if file.name == file_name):
        for number, line in _lines(file):
            with _at(file, number):
                name, notation = _name_and_phrases(line)
                words = expand(notation.lower(), ())
                if not name.isalnum() or any(" " in word for word in words):
                    raise InputError("the name and each of its members must be a single word.")
                groups.setdefault(name, []).extend(words)
    return groups


def _pattern_rules(file: RuleFile, classes: Collection[str]) -> Iterator[Rule]:
    layer, kinds = _PATTERNS[file.name]
    for number, line in _lines(file):
        with _at(file, number):
            kind, notation = _name_and_phrases(line)
            yield Rule(layer, known_label(kind, kinds, "kind") if kinds else kind, expand(notation, classes))


def _word_list_rules(file: RuleFile, classes: Collection[str]) -> Iterator[Rule]:
    name = PurePosixPath(file.name).stem
    for number, line in _lines(file):
        with _at(file, number):
            yield Rule(WORD_LIST_PREFIX + name, name, expand(line, classes))


def _lexicon_rules(file: RuleFile, category: str, schema: Schema, classes: Collection[str]) -> Iterator[Rule]:
    types = schema.categories[category].types
    for number, row in _table_rows(file, _lexicon_columns(category)):
        with _at(file, number):
            counts = (
                ALWAYS if category == CONCEPT else known_label(row["counts"], (ALWAYS, IN_CONTEXT), "value of counts")
            )
            type_name = known_label(row[_type_column(category)], types, _type_column(category))
            yield Rule(
                category, counts, expand(row["term"], classes), type_name, checked_cui(row.get("cui")), file.local
            )


def _look_alike_rules(file: RuleFile, schema: Schema, classes: Collection[str]) -> Iterator[Rule]:
    for number, row in _table_rows(file, ["term", "category"]):
        with _at(file, number):
            category = known_label(row["category"], schema.categories, "category")
            yield Rule(category, LOOK_ALIKE, expand(row["term"], classes), local=file.local)


def _instrument_items(file: RuleFile) -> Iterator[InstrumentItem]:
    for number, row in _table_rows(file, INSTRUMENT_COLUMNS):
        with _at(file, number):
            yield InstrumentItem.of_row(row)


def _term_rules(file: RuleFile) -> Iterator[Rule]:
    """The inverse of ``file_of_terms``."""
    header, *lines = file.text.split("\n")
    for line in lines:
        row = dict(zip(header.split("\t"), line.split("\t"), strict=True))
        yield Rule(
            layer=row["category"],
            kind=row["counts"],
            phrases=expand(row["term"], ()),
            type=row["type"] or None,
            cui=row.get("cui") or None,
            local=file.local,
            exact=file.name == TERMS_FILE,
        )


def _table_rows(file: RuleFile, required: list[str]) -> Iterator[tuple[int, Mapping[str, str]]]:
    """Each row below the header, with its line number. Cells that a row leaves off are empty."""
    header: list[str] = []
    for number, line in _lines(file):
        with _at(file, number):
            cells = [cell.strip() for cell in _cells(line)]
            if not header:
                header = [cell.lower() for cell in cells]
                if missing := [name for name in required if name not in header]:
                    raise InputError(f"the header lacks '{missing[0]}'. Use tabs between: {', '.join(required)}.")
                continue
            if any(cells[len(header) :]):
                raise InputError(f"it has {len(cells)} cells, but the header has {len(header)}.")
        yield number, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))


def _cells(line: str) -> list[str]:
    if '"' not in line:
        return line.split("\t")
    try:
        return next(csv.reader([line], delimiter="\t"))  # spreadsheets quote some cells
    except csv.Error:
        raise InputError("its quotes do not form table cells.") from None
