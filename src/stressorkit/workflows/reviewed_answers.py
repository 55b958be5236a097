"""Reviewers' answers, typed in a spreadsheet or saved from the review page, checked and ready to be compared."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from stressorkit.errors import InputError, choices
from stressorkit.formats.answers import NONE, NOT_JUDGED, read_answers, yes_or_no
from stressorkit.formats.limits import shown_id
from stressorkit.formats.saved_review import CONFLICT, check_settled
from stressorkit.sampling import Stratum, weights_of
from stressorkit.schema import Schema
from stressorkit.timeline.questions import NOTE, PATIENT, Form, forms_of, members_of
from stressorkit.timeline.screens import LEVELS


class _Spelling(NamedTuple):
    pattern: str  # whose group is the value that is compared
    remedy: str


_WHOLE_NUMBER = _Spelling(r"^0*(\d+)(?:\.0)?$", "Write a whole number.")
_SPELLINGS = {
    "level": _Spelling(f"^({'|'.join(LEVELS)})$", choices("", LEVELS)),
    "last_attempt": _Spelling(r"((?:19|2[0-2])\d\d)", "Write a year or date."),
}


@dataclass(frozen=True)
class ReviewedAnswers:
    """``table`` has a row per judged patient or note: its ``place``, ids, ``weight`` and answers as text."""

    table: pl.DataFrame
    unit: str
    forms: dict[str, Form]  # of the questions that are answered anywhere
    strata: dict[str, Stratum]  # by id, for the rows that the review page drew

    @classmethod
    def read(cls, paths: Sequence[Path], schema: Schema) -> "ReviewedAnswers":
        """Several files are taken as parts of one review."""
        parts = [cls._read_one(path, schema) for path in paths]
        first = parts[0]
        if any(part.unit != first.unit for part in parts):
            raise InputError("Some of the tables are about patients, and some about notes. Evaluate them apart.")
        if len({part.is_weighted for part in parts}) > 1:
            raise InputError("Some of the tables have sampling weights, and some have none. Evaluate them apart.")
        answered = {name for part in parts for name in part.forms}
        forms = {name: form for name, form in forms_of(schema, first.unit).items() if name in answered}
        table = pl.concat(part.table for part in parts).unique([first.key, *forms], keep="first", maintain_order=True)
        if len(repeated := table.filter(~pl.col(first.key).is_first_distinct())):
            place, whose = repeated.select("place", first.key).row(0)
            raise InputError(f"{place}: {shown_id(whose)} has other answers in an earlier file. {CONFLICT}")
        strata = {whose: stratum for part in reversed(parts) for whose, stratum in part.strata.items()}
        return cls(table.sort(first.key), first.unit, forms, strata)

    @classmethod
    def _read_one(cls, path: Path, schema: Schema) -> "ReviewedAnswers":
        check_settled(path)
        every_name = [*dict.fromkeys([*forms_of(schema, PATIENT), *forms_of(schema, NOTE)])]
        table, strata = read_answers(path, every_name)
        unit = NOTE if table["note_id"].count() else PATIENT
        forms = _answered(table, path, schema, unit, every_name)
        table = table.with_columns(place=pl.concat_str(pl.lit(f"{path}, row "), "row"))
        table = _with_answers(table, f"{unit}_id", list(forms))
        for name, form in forms.items():
            if form == Form.FLAG:
                yes_or_no(table[name], f"{path}: the column '{name}'", table["row"])
        return cls(table.with_columns(_stated_weights(table)), unit, forms, strata)

    @property
    def key(self) -> str:
        return f"{self.unit}_id"

    @property
    def is_weighted(self) -> bool:
        return bool(self.strata or self.table["weight"].count())

    def row_strata(self) -> list[Stratum | None]:
        return [self.strata.get(whose) for whose in self.table[self.key]]

    def weights(self) -> pl.Series:
        return pl.Series(weights_of(self.row_strata(), self.table["weight"].fill_null(1)), dtype=pl.Float64)


def _answered(table: pl.DataFrame, path: Path, schema: Schema, unit: str, names: Sequence[str]) -> dict[str, Form]:
    forms = forms_of(schema, unit)
    given = [name for name in names if table[name].count()]
    if not table[f"{unit}_id"].count():
        raise InputError(f"{path} has no ids. A table of answers needs a column 'patient_id' or 'note_id'.")
    if not given:
        raise InputError(f"{path} holds no answer. Name its columns like those of 'phenotype': {', '.join(forms)}.")
    if misplaced := [name for name in given if name not in forms]:
        remedy = "Take out the column 'note_id'" if unit == NOTE else "Give the table a column 'note_id'"
        raise InputError(f"{path}: '{misplaced[0]}' is no answer about a {unit}. {remedy}, or take out that answer.")
    return {name: form for name, form in forms.items() if name in given}


def _with_answers(table: pl.DataFrame, key: str, names: Sequence[str]) -> pl.DataFrame:
    """The rows that hold an answer. Those that a reviewer has not got to yet are passed over."""
    table = table.filter(pl.any_horizontal(pl.col(names).is_not_null()))
    if len(unnamed := table.filter(pl.col(key).is_null())):
        raise InputError(f"{unnamed['place'][0]}: it has answers, but no {key}.")
    if len(repeated := table.filter(~pl.col(key).is_first_distinct())):
        raise InputError(f"{repeated['place'][0]}: its {key} is repeated. Give each one row.")
    return table


def _stated_weights(table: pl.DataFrame) -> pl.Series:
    """All null, where the table has none."""
    weights = table["weight"].str.replace(r"^(\d+),(\d\d?|\d{4,})$", "$1.$2").cast(pl.Float64, strict=False)
    is_bad = ~(weights.is_finite() & (weights > 0)).fill_null(False)
    if table["weight"].count() and is_bad.any():
        raise InputError(f"{table['place'].filter(is_bad)[0]}: 'weight' must be a positive number.")
    return weights


def comparable(table: pl.DataFrame, name: str, form: Form, schema: Schema) -> pl.Series:
    """A column in the form in which it is compared, null where it was not judged. Of a date, that is the year."""
    if form == Form.FLAG:
        return yes_or_no(table[name], f"The column '{name}'")
    words = table[name].str.to_lowercase()
    words = words.set(words.is_in(NOT_JUDGED).fill_null(False), None)
    if form == Form.LIST:
        members = words.str.extract_all(r"[^;,\s][^;,]*").list.eval(pl.element().str.strip_chars())
        values = members.list.set_difference([NONE]).list.sort()
        allowed = members_of(name, schema)
        is_bad = values.list.set_difference([member.lower() for member in allowed]).list.len() > 0
        remedy = choices("", allowed)
    else:
        spelling = _SPELLINGS.get(name, _WHOLE_NUMBER)
        remedy = spelling.remedy
        values = words.str.extract(spelling.pattern)
        is_bad = values.is_null() & words.is_not_null()
    if "place" in table.columns and is_bad.fill_null(False).any():
        raise InputError(f"{table['place'].filter(is_bad)[0]}: '{name}' cannot be read. {remedy}")
    return values
