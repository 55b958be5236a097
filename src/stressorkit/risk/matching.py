"""Cutting the records of controls at index dates like the cases'.

A case's record stops at its event. If a control's ran on, every code would look protective, and late ones most of all.
And a patient who is observed for less time has less chance to become a case, so any group that leaves sooner would look
protective too. Both go away if a control is drawn as a case would have been: on a day when cases happen, and with a
chance in proportion to the odds of becoming one in that time.
"""

from dataclasses import dataclass, replace

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.records import DAYS_PER_YEAR, EARLIEST, Records, Rows, days_of, patient_days
from stressorkit.risk.study import CohortRules, Study
from stressorkit.risk.visits import visits_of

# Controls are matched among patients whose records begin at about the same time, so that their lengths match too.
_CASES_PER_STRATUM = 50
_MOST_STRATA = 20
_MOST_UNMATCHED = 0.02  # the share of all odds that may be lost by drawing no control more than once


@dataclass(frozen=True)
class Matched:
    """The cases, and the drawn controls with their records cut at an index date."""

    cohort: Cohort
    years: float  # the time in observation for which its share of cases is the risk


def match_controls(cohort: Cohort, records: Records, study: Study, since: int = EARLIEST) -> Matched:
    """With ``since``, only outcomes from that day on count."""
    rules = study.cohort
    entry = np.maximum(_eligible_from(cohort.rows, records, rules), max(since, cohort.follow_up.complete_from) - 1)
    is_early = cohort.labels(cohort.rows, None) & (cohort.rows.day < entry)
    cohort = cohort.without("cases not yet eligible", is_early)
    entry = entry[~is_early]

    rows = cohort.rows
    is_case = cohort.labels(rows, None)
    last_day = np.minimum(cohort.follow_up.last_day(rows.patient), records.death_days()[rows.patient])
    last_at_risk = np.where(is_case, rows.day + 1, np.maximum(last_day, entry))
    rng = np.random.default_rng([study.training.seed, 1])
    odds = np.zeros(len(rows))
    index_day = rows.day + 1
    strata = _strata(rows.start, is_case)
    for stratum in np.unique(strata[is_case]):
        own = strata == stratum
        odds[own], index_day[own] = _as_if_cases(entry[own], last_at_risk[own], is_case[own], rng)

    full_odds = _capped(odds[~is_case])
    is_drawn = rng.random(len(rows)) * full_odds < odds
    is_observed = cohort.follow_up.observed_until(rows.patient, index_day) != EARLIEST
    cut = replace(cohort, rows=replace(rows, day=np.where(is_case, rows.day, index_day - 1)))
    cut = cut.without("controls not drawn", ~is_case & ~(is_drawn & is_observed))
    fully_observed = (last_at_risk - entry)[~is_case & (odds >= full_odds)]
    return Matched(cut, float(np.median(fully_observed)) / DAYS_PER_YEAR if len(fully_observed) else 0.0)


def _eligible_from(rows: Rows, records: Records, rules: CohortRules) -> Array:
    """The day on which each patient had enough visits and was of age. Later visits would tell cases apart."""
    visit_days = visits_of(records).distinct_patient_days()
    enough_visits = np.searchsorted(visit_days, patient_days(rows.patient, EARLIEST)) + max(rules.min_visits, 1) - 1
    enough_span = np.searchsorted(visit_days, patient_days(rows.patient, rows.start + rules.min_span_days))
    of_age = records.column("birth", rows).to_numpy() + int(np.ceil(rules.min_age * DAYS_PER_YEAR))
    return np.maximum(days_of(visit_days[np.maximum(enough_visits, enough_span)]), of_age)


def _strata(first_visits: Array, is_case: Array) -> Array:
    count = min(int(is_case.sum()) // _CASES_PER_STRATUM, _MOST_STRATA)
    borders = np.quantile(first_visits[is_case], np.arange(1, count) / count) if count > 1 else np.empty(0)
    return np.searchsorted(borders, first_visits)


def _as_if_cases(entry: Array, last_day: Array, is_case: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    """Each patient's odds of an event after their entry and up to their last day, and a day drawn for it.

    Both come from the Kaplan-Meier hazard of these patients over calendar time.
    """
    days, events = np.unique(last_day[is_case], return_counts=True)
    at_risk = np.searchsorted(np.sort(entry), days) - np.searchsorted(np.sort(last_day), days)
    share = np.minimum(events / at_risk, 0.99)
    cumulative = np.append(0, np.cumsum(-np.log1p(-share)))
    at_entry = cumulative[np.searchsorted(days, entry, side="right")]
    hazard = cumulative[np.searchsorted(days, last_day, side="right")] - at_entry
    reached = at_entry - np.log1p(rng.random(len(entry)) * np.expm1(-hazard))
    drawn = np.searchsorted(cumulative, reached, side="right") - 1
    return np.expm1(hazard), days[np.minimum(drawn, len(days) - 1)]


def _capped(odds: Array) -> float:
    """The odds at which a control is sure to be drawn. A few very long records must not thin out all the rest."""
    falling = np.sort(odds)[::-1]
    lost = np.cumsum(falling) - falling * np.arange(1, len(falling) + 1)
    return float(falling[lost <= _MOST_UNMATCHED * odds.sum()].min(initial=np.inf))
