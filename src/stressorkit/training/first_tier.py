"""Fitting the first tier."""

from collections.abc import Callable, Sequence

from stressorkit.formats.rules import RuleFile
from stressorkit.keys import string_keys
from stressorkit.mention import LabelledNote
from stressorkit.model import Model, language_of
from stressorkit.recognize.crf import TAGGED
from stressorkit.recognize.vectors import SignVectors
from stressorkit.settings import Settings
from stressorkit.training.augment import augmented
from stressorkit.training.classifiers import fit_classifiers
from stressorkit.training.crf import CrfTrainer
from stressorkit.training.examples import examples_of

Report = Callable[[str], None]


def fit_first_tier(
    notes: Sequence[LabelledNote],
    rule_files: list[RuleFile],
    vectors: SignVectors | None,
    settings: Settings,
    report: Report = lambda step: None,
) -> Model:
    report("Reading the notes")
    examples = list(examples_of(augmented(notes, settings.augment, settings.seed), language_of(rule_files, vectors)))
    trainer, fitted = CrfTrainer(examples, settings, vectors), {}
    for category in TAGGED:
        report(f"Fitting the {category} CRF")
        fitted[category] = trainer.fit(category)
    report("Fitting the classifiers")
    return Model(
        settings=settings,
        rule_files=rule_files,
        crf=trainer.fold(fitted),
        classifiers=fit_classifiers(examples, vectors),
        vectors=vectors,
        trained_on=string_keys(note.text for note in notes),
    )
