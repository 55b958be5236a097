"""The rows of a study, with every exclusion counted."""

from dataclasses import dataclass, field, replace

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.risk.follow_up import FollowUp, follow_up_of
from stressorkit.risk.outcomes import NEVER, Outcomes
from stressorkit.risk.records import EARLIEST, Events, Records, Rows, days_of, patient_days, patients_of
from stressorkit.risk.study import CohortRules, Horizon, Study
from stressorkit.risk.visits import ends_of, episodes_of, visits_of

NOUNS = {"visit": "visit clusters", "stay": "psychiatric stays", "patient": "patients"}


@dataclass(frozen=True)
class Cohort:
    """The rows that a study keeps, their outcomes, and the rows that it left out."""

    rows: Rows
    outcomes: Outcomes
    follow_up: FollowUp
    left_out: dict[str, Rows] = field(default_factory=dict)  # by reason

    @property
    def excluded(self) -> dict[str, int]:
        """How many rows were left out for each reason."""
        return {reason: len(rows) for reason, rows in self.left_out.items()}

    @property
    def candidates(self) -> int:
        """How many rows there were before any was left out."""
        return len(self.rows) + sum(self.excluded.values())

    def without(self, reason: str, is_out: Array) -> "Cohort":
        """The cohort with the flagged rows left out, and kept under that reason."""
        return replace(self, rows=self.rows[~is_out], left_out=self.left_out | {reason: self.rows[is_out]})

    def days_to_outcome(self, rows: Rows) -> Array:
        """Far more than any horizon where there is none."""
        return self.outcomes.next_day(rows.patient, rows.day + 1) - rows.day

    def labels(self, rows: Rows, horizon: Horizon) -> Array:
        """Whether an outcome follows each row within the horizon or, without one, whether the patient ever has one."""
        if horizon is None:
            return self.outcomes.next_day(rows.patient) != NEVER
        return self.days_to_outcome(rows) <= horizon

    def is_first_ever(self, rows: Rows) -> Array:
        """Whether the patient has had no outcome so far."""
        return self.outcomes.next_day(rows.patient) > rows.day


def build_cohort(records: Records, outcomes: Outcomes, study: Study, *, for_scoring: bool = False) -> Cohort:
    """Scoring looks at no outcome ahead, so it needs no follow-up."""
    visits = visits_of(records)
    if not len(visits.patient_day):
        raise InputError("The data set has no visit and no dated event.")
    follow_up = FollowUp() if for_scoring else follow_up_of(records, days_of(visits.patient_day), outcomes, study)
    build = {"visit": _visit_clusters, "stay": _stays, "patient": _patients}[study.cohort.unit]
    return build(records, outcomes, follow_up, study.cohort)


def _visit_clusters(records: Records, outcomes: Outcomes, follow_up: FollowUp, rules: CohortRules) -> Cohort:
    clusters = _merged(visits_of(records, codes.OUTPATIENT, codes.EMERGENCY), rules.gap_days)
    cohort = alive_and_of_age(Cohort(clusters, outcomes, follow_up), records, rules)
    rows = cohort.rows
    is_near = outcomes.next_day(rows.patient, rows.start - rules.gap_days) <= rows.day + rules.gap_days
    return cohort.without(f"within {rules.gap_days} days of an outcome", is_near)


def _stays(records: Records, outcomes: Outcomes, follow_up: FollowUp, rules: CohortRules) -> Cohort:
    stays = _psychiatric_stays(records, rules)
    rows = _merged(stays, 0)
    first, stop = stays[np.isfinite(stays.value)].between(rows.patient, rows.start, rows.day)
    cohort = Cohort(rows, outcomes, follow_up).without("without a date of discharge", first == stop)
    cohort = alive_and_of_age(cohort, records, rules)
    is_long = cohort.rows.day - cohort.rows.start >= rules.longest_stay_days
    return cohort.without(f"lasting {rules.longest_stay_days} days or more", is_long)


def alive_and_of_age(cohort: Cohort, records: Records, rules: CohortRules) -> Cohort:
    """At each row's day."""
    cohort = cohort.without("of unknown age", np.isnan(records.ages(cohort.rows)))
    ages = records.ages(cohort.rows)
    is_outside = (ages < rules.min_age) | (ages > rules.max_age)
    cohort = cohort.without(f"aged under {rules.min_age} or over {rules.max_age}", is_outside)
    return cohort.without("dead by then", records.death_days()[cohort.rows.patient] <= cohort.rows.day)


def _merged(visits: Events, gap_days: int) -> Rows:
    starts, ends = episodes_of(visits, gap_days)
    return Rows(patients_of(starts), days_of(starts), days_of(ends))


def _psychiatric_stays(records: Records, rules: CohortRules) -> Events:
    stays = visits_of(records, codes.INPATIENT, codes.PSYCHIATRIC)
    diagnoses = records.events.having(codes.code_list(rules.stay_diagnoses))
    first, stop = diagnoses.between(patients_of(stays.patient_day), days_of(stays.patient_day), days_of(ends_of(stays)))
    is_marked = stays.columns_of([codes.PSYCHIATRIC])[stays.code] == 0
    is_psychiatric = is_marked | (stop > first)
    if not is_psychiatric.any():
        raise InputError(
            f"None of the {len(is_psychiatric):,} inpatient stays is marked as psychiatric. Name the diagnoses that "
            'make one so in the study, such as stay_diagnoses = ["F2*", "F3*"].'
        )
    return stays[is_psychiatric]


def _patients(records: Records, outcomes: Outcomes, follow_up: FollowUp, rules: CohortRules) -> Cohort:
    """A row per patient, from the first visit to the day before the first outcome, or else to the last record."""
    everyone = np.arange(len(records.patients))
    last_day = follow_up.last_day(everyone)
    outcomes = outcomes.only(days_of(outcomes.patient_day) <= last_day[patients_of(outcomes.patient_day)])

    visit_days = visits_of(records).distinct_patient_days()
    first = np.searchsorted(visit_days, patient_days(everyone, EARLIEST))
    stop = np.searchsorted(visit_days, patient_days(everyone, last_day), side="right")
    first_visit = days_of(visit_days[np.minimum(first, len(visit_days) - 1)])
    last_visit = days_of(visit_days[stop - 1])
    last_record = days_of(records.events.patient_day[records.events.between(everyone, EARLIEST, last_day)[1] - 1])
    event = outcomes.next_day(everyone)
    cohort = Cohort(Rows(everyone, first_visit, np.where(event == NEVER, last_record, event - 1)), outcomes, follow_up)

    is_brief = (stop - first < max(rules.min_visits, 1)) | (last_visit - first_visit < rules.min_span_days)
    cohort = cohort.without(f"with fewer than {rules.min_visits} visits over {rules.min_span_days} days", is_brief)
    cohort = cohort.without("of unknown age", np.isnan(records.ages(cohort.rows)))
    is_outside = (records.ages(cohort.rows) < rules.min_age) | (records.first_ages(cohort.rows) > rules.max_age)
    cohort = cohort.without(f"with no record between the ages of {rules.min_age} and {rules.max_age}", is_outside)
    cohort = cohort.without("of unknown sex", (records.column("sex", cohort.rows) == "unknown").to_numpy())
    return cohort.without("whose first encounter is the outcome", cohort.rows.day < cohort.rows.start)
