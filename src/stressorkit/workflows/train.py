"""``stressorkit train``."""

import importlib.util
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.files import PathLike, as_paths, check_output, check_replaceable
from stressorkit.formats.rules import RuleFile
from stressorkit.formats.word2vec import read_word2vec
from stressorkit.mention import CONCEPT, LabelledNote
from stressorkit.model import MODEL_FILES, Model, language_of
from stressorkit.progress import Progress, quiet
from stressorkit.recognize.vectors import SignVectors
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.settings import FROM_SCRATCH, Settings
from stressorkit.training import sources
from stressorkit.training.encoder.heads import refit_heads
from stressorkit.training.encoder.targets import lessons_of
from stressorkit.training.examples import examples_of
from stressorkit.training.first_tier import fit_first_tier
from stressorkit.training.terms import site_terms
from stressorkit.training.tuning import calibrate, tune

# A few site notes are repeated up to this much text, so that the bundled corpus does not drown them.
_SITE_CHARACTERS, _MOST_COPIES = 300_000, 4


@dataclass(frozen=True)
class Training:
    model: Model
    own_notes: int  # those that the bundled corpus does not hold
    bundled_notes: int
    cross_validated_f1: float | None = None


def train(
    corpus: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    vectors: PathLike | None = None,
    lexicons: PathLike | None = None,
    patterns: PathLike | None = None,
    from_scratch: bool = False,
    folds: int | None = None,
    fine_tune: bool = False,
    without: Iterable[str] = (),
    seed: int = 0,
    settings: Settings | None = None,
    progress: Progress = quiet,
) -> Training:
    """Train on labelled notes, on top of the bundled corpus unless ``from_scratch``, and write a model folder."""
    paths, folder = as_paths(corpus), Path(output)
    check_output(folder, paths)
    check_replaceable(folder, MODEL_FILES)
    if fine_tune and from_scratch:
        raise InputError("--from-scratch trains the first tier alone, so it cannot go with --fine-tune.")
    if fine_tune and not all(map(importlib.util.find_spec, ("torch", "transformers", "onnx"))):
        raise InputError("--fine-tune needs the torch extra: pip install '.[torch]' in stressorkit's folder.")
    settings = replace(settings or (FROM_SCRATCH if from_scratch else Settings()), seed=seed).without(without)

    progress("Reading the corpus")
    own = read_corpus(paths, any_type=from_scratch)
    base, bundled = (None, []) if from_scratch else (Model.load(BUNDLED_MODEL), sources.bundled_notes())
    if from_scratch and all(mention.category == CONCEPT for note in own for mention in note.mentions):
        raise InputError("The corpus holds no stressor or suicide mention, so there is nothing to learn from it alone.")
    own, bundled = _apart(own, bundled)
    folders = (None if path is None else Path(path) for path in (lexicons, patterns))
    rules = sources.rule_files(*folders, from_scratch=from_scratch)
    signs = SignVectors.binarize(*read_word2vec(Path(vectors))) if vectors else base.vectors if base else None

    f1 = None
    if folds is not None:

        def fit(notes: list[LabelledNote], candidate: Settings) -> Model:
            return _first_tier(notes, bundled if own else [], rules, signs, candidate, quiet)

        settings, f1 = tune(own or bundled, fit, settings, folds, progress)
    model = _first_tier(own, bundled, rules, signs, settings, progress)
    model = replace(model, sources=sources.digest_of([*bundled, *own], rules, settings))
    if base:
        model = with_second_tier(model, base, own, bundled, fine_tune=fine_tune, progress=progress)
        progress("Calibrating")
        model = calibrate(model, sources.bundled_notes("calibration"))
    model.save(folder)
    return Training(model, len(own), len(bundled), f1)


def _apart(own: list[LabelledNote], bundled: list[LabelledNote]) -> tuple[list[LabelledNote], list[LabelledNote]]:
    """A copy of a bundled note adds nothing, and one with other labels replaces it."""
    labels = {(note.note_id, note.text): note.mentions for note in bundled}
    own = [note for note in own if labels.get((note.note_id, note.text)) != note.mentions]
    replaced = {note.text for note in own}
    return own, [note for note in bundled if note.text not in replaced]


def _first_tier(
    own: list[LabelledNote],
    bundled: list[LabelledNote],
    rules: list[RuleFile],
    vectors: SignVectors | None,
    settings: Settings,
    progress: Progress,
) -> Model:
    if own and bundled:
        rules = [site_terms(own, bundled, language_of(rules, vectors)), *rules]
        own = own * max(1, min(_MOST_COPIES, _SITE_CHARACTERS // sum(len(note.text) + 1 for note in own)))
    return fit_first_tier([*bundled, *own], rules, vectors, settings, progress)


def with_second_tier(
    model: Model,
    base: Model,
    own: Sequence[LabelledNote],
    bundled: Sequence[LabelledNote],
    *,
    fine_tune: bool = False,
    progress: Progress = quiet,
) -> Model:
    """The model with the base model's encoder, adapted to the site's own notes if there are any."""
    encoder, seed = base.encoder, model.settings.seed
    if encoder and any(note.text.strip() for note in own):
        site, replayed = (lessons_of(examples_of(notes, model.language)) for notes in (own, bundled))
        if fine_tune:
            from stressorkit.training.encoder.fine_tune import fine_tune as tune_further

            encoder = tune_further(encoder, site, replayed, sources.digest_of([*bundled, *own]), seed, progress)
        else:
            encoder = refit_heads(encoder, site, replayed, seed, progress)
    return replace(model, encoder=encoder)
