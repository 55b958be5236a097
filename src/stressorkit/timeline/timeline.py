"""The timeline: every patient's notes in order, with what each affirms and denies, and how credibly."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import polars as pl

from stressorkit.formats.mention_table import NOTE_KEYS, AnnotatedNotes
from stressorkit.formats.table.columns import covariate
from stressorkit.schema import Schema
from stressorkit.timeline.context import with_context, with_earlier_reports
from stressorkit.timeline.features import CLEAR_CREDIBILITY, CREDIBILITY, IS_CLEAR, PRESENCE
from stressorkit.timeline.logistic import Logistic, Weights, bundled_weights
from stressorkit.timeline.statements import Statements, statements_of
from stressorkit.timeline.topics import Kind, Topic, topics_of

WITHOUT_DETAILS = "without details"
_COVARIATES = pl.col(f"^{covariate('.*')}$")


def weights_for(schema: Schema, tier: str) -> Weights:
    """Each tier errs in its own way, and a model of format 1 gave no details to go by."""
    return bundled_weights()[tier if "method" in schema.details else WITHOUT_DETAILS]


@dataclass(frozen=True)
class Timeline:
    """Tables that hold no text. Notes are numbered by patient and date, and ``note`` and ``patient`` are those numbers.

    A note that names no patient is a chart of its own. Undated notes come last in their chart.
    """

    topics: list[Topic]
    weights: Weights
    notes: pl.DataFrame  # ids, date, characters, any covariates, mention_characters and copied
    affirmations: pl.DataFrame  # with the probabilities that each is true, credibility, and of the present, presence
    others: pl.DataFrame  # the statements on a topic that do not affirm it, such as denials
    screens: pl.DataFrame

    @classmethod
    def of(
        cls, parts: Iterable[AnnotatedNotes], schema: Schema, weights: Weights, *, alone: bool = False
    ) -> "Timeline":
        """With ``alone``, no sentence is taken for a template, so that no chart depends on any other."""
        return cls.unweighed(parts, schema, alone=alone).weighed(weights)

    @classmethod
    def unweighed(cls, parts: Iterable[AnnotatedNotes], schema: Schema, *, alone: bool = False) -> "Timeline":
        """All that needs no weights. There must be at least one part."""
        topics = topics_of(schema)
        note_parts: list[pl.DataFrame] = []
        said: list[Statements] = []
        for part in parts:
            numbered = part.notes.select(_numbers(sum(map(len, note_parts))), *NOTE_KEYS, "characters", _COVARIATES)
            note_parts.append(numbered)
            said.append(statements_of(part._replace(notes=numbered), topics))
        notes, renumbered = _in_order(pl.concat(note_parts))

        def placed(tables: Iterable[pl.DataFrame]) -> pl.DataFrame:
            table = pl.concat(tables)
            note = renumbered.gather(table["note"])
            return table.with_columns(note=note, patient=notes["patient"].gather(note))

        notes = _with_sentences(notes, placed(one.sentences for one in said))
        others = placed(one.others for one in said)
        affirmations = placed(one.affirmations for one in said).sort("note", "start", "topic")
        affirmations = affirmations.with_columns(date=notes["date"].gather(affirmations["note"]))
        screens = placed(one.screens for one in said)
        return cls(topics, {}, notes, with_context(affirmations, others, alone=alone), others, screens)

    def weighed(self, weights: Weights) -> "Timeline":
        """With each affirmation's ``credibility`` and ``presence``."""
        credible = self.affirmations.with_columns(credibility=credibility(weights))
        affirmations = with_earlier_reports(credible).with_columns(presence=by_kind(PRESENCE, weights))
        return replace(self, weights=weights, affirmations=affirmations)

    def only(self, chosen: pl.Expr) -> "Timeline":
        """The timeline of the notes for which an expression over their columns holds."""
        notes = self.notes.filter(chosen)
        is_kept = pl.col("note").is_in(notes["note"].implode())
        tables = {name: getattr(self, name).filter(is_kept) for name in ("affirmations", "others", "screens")}
        return replace(self, notes=notes, **tables)

    def by_note(self) -> "Timeline":
        """The timeline in which each note is a chart of its own."""
        names = ("notes", "affirmations", "others", "screens")
        return replace(self, **{name: getattr(self, name).with_columns(patient="note") for name in names})


def credibility(weights: Weights) -> pl.Expr:
    """The probability that each affirmation is true of its patient."""
    return pl.max_horizontal(by_kind(CREDIBILITY, weights), IS_CLEAR.cast(pl.Float32) * CLEAR_CREDIBILITY)


def by_kind(models: Mapping[Kind, Logistic], weights: Weights) -> pl.Expr:
    """In each row, the probability that the model of its ``kind`` gives; null for a kind that has none."""
    kinds_of_model: dict[str, list[Kind]] = {}
    for kind, model in models.items():
        kinds_of_model.setdefault(model.name, []).append(kind)
    return pl.coalesce(
        pl.when(pl.col("kind").is_in([kind.value for kind in kinds])).then(models[kinds[0]].probability(weights))
        for kinds in kinds_of_model.values()
    )


def _numbers(first: int) -> pl.Expr:
    return (pl.int_range(pl.len(), dtype=pl.UInt32) + first).alias("note")


def _in_order(notes: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """The notes, numbered anew by patient and date, and the new number of each old one."""
    notes = notes.sort("patient_id", "date", "note", nulls_last=True)
    opens_chart = (pl.col("patient_id") != pl.col("patient_id").shift()).fill_null(True)
    return notes.with_columns(_numbers(0), patient=opens_chart.cum_sum() - 1), notes["note"].arg_sort()


def _with_sentences(notes: pl.DataFrame, sentences: pl.DataFrame) -> pl.DataFrame:
    """Add how much of each note its mentions' sentences take up, and the share of its mentions that were copied."""
    is_copy = ~(pl.col("wording") ^ pl.col("patient").hash()).is_first_distinct()
    per_note = (
        sentences.sort("note")
        .with_columns(copies=pl.col("mentions") * is_copy)
        .group_by("note")
        .agg(pl.col("mentions", "copies").sum(), mention_characters=pl.col("characters").sum())
        .select("note", "mention_characters", copied=pl.col("copies") / pl.col("mentions"))
    )
    has_place = pl.col("patient_id").is_not_null() & pl.col("date").is_not_null()
    return notes.join(per_note, on="note", how="left", maintain_order="left").with_columns(
        pl.col("mention_characters").fill_null(0), copied=pl.when(has_place).then(pl.col("copied").fill_null(0))
    )
