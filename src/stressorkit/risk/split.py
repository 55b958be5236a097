"""Which rows train, calibrate and test the model of each horizon."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.risk.cohort import NOUNS, Cohort
from stressorkit.risk.records import EARLIEST, Records, Rows
from stressorkit.risk.study import Horizon, Study
from stressorkit.stats.samples import fractions_of

TRAINING, DEVELOPMENT, TEST, VALIDATION = "Training", "Development", "Test", "Validation"


@dataclass(frozen=True)
class Split:
    """The rows that are judged at a longer horizon are among those of every shorter one."""

    parts: dict[str, Rows]  # by name; the last is the one that models are judged on
    excluded: dict[str, int]

    @property
    def judged(self) -> Rows:
        """The test rows, or all the rows of a validation."""
        return list(self.parts.values())[-1]


def judged_rows(splits: dict[Horizon, Split]) -> Rows:
    """Those that are judged at any horizon."""
    return Rows.union([split.judged for split in splits.values()])


def observed(cohort: Cohort, horizon: Horizon) -> Cohort:
    """Without the rows whose horizon was not observed to its end, whatever their outcome."""
    if horizon is None:
        return cohort
    follow_up = cohort.follow_up
    if follow_up.complete_from != EARLIEST:
        cohort = cohort.without("before outcomes were recorded", cohort.rows.day + 1 < follow_up.complete_from)
    is_late = cohort.rows.day + horizon > follow_up.complete_through
    cohort = cohort.without("horizon not fully observed", is_late)
    if follow_up.periods is None:
        return cohort
    rows = cohort.rows
    has_left = rows.day + horizon > follow_up.observed_until(rows.patient, rows.day)
    return cohort.without("patient left within the horizon", has_left)


def is_held_out_at_random(records: Records, study: Study) -> Array:
    """Per patient. It depends on the id alone, so a later extract of the same patients is split alike."""
    return fractions_of(records.patients["patient_id"], f"held out {study.training.seed}") < study.split.held_out


def is_for_development(records: Records, study: Study) -> Array:
    """Per patient: whether their held-out rows calibrate, rather than test."""
    return fractions_of(records.patients["patient_id"], f"development {study.training.seed}") < study.split.development


def split_cohort(cohort: Cohort, records: Records, study: Study) -> dict[Horizon, Split]:
    """A split for each horizon that is trained. All share one cut, which leaves the longest its share to test on."""
    rules = study.split
    days = observed(cohort, study.horizons[-1]).rows.day
    cut = np.quantile(days, 1 - rules.held_out, method="higher") if len(days) else 0
    is_held_out_patient = is_held_out_at_random(records, study)
    is_development_patient = is_for_development(records, study)

    splits = {}
    for horizon in study.trained_horizons:
        usable = observed(cohort, horizon)
        if rules.method == "time":
            days = usable.rows.day
            usable = usable.without("horizon in the test period", (days < cut) & (days + (horizon or 0) >= cut))
        rows = usable.rows
        is_held_out = rows.day >= cut if rules.method == "time" else is_held_out_patient[rows.patient]
        is_development = is_held_out & is_development_patient[rows.patient]
        parts = {TRAINING: rows[~is_held_out]}
        if rules.development:
            parts[DEVELOPMENT] = rows[is_development]
        parts[TEST] = rows[is_held_out & ~is_development]
        splits[horizon] = Split(parts, usable.excluded)
    return splits


def unsplit_cohort(cohort: Cohort, study: Study) -> dict[Horizon, Split]:
    """All the observed rows of each horizon, to judge a model that was fitted elsewhere."""
    usable = {horizon: observed(cohort, horizon) for horizon in study.trained_horizons}
    return {horizon: Split({VALIDATION: kept.rows}, kept.excluded) for horizon, kept in usable.items()}


def check_outcomes(cohort: Cohort, splits: dict[Horizon, Split], study: Study, suppress: int = 0) -> None:
    """Metrics would give away a count of outcomes that is to be suppressed, so that is too few as well."""
    least = max(study.training.least_outcomes, suppress)

    def shown(count: int) -> str:
        return f"under {suppress}" if 0 < count < suppress else f"{count:,}"

    for horizon, split in splits.items():
        counts = []
        is_enough = True
        for name, rows in split.parts.items():
            labels = cohort.labels(rows, horizon)
            patients = len(np.unique(rows.patient[labels]))
            counts.append(
                f"{name.lower()} has {shown(labels.sum())} in {shown(len(labels))} (patients: {shown(patients)})"
            )
            is_enough &= patients >= least and (~labels).sum() >= least
        if not is_enough:
            within = f" within {horizon} days" if horizon else ""
            task = "fit and judge" if TRAINING in split.parts else "judge"
            raise InputError(
                f"Too few outcomes{within} to {task} a model. Of the {NOUNS[study.cohort.unit]}, {'; '.join(counts)}. "
                f"Each part needs {least} patients with an outcome, and {least} rows without. See the cohort with "
                "'risk fit --check'."
            )
