"""Matching the labels in a site's files to a schema, and adding those that are new."""

import copy
import itertools
import re
import tomllib
from collections.abc import Collection
from dataclasses import fields, replace
from pathlib import Path

from stressorkit.errors import InputError, at_place, choices
from stressorkit.formats.files import read_text
from stressorkit.formats.table.columns import plain_name
from stressorkit.mention import ASSERTIONS, CONCEPT, MENTION_ID, STRESSOR, SUICIDE, TEMPORALITIES, Mention, Screen
from stressorkit.schema import NEUTRAL_COLOUR, Category, Detail, Link, MentionType, Schema, bundled_schema

LABELS_FILE = "labels.toml"

_MOST_CATEGORIES = 30
_MOST_TYPES = 500  # per category
_MOST_DETAILS = 30  # with the links
_MOST_VALUES = 50  # per detail
_SHORTEST_SLIP = 4  # letters; shorter names are all one slip apart
_LABEL = re.compile(r"[^\W_][^\x00-\x1f|{}]{0,59}")
_COLUMN_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
_TAKEN_COLUMNS = {
    "note_id",
    "patient_id",
    "date",
    "label",
    "time",
    MENTION_ID,
    *(one.name for kind in (Mention, Screen) for one in fields(kind)),
}
_NEW_COLOURS = ("#ffe066", "#8fd3f4", "#f4a988", "#b5ead7", "#e0bbe4", "#c7e59b", "#ffc4c4", "#a6b8f0")


def shown(label: object) -> str:
    """A label for a message, unless it could be a piece of a note."""
    return f"'{label}'" if str(label).isidentifier() else "a label"


def find_label(label: str, known: Collection[str]) -> str | None:
    """The known name that a label spells, whatever its case, spaces and underscores."""
    if label in known:
        return label
    plain = plain_name(label)
    return next((name for name in known if plain_name(name) == plain), None)


def known_label(label: str, known: Collection[str], what: str) -> str:
    """As ``find_label``, where no new label is allowed."""
    if name := find_label(label, known):
        return name
    raise InputError(f"{shown(label)} is not a known {what}. {choices(label, known)}")


class LabelRegistry:
    """A schema that grows as files are read. A label that is one slip away from a known one is refused."""

    def __init__(self, schema: Schema | None = None) -> None:
        self._known = schema or bundled_schema()
        self.schema = copy.deepcopy(self._known)
        self._colours = itertools.cycle(_NEW_COLOURS)

    def category(self, label: str) -> str:
        """The category that a label names."""
        if name := find_label(label, self.schema.categories):
            return name
        _refuse_slip(label, self._known.categories, "category")
        self._add_category(label, Category())
        return label

    def type(self, category: str, label: str) -> str:
        """The type that a label names in a category."""
        if name := find_label(label, self.schema.categories[category].types):
            return name
        opposite = {STRESSOR: SUICIDE, SUICIDE: STRESSOR}.get(category)
        if opposite and label in self.schema.categories[opposite].types:
            raise InputError(f"'{label}' is a type of the category {opposite}, not of {category}.")
        if category in self._known.categories:
            _refuse_slip(label, self._known.types_of(category), "type")
        self._add_type(category, label, MentionType())
        return label

    def category_of(self, type_label: str) -> str:
        """The category of a type that is given without one. An unknown type is a kind of stressor."""
        categories = self.schema.categories
        exact = [name for name, category in categories.items() if type_label in category.types]
        loose = [name for name in self.schema.findings if find_label(type_label, categories[name].types)]
        if exact or loose:
            return [*exact, *loose][0]
        if find_label(type_label, (*ASSERTIONS, *TEMPORALITIES)):
            raise InputError(f"'{type_label}' is not a type. Give the type first.")
        _refuse_slip(
            type_label, [name for finding in self._known.findings for name in self._known.types_of(finding)], "type"
        )
        return STRESSOR

    def detail(self, label: str, value: str, mention: Mention) -> tuple[str, str | int]:
        """The name and the value of a detail that is given for the mention."""
        new = Detail(categories=[mention.category], open=True)
        name = find_label(label, self.schema.details) or self._add_detail(label, new)
        detail = self.schema.details[name]
        if detail.kind != "choice":
            return name, _measure(value, detail.kind, name)
        if not detail.open:
            return name, known_label(value, detail.values, f"value of {name}")
        if detail.categories and mention.category not in detail.categories:
            detail.categories.append(mention.category)
        if not find_label(value, detail.values):
            _check_label(value, f"value of {name}")
            _check_room(detail.values, _MOST_VALUES, f"values of {name}")
            detail.values.append(value)
        return name, known_label(value, detail.values, f"value of {name}")

    def link(self, label: str, source: str, target: str) -> str:
        """The name of a link that is given between mentions of two categories."""
        name = find_label(label, self.schema.links)
        if name is None:
            name = self._new_column(label)
            self.schema.links[name] = Link(source=source, target=target)
        link = self.schema.links[name]
        if (link.source, link.target) != (source, target):
            raise InputError(f"the link {name} leads from a {link.source} mention to a {link.target} mention.")
        return name

    def declare(self, path: Path) -> None:
        """Add the labels of a site's ``labels.toml``. They are taken as written, however like ours they are."""
        declared = _read_labels(path)
        with at_place(str(path)):
            for name, category in declared.categories.items():
                self._declare_category(name, category)
            for name, detail in declared.details.items():
                self._declare_detail(name, detail)
            for name, link in declared.links.items():
                self.link(name, *(known_label(end, self.schema.categories, "category") for end in vars(link).values()))
        self._known = copy.deepcopy(self.schema)

    def _declare_category(self, name: str, category: Category) -> None:
        if name not in self.schema.categories:
            self._add_category(name, replace(category, types={}))
        for type_name, mention_type in category.types.items():
            if not re.fullmatch("#[0-9a-fA-F]{6}", mention_type.colour):
                raise InputError(f"the colour of {type_name} must look like #a9cdf5.")
            mention_type = replace(mention_type, cui=checked_cui(mention_type.cui))
            if type_name not in self.schema.categories[name].types:
                self._add_type(name, type_name, mention_type)

    def _declare_detail(self, name: str, detail: Detail) -> None:
        if self.schema.details.get(name) == detail:
            return
        if (detail.kind == "choice") != (0 < len(detail.values) <= _MOST_VALUES):
            raise InputError(
                f"the detail {name} needs from 1 to {_MOST_VALUES} values if it is a choice, and else none."
            )
        types = [one for category in self.schema.categories.values() for one in category.types]
        allowed = {"category": self.schema.categories, "type": types, "assertion": ASSERTIONS}
        for what, given in detail.conditions().items():
            if unknown := [label for label in given if label not in allowed[what]]:
                raise InputError(f"'{unknown[0]}' is not a known {what}. {choices(unknown[0], allowed[what])}")
        for value in detail.values:
            _check_label(value, f"value of {name}")
        self._add_detail(name, detail)

    def _add_category(self, name: str, category: Category) -> None:
        _check_label(name, "category")
        _check_room(self.schema.categories, _MOST_CATEGORIES, "categories")
        self.schema.categories[name] = category

    def _add_type(self, category: str, name: str, mention_type: MentionType) -> None:
        types = self.schema.categories[category].types
        _check_label(name, "type")
        _check_room(types, _MOST_TYPES, f"types of {category}")
        if mention_type.colour == NEUTRAL_COLOUR and category != CONCEPT:
            mention_type = replace(mention_type, colour=next(self._colours))
        types[name] = mention_type

    def _add_detail(self, label: str, detail: Detail) -> str:
        name = self._new_column(label)
        self.schema.details[name] = detail
        return name

    def _new_column(self, label: str) -> str:
        name = label.lower()
        if not _COLUMN_NAME.fullmatch(name):
            raise InputError(f"{shown(label)} cannot name a detail or link. Use letters, digits and underscores.")
        if name in _TAKEN_COLUMNS or name in self.schema.extra_columns:
            raise InputError(f"'{name}' cannot name a new detail or link: mentions have such a column already.")
        _refuse_slip(name, ["assertion", "temporality", *self._known.extra_columns], "detail or link")
        _check_room([*self.schema.details, *self.schema.links], _MOST_DETAILS, "details and links")
        return name


def _measure(value: str, kind: str, name: str) -> str | int:
    if kind == "date":
        if not re.fullmatch(r"\d{4}(-[01]\d(-[0-3]\d)?)?", value):
            raise InputError(f"{name} must be written as YYYY, YYYY-MM or YYYY-MM-DD.")
        return value
    if not re.fullmatch(r"\d{1,3}(\.0)?", value):
        raise InputError(f"{name} must be a whole number under 1000.")
    return int(float(value))


def checked_cui(cell: str | None) -> str | None:
    """The CUI in a cell, in capitals, or None for an empty cell."""
    if cell and not re.fullmatch(r"[Cc]\d{7}", cell):
        raise InputError("a CUI is the letter C and seven digits. Leave it empty if none fits.")
    return cell.upper() if cell else None


def new_labels(schema: Schema, earlier: Schema) -> list[str]:
    """In words, what a schema has that an earlier one lacks."""
    added = []
    for name, category in schema.categories.items():
        old_types = earlier.categories[name].types if name in earlier.categories else {}
        if types := [one for one in category.types if one not in old_types]:
            added.append(f"{name} ({', '.join(types)})")
    added += [f"the detail {name}" for name in schema.details if name not in earlier.details]
    return added + [f"the link {name}" for name in schema.links if name not in earlier.links]


def _read_labels(path: Path) -> Schema:
    from pydantic import ConfigDict, TypeAdapter, ValidationError

    try:
        stored: dict[str, object] = {"categories": {}} | tomllib.loads(read_text(path))
        return TypeAdapter(tuple[Schema], config=ConfigDict(extra="forbid")).validate_python([stored])[0]
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{path}, at {'.'.join(map(str, first['loc'][1:]))}: {first['msg']}.") from None


def _check_label(label: str, what: str) -> None:
    if not _LABEL.fullmatch(label):
        raise InputError(f"a {what} must start with a letter or digit, have at most 60 characters, and no | {{ or }}.")


def _check_room(held: Collection[str], most: int, what: str) -> None:
    if len(held) >= most:
        raise InputError(f"there may be up to {most} {what}. Group some of them.")


def _refuse_slip(label: str, known: Collection[str], what: str) -> None:
    for name in known:
        if _is_slip(plain_name(label), plain_name(name)):
            raise InputError(
                f"{shown(label)} is not a known {what}. Did you mean '{name}'? "
                "A new one must differ by more than a letter."
            )


def _is_slip(typed: str, meant: str) -> bool:
    """Whether one letter after the first is added, dropped, changed or swapped with the next."""
    if typed == meant or min(len(typed), len(meant)) < _SHORTEST_SLIP or typed[0] != meant[0]:
        return False
    pairs = itertools.zip_longest(typed, meant)
    differs_at = next(index for index, (one, other) in enumerate(pairs) if one != other)
    typed, meant = typed[differs_at:], meant[differs_at:]
    if typed[:1].isdigit() or meant[:1].isdigit():
        return False
    is_swapped = typed[:2] == meant[1::-1] and typed[2:] == meant[2:]
    return is_swapped or typed[1:] == meant or typed == meant[1:] or typed[1:] == meant[1:]
