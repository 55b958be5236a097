"""``stressorkit evaluate``."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from stressorkit.annotator import Annotator, load
from stressorkit.errors import InputError
from stressorkit.formats.answers import holds_answers
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.files import PathLike, as_paths, optional_path
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.outputs import check_output
from stressorkit.formats.reviewed_notes import read_reviewed
from stressorkit.formats.runs import Run, is_run
from stressorkit.formats.tables import check_suffix, write_table
from stressorkit.mention import STRESSOR, LabelledNote
from stressorkit.model import Model
from stressorkit.progress import Progress, quiet
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.settings import POST_PROCESSING, STAGES, Settings
from stressorkit.stats.span_scores import Evaluation
from stressorkit.training import sources
from stressorkit.training.first_tier import fit_first_tier
from stressorkit.training.rehearsal import with_rehearsal
from stressorkit.training.second_tier import with_second_tier
from stressorkit.workflows.evaluate_answers import AnswerEvaluation, evaluate_answers
from stressorkit.workflows.evaluate_notes import evaluate_model, evaluate_predictions


def evaluate(
    corpus: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    model: PathLike | None = None,
    predictions: PathLike | Iterable[PathLike] | None = None,
    fast: bool = False,
    terms: PathLike | None = None,
    ignore: PathLike | None = None,
    errors: PathLike | None = None,
    patients: PathLike | None = None,
    by: str | None = None,
) -> Evaluation | AnswerEvaluation:
    """Score a model, a table or run of mentions, or a second reviewer's corpus, against labelled notes.

    Where ``corpus`` holds a chart reviewer's answers, score the answers of the run ``predictions`` against it.
    The scores are written to ``output``, and the list of errors to ``errors``.
    """
    if predictions and (model or fast or terms or ignore):
        raise InputError("--predictions are scored as they are, so they take no --model, --fast, --terms or --ignore.")
    paths = as_paths(corpus)
    predicted = _runs_or_file(as_paths(predictions or ()))
    of_predictions = predicted.paths() if isinstance(predicted, Run) else as_paths(predicted or ())
    side_files = as_paths(filter(None, [model, terms, ignore, patients]))
    _check_outputs([output, errors], [*paths, *of_predictions, *side_files])
    evaluation: Evaluation | AnswerEvaluation
    if any(map(holds_answers, paths)):
        if not all(map(holds_answers, paths)):
            raise InputError("Some of these files hold answers, and some labelled notes. Evaluate them apart.")
        if not predicted:
            raise InputError("Name the run to compare these answers with, as --predictions.")
        evaluation = evaluate_answers(paths, predicted, optional_path(patients), by)
    elif patients or by:
        raise InputError("--patients and --by go with a table of answers, and this is a corpus of labelled notes.")
    elif predicted:
        evaluation = evaluate_predictions(paths, predicted)
    else:
        # Concepts are scored only in a corpus that labels some.
        annotator = load(model, fast=fast, terms=terms, concepts=True, ignore=ignore)
        labels = LabelRegistry(annotator.schema)
        evaluation = evaluate_model(annotator, read_reviewed(paths, labels), labels.schema)
    for path, table in ((output, evaluation.scores), (errors, evaluation.errors)):
        if path:
            write_table(Path(path), table)
    return evaluation


def _runs_or_file(paths: list[Path]) -> Run | Path | None:
    if len(paths) > 1 or any(map(is_run, paths)):
        return Run.open(paths)
    return paths[0] if paths else None


def ablate(
    corpus: PathLike | Iterable[PathLike],
    training_corpus: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    fast: bool = False,
    progress: Progress = quiet,
) -> pl.DataFrame:
    """The paper's table: stressor scores as each stage is added, and then the second tier unless ``fast``.

    The CRF learns from the training corpus alone, with the bundled lexicons, patterns and vectors.
    """
    _check_outputs([output], [*as_paths(corpus), *as_paths(training_corpus)])
    labels = LabelRegistry()
    notes = read_corpus(as_paths(corpus), labels)
    training = read_corpus(as_paths(training_corpus), labels)
    base = Model.load(BUNDLED_MODEL)
    knowledge = sources.Knowledge(labels.schema, sources.bundled_rules(), base.vectors)
    rows = []
    stressors = [replace(note, mentions=[m for m in note.mentions if m.category == STRESSOR]) for note in training]
    for count, stage in enumerate(STAGES, 1):
        progress(f"Adding the stage '{stage}'", count - 1, len(STAGES))
        settings = Settings(stages=STAGES[:count])
        if stage != POST_PROCESSING:
            model = fit_first_tier(stressors, knowledge, settings)
        model = replace(model, settings=settings)
        rows.append(_ablation_row(stage, Annotator(model), notes))
    if not fast and base.encoder:
        # The bundled encoder brings its own labels, and learns the corpus's spans only if it has not seen them.
        unseen = [note for note, seen in zip(training, base.was_trained_on(training), strict=True) if not seen]
        labelling = replace(model, labeller=base.labeller, trained_on=base.trained_on)
        examples = with_rehearsal(unseen, sources.bundled_notes(), (), model.language, seed=0) if unseen else []
        both = with_second_tier(labelling, base.encoder, examples, progress=progress)
        rows.append(_ablation_row("second tier", Annotator(both), notes))
    table = pl.DataFrame(rows)
    if output:
        write_table(Path(output), table)
    return table


def _ablation_row(stage: str, annotator: Annotator, notes: list[LabelledNote]) -> dict[str, str | float]:
    evaluation = evaluate_model(annotator, notes, annotator.schema)
    row: dict[str, str | float] = {"stage": stage}
    for match in ("exact", "inexact"):
        for metric in ("precision", "recall", "f1"):
            row[f"{match}_{metric}"] = evaluation.score(metric, STRESSOR, match)
    return row


def _check_outputs(outputs: list[PathLike | None], inputs: list[Path]) -> None:
    targets = [Path(path) for path in outputs if path]
    for index, path in enumerate(targets):
        check_suffix(path)
        check_output(path, [*inputs, *targets[:index]])
