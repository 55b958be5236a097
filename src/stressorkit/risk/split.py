"""Which rows train, calibrate and test the model of each horizon."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.risk.cohort import NOUNS, Cohort
from stressorkit.risk.records import Rows
from stressorkit.risk.study import Study

_LEAST_ROWS, _MOST_ROWS, _SAMPLED_SHARE = 12_000, 80_000, 0.03


@dataclass(frozen=True)
class Split:
    train: Rows
    development: Rows
    test: Rows
    excluded: dict[str, int]


@dataclass(frozen=True)
class Sample:
    """Training rows, of which each stands for ``weights`` rows, in folds that keep a patient together."""

    rows: Rows
    labels: Array
    weights: Array
    folds: Array


def split_cohort(cohort: Cohort, study: Study) -> dict[int | None, Split]:
    """A split for each horizon that is trained. All share one cut, which leaves the longest its share to test on."""
    rules, rows = study.split, cohort.rows
    draws = np.random.default_rng(study.training.seed).random((2, rows.patient.max(initial=0) + 1))
    if rules.method == "time":
        days = rows.day[cohort.is_complete(study.horizons[-1])]
        cut = np.quantile(days, 1 - rules.held_out, method="higher") if len(days) else 0
        is_held_out = rows.day >= cut
    else:
        is_held_out = draws[0, rows.patient] < rules.held_out
    is_development = draws[1, rows.patient] < rules.development

    splits = {}
    for horizon in dict.fromkeys(map(study.trained_at, study.horizons)):
        is_complete = cohort.is_complete(horizon)
        excluded = {"horizon not fully observed": int((~is_complete).sum())} if horizon else {}
        trains, held_out = is_complete & ~is_held_out, is_complete & is_held_out
        if rules.method == "time":
            overlaps = trains & (rows.day + (horizon or 0) >= cut)
            excluded["horizon in the test period"], trains = int(overlaps.sum()), trains & ~overlaps
        splits[horizon] = Split(
            rows[trains], rows[held_out & is_development], rows[held_out & ~is_development], excluded
        )
    return splits


def check_outcomes(cohort: Cohort, splits: dict[int | None, Split], study: Study, suppress: int = 0) -> None:
    """Metrics would give away a count of outcomes that is to be suppressed, so that is too few as well."""
    least = max(study.training.least_outcomes, suppress)
    for horizon, split in splits.items():
        parts = {"training": split.train, "test": split.test}
        parts |= {"development": split.development} if study.split.development else {}
        labels = {name: cohort.labels(rows, horizon) for name, rows in parts.items()}
        patients = {name: len(np.unique(parts[name].patient[flags])) for name, flags in labels.items()}
        if any(patients[name] < least or (~flags).sum() < least for name, flags in labels.items()):
            counts = (
                f"{name} has {f.sum():,} in {len(f):,} (patients: {patients[name]:,})" for name, f in labels.items()
            )
            raise InputError(
                f"Too few outcomes{f' within {horizon} days' if horizon else ''} to fit and judge a model. Of the "
                f"{NOUNS[study.cohort.unit]}, {'; '.join(counts)}. Each part needs {least} patients with an outcome, "
                f"and {least} rows without. See the cohort with --check."
            )


def sample_of(cohort: Cohort, rows: Rows, horizon: int | None, study: Study, *, whole: bool = False) -> Sample:
    """Up to a third of a sample is rows with the outcome."""
    rng, labels = np.random.default_rng(study.training.seed), cohort.labels(rows, horizon)
    size = (
        len(rows) if whole else study.training.rows or int(np.clip(_SAMPLED_SHARE * len(rows), _LEAST_ROWS, _MOST_ROWS))
    )
    cases, controls = np.flatnonzero(labels), np.flatnonzero(~labels)
    case_count = min(len(cases), max(size // 3, size - len(controls), 1))
    sizes = (case_count, min(len(controls), max(size - case_count, 1)))
    chosen = np.sort(
        np.concatenate([rng.choice(side, n, replace=False) for side, n in zip((cases, controls), sizes, strict=True)])
    )
    weights = np.where(labels[chosen], len(cases) / sizes[0], len(controls) / sizes[1])

    # Dealing out the patients with an outcome first gives every fold its share of them.
    patients, patient_of = np.unique(rows.patient[chosen], return_inverse=True)
    order = np.lexsort((rng.random(len(patients)), np.bincount(patient_of, labels[chosen]) == 0))
    return Sample(rows[chosen], labels[chosen], weights, (np.argsort(order) % study.training.folds)[patient_of])
