"""Fitting the first tier."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from stressorkit.formats.rules import RuleFile
from stressorkit.mention import LabelledNote
from stressorkit.model import Model, language_of, note_keys
from stressorkit.progress import Progress, quiet
from stressorkit.recognize.crf import TAGGED
from stressorkit.recognize.vectors import SignVectors
from stressorkit.settings import KNOWLEDGE, Settings
from stressorkit.training.augment import augmented
from stressorkit.training.classifiers import fit_classifiers
from stressorkit.training.crf import CrfTrainer
from stressorkit.training.examples import Example, examples_of
from stressorkit.training.terms import gazetteer

_GAZETTEER_FOLDS = 10


def fit_first_tier(
    notes: Sequence[LabelledNote],
    rule_files: list[RuleFile],
    vectors: SignVectors | None,
    settings: Settings,
    progress: Progress = quiet,
) -> Model:
    progress("Reading the notes")
    examples = list(training_examples(notes, rule_files, vectors, settings))
    trainer = CrfTrainer(examples, settings, vectors)
    crf = trainer.fold({category: trainer.fit(category, progress) for category in TAGGED})
    progress("Fitting the classifiers")
    return Model(
        settings=settings,
        rule_files=[gazetteer(notes), *rule_files] if _has_gazetteer(settings) else rule_files,
        crf=crf,
        classifiers=fit_classifiers(examples, vectors),
        vectors=vectors,
        trained_on=np.unique(note_keys(notes)),
    )


def _has_gazetteer(settings: Settings) -> bool:
    return settings.gazetteer and KNOWLEDGE in settings.stages


def training_examples(
    notes: Sequence[LabelledNote], rule_files: list[RuleFile], vectors: SignVectors | None, settings: Settings
) -> Iterator[Example]:
    varied = augmented(notes, settings.augment, settings.seed)
    if not _has_gazetteer(settings):
        yield from examples_of(varied, language_of(rule_files, vectors))
        return
    # A lexicon that covers its own notes would teach the CRF to trust nothing else, so each fold gets the others'.
    for start, stop in itertools.pairwise(np.linspace(0, len(notes), _GAZETTEER_FOLDS + 1).astype(int)):
        of_others = gazetteer([*notes[:start], *notes[stop:]])
        yield from examples_of(varied[start:stop], language_of([of_others, *rule_files], vectors))
