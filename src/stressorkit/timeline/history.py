"""How each chart's answers changed from day to day."""

import polars as pl

from stressorkit.timeline.attempts import attempts_of, tellings_of
from stressorkit.timeline.logistic import LIKELY
from stressorkit.timeline.timeline import Timeline
from stressorkit.timeline.topics import ATTEMPT, NO, YES
from stressorkit.timeline.weighing import answers_so_far


def answer_history(timeline: Timeline) -> pl.DataFrame:
    """patient_id, date, name and value: what each answer was at the end of each day on which it may have changed.

    A name such as "ideation: yes" has the value 1 or 0, and "attempts" has their number.
    """
    asked = [topic.name for topic in timeline.topics if topic.is_answer]
    answers = answers_so_far(timeline).filter(pl.col("topic").is_in(asked))
    flags = [
        answers.select(
            "note", name=pl.format(f"{{}}: {answer}", "topic"), value=(pl.col("answer") == answer).cast(pl.Int64)
        )
        for answer in (YES, NO)
    ]
    changes = pl.concat([*flags, _attempts_so_far(timeline, answers.filter(topic=ATTEMPT))])
    dated = changes.join(timeline.notes.select("note", "patient_id", "date"), on="note").sort("note")
    return dated.unique(["patient_id", "date", "name"], keep="last").drop("note")


def _attempts_so_far(timeline: Timeline, answers: pl.DataFrame) -> pl.DataFrame:
    tellings = tellings_of(timeline.affirmations.filter(topic=ATTEMPT))
    rows = []
    for patient, note, answer in (
        answers.filter(pl.col("patient").is_in(list(tellings))).select("patient", "note", "answer").rows()
    ):
        so_far = [telling for telling in tellings[patient] if telling.note <= note] if answer == YES else []
        least = min(max((telling.credibility for telling in so_far), default=0), LIKELY)
        credible = [telling for telling in so_far if telling.credibility >= least]
        rows.append((note, "attempts", attempts_of(credible, None).number if credible else 0))
    return pl.DataFrame(rows, {"note": pl.UInt32, "name": pl.String, "value": pl.Int64}, orient="row")
