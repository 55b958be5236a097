"""The fictional charts of ``corpora/charts``, with their labels and their reviewer's answers."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from stressorkit.annotator import Annotator
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.mention_table import NOTE_COLUMNS, AnnotatedNotes
from stressorkit.formats.runs import note_rows
from stressorkit.mention import OTHER_PERSON, PAST, POSITIVE, SUICIDE, LabelledNote
from stressorkit.resources import CORPORA
from stressorkit.timeline.topics import (
    ATTEMPT,
    FAMILY_SUICIDE,
    IDEATION,
    NO,
    SUICIDE_ANSWERS,
    UNSPECIFIED,
    YES,
    Kind,
    Topic,
)

_LEAST_MERGED_NOTES = 40
_LONGEST_PIECE = 10  # notes


@dataclass(frozen=True)
class LabelledCharts:
    """An answer is null where reviewers could differ."""

    notes: list[LabelledNote]
    patient_answers: pl.DataFrame
    note_answers: pl.DataFrame
    is_merged: bool = False

    @classmethod
    def bundled(cls, part: str) -> "LabelledCharts":
        """Those of "fitting" or "held-out"."""
        return cls.read(sorted((CORPORA / "charts" / part).glob("*.txt")))

    @classmethod
    def read(cls, paths: Sequence[Path]) -> "LabelledCharts":
        """Each NAME.txt has NAME-patients.csv and NAME-notes.csv beside it."""

        def answers(suffix: str) -> pl.DataFrame:
            files = [path.with_name(f"{path.stem}-{suffix}.csv") for path in paths]
            return pl.concat(pl.read_csv(file, infer_schema=False) for file in files)

        return cls(read_corpus(paths), answers("patients"), answers("notes"))

    def note_table(self) -> pl.DataFrame:
        """The notes as a site would export them."""
        rows = [(note.note_id, note.patient_id, note.date, note.text) for note in self.notes]
        return pl.DataFrame(rows, NOTE_COLUMNS, orient="row")

    def annotated(self, annotator: Annotator) -> AnnotatedNotes:
        """What a model finds in the notes."""
        table = self.note_table()
        return AnnotatedNotes(note_rows(table), *annotator.annotate_notes(table))

    def affirming_labels(self, topics: Sequence[Topic]) -> pl.DataFrame:
        """A row for each labelled mention that affirms a topic."""
        topic_of = {(topic.category, topic.type): topic.name for topic in topics} | {(SUICIDE, UNSPECIFIED): IDEATION}
        rows = []
        for note in self.notes:
            for mention in note.mentions:
                is_of_relative = mention.assertion == OTHER_PERSON and mention.details.get("subject") == "relative"
                own = topic_of.get((mention.category, mention.type)) if mention.assertion == POSITIVE else None
                if topic := FAMILY_SUICIDE if is_of_relative and mention.category == SUICIDE else own:
                    rows.append(
                        (note.note_id, note.patient_id, topic, mention.start, mention.end, mention.temporality == PAST)
                    )
        texts = dict.fromkeys(("note_id", "patient_id", "topic"), pl.String)
        columns = texts | {"start": pl.Int64, "end": pl.Int64, "is_labelled_past": pl.Boolean}
        return pl.DataFrame(rows, columns, orient="row")

    def truths(self, topics: Sequence[Topic]) -> pl.DataFrame:
        """Whether each patient's answer on each topic is yes. A stressor's is if a note has a positive label."""
        affirmed = self.affirming_labels(topics)
        tables = []
        for topic in topics:
            if topic.kind == Kind.CIRCUMSTANCE:
                is_true = pl.col("patient_id").is_in(affirmed.filter(topic=topic.name)["patient_id"].implode())
            elif topic.name in self.patient_answers.columns:
                is_true = pl.col(topic.name) == YES
            else:
                continue
            columns = {"topic": pl.lit(topic.name), "kind": pl.lit(topic.kind.value), "is_true": is_true}
            tables.append(self.patient_answers.select("patient_id", **columns))
        return pl.concat(tables).drop_nulls("is_true")

    def merged(self, found: AnnotatedNotes, count: int, seed: int = 0) -> tuple["LabelledCharts", AnnotatedNotes]:
        """Long charts, each of some 40 notes from patients without an attempt, and every other one with one attempter.

        A long chart gives a reader many chances to err, and has no more true statements than a short one.
        """
        rng = random.Random(seed)
        sizes = dict(found.notes.group_by("patient_id").len().filter(pl.col("len") <= _LONGEST_PIECE).rows())
        short = self.patient_answers.filter(pl.col("patient_id").is_in(list(sizes))).drop_nulls(ATTEMPT)
        attempters = short.filter(pl.col(ATTEMPT) == YES)["patient_id"].to_list()
        others = short.filter(pl.col(ATTEMPT) != YES)["patient_id"].to_list()
        pairs = []
        for number in range(count):
            members = rng.sample(attempters, number % 2)
            for patient in rng.sample(others, len(others)):
                if sum(map(sizes.__getitem__, members)) < _LEAST_MERGED_NOTES:
                    members.append(patient)
            pairs += [(f"merged-{number}", member) for member in members]
        membership = pl.DataFrame(pairs, ["chart", "patient_id"], orient="row")

        def regrouped(table: pl.DataFrame) -> pl.DataFrame:
            joined = table.join(membership, on="patient_id", maintain_order="left")
            return joined.with_columns(patient_id="chart", note_id=pl.format("{}/{}", "chart", "note_id")).drop("chart")

        is_yes = (pl.col(*SUICIDE_ANSWERS) == YES).any(ignore_nulls=False)
        of_chart = short.join(membership, on="patient_id").group_by(patient_id="chart", maintain_order=True)
        answers = of_chart.agg(is_yes.replace_strict({True: YES, False: NO}, default=None))
        merged = replace(
            self, notes=[], patient_answers=answers, note_answers=self.note_answers.clear(), is_merged=True
        )
        return merged, AnnotatedNotes(*map(regrouped, found))
