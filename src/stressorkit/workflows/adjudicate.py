"""``stressorkit adjudicate``."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.answers import holds_answers
from stressorkit.formats.files import PathLike, fingerprint
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.ledger import recording
from stressorkit.formats.outputs import check_output
from stressorkit.formats.reviewed_notes import read_reviewed
from stressorkit.formats.runs import Run
from stressorkit.formats.saved_review import reviewer_of
from stressorkit.formats.tables import check_suffix
from stressorkit.reports.review.disputes import settled_chart, settled_note
from stressorkit.reports.review.items import Item, chart_item
from stressorkit.reports.review.page import ReviewPage
from stressorkit.stats.span_scores import Evaluation
from stressorkit.timeline.questions import NOTE, PATIENT, forms_of
from stressorkit.workflows.evaluate_answers import AnswerEvaluation, evaluate_answers
from stressorkit.workflows.evaluate_notes import evaluate_predictions
from stressorkit.workflows.reviewed_answers import ReviewedAnswers
from stressorkit.workflows.sampled_charts import charts_of


@dataclass(frozen=True)
class Adjudication:
    agreement: Evaluation | AnswerEvaluation  # on what both reviewed
    unit: str
    disputed: int  # the notes or patients on which they differ in anything


@recording()
def adjudicate(
    first: PathLike, second: PathLike, output: PathLike, *, run: PathLike | Iterable[PathLike] | None = None
) -> Adjudication:
    """Measure two reviewers' agreement, and write a page on which their differences are settled.

    The file that the page saves holds the work of both. Files of answers hold no text, so they need their ``run``.
    """
    paths = [Path(first), Path(second)]
    target = Path(output)
    source = Run.open(run) if run else None
    check_suffix(target, [".html"])
    check_output(target, [*paths, *(source.paths() if source else ())])
    if absent := [path for path in paths if not path.exists()]:
        raise InputError(f"Cannot read {absent[0]}: no such file or folder.")
    if holds_answers(paths[0]) != holds_answers(paths[1]):
        raise InputError(f"Of {first} and {second}, one holds answers and one labelled notes. Name two of a kind.")

    agreement: Evaluation | AnswerEvaluation
    if holds_answers(paths[0]):
        if not source:
            raise InputError("Files of answers hold no charts. Name the run that was reviewed, as --run.")
        unit = PATIENT
        schema = source.schema
        agreement = evaluate_answers(paths[:1], paths[1])
        items = _patients(paths, source)
    else:
        unit = NOTE
        labels = LabelRegistry(source.schema if source else None)
        agreement = evaluate_predictions(paths[:1], paths[1])
        items = _notes(paths, labels)
        schema = labels.schema

    names = [reviewer_of(path) for path in paths]
    reviewers = names if names[0] != names[1] else [f"{name} ({at})" for at, name in enumerate(names, 1)]
    task = [fingerprint(path) if path.is_file() else str(path) for path in paths]
    ReviewPage(unit=unit, items=items, schema=schema, task=task, reviewers=reviewers).write(target)
    return Adjudication(agreement, unit, sum(bool(item["disputes"]) for item in items))


def _notes(paths: list[Path], labels: LabelRegistry) -> list[Item]:
    first, second = ({note.note_id: note for note in read_reviewed([path], labels)} for path in paths)
    items = [settled_note(note, second.get(note_id)) for note_id, note in first.items()]
    return items + [settled_note(note, None) for note_id, note in second.items() if note_id not in first]


def _patients(paths: list[Path], run: Run) -> list[Item]:
    reviews = [ReviewedAnswers.read([path], run.schema) for path in paths]
    if not all(review.strata for review in reviews):
        raise InputError("Only answers that were saved from a review page can be settled on one. Use 'evaluate'.")
    asked = pl.col("patient_id", *forms_of(run.schema, PATIENT)).fill_null("?")
    first, second = (
        review.table.select(asked).rows_by_key("patient_id", named=True, unique=True) for review in reviews
    )
    strata = reviews[1].strata | reviews[0].strata
    charts = charts_of(run, first | second)
    items = []
    for whose, answers in (second | first).items():
        item = chart_item(whose, charts[whose], strata.get(whose), blind=True)
        items.append(settled_chart(item, answers, second.get(whose)))
    return items
