"""How a site's model compares with the bundled one, on the site's notes."""

from collections.abc import Sequence

import polars as pl

from stressorkit.annotator import Annotator, found_in
from stressorkit.mention import CONCEPT, LabelledNote, Mention
from stressorkit.model import Model
from stressorkit.progress import Progress, part_of
from stressorkit.schema import Schema
from stressorkit.settings import Settings
from stressorkit.stats.span_scores import evaluate_mentions
from stressorkit.training.folds import Fold
from stressorkit.training.site import SiteTrainer

Found = list[list[Mention]]  # of each note
_FIGURE = ("category", "match", "metric")


def found_by(model: Model, notes: Sequence[LabelledNote]) -> Found:
    """The mentions that a model finds, with all the tiers that it has."""
    annotator = Annotator(model, concepts=any(CONCEPT in note.categories for note in notes))
    return found_in(annotator, notes)


def found_when_held_out(trainer: SiteTrainer, folds: Sequence[Fold], settings: Settings, progress: Progress) -> Found:
    """The mentions of each fold's testing notes in turn, by a model that has learned from its other notes."""
    found: Found = []
    for number, fold in enumerate(folds):
        of_fold = part_of(progress, number / len(folds), (number + 1) / len(folds), "Cross-validating")
        found += found_by(trainer.fit(fold.training, settings, of_fold), fold.testing)
    return found


def comparison_table(notes: Sequence[LabelledNote], by_bundled: Found, by_new: Found, schema: Schema) -> pl.DataFrame:
    """A row for each F1 and each label's accuracy, as ``evaluate`` gives them, with a column for either model."""
    read_by_rules = [name for name, detail in schema.details.items() if not detail.values]

    def figures(found: Found, name: str) -> pl.DataFrame:
        scores = evaluate_mentions(notes, found, schema).scores
        is_of_learned_label = (pl.col("metric") == "accuracy") & ~pl.col("match").is_in(read_by_rules)
        overall = scores.filter(pl.col("type").is_null(), (pl.col("metric") == "f1") | is_of_learned_label)
        return overall.select(*_FIGURE, pl.col("value").alias(name), "n")

    of_bundled = figures(by_bundled, "bundled").drop("n")
    both = figures(by_new, "new").join(of_bundled, on=_FIGURE, how="left", maintain_order="left")
    defined = both.filter(pl.any_horizontal(pl.col("bundled", "new").is_not_null()))
    return defined.select(*_FIGURE, "bundled", "new", "n").sort(
        "category", pl.col("metric") != "f1", maintain_order=True
    )
