"""``stressorkit evaluate``."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import polars as pl

from stressorkit.annotator import Annotator, load
from stressorkit.errors import InputError
from stressorkit.formats.columns import Column, MissingColumnError
from stressorkit.formats.corpora.checks import MentionCollector
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.files import PathLike, as_paths, check_output, suffix_of
from stressorkit.formats.rows import TABLE_SUFFIXES
from stressorkit.formats.runs import Run, is_run
from stressorkit.formats.tables import check_suffix, read_table, write_table
from stressorkit.mention import CONCEPT, STRESSOR, TYPES, LabelledNote, Mention
from stressorkit.model import Model
from stressorkit.progress import Progress, quiet
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.settings import POST_PROCESSING, STAGES, Settings
from stressorkit.stats.span_scores import Evaluation, evaluate_mentions
from stressorkit.training import sources
from stressorkit.training.first_tier import fit_first_tier
from stressorkit.workflows.train import with_second_tier

_REQUIRED, _OPTIONAL = ("note_id", "start", "end"), ("category", "type", "assertion", "temporality")


def evaluate(
    corpus: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    model: PathLike | None = None,
    predictions: PathLike | None = None,
    fast: bool = False,
    ignore: PathLike | None = None,
    errors: PathLike | None = None,
) -> Evaluation:
    """Score a model, a table or run of mentions, or a second reviewer's corpus, against labelled notes.

    The scores are written to ``output``, and the list of errors to ``errors``.
    """
    if predictions and (model or fast or ignore):
        raise InputError("--predictions are scored as they are, so they cannot go with --model, --fast or --ignore.")
    paths = as_paths(corpus)
    _check_outputs([output, errors], [*paths, *as_paths(predictions or [])])
    notes = read_corpus(paths, any_type=True)
    if repeated := [key for key, count in Counter((note.note_id, note.text) for note in notes).items() if count > 1]:
        raise InputError(f"The corpus holds the note '{repeated[0][0]}' twice. Name only the latest save of a review.")
    if predictions:
        evaluation = evaluate_mentions(*_paired(notes, Path(predictions)))
    else:
        has_concepts = any(mention.category == CONCEPT for note in notes for mention in note.mentions)
        evaluation = _evaluate(load(model, fast=fast, concepts=has_concepts, ignore=ignore), notes)
    for path, table in ((output, evaluation.scores), (errors, evaluation.errors)):
        if path:
            write_table(Path(path), table)
    return evaluation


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
    notes, training = (read_corpus(as_paths(paths), any_type=True) for paths in (corpus, training_corpus))
    base, rules, rows = Model.load(BUNDLED_MODEL), sources.rule_files(), []
    stressors = [replace(note, mentions=[m for m in note.mentions if m.category == STRESSOR]) for note in training]
    for count, stage in enumerate(STAGES, 1):
        progress(f"Adding the stage '{stage}'", count - 1, len(STAGES))
        settings = Settings(stages=STAGES[:count])
        if stage != POST_PROCESSING:
            model = fit_first_tier(stressors, rules, base.vectors, settings)
        model = replace(model, settings=settings)
        rows.append(_ablation_row(stage, Annotator(model), notes))
    if not fast and base.encoder:
        # The bundled encoder brings its own labels, and learns the corpus's spans only if it has not seen them.
        unseen = [note for note, seen in zip(training, base.was_trained_on(training), strict=True) if not seen]
        own = [replace(note, mentions=[_known_type(mention) for mention in note.mentions]) for note in unseen]
        labelling = replace(model, classifiers=base.classifiers, trained_on=base.trained_on)
        both = with_second_tier(labelling, base, own, sources.bundled_notes(), progress=progress)
        rows.append(_ablation_row("second tier", Annotator(both), notes))
    table = pl.DataFrame(rows)
    if output:
        write_table(Path(output), table)
    return table


def _known_type(mention: Mention) -> Mention:
    return mention if mention.type in TYPES[mention.category] else replace(mention, type=None)


def _ablation_row(stage: str, annotator: Annotator, notes: list[LabelledNote]) -> dict[str, str | float]:
    evaluation = _evaluate(annotator, notes)
    matches, metrics = ("exact", "inexact"), ("precision", "recall", "f1")
    return {"stage": stage} | {f"{a}_{b}": evaluation.score(b, STRESSOR, a) for a in matches for b in metrics}


def _check_outputs(outputs: list[PathLike | None], inputs: list[Path]) -> None:
    targets = [Path(path) for path in outputs if path]
    for index, path in enumerate(targets):
        check_suffix(path)
        check_output(path, [*inputs, *targets[:index]])


def _evaluate(annotator: Annotator, notes: list[LabelledNote]) -> Evaluation:
    if seen := [note for note, known in zip(notes, annotator.model.was_trained_on(notes), strict=True) if known]:
        raise InputError(
            f"The model was trained on {len(seen)} of these {len(notes)} notes, the first being '{seen[0].note_id}', "
            "so its scores would flatter it. Evaluate on notes that were kept out of training."
        )
    return evaluate_mentions(notes, list(annotator.pipe(note.text for note in notes)))


def _paired(notes: list[LabelledNote], path: Path) -> tuple[list[LabelledNote], list[list[Mention]]]:
    """The notes that the predictions cover, and the predictions for each."""
    if repeated := [note_id for note_id, count in Counter(note.note_id for note in notes).items() if count > 1]:
        raise InputError(f"The corpus repeats the note id '{repeated[0]}', so predictions cannot be matched to it.")
    others = {note.note_id: note for note in _predicted(notes, path)}
    shared = [note for note in notes if note.note_id in others]
    if not shared:
        raise InputError(f"{path} has no note id in common with the corpus.")
    if changed := [note for note in shared if others[note.note_id].text != note.text]:
        raise InputError(f"The note '{changed[0].note_id}' has another text in {path}, so offsets cannot be compared.")
    return shared, [others[note.note_id].mentions for note in shared]


def _predicted(notes: list[LabelledNote], path: Path) -> list[LabelledNote]:
    is_wanted = pl.col("note_id").is_in([note.note_id for note in notes])
    if is_run(path):
        run = Run.open(path)
        covered = set(run.notes().filter(is_wanted).collect()["note_id"])
        notes, table = [note for note in notes if note.note_id in covered], run.mentions().filter(is_wanted).collect()
    elif path.is_dir() or suffix_of(path) not in TABLE_SUFFIXES:
        return read_corpus([path], any_type=True)
    else:
        try:
            table = read_table(path, {name: Column((name,), name in _REQUIRED) for name in (*_REQUIRED, *_OPTIONAL)})
        except MissingColumnError:
            return read_corpus([path], any_type=True)
        if len(table) and table.filter(is_wanted).is_empty():
            return []
    rows = defaultdict(list)
    for row in table.with_columns(pl.col("start", "end").cast(pl.Int64, strict=False)).iter_rows(named=True):
        rows[row["note_id"]].append(row)
    predicted = []
    for note in notes:
        collector = MentionCollector(note.text, True, str(path))
        for row in rows[note.note_id]:
            collector.add(f"{path}, note '{note.note_id}'", row["start"], row["end"], row)
        predicted.append(collector.note(note.note_id))
    return predicted
