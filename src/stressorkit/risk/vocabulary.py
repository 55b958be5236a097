"""How much of a data set's codes a model knows."""

from dataclasses import dataclass

import numpy as np

from stressorkit.formats import codes
from stressorkit.risk.diagnoses import grouped
from stressorkit.risk.features import structured
from stressorkit.risk.features.block import Scaled
from stressorkit.risk.features.concepts import ConceptPeriods
from stressorkit.risk.fitted import FittedStudy
from stressorkit.risk.models import facts
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.records import Events, Records
from stressorkit.risk.screens import screen_in

_NOUNS = {
    codes.DIAGNOSIS: "diagnoses",
    codes.DRUG: "drugs",
    codes.PROCEDURE: "procedures",
    codes.LAB: "laboratory results",
    codes.CUI: "concepts of notes",
}


@dataclass(frozen=True)
class Coverage:
    """Of one kind of code. A diagnosis is known if its group is."""

    noun: str
    distinct: int
    known: int
    share_of_events: float


def coverage_of(fitted: FittedStudy, records: Records) -> list[Coverage]:
    """For each kind of code that the models read."""
    known, kinds = _known_codes(fitted)
    of_events = _occurrences(records.events)
    of_concepts = _occurrences(records.concepts) if records.concepts else {}
    coverage = []
    for kind in (kind for kind in _NOUNS if kind in kinds):
        occurrences = of_concepts if kind == codes.CUI else of_events
        present = {code: count for code, count in occurrences.items() if code.startswith(f"{kind}/")}
        of_known = [count for code, count in present.items() if code in known or grouped(code) in known]
        if present or any(code.startswith(f"{kind}/") for code in known):
            share = sum(of_known) / max(sum(present.values()), 1)
            coverage.append(Coverage(_NOUNS[kind], len(present), len(of_known), share))
    return coverage


def _occurrences(events: Events) -> dict[str, int]:
    """Of each code that occurs, screens aside."""
    counts = np.bincount(events.code, minlength=len(events.codes)).tolist()
    return {code: count for code, count in zip(events.codes, counts, strict=True) if count and not screen_in(code)}


def coverage_in_words(fitted: FittedStudy, records: Records) -> list[str]:
    """A sentence for each kind of code, on how much of the data the models know."""
    own_data = fitted.training_origin.coverage if fitted.training_origin else {}
    sentences = []
    for kind in coverage_of(fitted, records):
        sentence = (
            f"The model knows {kind.known:,} of the data's {kind.distinct:,} codes of {kind.noun}, "
            f"which make up {kind.share_of_events:.0%} of their occurrences"
        )
        if not kind.distinct:
            sentence = f"The model reads {kind.noun}, but the data has none"
        elif kind.noun in own_data:
            sentence += f" ({own_data[kind.noun]:.0%} where it was fitted)"
        sentences.append(f"{sentence}.")
    return sentences


def _known_codes(fitted: FittedStudy) -> tuple[set[str], set[str]]:
    """The codes and groups that any of the models has, and the kinds that they read."""
    known: set[str] = set()
    kinds: set[str] = set()
    for block in fitted.blocks.values():
        if isinstance(block, Scaled) and isinstance(block.block, structured.Structured):
            known.update(block.block.codes, block.block.groups)
            kinds.update(structured.KINDS)
        elif isinstance(block, ConceptPeriods):
            known.update(block.space.cuis)
            kinds.add(codes.CUI)
    for predictor in (model.predictor for model in fitted.models):
        if isinstance(predictor, NaiveBayes) and predictor.facts.codes:
            was_seen = np.abs(predictor.partial_scores).sum(axis=0) > 0
            known.update(code for code, is_seen in zip(predictor.facts.codes, was_seen, strict=False) if is_seen)
            kinds.update(facts.KINDS)
    return known, kinds
