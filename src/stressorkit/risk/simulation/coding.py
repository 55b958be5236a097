"""The diagnoses and drugs that are coded at the simulated visits."""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl

from stressorkit.risk.diagnoses import known_diagnoses
from stressorkit.risk.readers.dataset import ICD10_BEGAN
from stressorkit.risk.simulation.care import EMERGENCY, OUTPATIENT, sometimes


class Codes(NamedTuple):
    """One diagnosis in both versions of the ICD."""

    icd9: str
    icd10: str


_OF_TRAITS = {
    "depression": Codes("311", "F32.9"),
    "bipolar": Codes("296.80", "F31.9"),
    "borderline": Codes("301.83", "F60.3"),
    "opioid": Codes("304.00", "F11.20"),
    "alcohol": Codes("303.90", "F10.20"),
    "anxiety": Codes("300.02", "F41.1"),
    "hypertension": Codes("401.9", "I10"),
    "diabetes": Codes("250.00", "E11.9"),
}
_DRUGS = {
    "depression": "sertraline",
    "bipolar": "lamotrigine",
    "borderline": "quetiapine",
    "opioid": "buprenorphine",
    "alcohol": "naltrexone",
    "anxiety": "buspirone",
    "hypertension": "lisinopril",
    "diabetes": "metformin",
}
_MINOR = (
    Codes("465.9", "J06.9"),
    Codes("724.2", "M54.5"),
    Codes("784.0", "R51"),
    Codes("530.81", "K21.9"),
    Codes("V70.0", "Z00.00"),
)
_ATTEMPT = Codes("E950.0", "T39.1X2A")
_FOLLOW_UP = Codes("E959", "T39.1X2D")
_ACCIDENT = Codes("E850.4", "T39.1X1A")
_POISONING = "965.4"  # ICD-9 codes it apart from its intent

_RARE_CODES_PER_VISIT = 1.5
_FIRST_RANK = 20  # of Zipf's law: the commonest rare code is at about one visit in a hundred
_LAST_GROUP_OF_DISEASES = 224  # injuries follow, and mental health after them
_IS_EARLY = pl.col("day") < ICD10_BEGAN


def simulate_diagnoses(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The codes of traits, minor ills, attempts and accidents, in the ICD version of each visit's day."""

    def coded(rows: pl.DataFrame, codes: Codes) -> pl.DataFrame:
        return rows.with_columns(code=pl.when(_IS_EARLY).then(pl.lit(codes.icd9)).otherwise(pl.lit(codes.icd10)))

    follows_attempt = pl.col("attempt").is_not_null() & (pl.col("kind") == OUTPATIENT)
    attempts = sometimes(visits, rng, 1, "is_attempt")
    accidents = sometimes(visits, rng, 0.02, (pl.col("kind") == EMERGENCY) & ~pl.col("is_attempt"))
    return pl.concat(
        [
            *(coded(sometimes(visits, rng, 0.35, trait), codes) for trait, codes in _OF_TRAITS.items()),
            *(coded(sometimes(visits, rng, 0.12), codes) for codes in _MINOR),
            coded(attempts, _ATTEMPT),
            coded(sometimes(visits, rng, 0.5, follows_attempt), _ATTEMPT),
            coded(sometimes(visits, rng, 0.3, follows_attempt), _FOLLOW_UP),
            coded(accidents, _ACCIDENT),
            pl.concat([attempts, accidents]).filter(_IS_EARLY).with_columns(code=pl.lit(_POISONING)),
        ]
    )


def simulate_drugs(visits: pl.DataFrame, rng: np.random.Generator) -> pl.DataFrame:
    """The usual drug for each of a patient's traits, at some of their visits."""
    return pl.concat(
        sometimes(visits, rng, 0.3, trait).with_columns(code=pl.lit(drug)) for trait, drug in _DRUGS.items()
    )


def rare_diagnoses(visits: pl.DataFrame, rng: np.random.Generator, count: int) -> pl.DataFrame:
    """So many diseases that bear on nothing, each with a real code of either version from one group."""
    icd9, icd10 = _codes_of_diseases(count)
    drawn = _by_zipfs_law(visits, rng, count)
    code = pl.when(_IS_EARLY).then(icd9.gather(drawn["rank"])).otherwise(icd10.gather(drawn["rank"]))
    return drawn.select("patient", "day", "visit", code=code)


def rare_drugs(visits: pl.DataFrame, rng: np.random.Generator, count: int) -> pl.DataFrame:
    """So many items of a local formulary, which bear on nothing."""
    return _by_zipfs_law(visits, rng, count).select("patient", "day", "visit", code=pl.format("item {}", "rank"))


def _by_zipfs_law(visits: pl.DataFrame, rng: np.random.Generator, count: int) -> pl.DataFrame:
    if not count:
        return visits.select("patient", "day", "visit", rank=0).clear()
    at_visit = np.repeat(np.arange(len(visits)), rng.poisson(_RARE_CODES_PER_VISIT / 2, len(visits)))
    chances = 1 / np.arange(_FIRST_RANK, _FIRST_RANK + count)
    ranks = rng.choice(count, len(at_visit), p=chances / chances.sum())
    return visits.select("patient", "day", "visit")[at_visit].with_columns(rank=ranks)


def _codes_of_diseases(count: int) -> tuple[pl.Series, pl.Series]:
    """The same ones whatever the seed, so that two simulated hospitals share a vocabulary."""
    by_group: dict[int, dict[str, list[str]]] = defaultdict(lambda: {"ICD9": [], "ICD10": []})
    for code, (group, title) in known_diagnoses().items():
        _, version, bare = code.split("/")
        is_disease = version != "CCS" and group is not None and group <= _LAST_GROUP_OF_DISEASES
        # Codes that start with E or V are in both versions, and those with S or T are injuries.
        if group and is_disease and title and re.fullmatch(r"[^ESTV]\w{3,}", bare):
            by_group[group][version].append(f"{bare[:3]}.{bare[3:]}")
    pairs = [pair for codes in by_group.values() for pair in zip(codes["ICD9"], codes["ICD10"], strict=False)]
    chosen = np.random.default_rng(0).permutation(len(pairs))[:count]
    icd9 = pl.Series([pairs[at][0] for at in chosen], dtype=pl.String)
    icd10 = pl.Series([pairs[at][1] for at in chosen], dtype=pl.String)
    return icd9, icd10
