"""``stressorkit train``."""

import importlib.util
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl
from threadpoolctl import threadpool_limits

from stressorkit.errors import InputError
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.files import PathLike, as_paths, optional_path
from stressorkit.formats.labels import LabelRegistry, new_labels
from stressorkit.formats.outputs import check_output
from stressorkit.formats.terms import read_terms
from stressorkit.formats.word2vec import read_word2vec
from stressorkit.mention import CONCEPT, LabelledNote
from stressorkit.model import Model
from stressorkit.progress import Progress, part_of, quiet
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.schema import bundled_schema
from stressorkit.settings import FROM_SCRATCH, Settings
from stressorkit.text.vectors import SignVectors
from stressorkit.training import sources
from stressorkit.training.comparison import comparison_table, found_by, found_when_held_out
from stressorkit.training.folds import folds_of
from stressorkit.training.site import ScratchTrainer, SiteTrainer, keeps_weights_valid
from stressorkit.training.sources import Knowledge
from stressorkit.training.tuning import tune


@dataclass(frozen=True)
class Training:
    """What ``train`` made."""

    model: Model
    own_notes: int  # those that the bundled corpus does not hold
    bundled_notes: int  # 0 also where the bundled weights were kept as they are
    cross_validated_f1: float | None = None
    # The bundled model beside the new one, on the own notes. With ``folds``, each note was held out from the new one.
    comparison: pl.DataFrame | None = None
    is_trained_on: bool = False  # from the bundled weights, rather than fitted afresh

    @property
    def new_labels(self) -> list[str]:
        """The labels that the bundled model lacks, in words."""
        return new_labels(self.model.schema, bundled_schema())


def train(
    corpus: PathLike | Iterable[PathLike] | None = None,
    output: PathLike | None = None,
    *,
    terms: PathLike | None = None,
    vectors: PathLike | None = None,
    lexicons: PathLike | None = None,
    patterns: PathLike | None = None,
    from_scratch: bool = False,
    folds: int | None = None,
    fine_tune: bool = False,
    without: Iterable[str] = (),
    seed: int | None = None,
    settings: Settings | None = None,
    progress: Progress = quiet,
) -> Training:
    """Learn from labelled notes, a site's rules or both, on top of the bundled model unless ``from_scratch``.

    The model is written to the folder ``output``. It has every category, type, detail and link that its sources use.
    """
    paths = as_paths(corpus or [])
    rule_paths = as_paths(filter(None, [terms, vectors, lexicons, patterns]))
    settings = (settings or (FROM_SCRATCH if from_scratch else Settings())).without(without)
    settings = settings if seed is None else replace(settings, seed=seed)
    if output is None:
        raise InputError("Name the model folder to write, as output.")
    check_output(Path(output), [*paths, *rule_paths])
    Model.check_folder(Path(output))
    _check_options(bool(paths), bool(rule_paths) or settings != Settings(), from_scratch, fine_tune)

    progress("Reading the corpus")
    labels = LabelRegistry()
    site_rules = sources.site_rules(optional_path(lexicons), optional_path(patterns), labels, from_scratch=from_scratch)
    if terms:
        site_rules.append(read_terms(Path(terms), labels))
    own = read_corpus(paths, labels)
    base = None if from_scratch else Model.load(BUNDLED_MODEL)
    knowledge = Knowledge(labels.schema, [*sources.bundled_rules(from_scratch=from_scratch), *site_rules])
    if vectors:
        knowledge = replace(knowledge, vectors=SignVectors.binarize(*read_word2vec(Path(vectors))))
    elif base:
        knowledge = replace(knowledge, vectors=base.vectors)
    rules = knowledge.language().rules  # a bad rule is reported before any time is spent

    can_keep_weights = base is not None and keeps_weights_valid(base, rules, knowledge.vectors, settings)
    if base and can_keep_weights and not (paths or folds):
        model = replace(base, schema=knowledge.schema, rule_files=knowledge.rule_files)
        result = Training(model, own_notes=0, bundled_notes=0)
    else:
        with threadpool_limits(1, "blas"):  # the products are small, and their sums must not depend on the cores
            if base is None:
                result = _fit_from_scratch(ScratchTrainer(knowledge), own, settings, folds, progress)
            else:
                own, bundled = _apart(own, sources.bundled_notes())
                trains_on = can_keep_weights and bool(own)
                trainer = SiteTrainer(
                    knowledge=knowledge, base=base, bundled=bundled, trains_on=trains_on, fine_tune=fine_tune
                )
                result = _adapt(trainer, own, settings, folds, progress)
    result.model.save(Path(output))
    return result


def _check_options(has_corpus: bool, has_other_sources: bool, from_scratch: bool, fine_tune: bool) -> None:
    if not has_corpus and (from_scratch or fine_tune):
        raise InputError(f"{'--from-scratch' if from_scratch else '--fine-tune'} needs a corpus of labelled notes.")
    if not (has_corpus or has_other_sources):
        raise InputError("There is nothing to learn from. Name a corpus, or give --terms, --lexicons or --patterns.")
    if fine_tune and from_scratch:
        raise InputError("--from-scratch trains the first tier alone, so it cannot go with --fine-tune.")
    if fine_tune and not all(map(importlib.util.find_spec, ("torch", "transformers", "onnx"))):
        raise InputError("--fine-tune needs the torch extra: pip install '.[torch]' in stressorkit's folder.")


def _fit_from_scratch(
    trainer: ScratchTrainer, own: list[LabelledNote], settings: Settings, fold_count: int | None, progress: Progress
) -> Training:
    if all(mention.category == CONCEPT for note in own for mention in note.mentions):
        raise InputError("The corpus holds no mention other than concepts, so there is nothing to learn from it alone.")
    cross_validated_f1 = None
    fit_start = _share_before_fitting(fold_count)
    if fold_count is not None:
        folds = folds_of(own, fold_count, settings.seed)
        settings, cross_validated_f1 = tune(folds, trainer.fit, settings, part_of(progress, 0, fit_start))
    model = trainer.fit(own, settings, part_of(progress, fit_start, 1))
    return Training(_with_sources(model, own, trainer.knowledge), len(own), 0, cross_validated_f1)


def _adapt(
    trainer: SiteTrainer, own: list[LabelledNote], settings: Settings, fold_count: int | None, progress: Progress
) -> Training:
    """Tune the settings if there are folds, fit the model, and compare it with the bundled one."""
    cross_validated_f1 = None
    compared = own
    found = None
    fit_start = _share_before_fitting(fold_count)
    if fold_count is not None:
        # A site that brings only rules is tuned on the bundled notes.
        folds = folds_of(own or trainer.bundled, fold_count, settings.seed)
        fit = trainer.fit_first_tier if own else ScratchTrainer(trainer.knowledge).fit
        tuning_end = fit_start * (0.6 if own else 1)
        settings, cross_validated_f1 = tune(folds, fit, settings, part_of(progress, 0, tuning_end))
        if own:
            compared = [note for fold in folds for note in fold.testing]
            found = found_when_held_out(trainer, folds, settings, part_of(progress, tuning_end, fit_start))

    fit_end = fit_start + (1 - fit_start) * 0.9
    model = trainer.fit(own, settings, part_of(progress, fit_start, fit_end))
    comparison = None
    if own:
        part_of(progress, fit_end, 1)("Comparing with the bundled model")
        by_bundled = found_by(trainer.base, compared)
        comparison = comparison_table(compared, by_bundled, found or found_by(model, own), model.schema)
    return Training(
        model=_with_sources(model, [*trainer.bundled, *own], trainer.knowledge),
        own_notes=len(own),
        bundled_notes=len(trainer.bundled),
        cross_validated_f1=cross_validated_f1,
        comparison=comparison,
        is_trained_on=trainer.trains_on,
    )


def _share_before_fitting(fold_count: int | None) -> float:
    """Of the progress bar. Tuning fits three first tiers for each fold."""
    return 0.05 if fold_count is None else 1 - 1 / (1 + 3 * fold_count)


def _with_sources(model: Model, notes: list[LabelledNote], knowledge: Knowledge) -> Model:
    return replace(model, sources=sources.digest_of(notes, knowledge.schema, knowledge.rule_files, model.settings))


def _apart(own: list[LabelledNote], bundled: list[LabelledNote]) -> tuple[list[LabelledNote], list[LabelledNote]]:
    """A copy of a bundled note adds nothing, and one with other labels replaces it."""
    labels = {(note.note_id, note.text): note.mentions for note in bundled}
    own = [note for note in own if labels.get((note.note_id, note.text)) != note.mentions]
    replaced = {note.text for note in own}
    return own, [note for note in bundled if note.text not in replaced]
