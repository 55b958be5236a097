"""A short note for each simulated visit, put together from stock sentences."""

import numpy as np
import polars as pl

from stressorkit.risk.simulation.care import INPATIENT
from stressorkit.risk.simulation.lives import STRESSORS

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


def simulate_notes(visits: pl.DataFrame, rng: np.random.Generator) -> pl.Series:
    def sometimes(sentences: tuple[str, ...], condition: pl.Expr | bool, share: float | pl.Expr) -> pl.Expr:
        drawn = pl.lit(pl.Series(sentences)).gather(rng.integers(0, len(sentences), len(visits)))
        return pl.when(condition & (pl.lit(pl.Series(rng.random(len(visits)))) < share)).then(drawn)

    parts = [
        sometimes(_OPENINGS, True, 1),
        *(sometimes(sentences, pl.col(trait), 0.3) for trait, sentences in _OF_TRAITS.items()),
        *(sometimes(_OF_STRESSORS[name], pl.col("stressor") == at, 0.9) for at, name in enumerate(STRESSORS)),
        sometimes(_HOPELESS, pl.col("hopeless"), 0.15 + 0.7 * (pl.col("kind") == INPATIENT)),
        sometimes(_ASIDES, True, 0.5),
        pl.coalesce(sometimes(_SUICIDAL, pl.col("suicidal"), 0.85), sometimes(_DENIALS, True, 0.8)),
    ]
    return visits.select(pl.concat_str(parts, separator=" ", ignore_nulls=True)).to_series()
