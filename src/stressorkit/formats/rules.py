"""Reading and checking the lexicons and patterns."""

import csv
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from stressorkit.errors import InputError, choices
from stressorkit.formats.files import read_text
from stressorkit.formats.phrases import ANY_WORD, expand
from stressorkit.mention import CONCEPT, STRESSOR, SUICIDE, TYPES

# Rules compete for a word only within a layer. Each category and each word list is a layer too.
CUE, ANSWER, SECTION, PATTERN = "cue", "answer", "section", "pattern"
ALWAYS, IN_CONTEXT, LOOK_ALIKE = "always", "context", "look-alike"

CUE_KINDS = (
    "negated after", "negated before", "other_person after", "other_person before",
    "conditional after", "conditional before", "uncertain after", "uncertain before",
    "past after", "past before", "current after", "current before",
    "affirmed", "patient", "informant", "stop", "pseudo",
)  # fmt: skip
ANSWER_KINDS = ("yes", "no", "blank", "ticked", "unticked", "own history", "family history")
PATTERN_KINDS = ("list after", "list before")

CLASSES_FILE, GRAMMAR_FILE = "lexicons/classes.txt", "patterns/grammar.txt"
LEARNED_FILE = "learned.tsv"  # written by training, never by hand
_TABLES = {
    LEARNED_FILE: ("", ("term", "category", "type", "counts")),
    "lexicons/stressors.tsv": (STRESSOR, ("term", "type", "counts", "cui")),
    "lexicons/suicide.tsv": (SUICIDE, ("term", "type", "counts", "cui")),
    "lexicons/concepts.tsv": (CONCEPT, ("term", "group", "cui")),
    "lexicons/look_alikes.tsv": (LOOK_ALIKE, ("term", "category")),
}
_PATTERNS = {
    "patterns/cues.txt": (CUE, CUE_KINDS),
    "patterns/forms.txt": (ANSWER, ANSWER_KINDS),
    "patterns/sections.txt": (SECTION, None),
    "patterns/stressors.txt": (PATTERN, PATTERN_KINDS),
}
# What is true of clinical English whatever the task: a model trained from scratch keeps these.
LANGUAGE_FILES = (CLASSES_FILE, GRAMMAR_FILE, "patterns/cues.txt", "patterns/forms.txt", "patterns/sections.txt")
_WORD_LISTS = "lexicons/words"
_MOST_CLASSES, _MOST_WORD_LISTS = 60, 30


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


@dataclass(frozen=True)
class Rules:
    files: list[RuleFile]
    rules: list[Rule]
    classes: dict[str, list[str]]
    grammar: dict[str, list[str]]


def read_rule_files(folder: Path, role: str, *, local: bool = False) -> list[RuleFile]:
    """The files of a folder of ``lexicons`` or ``patterns``."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder of {role}.")
    known = [name for name in (*_TABLES, *_PATTERNS, CLASSES_FILE, GRAMMAR_FILE) if name.startswith(role)]
    files = []
    for path in sorted(folder.rglob("*"), key=Path.as_posix):
        name = f"{role}/{path.relative_to(folder).as_posix()}".lower()
        if name in known or (name.startswith(f"{_WORD_LISTS}/") and name.endswith(".txt")):
            files.append(RuleFile(name, read_text(path).replace("\r\n", "\n"), local, str(path)))
        elif path.suffix.lower() in (".txt", ".tsv", ".csv", ".xlsx"):
            raise InputError(f"{path} is not one of the {role} files. {choices(name, known)}")
    if not files:
        raise InputError(f"{folder} holds no {role}. Expected any of: {', '.join(known)}.")
    return files


def parse_rules(files: list[RuleFile]) -> Rules:
    """Check and expand the files. Where two rules of a layer share a phrase, the later one wins."""
    classes = {ANY_WORD: [], **_word_groups(files, CLASSES_FILE)}
    word_lists = {file.name for file in files if file.name.startswith(_WORD_LISTS)}
    if len(classes) > _MOST_CLASSES or len(word_lists) > _MOST_WORD_LISTS:
        raise InputError(f"The lexicons may hold up to {_MOST_CLASSES} word classes and {_MOST_WORD_LISTS} word lists.")
    rules: list[Rule] = []
    for file in files:
        if file.name in _TABLES:
            rules += _table_rules(file, classes)
        elif file.name in _PATTERNS:
            rules += _pattern_rules(file, classes)
        elif file.name in word_lists:
            rules += _word_list_rules(file, classes)
    return Rules(files, rules, classes, _word_groups(files, GRAMMAR_FILE))


def _lines(file: RuleFile) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(file.text.split("\n"), 1):
        if line.strip() and not line.lstrip(' "').startswith("#"):
            yield number, line


@contextmanager
def _at(file: RuleFile, number: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{file.origin or file.name}, line {number}: {error}") from None


def _one_of(value: str, known: Collection[str], what: str) -> str:
    for name in known:
        if name.lower() == value.lower():
            return name
    raise InputError(f"'{value}' is not a known {what}. {choices(value, known)}")


def _labelled(line: str) -> tuple[str, str]:
    label, colon, notation = line.partition(":")
    if not (colon and re.fullmatch(r"[\w ]+", label.strip())):
        raise InputError("expected a name, a colon and then phrases.")
    return " ".join(label.lower().split()), notation


def _word_groups(files: list[RuleFile], name: str) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for file in (file for file in files if file.name == name):
        for number, line in _lines(file):
            with _at(file, number):
                label, notation = _labelled(line)
                words = expand(notation.lower(), ())
                if not label.isalnum() or any(" " in word for word in words):
                    raise InputError("the name and each of its members must be a single word.")
                groups.setdefault(label, []).extend(words)
    return groups


def _pattern_rules(file: RuleFile, classes: Collection[str]) -> Iterator[Rule]:
    layer, kinds = _PATTERNS[file.name]
    for number, line in _lines(file):
        with _at(file, number):
            kind, notation = _labelled(line)
            yield Rule(layer, _one_of(kind, kinds, "kind") if kinds else kind, expand(notation, classes))


def _word_list_rules(file: RuleFile, classes: Collection[str]) -> Iterator[Rule]:
    name = PurePosixPath(file.name).stem
    for number, line in _lines(file):
        with _at(file, number):
            yield Rule(f"words/{name}", name, expand(line, classes))


def _table_rules(file: RuleFile, classes: Collection[str]) -> Iterator[Rule]:
    layer, columns = _TABLES[file.name]
    header: list[str] = []
    for number, line in _lines(file):
        with _at(file, number):
            cells = [cell.strip() for cell in _cells(line)]
            if not header:
                header = [cell.lower() for cell in cells]
                if missing := [name for name in columns if name not in header and name != "cui"]:
                    raise InputError(f"the header lacks '{missing[0]}'. Use tabs between: {', '.join(columns)}.")
            elif any(cells[len(header) :]):
                raise InputError(f"it has {len(cells)} cells, but the header has {len(header)}.")
            else:
                row = dict.fromkeys(columns, "") | dict(zip(header, cells, strict=False))
                yield _term_rule(layer, row, classes, file.local)


def _cells(line: str) -> list[str]:
    if '"' not in line:
        return line.split("\t")
    try:
        return next(csv.reader([line], delimiter="\t"))  # spreadsheets quote some cells
    except csv.Error:
        raise InputError("its quotes do not form table cells.") from None


def _term_rule(layer: str, row: Mapping[str, str], classes: Collection[str], local: bool) -> Rule:
    phrases = expand(row["term"], classes)
    if not layer:
        return Rule(row["category"], row["counts"], phrases, row["type"] or None, local=local)
    if layer == LOOK_ALIKE:
        return Rule(_one_of(row["category"], TYPES, "category"), LOOK_ALIKE, phrases, local=local)
    cui = row["cui"].upper() or None
    if cui and not re.fullmatch(r"C\d{7}", cui):
        raise InputError("a CUI is the letter C and seven digits. Leave the cell empty if none fits.")
    if layer == CONCEPT:
        return Rule(layer, ALWAYS, phrases, _one_of(row["group"], TYPES[layer], "group"), cui, local)
    counts = _one_of(row["counts"], (ALWAYS, IN_CONTEXT), "value of counts")
    return Rule(layer, counts, phrases, _one_of(row["type"], TYPES[layer], "type"), cui, local)
