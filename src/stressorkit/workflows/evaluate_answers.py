"""``stressorkit evaluate`` on a chart reviewer's table of answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl
from scipy.stats import binomtest

from stressorkit.errors import InputError, choices
from stressorkit.formats.answers import NONE, NOT_JUDGED, holds_answers, read_answers, yes_or_no
from stressorkit.formats.patients import Patients
from stressorkit.formats.runs import Run
from stressorkit.formats.table.columns import covariate
from stressorkit.schema import Schema, bundled_schema
from stressorkit.stats.answer_scores import Compared, Form, score_answers
from stressorkit.stats.association import NO_STRATUM
from stressorkit.stats.units import typed
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.notes import NEW_ATTEMPT, note_table
from stressorkit.timeline.screens import LEVELS, SCREEN_ANSWERS
from stressorkit.timeline.topics import IDEATION, YES, Kind, topics_of
from stressorkit.workflows.annotated import Annotated

_YEAR = r"((?:19|20)\d\d)"
_UNLIKELY = 0.001


@dataclass(frozen=True)
class AnswerEvaluation:
    """``scores`` has a row per answer, and ``errors`` one for each disagreement."""

    scores: pl.DataFrame
    errors: pl.DataFrame
    unit: str
    count: int  # of the reviewed patients or notes
    remarks: list[str]


def evaluate_answers(path: Path, predicted: Run | Path, patients: Path | None, by: str | None) -> AnswerEvaluation:
    """``predicted`` is a run, or another table of answers: that of ``phenotype``, or a second reviewer's."""
    if by and not patients:
        raise InputError(f"--by names a column of --patients. Give the table that holds '{by}'.")
    known = Patients.read(patients, [by] if by else [], with_births=True) if patients else None
    run = predicted if isinstance(predicted, Run) else None if holds_answers(predicted) else Run.open(predicted)
    predictions = Path(predicted.name) if isinstance(predicted, Run) else predicted
    schema = run.schema if run else bundled_schema()
    every_name = [*dict.fromkeys([*_forms(schema, "patient"), *_forms(schema, "note")])]
    reviewed = read_answers(path, every_name)
    unit = "note" if reviewed["note_id"].count() else "patient"
    key = f"{unit}_id"
    forms = _answered(reviewed, path, schema, unit, every_name)
    reviewed = _checked(reviewed, path, key, list(forms))

    if run:
        charts = Charts(Annotated.of_run(run).timeline(), known.births if known else {})
        whole = (note_table(charts) if unit == "note" else charts.table()).select(pl.all().cast(pl.String))
    else:
        whole = _checked(read_answers(predictions, every_name), predictions, key, list(forms))
        if lacking := [name for name in forms if forms[name] == Form.FLAG and not whole[name].count()]:
            raise InputError(f"{predictions} does not answer '{lacking[0]}'. Give it that column, or name a run.")
    found = _aligned(whole, reviewed, key, path, predictions)

    compared = {
        name: Compared(form, _parsed(reviewed, name, form, path, schema), _ours(found, name, form, predictions, schema))
        for name, form in forms.items()
    }
    owners = found["patient_id"].fill_null(found[key])
    strata = _strata(found, known, by) if known and by else None
    scores = score_answers(compared, _weights(reviewed, path), owners, strata)
    errors = pl.concat(
        reviewed.select(key, answer=pl.lit(name), reviewer=name, found=found[name]).filter(one.differs())
        for name, one in compared.items()
    )
    remarks = [] if reviewed["weight"].count() else _remarks_on_sampling(compared, whole)
    return AnswerEvaluation(scores, errors, unit, len(reviewed), remarks)


def _forms(schema: Schema, unit: str) -> dict[str, Form]:
    """The answers of a unit, in the order of ``phenotype``'s columns."""
    topics = [topic for topic in topics_of(schema) if topic.is_answer]
    circumstances = dict.fromkeys((topic.name for topic in topics if topic.kind == Kind.CIRCUMSTANCE), Form.FLAG)
    if unit == "note":
        own = dict.fromkeys((IDEATION, NEW_ATTEMPT), Form.FLAG) | dict.fromkeys(("level", *SCREEN_ANSWERS), Form.VALUE)
    else:
        own = dict.fromkeys((topic.name for topic in topics if topic.kind != Kind.CIRCUMSTANCE), Form.FLAG)
        own |= {"attempts": Form.VALUE, "last_attempt": Form.VALUE, "methods": Form.LIST, "precipitants": Form.LIST}
    return own | circumstances


def _answered(reviewed: pl.DataFrame, path: Path, schema: Schema, unit: str, names: Sequence[str]) -> dict[str, Form]:
    forms = _forms(schema, unit)
    given = [name for name in names if reviewed[name].count()]
    if not reviewed[f"{unit}_id"].count():
        raise InputError(f"{path} has no ids. A table of answers needs a column 'patient_id' or 'note_id'.")
    if not given:
        raise InputError(f"{path} holds no answer. Name its columns like those of 'phenotype': {', '.join(forms)}.")
    if misplaced := [name for name in given if name not in forms]:
        remedy = "Take out the column 'note_id'" if unit == "note" else "Give the table a column 'note_id'"
        raise InputError(f"{path}: '{misplaced[0]}' is no answer about a {unit}. {remedy}, or take out that answer.")
    return {name: form for name, form in forms.items() if name in given}


def _checked(table: pl.DataFrame, path: Path, key: str, names: Sequence[str]) -> pl.DataFrame:
    """The rows that hold an answer. Those that a reviewer has not got to yet are passed over."""
    table = table.filter(pl.any_horizontal(pl.col(names).is_not_null()))
    if len(unnamed := table.filter(pl.col(key).is_null())):
        raise InputError(f"{path}, row {unnamed['row'][0]}: it has answers, but no {key}.")
    if len(repeated := table.filter(~pl.col(key).is_first_distinct())):
        raise InputError(f"{path}, row {repeated['row'][0]}: its {key} is repeated. Give each one row.")
    return table


def _aligned(whole: pl.DataFrame, reviewed: pl.DataFrame, key: str, path: Path, predictions: Path) -> pl.DataFrame:
    if len(absent := reviewed.join(whole, on=key, how="anti", maintain_order="left")):
        raise InputError(
            f"{path}, row {absent['row'][0]}: its {key} is not in {predictions}, like {len(absent) - 1:,} more. "
            "Check that both use the same ids and leading zeros."
        )
    return reviewed.select(key).join(whole, on=key, how="left", maintain_order="left")


def _parsed(table: pl.DataFrame, name: str, form: Form, path: Path, schema: Schema) -> pl.Series:
    """A column in the form in which it is compared. Of the last attempt, that is its year."""
    rows = table["row"] if "row" in table.columns else None
    if form == Form.FLAG:
        return yes_or_no(table[name], f"{path}: the column '{name}'", rows)
    words = table[name].str.to_lowercase()
    words = words.set(words.is_in(NOT_JUDGED).fill_null(False), None)
    allowed: Sequence[str] = ()
    if form == Form.LIST:
        values = (
            words.str.extract_all(r"[^;,\s][^;,]*")
            .list.eval(pl.element().str.strip_chars().filter(pl.element() != NONE))
            .list.unique()
        )
        methods = bundled_schema().details["method"].values
        allowed = (
            methods
            if name == "methods"
            else [topic.name for topic in topics_of(schema) if topic.kind == Kind.CIRCUMSTANCE]
        )
        is_bad = values.list.set_difference([one.lower() for one in allowed]).list.len() > 0
    else:
        allowed = LEVELS if name == "level" else ()
        pattern = f"^({'|'.join(allowed)})$" if allowed else _YEAR if name == "last_attempt" else r"^0*(\d+)(?:\.0)?$"
        values = words.str.extract(pattern)
        is_bad = values.is_null() & words.is_not_null()
    if rows is not None and is_bad.fill_null(False).any():
        expected = (
            choices("", allowed)
            if allowed
            else "Write a year or date."
            if name == "last_attempt"
            else "Write a whole number."
        )
        raise InputError(f"{path}, row {rows.filter(is_bad)[0]}: '{name}' cannot be read. {expected}")
    return values


def _ours(found: pl.DataFrame, name: str, form: Form, path: Path, schema: Schema) -> pl.Series:
    values = _parsed(found, name, form, path, schema)
    return values if form == Form.VALUE else values.fill_null(False if form == Form.FLAG else [])


def _weights(reviewed: pl.DataFrame, path: Path) -> pl.Series:
    if not reviewed["weight"].count():
        return pl.ones(len(reviewed), eager=True)
    weights = reviewed["weight"].str.replace(r"^(\d+),(\d\d?|\d{4,})$", "$1.$2").cast(pl.Float64, strict=False)
    is_bad = ~(weights.is_finite() & (weights > 0)).fill_null(False)
    if is_bad.any():
        raise InputError(f"{path}, row {reviewed['row'].filter(is_bad)[0]}: 'weight' must be a positive number.")
    return weights


def _strata(found: pl.DataFrame, known: Patients, by: str) -> pl.Series:
    if not known.has(by):
        raise InputError(f"{known.path} has no values in a column '{by}'.")
    known.check_ids(found["patient_id"])
    values = found.select("patient_id").join(known.table, on="patient_id", how="left", maintain_order="left")
    return typed(values[covariate(by)], by, as_levels=True).fill_null(NO_STRATUM)


def _remarks_on_sampling(compared: dict[str, Compared], whole: pl.DataFrame) -> list[str]:
    """Without weights, a sample that is rich in flagged rows flatters sensitivity."""
    enriched = []
    for name, one in compared.items():
        if one.form == Form.FLAG and len(ours := one.found.filter(one.true.is_not_null())):
            share = float((whole[name] == YES).sum()) / len(whole)
            if 0 < share < 1 and binomtest(int(ours.sum()), len(ours), share).pvalue < _UNLIKELY:
                enriched.append(name)
    if not enriched:
        return []
    return [
        (
            f"For {', '.join(enriched)}, the reviewed rows are flagged far more or less often than all rows are. "
            "If they were drawn by that flag, quote only PPV and NPV, "
            "or give each row a 'weight': the rows that it stands for."
        )
    ]
