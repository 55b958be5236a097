"""Which rows ``risk score`` scores."""

from dataclasses import replace

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.records import EARLIEST, Records, Rows, days_of, patients_of, to_date
from stressorkit.risk.study import Horizon, Study
from stressorkit.risk.visits import visits_of

_STALE_DAYS = 90


def as_of_day(cohort: Cohort, records: Records, study: Study, today: int) -> Cohort:
    """A row for each living patient to whom the model applies on a day, from the records as they stood then."""
    rules = study.cohort
    if rules.unit == "stay":  # such a model predicts from the day of discharge
        ended = cohort.rows[cohort.rows.day <= today]
        cohort = replace(cohort, rows=ended[np.diff(ended.patient, append=-1) != 0], left_out={})
        longest = study.horizons[-1]
        is_old = ~is_within_horizon(cohort.rows, longest, today)
        cohort = cohort.without(f"whose latest stay ended {longest} days ago or more", is_old)
    else:
        visits = visits_of(records).patient_day
        patients, first = np.unique(patients_of(visits), return_index=True)
        days = np.full(len(patients), today)
        rows = Rows(patients, days if rules.unit == "visit" else days_of(visits[first]), days)
        cohort = replace(cohort, rows=rows, left_out={})
        cohort = cohort.without(f"aged under {rules.min_age} or of unknown age", ~(records.ages(rows) >= rules.min_age))
    cohort = cohort.without("dead by then", records.death_days()[cohort.rows.patient] <= today)
    if rules.unit == "patient":
        reason = "after an outcome, since the model foresees only a first one"
        cohort = cohort.without(reason, ~cohort.is_first_ever(cohort.rows))
    return cohort


def is_within_horizon(rows: Rows, horizon: Horizon, today: int | None) -> Array:
    """Whether a row's prediction still says anything about the days to come."""
    if today is None or horizon is None:
        return np.ones(len(rows), np.bool_)
    return today - rows.day < horizon


def of_one_patient(cohort: Cohort, patient: int) -> Cohort:
    """The cohort with only this patient's rows, outcomes and exclusions."""
    return replace(
        cohort,
        rows=cohort.rows[cohort.rows.patient == patient],
        outcomes=cohort.outcomes.only(patients_of(cohort.outcomes.patient_day) == patient),
        left_out={reason: rows[rows.patient == patient] for reason, rows in cohort.left_out.items()},
    )


def doubts_about_day(rows: Rows, records: Records, today: int) -> list[str]:
    """A record that stops looks like a quiet one, and so like a low risk."""
    last_day = int(days_of(records.events.patient_day).max())
    if today - last_day > _STALE_DAYS:
        return [f"The data ends on {to_date(last_day)}, so these risks take the time since then for a quiet one."]
    if records.periods is None:
        return []
    observed_until = records.periods.last_day(rows.patient)
    gone = np.count_nonzero((observed_until != EARLIEST) & (today - observed_until > _STALE_DAYS))
    remark = (
        f"The observation of {gone:,} of those scored ended over {_STALE_DAYS} days before, so their risks may be too "
        "low."
    )
    return [remark] if gone else []
