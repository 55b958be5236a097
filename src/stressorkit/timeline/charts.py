"""The answers about each patient."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from stressorkit.timeline.attempts import Attempts, attempt_table, attempts_of, tellings_of
from stressorkit.timeline.running import OF_CHART
from stressorkit.timeline.timeline import Timeline
from stressorkit.timeline.topics import ATTEMPT, FIREARM_ACCESS, SUICIDE_ANSWERS, UNSTATED, Kind, Topic
from stressorkit.timeline.weighing import credible_affirmations, final_answers, score_of_silence

_SCORE_PLACES = 4


@dataclass(frozen=True)
class Charts:
    """A timeline, weighed chart by chart."""

    timeline: Timeline
    births: Mapping[str, date] = field(default_factory=dict)  # by patient id

    @cached_property
    def answers(self) -> pl.DataFrame:
        """patient, topic, answer and score, for the topics that a chart speaks of."""
        return final_answers(self.timeline)

    @cached_property
    def support(self) -> pl.DataFrame:
        """The affirmations behind each yes, in order."""
        return credible_affirmations(self.timeline, self.answers)

    @cached_property
    def patients(self) -> pl.DataFrame:
        """A row per chart, in order. That of a note without a patient has the note's id."""
        return (
            self.timeline.notes.group_by("patient", maintain_order=True)
            .agg(
                pl.col("patient_id", "note_id").first(),
                notes=pl.len().cast(pl.Int64),
                first_note=pl.col("date").min(),
                last_note=pl.col("date").max(),
            )
            .with_columns(note_id=pl.when(pl.col("patient_id").is_null()).then("note_id"))
        )

    @cached_property
    def attempts(self) -> dict[int, Attempts]:
        """The attempts of each patient who has any."""
        tellings = tellings_of(self.support.filter(topic=ATTEMPT))
        id_of = dict(
            self.patients.filter(pl.col("patient").is_in(list(tellings))).select("patient", "patient_id").rows()
        )
        return {patient: attempts_of(own, self.births.get(id_of[patient])) for patient, own in tellings.items()}

    @cached_property
    def precipitants(self) -> pl.DataFrame:
        """The affirmations of a stressor that is said to have led to a thought or act, in a chart that has one."""
        own_acts = self.support.filter(pl.col("kind").is_in([Kind.ATTEMPT, Kind.IDEATION, Kind.SELF_HARM]))
        return self.support.filter("precipitates").join(own_acts, on="patient", how="semi", maintain_order="left")

    def table(self) -> pl.DataFrame:
        """The table of ``phenotype --unit patient``."""
        patients = self.patients
        asked = [topic for topic in self.timeline.topics if topic.is_answer]
        firsts = self.support.group_by(OF_CHART).agg(first=pl.col("date").min())
        answers = self.answers.join(firsts, on=OF_CHART, how="left")
        of_topic = {topic.name: self._columns(topic, answers.filter(topic=topic.name)) for topic in asked}
        precipitants = (
            self.precipitants.unique(["patient", "topic"])
            .sort("topic")
            .group_by("patient")
            .agg(precipitants=pl.col("topic").cast(pl.String).str.join(";"))
        )
        details = (
            patients.select("patient")
            .join(attempt_table(self.attempts), on="patient", how="left", maintain_order="left")
            .join(precipitants, on="patient", how="left", maintain_order="left")
            .with_columns(pl.col("attempts").fill_null(0), of_topic.pop(FIREARM_ACCESS)[FIREARM_ACCESS])
        )
        ids = ["patient_id", "note_id"] if patients["note_id"].count() else ["patient_id"]
        return pl.concat(
            [
                patients.select(*ids, "notes", "first_note", "last_note"),
                *(of_topic.pop(name) for name in SUICIDE_ANSWERS),
                details.select("attempts", "last_attempt", "methods", FIREARM_ACCESS, "precipitants"),
                *of_topic.values(),
            ],
            how="horizontal",
        )

    def _columns(self, topic: Topic, answers: pl.DataFrame) -> pl.DataFrame:
        score = pl.col("score").fill_null(score_of_silence(self.timeline, topic))
        return self.patients.join(answers, on="patient", how="left", maintain_order="left").select(
            pl.col("answer").fill_null(UNSTATED).cast(pl.String).alias(topic.name),
            score.round(_SCORE_PLACES).alias(f"{topic.name}_score"),
            pl.col("first").alias(f"{topic.name}_first"),
        )
