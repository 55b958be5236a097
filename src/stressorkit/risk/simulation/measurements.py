"""Laboratory results and screens at the simulated visits."""

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.risk.screens import CSSRS_ITEMS, PHQ9_ITEM_9
from stressorkit.risk.simulation.care import OUTPATIENT, sometimes


def simulate_labs(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """A liver enzyme that drinking raises, and a sodium that means nothing."""
    enzymes = sometimes(visits, rng, 0.15, True, "alcohol")
    enzyme = rng.normal(30, 10, len(enzymes)) + 35 * enzymes["alcohol"].to_numpy()
    sodiums = sometimes(visits, rng, 0.15)
    sodium = rng.normal(140, 3, len(sodiums))
    return pl.concat(
        [
            enzymes.drop("alcohol").with_columns(code=pl.lit("ggt"), value=enzyme.clip(1).round(), low=5, high=50),
            sodiums.with_columns(code=pl.lit("sodium"), value=sodium.round(), low=135, high=145),
        ]
    )


def simulate_screens(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """Item 9 of the PHQ-9 in clinics, and the C-SSRS in acute care, by their LOINC codes."""
    clinics = sometimes(visits, rng, 0.2, pl.col("kind") == OUTPATIENT, "suicidal", "depression")
    acute = sometimes(visits, rng, 0.5, pl.col("kind") != OUTPATIENT, "suicidal", "depression")
    level = screen_answers(acute, rng, highest=len(CSSRS_ITEMS))
    answers = [clinics.with_columns(code=pl.lit(PHQ9_ITEM_9), value=screen_answers(clinics, rng, highest=3))]
    for item, code in enumerate(CSSRS_ITEMS, 1):
        answers.append(acute.with_columns(code=pl.lit(code), value=(level >= item).astype(np.int64)))
    return pl.concat(answers).drop("suicidal", "depression")


def screen_answers(visits: pl.DataFrame, rng: np.random.Generator, highest: int) -> Array:
    """From 0 to the highest. Many in a suicidal crisis deny it, and some others screen positive."""
    chance = pl.when("suicidal").then(0.6).when("depression").then(0.1).otherwise(0.02)
    is_positive = rng.random(len(visits)) < visits.select(chance).to_series().to_numpy()
    return is_positive * rng.integers(1, highest + 1, len(visits))
