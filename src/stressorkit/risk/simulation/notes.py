"""A short note for each simulated visit, put together from stock sentences."""

import numpy as np
import polars as pl

from stressorkit.risk.simulation.care import INPATIENT
from stressorkit.risk.simulation.lives import STRESSORS
from stressorkit.risk.simulation.measurements import screen_answers

_OF_TRAITS = {
    "depression": ("Depression is about the same.", "Continues sertraline for major depression."),
    "bipolar": ("Bipolar disorder, followed by psychiatry.", "Takes lamotrigine for bipolar disorder."),
    "opioid": ("Opioid dependence, on buprenorphine.", "Reports some heroin use."),
    "alcohol": ("Alcohol dependence was discussed.", "Ongoing alcohol abuse."),
    "anxiety": ("Anxiety comes and goes.", "Had a panic attack last week."),
    "hypertension": ("Hypertension is controlled.", "Hypertension, on treatment."),
    "diabetes": ("Type 2 diabetes, stable.", "Diabetes is managed with diet."),
    "abused": ("Was physically abused as a child.", "Describes a history of sexual abuse."),
}
_OF_STRESSORS = {
    "Financial": ("Was laid off last week.", "Has been unemployed since last month."),
    "Homeless": ("Was evicted this month.", "Is now homeless."),
    "Emotional": ("Is going through a divorce.", "Reports marital conflict."),
    "Death": ("Is grieving the death of a brother.", "Was recently widowed."),
    "Relation": ("Reports family conflict.", "Feels socially isolated."),
    "Pressure": ("Is under heavy work stress.", "Feels overwhelmed by job stress."),
    "Other": ("Was just released from jail.", "Is facing legal problems."),
}
_SUICIDAL = ("Reports suicidal ideation.", "Endorses thoughts of suicide.", "Admits to passive SI.")
_DENIALS = ("Denies suicidal ideation.", "No SI or HI.", "Suicidal thoughts: No.", "Denies thoughts of suicide.")
_HOPELESS = ("Feels hopeless about the future.", "Voices hopelessness.")
_OPENINGS = ("Seen for follow-up.", "Here for a routine visit.", "Presents as scheduled.")
_ASIDES = (
    "Complains of headache.", "Has some back pain.", "Reports insomnia.", "Notes fatigue.", "No chest pain.",
    "Denies domestic violence.", "A friend is going through a divorce.", "Call if suicidal thoughts occur.",
)  # fmt: skip
# Each site puts one of these under all its notes.
_TEMPLATES = (
    "",
    "\nSuicide risk screening is offered to all patients.",
    "\nIf you have thoughts of suicide, call the crisis line.",
    "\nSafety screen\nHomeless: [ ] Yes [x] No\nFeels unsafe at home: [ ] Yes [x] No",
)
_COPIED_FORWARD = 0.15


def simulate_notes(visits: pl.DataFrame, rng: np.random.Generator) -> pl.Series:
    """A text for each visit, with denials, copied history and templates as real notes have."""

    def chance(share: float | pl.Expr) -> pl.Expr:
        return pl.lit(pl.Series(rng.random(len(visits), np.float32))) < share

    def sometimes(sentences: tuple[str, ...], condition: pl.Expr | bool, share: float | pl.Expr) -> pl.Expr:
        drawn = pl.lit(pl.Series(sentences)).gather(rng.integers(0, len(sentences), len(visits), np.int8))
        return pl.when(condition & chance(share)).then(drawn)

    def joined(*parts: pl.Expr) -> pl.Expr:
        return pl.concat_str(parts, separator=" ", ignore_nulls=True)

    history = joined(
        *(sometimes(sentences, pl.col(trait), 0.3) for trait, sentences in _OF_TRAITS.items()),
        *(sometimes(_OF_STRESSORS[name], pl.col("stressor") == at, 0.9) for at, name in enumerate(STRESSORS)),
        sometimes(_HOPELESS, pl.col("hopeless"), 0.15 + 0.7 * (pl.col("kind") == INPATIENT)),
        sometimes(_ASIDES, True, 0.5),
        pl.coalesce(sometimes(_SUICIDAL, pl.col("suicidal"), 0.85), sometimes(_DENIALS, True, 0.8)),
    )
    answers = pl.lit(pl.Series(screen_answers(visits, rng, highest=3)))
    note = joined(
        sometimes(_OPENINGS, True, 1),
        pl.when(chance(_COPIED_FORWARD)).then(pl.col("history").shift().over("patient")),
        pl.col("history"),
        pl.when(chance(0.1)).then(pl.format("PHQ-9 item 9 = {}.", answers)),
    )
    template = pl.lit(pl.Series(_TEMPLATES)).gather(pl.col("site") % len(_TEMPLATES))
    return visits.select("patient", "site", history=history).select(note + template).to_series()
