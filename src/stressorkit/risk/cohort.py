"""The rows of a study, with every exclusion counted."""

from dataclasses import dataclass, field

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.risk.outcomes import NEVER, ends_of, episodes_of, next_outcome, visits_of
from stressorkit.risk.records import EARLIEST, LATEST, Events, Records, Rows, days_of, moments, patients_of, to_day
from stressorkit.risk.study import CohortRules, Study

NOUNS = {"visit": "visit clusters", "stay": "psychiatric stays", "patient": "patients"}

_MOST_STRAYS = 0.005  # the share of visits
_LEAST_BREAK = 14  # days without any visit, before strays
_GAPS_COMPARED = 100


@dataclass
class Cohort:
    rows: Rows
    outcomes: Array  # sorted moments
    complete_through: int
    candidates: int
    excluded: dict[str, int] = field(default_factory=dict)

    def exclude(self, reason: str, is_out: Array) -> None:
        self.excluded[reason] = int(is_out.sum())
        self.rows = self.rows[~is_out]

    def days_to_outcome(self, rows: Rows) -> Array:
        """Far more than any horizon where there is none."""
        return next_outcome(self.outcomes, rows.patient, rows.day + 1) - rows.day

    def labels(self, rows: Rows, horizon: int | None) -> Array:
        if horizon is None:
            return next_outcome(self.outcomes, rows.patient) != NEVER
        return self.days_to_outcome(rows) <= horizon

    def is_complete(self, horizon: int | None) -> Array:
        """Whether each row's whole horizon was observed."""
        return self.rows.day + (horizon or 0) <= self.complete_through

    def is_first_ever(self, rows: Rows) -> Array:
        return next_outcome(self.outcomes, rows.patient) > rows.day


def build_cohort(records: Records, outcomes: Array, study: Study) -> Cohort:
    visits, rules = visits_of(records), study.cohort
    if not len(visits.moment):
        raise InputError("The data set has no visit and no dated event.")
    given = study.outcome.outcomes_complete_through
    through = to_day(given) if given else _end_of_records(days_of(visits.moment))
    if rules.unit == "patient":
        return _patients(records, visits, outcomes[days_of(outcomes) <= through], through, rules)

    if rules.unit == "visit":
        rows = _merged(visits_of(records, codes.OUTPATIENT, codes.EMERGENCY), rules.gap_days)
    else:
        stays = _psychiatric_stays(records, rules)
        rows = _merged(stays, 0)
    cohort = Cohort(rows, outcomes, through, len(rows))
    if rules.unit == "stay":
        first, stop = stays[np.isfinite(stays.value)].between(rows.patient, rows.start, rows.day)
        cohort.exclude("without a date of discharge", first == stop)
    _exclude_by_age(cohort, records, rules)
    cohort.exclude("dead by then", records.column("death", cohort.rows).fill_null(LATEST).to_numpy() <= cohort.rows.day)
    rows = cohort.rows
    if rules.unit == "stay":
        cohort.exclude(
            f"lasting {rules.longest_stay_days} days or more", rows.day - rows.start >= rules.longest_stay_days
        )
    else:
        is_near = next_outcome(outcomes, rows.patient, rows.start - rules.gap_days) <= rows.day + rules.gap_days
        cohort.exclude(f"within {rules.gap_days} days of an outcome", is_near)
    return cohort


def _end_of_records(days: Array) -> int:
    """The last day of visits, less any few that lie far beyond the rest, as mistyped or planned ones do."""
    distinct, counts = np.unique(days, return_counts=True)
    gaps = np.diff(distinct)
    later_visits = len(days) - np.cumsum(counts)[:-1]
    is_in_tail = later_visits <= _MOST_STRAYS * len(days)
    usual_gaps = gaps[~is_in_tail][-_GAPS_COMPARED:]
    breaks = np.flatnonzero(is_in_tail & (gaps > max(_LEAST_BREAK, 2 * usual_gaps.max(initial=0))))
    return int(distinct[breaks[0] if len(breaks) else -1])


def _exclude_by_age(cohort: Cohort, records: Records, rules: CohortRules) -> None:
    cohort.exclude("of unknown age", np.isnan(records.ages(cohort.rows)))
    ages = records.ages(cohort.rows)
    cohort.exclude(
        f"aged under {rules.min_age} or over {rules.max_age}", (ages < rules.min_age) | (ages > rules.max_age)
    )


def _merged(visits: Events, gap_days: int) -> Rows:
    starts, ends = episodes_of(visits, gap_days)
    return Rows(patients_of(starts), days_of(starts), days_of(ends))


def _psychiatric_stays(records: Records, rules: CohortRules) -> Events:
    stays = visits_of(records, codes.INPATIENT, codes.PSYCHIATRIC)
    diagnoses = records.events.having(codes.code_list(rules.stay_diagnoses))
    first, stop = diagnoses.between(patients_of(stays.moment), days_of(stays.moment), days_of(ends_of(stays)))
    chosen = (stays.columns_of([codes.PSYCHIATRIC])[stays.code] == 0) | (stop > first)
    if not chosen.any():
        raise InputError(
            f"None of the {len(chosen):,} inpatient stays is marked as psychiatric. Name the diagnoses that make one "
            'so in the study, such as stay_diagnoses = ["F2*", "F3*"].'
        )
    return stays[chosen]


def _patients(records: Records, visits: Events, outcomes: Array, through: int, rules: CohortRules) -> Cohort:
    """A row per patient, from the first visit to the day before the first outcome, or else to the last record."""
    everyone = np.arange(len(records.patients))
    days = np.unique(visits.moment)
    first, stop = (
        np.searchsorted(days, moments(everyone, EARLIEST)),
        np.searchsorted(days, moments(everyone, through), "right"),
    )
    start, last_visit = days_of(days[np.minimum(first, len(days) - 1)]), days_of(days[stop - 1])
    last_record = days_of(records.events.moment[records.events.between(everyone, EARLIEST, through)[1] - 1])
    event = next_outcome(outcomes, everyone)
    cohort = Cohort(
        Rows(everyone, start, np.where(event == NEVER, last_record, event - 1)), outcomes, through, len(everyone)
    )

    is_brief = (stop - first < max(rules.min_visits, 1)) | (last_visit - start < rules.min_span_days)
    cohort.exclude(f"with fewer than {rules.min_visits} visits over {rules.min_span_days} days", is_brief)
    cohort.exclude("of unknown age", np.isnan(records.ages(cohort.rows)))
    rows = cohort.rows
    first_age, last_age = (records.ages(Rows(rows.patient, rows.start, day)) for day in (rows.start, rows.day))
    is_outside = (last_age < rules.min_age) | (first_age > rules.max_age)
    cohort.exclude(f"with no record between the ages of {rules.min_age} and {rules.max_age}", is_outside)
    cohort.exclude("of unknown sex", (records.column("sex", cohort.rows) == "unknown").to_numpy())
    cohort.exclude("whose first encounter is the outcome", cohort.rows.day < cohort.rows.start)
    return cohort
