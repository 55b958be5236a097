"""``stressorkit train``."""

import importlib.util
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.files import PathLike, as_paths, optional_path
from stressorkit.formats.labels import LabelRegistry, new_labels
from stressorkit.formats.outputs import check_output
from stressorkit.formats.terms import read_terms
from stressorkit.formats.word2vec import read_word2vec
from stressorkit.mention import CONCEPT, LabelledNote
from stressorkit.model import Model
from stressorkit.progress import Progress, quiet
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.schema import bundled_schema
from stressorkit.settings import FROM_SCRATCH, Settings
from stressorkit.text.vectors import SignVectors
from stressorkit.training import sources
from stressorkit.training.calibration import calibrate
from stressorkit.training.first_tier import fit_first_tier
from stressorkit.training.new_types import without_contested_types
from stressorkit.training.second_tier import with_second_tier
from stressorkit.training.sources import Knowledge
from stressorkit.training.terms import site_terms
from stressorkit.training.tuning import tune

# A few site notes are repeated up to this much text, so that the bundled corpus does not drown them.
_SITE_CHARACTERS = 300_000
_MOST_COPIES = 4


@dataclass(frozen=True)
class Training:
    """What ``train`` made."""

    model: Model
    own_notes: int  # those that the bundled corpus does not hold
    bundled_notes: int  # 0 also where the bundled weights were kept as they are
    cross_validated_f1: float | None = None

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
    knowledge.language()  # a bad rule is reported before any time is spent

    # A site's terms overrule the weights, so they alone call for no new ones.
    adds_only_terms = all(file.is_table for file in site_rules) and not (paths or vectors or folds)
    if base and adds_only_terms and settings == base.settings:
        model = replace(base, schema=knowledge.schema, rule_files=knowledge.rule_files)
        result = Training(model, own_notes=0, bundled_notes=0)
    else:
        result = _fit(own, base, knowledge, settings, folds, fine_tune, progress)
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
    own: list[LabelledNote],
    base: Model | None,
    knowledge: Knowledge,
    settings: Settings,
    folds: int | None,
    fine_tune: bool,
    progress: Progress,
) -> Training:
    if base is None and all(mention.category == CONCEPT for note in own for mention in note.mentions):
        raise InputError("The corpus holds no mention other than concepts, so there is nothing to learn from it alone.")
    own, bundled = _apart(own, sources.bundled_notes() if base else [])
    bundled = without_contested_types(bundled, own)
    f1 = None
    if folds is not None:

        def fit_fold(notes: list[LabelledNote], candidate: Settings) -> Model:
            return _first_tier(notes, bundled if own else [], knowledge, candidate, quiet)

        settings, f1 = tune(own or bundled, fit_fold, settings, folds, progress)
    model = _first_tier(own, bundled, knowledge, settings, progress)
    model = replace(
        model, sources=sources.digest_of([*bundled, *own], knowledge.schema, knowledge.rule_files, settings)
    )
    if base:
        model = with_second_tier(model, base.encoder, own, bundled, fine_tune=fine_tune, progress=progress)
        progress("Calibrating")
        model = calibrate(model, sources.calibration_notes())
    return Training(model, len(own), len(bundled), f1)


def _apart(own: list[LabelledNote], bundled: list[LabelledNote]) -> tuple[list[LabelledNote], list[LabelledNote]]:
    """A copy of a bundled note adds nothing, and one with other labels replaces it."""
    labels = {(note.note_id, note.text): note.mentions for note in bundled}
    own = [note for note in own if labels.get((note.note_id, note.text)) != note.mentions]
    replaced = {note.text for note in own}
    return own, [note for note in bundled if note.text not in replaced]


def _first_tier(
    own: list[LabelledNote], bundled: list[LabelledNote], knowledge: Knowledge, settings: Settings, progress: Progress
) -> Model:
    if own and bundled:
        knowledge = knowledge.with_rules(site_terms(own, bundled, knowledge))
        copies = _SITE_CHARACTERS // sum(len(note.text) + 1 for note in own)
        own = own * max(1, min(_MOST_COPIES, copies))
    return fit_first_tier([*bundled, *own], knowledge, settings, progress)
