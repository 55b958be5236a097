"""The ways in which a model is fitted to a site's notes: on from the bundled weights, afresh, or from scratch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stressorkit.annotator import Annotator, found_in
from stressorkit.components.crf.training_on import train_crf_on
from stressorkit.components.details.training import fit_details
from stressorkit.components.examples import Example
from stressorkit.components.labels.training import fit_labeller
from stressorkit.components.links.training import fit_linker
from stressorkit.formats.rules import WORD_LIST_PREFIX, Rules
from stressorkit.mention import LabelledNote
from stressorkit.model import Model, note_keys
from stressorkit.progress import Progress, part_of
from stressorkit.schema import Schema
from stressorkit.settings import Settings
from stressorkit.stats.span_scores import evaluate_mentions
from stressorkit.text.vectors import SignVectors
from stressorkit.training import sources
from stressorkit.training.calibration import calibrate
from stressorkit.training.first_tier import fit_first_tier
from stressorkit.training.new_types import without_contested_types
from stressorkit.training.rehearsal import site_copies, with_rehearsal
from stressorkit.training.second_tier import with_second_tier
from stressorkit.training.sources import Knowledge
from stressorkit.training.terms import site_terms


def keeps_weights_valid(base: Model, rules: Rules, vectors: SignVectors | None, settings: Settings) -> bool:
    """Whether the bundled weights mean the same under a site's rules, vectors and settings.

    More terms and phrases leave them so. Word classes and word lists are numbered, so a new one does not.
    """

    if vectors is not base.vectors or replace(settings, seed=base.settings.seed) != base.settings:
        return False
    if rules.files[: len(base.rule_files)] != base.rule_files:  # the bundled model is due to be rebuilt
        return False
    return _numbered(rules) == _numbered(base.language.rules)


def _numbered(rules: Rules) -> tuple[list[str], set[str]]:
    return list(rules.classes), {rule.layer for rule in rules.rules if rule.layer.startswith(WORD_LIST_PREFIX)}


@dataclass(frozen=True)
class ScratchTrainer:
    """Fits a first tier to the notes that it is given, and to no others."""

    knowledge: Knowledge

    def fit(self, notes: Sequence[LabelledNote], settings: Settings, progress: Progress) -> Model:
        """The model, which has no encoder."""
        return fit_first_tier(notes, self.knowledge, settings, progress)


@dataclass(frozen=True, kw_only=True)
class SiteTrainer:
    """Adapts the bundled model to any part of a site's notes, as cross-validation needs."""

    knowledge: Knowledge
    base: Model  # the bundled model
    bundled: list[LabelledNote]  # the notes that it learned from
    trains_on: bool  # from the bundled weights, rather than fitting the first tier afresh
    fine_tune: bool = False

    def fit(self, own: Sequence[LabelledNote], settings: Settings, progress: Progress) -> Model:
        """The model of both tiers."""
        first_tier_end = 0.5 if self.trains_on else 0.9
        if self.fine_tune:
            first_tier_end /= 4
        model, examples = self._first_tier(own, settings, part_of(progress, 0, first_tier_end))
        if self.base.encoder:
            of_second_tier = part_of(progress, first_tier_end, 0.95)
            model = with_second_tier(
                model, self.base.encoder, examples, fine_tune=self.fine_tune, progress=of_second_tier
            )
        # What was rehearsed keeps its probabilities, so the bundled calibration holds unless weights were fitted anew.
        if self.fine_tune or not self.trains_on:
            part_of(progress, 0.95, 1)("Calibrating")
            model = calibrate(model, sources.calibration_notes())
        return model

    def fit_first_tier(self, own: Sequence[LabelledNote], settings: Settings, progress: Progress) -> Model:
        """The model without an encoder."""
        model, _ = self._first_tier(own, settings, progress)
        return model

    def _first_tier(
        self, own: Sequence[LabelledNote], settings: Settings, progress: Progress
    ) -> tuple[Model, list[Example]]:
        """The model without an encoder, and the examples from which that is to learn."""
        if not own:
            return fit_first_tier(self.bundled, self.knowledge, settings, progress), []
        progress("Reading the notes")
        base = self.base
        bundled = without_contested_types(self.bundled, own)
        learned = site_terms(own, bundled, self.knowledge)
        knowledge = self.knowledge.with_rules(learned, after=len(base.rule_files) if self.trains_on else 0)
        examples = with_rehearsal(
            own, bundled, _corrections(base, own, knowledge.schema), knowledge.language(), settings.seed
        )
        if not self.trains_on:
            return fit_first_tier([*bundled, *list(own) * site_copies(own)], knowledge, settings, progress), examples

        crf = train_crf_on(base.crf, examples, settings, part_of(progress, 0.3, 0.8))
        part_of(progress, 0.8, 1)("Training the classifiers")
        model = Model(
            schema=knowledge.schema,
            settings=settings,
            rule_files=knowledge.rule_files,
            vectors=base.vectors,
            crf=crf,
            selector=base.selector,
            corroborator=base.corroborator,
            labeller=fit_labeller(examples, base.labeller),
            details=fit_details(examples, knowledge.schema, base.details),
            linker=fit_linker(examples, knowledge.schema, base.linker),
            trained_on=np.union1d(base.trained_on, note_keys((note.note_id, note.text) for note in own)),
        )
        return model, examples


def _corrections(base: Model, own: Sequence[LabelledNote], schema: Schema) -> list[str]:
    """The text around each place where the site's labels differ from what the first tier finds."""
    found = found_in(Annotator(base, fast=True), own)
    return evaluate_mentions(own, found, schema).errors["context"].to_list()
