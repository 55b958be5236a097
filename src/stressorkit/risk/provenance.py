"""Noting what data a model learned from, and keeping those rows out of its validation."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.characteristics import Demographics, described
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.design import Design
from stressorkit.risk.features.block import LEAST_PATIENTS
from stressorkit.risk.fitted import FittedStudy
from stressorkit.risk.origin import Marks, Origin
from stressorkit.risk.records import EARLIEST, Records, Rows, to_date
from stressorkit.risk.split import TEST, is_for_development, is_held_out_at_random, judged_rows
from stressorkit.risk.study import Study
from stressorkit.risk.vocabulary import coverage_of


def origin_of(fitted: FittedStudy, records: Records, design: Design, study: Study) -> Origin:
    """Sum up the data that the models learned from, for a later validation to compare with."""
    horizon = study.trained_horizons[-1]
    parts = design.splits[horizon].parts
    rows = next(iter(parts.values()))
    characteristics = described(Demographics(records, design.cohort.rows), records, rows)
    characteristics["Outcome"] = {"yes": design.cohort.labels(rows, horizon)}
    shares = {
        f"{name}: {level}": round(float(is_in.mean()), 4)
        for name, levels in characteristics.items()
        for level, is_in in levels.items()
        if len(np.unique(rows.patient[is_in])) >= LEAST_PATIENTS
    }
    first_test_day = None
    if TEST in parts:
        tested = judged_rows(design.splits)
        first_test_day = int(tested.day.min()) if study.split.method == "time" else EARLIEST
    coverage = {kind.noun: kind.share_of_events for kind in coverage_of(fitted, records)}
    return Origin(
        Marks.of(records),
        design.cohort.follow_up.complete_through,
        first_test_day,
        design.matched_years,
        shares,
        coverage,
    )


def unseen_rows(
    cohort: Cohort, records: Records, fitted: FittedStudy, study: Study, since: int
) -> tuple[Cohort, list[str]]:
    """Without the rows before ``since``, and those that the models learned from; and remarks on the latter."""
    is_of_patients = study.cohort.unit == "patient"
    if since != EARLIEST:
        last_day = cohort.rows.day + 1 if is_of_patients else cohort.rows.day
        if study.is_matched:  # a control is at risk after their last record too
            is_control = ~cohort.labels(cohort.rows, None)
            last_day = np.where(is_control, cohort.follow_up.last_day(cohort.rows.patient), last_day)
        cohort = cohort.without(f"that end before {to_date(since)}", last_day < since)
    remarks = []
    if not fitted.training_origin:
        remarks.append(
            "The model is from an earlier version, so it cannot tell whether it learned from these rows. If they are "
            "of the same patients, give --since."
        )
    if study.report.specificities and not fitted.models[0].cutoffs:
        remarks.append("It has no thresholds of its own, so they come from these rows.")
    for origin in fitted.origins:
        if since <= origin.last_day and origin.marks.are_in(records):
            is_learned = _is_learned(cohort.rows, records, origin, study)
            cohort = cohort.without(f"that the model learned from, through {to_date(origin.last_day)}", is_learned)
            remarks.append(
                "The data holds the patients that the model was fitted on. The rows that it learned from are left "
                "out. Those of its test set are not, so give --since to judge it on later years alone."
            )
    return cohort, list(dict.fromkeys(remarks))


def _is_learned(rows: Rows, records: Records, origin: Origin, study: Study) -> Array:
    existed = (rows.start if study.cohort.unit == "patient" else rows.day) <= origin.last_day
    if origin.first_test_day is None:
        return existed
    was_tested = (rows.day >= origin.first_test_day) & ~is_for_development(records, study)[rows.patient]
    if study.split.method == "random":
        was_tested &= is_held_out_at_random(records, study)[rows.patient]
    return existed & ~was_tested
