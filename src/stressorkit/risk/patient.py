"""One patient's outcomes, their risk over time, and what explains its last figure."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from stressorkit.compiled import Array, clipped_log_odds
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.features.answers import ChartAnswers
from stressorkit.risk.features.block import Scaled
from stressorkit.risk.features.structured import Structured
from stressorkit.risk.features.text import StressorTypes, Terms
from stressorkit.risk.fitted import FittedModel, FittedStudy, Key
from stressorkit.risk.models.matrix import SUREST, Stack
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.models.shapley import shapley_values
from stressorkit.risk.records import EARLIEST, LATEST, Records, Rows, days_of
from stressorkit.risk.study import Study

_COMPARED_ROWS = 200
_MOST_DAYS = 500  # on which a whole record is scored


@dataclass(frozen=True)
class ShapleyDrivers:
    """The average risk and the values add up to the patient's."""

    average: float
    compared: int  # rows of other patients; without any, the average is that of an empty record
    values: dict[str, float]
    absent: set[str]  # the codes, terms and levels that the patient does not have


@dataclass(frozen=True)
class BayesDrivers:
    """The facts behind a naive Bayes score, in the order in which they were recorded."""

    timeline: pl.DataFrame  # as NaiveBayes gives it
    last_day: int  # the facts up to this day add up to the score


@dataclass(frozen=True)
class PatientStory:
    """Everything that one patient's page shows."""

    patient_id: str
    study: Study
    records: Records
    outcome_days: list[int]
    is_self_harm: bool  # whether the outcomes are attempts
    death_day: int | None
    not_scored: list[tuple[int, str]]  # each with its reason
    days: Array
    risks: dict[Key, Array]  # on those days
    years: float | None  # in observation, that a risk without a horizon is for
    explained: Key | None  # whose last risk the drivers explain
    drivers: ShapleyDrivers | BayesDrivers | None

    def risks_on(self, days: Array) -> dict[Key, Array]:
        """Each model's risks on some of the story's days, which include the day of each of the patient's rows."""
        places = np.searchsorted(self.days, days)
        return {key: risks[places] for key, risks in self.risks.items()}


def comparison_rows(rows: Rows, patient: int) -> Rows:
    """A repeatable sample of other patients' rows, against which this patient's risk is explained."""
    others = rows[rows.patient != patient]
    return others[np.sort(np.random.default_rng(0).permutation(len(others))[:_COMPARED_ROWS])]


def story_of(
    patient: int, cohort: Cohort, others: Rows, records: Records, fitted: FittedStudy, study: Study
) -> PatientStory:
    """Score a patient over time and explain the last risk. ``cohort`` is the patient's alone."""
    rows = cohort.rows
    if study.cohort.unit == "patient" and len(rows):
        rows = _day_by_day(rows, records)
    log_odds = fitted.log_odds(records, rows)
    explained = None
    drivers = None
    if len(rows):
        own = [model for model in fitted.models if model.name == fitted.main_model]
        explained = own[-1].key
        # The longest horizon's risk may be that of a shorter one, which it is never below.
        deciding = max(reversed(own), key=lambda model: model.calibrated(log_odds[model.key][-1:], study)[0])
        drivers = _drivers(deciding, rows[-1:], others, records, fitted, study)
    death = int(records.death_days()[patient])
    not_scored = [
        (max(start, day), reason)
        for reason, left_out in cohort.left_out.items()
        for start, day in zip(left_out.start, left_out.day, strict=True)
    ]
    return PatientStory(
        patient_id=records.patients["patient_id"][patient],
        study=study,
        records=records,
        outcome_days=days_of(cohort.outcomes.patient_day).tolist(),
        is_self_harm=cohort.outcomes.is_self_harm,
        death_day=None if death == LATEST else death,
        not_scored=sorted(not_scored),
        days=rows.day,
        risks=fitted.risks(log_odds, study),
        years=fitted.origins[-1].matched_years if fitted.origins else None,
        explained=explained,
        drivers=drivers,
    )


def _day_by_day(row: Rows, records: Records) -> Rows:
    """A whole record as it stood on each day that added to it."""
    (first,), (stop,) = records.events.between(row.patient, row.start, row.day)
    days = np.union1d(days_of(records.events.patient_day[first:stop]), row.day)
    days = days[np.unique(np.linspace(len(days) - 1, 0, _MOST_DAYS).round().astype(int))]
    return Rows(np.repeat(row.patient, len(days)), np.repeat(row.start, len(days)), days)


def _drivers(
    model: FittedModel, row: Rows, others: Rows, records: Records, fitted: FittedStudy, study: Study
) -> ShapleyDrivers | BayesDrivers:
    predictor = model.predictor
    if isinstance(predictor, NaiveBayes):
        timeline = predictor.timeline(records, row)
        by_day = timeline.group_by("day", maintain_order=True).agg(pl.col("partial_score").sum())
        if not predictor.uses_highest or by_day.is_empty():
            return BayesDrivers(timeline, int(row.day[0]))
        # A comparator's score is zero until its first fact, so it may have been highest before any.
        is_reached = np.isclose(by_day["partial_score"].cum_sum(), predictor.log_odds(records, row)[0], atol=1e-6)
        return BayesDrivers(timeline, int(by_day["day"].filter(is_reached)[-1]) if is_reached.any() else EARLIEST)

    assert isinstance(predictor, Stack)

    def risk(features: Array) -> Array:
        return model.calibrated(clipped_log_odds(predictor.predict_columns(features), SUREST) + model.offset, study)

    matrix = fitted.matrix(records, row, model.blocks)
    own = matrix.values(predictor.columns)
    compared = fitted.matrix(records, others, model.blocks).values(predictor.columns) if len(others) else 0 * own
    # LSA's components mean nothing alone, so those of a period change together.
    names, players = np.unique(
        [re.sub(r", component \d+$", "", matrix.names[at]) for at in predictor.columns], return_inverse=True
    )
    each_other = np.resize(np.arange(len(compared)), (1, _COMPARED_ROWS))
    (values,), (average,) = shapley_values(risk, own, compared, each_other, players, np.random.default_rng(0))
    by_name = dict(zip(names.tolist(), values.tolist(), strict=True))
    return ShapleyDrivers(float(average), len(others), by_name, _absent(fitted, row, records))


def _absent(fitted: FittedStudy, row: Rows, records: Records) -> set[str]:
    absent = set()
    for scaled in fitted.blocks.values():
        if isinstance(scaled, Scaled) and isinstance(scaled.block, (Structured, Terms, StressorTypes, ChartAnswers)):
            (values,) = scaled.block.transform(records, row)
            absent |= {name for name, value in zip(scaled.names, values, strict=True) if not value}
    return absent
