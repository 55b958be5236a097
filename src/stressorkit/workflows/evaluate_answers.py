"""``stressorkit evaluate`` on a chart reviewer's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
from scipy.stats import binomtest

from stressorkit.errors import InputError
from stressorkit.formats.answers import holds_answers, is_phenotype_table, schema_of_answers
from stressorkit.formats.patients import Patients
from stressorkit.formats.runs import Run
from stressorkit.formats.saved_review import first_record
from stressorkit.formats.table.columns import covariate
from stressorkit.reports.numbers import counted
from stressorkit.sampling import remark_on, unreviewed_strata
from stressorkit.schema import Schema
from stressorkit.stats.answer_scores import Compared, score_answers
from stressorkit.stats.association import NO_STRATUM
from stressorkit.stats.unfounded import founded_answer_scores
from stressorkit.stats.units import typed
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.notes import note_table
from stressorkit.timeline.questions import NOTE, Form
from stressorkit.timeline.topics import YES
from stressorkit.workflows.annotated import Annotated
from stressorkit.workflows.reviewed_answers import ReviewedAnswers, comparable

_UNLIKELY = 0.001


@dataclass(frozen=True)
class AnswerEvaluation:
    """``scores`` has a row per answer, and ``errors`` one for each disagreement."""

    scores: pl.DataFrame
    errors: pl.DataFrame
    unit: str
    count: int  # of the reviewed patients or notes
    remarks: list[str]
    is_agreement: bool = False  # between two reviewers, and so not weighted
    is_weighted: bool = False  # the figures; the 2x2 counts never are


def evaluate_answers(
    paths: Sequence[Path], predicted: Run | Path, patients: Path | None = None, by: str | None = None
) -> AnswerEvaluation:
    """``predicted`` is a run, or another table of answers: that of ``phenotype``, or a second reviewer's."""
    if by and not patients:
        raise InputError(f"--by names a column of --patients. Give the table that holds '{by}'.")
    known = Patients.read(patients, [by] if by else [], with_births=True) if patients else None
    if isinstance(predicted, Path) and not holds_answers(predicted):
        if "mentions" in first_record(predicted):
            raise InputError(f"{predicted} holds labelled notes. Compare answers with a run, or with other answers.")
        predicted = Run.open(predicted)
    schema = predicted.schema if isinstance(predicted, Run) else schema_of_answers([*paths, predicted])
    reviewed = ReviewedAnswers.read(paths, schema)
    is_agreement = False
    remarks = []
    if isinstance(predicted, Run):
        charts = Charts(Annotated.of_run(predicted).timeline(), known.births if known else {})
        whole = (note_table(charts) if reviewed.unit == NOTE else charts.table()).select(pl.all().cast(pl.String))
    else:
        other = _other_table(predicted, reviewed, schema)
        whole = other.table
        if not is_phenotype_table(predicted):
            count = len(reviewed.table)
            reviewed = _in_common(reviewed, other, predicted)
            if lacking := count - len(reviewed.table):
                remarks.append(f"Left out {counted(lacking, reviewed.unit)} that {predicted} does not answer.")
            is_agreement = other.is_weighted or not reviewed.is_weighted
    found = _aligned(whole, reviewed, predicted.name if isinstance(predicted, Run) else str(predicted))

    compared = {name: _compared(reviewed, found, name, schema, is_agreement) for name in reviewed.forms}
    is_weighted = reviewed.is_weighted and not is_agreement
    weights = reviewed.weights() if is_weighted else pl.ones(len(found), eager=True)
    owners = found["patient_id"].fill_null(found[reviewed.key])
    scores = score_answers(compared, weights, owners, _groups(found, known, by) if known and by else None)
    errors = pl.concat(
        reviewed.table.select(reviewed.key, answer=pl.lit(name), reviewer=name, found=found[name]).filter(
            answer.differs()
        )
        for name, answer in compared.items()
    )
    if not (is_agreement or reviewed.is_weighted):
        remarks += _remarks_on_sampling(compared, whole)
    if not is_agreement:
        for stratum in unreviewed_strata(reviewed.row_strata()):
            scores = founded_answer_scores(scores, stratum)
            remarks.append(remark_on(stratum, reviewed.unit))
    return AnswerEvaluation(scores, errors, reviewed.unit, len(found), remarks, is_agreement, is_weighted)


def _other_table(path: Path, reviewed: ReviewedAnswers, schema: Schema) -> ReviewedAnswers:
    other = ReviewedAnswers.read([path], schema)
    if other.unit != reviewed.unit:
        raise InputError(f"{path} is about {other.unit}s, and the reviewer's answers are about {reviewed.unit}s.")
    if lacking := [name for name, form in reviewed.forms.items() if form == Form.FLAG and name not in other.forms]:
        raise InputError(f"{path} does not answer '{lacking[0]}'. Give it that column, or name a run.")
    return other


def _in_common(reviewed: ReviewedAnswers, other: ReviewedAnswers, path: Path) -> ReviewedAnswers:
    """Two reviewers need not have got equally far."""
    shared = reviewed.table.join(other.table, on=reviewed.key, how="semi", maintain_order="left")
    if shared.is_empty():
        raise InputError(
            f"{path} has no {reviewed.unit} in common with the reviewer's answers. "
            "Check that both use the same ids and leading zeros."
        )
    return replace(reviewed, table=shared)


def _aligned(whole: pl.DataFrame, reviewed: ReviewedAnswers, source: str) -> pl.DataFrame:
    key = reviewed.key
    if len(absent := reviewed.table.join(whole, on=key, how="anti", maintain_order="left")):
        raise InputError(
            f"{absent['place'][0]}: its {key} is not in {source}, like {len(absent) - 1:,} more. "
            "Check that both use the same ids and leading zeros."
        )
    return reviewed.table.select(key).join(whole, on=key, how="left", maintain_order="left")


def _compared(
    reviewed: ReviewedAnswers, found: pl.DataFrame, name: str, schema: Schema, is_agreement: bool
) -> Compared:
    """What a second reviewer could not tell is not judged. A blank among our values says that we found none."""
    form = reviewed.forms[name]
    true = comparable(reviewed.table, name, form, schema)
    ours = comparable(found, name, form, schema)
    if is_agreement:
        blank_means_none = form != Form.FLAG and not reviewed.strata
        is_judged = ours.is_not_null() | (found[name].is_null() & blank_means_none)
        true = pl.select(pl.when(is_judged).then(true)).to_series()
    if form == Form.FLAG:
        ours = ours.fill_null(False)
    elif form == Form.LIST:
        ours = ours.fill_null([])
    return Compared(form, true, ours)


def _groups(found: pl.DataFrame, known: Patients, by: str) -> pl.Series:
    if not known.has(by):
        raise InputError(f"{known.path} has no values in a column '{by}'.")
    known.check_ids(found["patient_id"])
    values = found.select("patient_id").join(known.table, on="patient_id", how="left", maintain_order="left")
    return typed(values[covariate(by)], by, as_levels=True).fill_null(NO_STRATUM)


def _remarks_on_sampling(compared: dict[str, Compared], whole: pl.DataFrame) -> list[str]:
    """Without weights, a sample that is rich in flagged rows flatters sensitivity."""
    enriched = []
    for name, answer in compared.items():
        if answer.form == Form.FLAG and len(ours := answer.found.filter(answer.true.is_not_null())):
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
