"""Fitting the first tier."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from stressorkit.components.crf.training import fit_crf
from stressorkit.components.details.training import fit_details
from stressorkit.components.examples import Example, examples_of
from stressorkit.components.labels.training import fit_labeller
from stressorkit.components.links.training import fit_linker
from stressorkit.mention import LabelledNote
from stressorkit.model import Model, note_keys
from stressorkit.progress import Progress, part_of, quiet
from stressorkit.settings import KNOWLEDGE, Settings
from stressorkit.training.augment import augmented
from stressorkit.training.bystanders import with_bystanders
from stressorkit.training.sources import Knowledge
from stressorkit.training.terms import gazetteer

_GAZETTEER_FOLDS = 10


def fit_first_tier(
    notes: Sequence[LabelledNote], knowledge: Knowledge, settings: Settings, progress: Progress = quiet
) -> Model:
    """A model with every learned component but the encoder, and with scores that are not yet calibrated."""
    progress("Reading the notes")
    examples = list(training_examples(notes, knowledge, settings))
    crf = fit_crf(examples, settings, part_of(progress, 0.05, 0.9))
    part_of(progress, 0.9, 1)("Fitting the classifiers")
    if _has_gazetteer(settings):
        knowledge = knowledge.with_rules(gazetteer(notes))
    joined = examples_of(with_bystanders(examples, settings.seed), knowledge.language())
    return Model(
        schema=knowledge.schema,
        settings=settings,
        rule_files=knowledge.rule_files,
        vectors=knowledge.vectors,
        crf=crf,
        labeller=fit_labeller([*examples, *joined]),
        details=fit_details(examples, knowledge.schema),
        linker=fit_linker(examples, knowledge.schema),
        trained_on=np.unique(note_keys((note.note_id, note.text) for note in notes)),
    )


def _has_gazetteer(settings: Settings) -> bool:
    return settings.gazetteer and KNOWLEDGE in settings.stages


def training_examples(notes: Sequence[LabelledNote], knowledge: Knowledge, settings: Settings) -> Iterator[Example]:
    """The notes, of which a share is augmented, as the model's rules read them."""
    varied = augmented(notes, settings.augment, settings.seed)
    if not _has_gazetteer(settings):
        yield from examples_of(varied, knowledge.language())
        return
    # A lexicon that covers its own notes would teach the CRF to trust nothing else, so each fold gets the others'.
    for start, stop in itertools.pairwise(np.linspace(0, len(notes), _GAZETTEER_FOLDS + 1).astype(int)):
        of_others = gazetteer([*notes[:start], *notes[stop:]])
        yield from examples_of(varied[start:stop], knowledge.with_rules(of_others).language())
