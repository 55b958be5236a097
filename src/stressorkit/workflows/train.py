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
from stressorkit.training.site import SiteTrainer, keeps_weights_valid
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
        if base is None and all(mention.category == CONCEPT for note in own for mention in note.mentions):
            raise InputError(
                "The corpus holds no mention other than concepts, so there is nothing to learn from it alone."
            )
        own, bundled = _apart(own, sources.bundled_notes() if base else [])
        trainer = SiteTrainer(
            knowledge=knowledge,
            base=base,
            bundled=bundled,
            trains_on=can_keep_weights and bool(own),
            fine_tune=fine_tune,
        )
        with threadpool_limits(1, "blas"):  # the products are small, and their sums must not depend on the cores
            result = _fit(trainer, own, settings, folds, progress)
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


def _fit(
    trainer: SiteTrainer, own: list[LabelledNote], settings: Settings, folds: int | None, progress: Progress
) -> Training:
    """Tune the settings if there are folds, fit the model, and compare it with the bundled one."""
    base = trainer.base if own else None
    cross_validated_f1 = None
    found = None
    fit_start = 0.05
    if folds is not None:
        # Tuning fits three first tiers for each fold, and the comparison one whole model.
        fit_start = 1 - 1 / (1 + 3 * folds)
        tuning_end = fit_start * (0.6 if base else 1)
        settings, cross_validated_f1 = _tuned(trainer, own, settings, folds, part_of(progress, 0, tuning_end))
        if base:
            found = found_when_held_out(trainer, own, settings, folds, part_of(progress, tuning_end, fit_start))

    fit_end = fit_start + (1 - fit_start) * 0.9
    model = trainer.fit(own, settings, part_of(progress, fit_start, fit_end))
    knowledge = trainer.knowledge
    digest = sources.digest_of([*trainer.bundled, *own], knowledge.schema, knowledge.rule_files, settings)
    comparison = None
    if base:
        part_of(progress, fit_end, 1)("Comparing with the bundled model")
        comparison = comparison_table(own, found_by(base, own), found or found_by(model, own), model.schema)
    return Training(
        model=replace(model, sources=digest),
        own_notes=len(own),
        bundled_notes=len(trainer.bundled),
        cross_validated_f1=cross_validated_f1,
        comparison=comparison,
        is_trained_on=trainer.trains_on,
    )


def _tuned(
    trainer: SiteTrainer, own: list[LabelledNote], settings: Settings, folds: int, progress: Progress
) -> tuple[Settings, float]:
    """On the site's notes or, if it has none, on the bundled ones."""
    if not own:
        own = trainer.bundled
        trainer = replace(trainer, base=None, bundled=[])
    return tune(own, lambda notes, tried: trainer.fit_first_tier(notes, tried, quiet), settings, folds, progress)


def _apart(own: list[LabelledNote], bundled: list[LabelledNote]) -> tuple[list[LabelledNote], list[LabelledNote]]:
    """A copy of a bundled note adds nothing, and one with other labels replaces it."""
    labels = {(note.note_id, note.text): note.mentions for note in bundled}
    own = [note for note in own if labels.get((note.note_id, note.text)) != note.mentions]
    replaced = {note.text for note in own}
    return own, [note for note in bundled if note.text not in replaced]
