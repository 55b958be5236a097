"""For how long an outcome would have been seen: in the data as a whole, and for each patient."""

from dataclasses import dataclass, field, replace

import numpy as np

from stressorkit.compiled import Array
from stressorkit.risk.completeness import (
    deaths_in,
    ends_of_sources,
    has_shifted_dates,
    late_shortfall,
    start_of_sources,
)
from stressorkit.risk.outcomes import Outcomes
from stressorkit.risk.records import (
    EARLIEST,
    LATEST,
    Periods,
    Records,
    days_of,
    patient_days,
    patients_of,
    to_date,
    to_day,
)
from stressorkit.risk.study import OutcomeRules, Study

_DEATH_SLACK_DAYS = 30  # a period that ends this shortly before a death was ended by it
_FEWEST_TO_JUDGE = 20
_MOSTLY = 0.9


@dataclass(frozen=True)
class FollowUp:
    """The days on which an outcome would have been recorded; by default, all of them."""

    complete_through: int = LATEST
    complete_from: int = EARLIEST
    doubts: list[str] = field(default_factory=list)  # signs of missing outcomes that no date can cut off
    ends_of_sources: dict[str, int] = field(default_factory=dict)  # empty if the study gives the day
    periods: Periods | None = None  # those that patients are censored by
    why_no_periods: str = ""  # if the data has some that are not used
    has_shifted_dates: bool = False  # as de-identified data have, each patient's by another amount

    def observed_until(self, patients: Array, days: Array) -> Array:
        """The end of the period that each day lies in; LATEST if none is recorded, and EARLIEST outside of them."""
        if self.periods is None:
            return np.full(len(patients), LATEST)
        latest = np.searchsorted(self.periods.start, patient_days(patients, days), side="right") - 1
        end = self.periods.end[latest]
        is_within = (latest >= 0) & (end >= patient_days(patients, days))
        has_periods = self.periods.last_day(patients) != EARLIEST
        return np.where(is_within, days_of(end), np.where(has_periods, EARLIEST, LATEST))

    def last_day(self, patients: Array) -> Array:
        """On which each patient's outcome would have been seen."""
        own = np.full(len(patients), EARLIEST) if self.periods is None else self.periods.last_day(patients)
        return np.minimum(np.where(own == EARLIEST, LATEST, own), self.complete_through)


def follow_up_of(records: Records, visit_days: Array, outcomes: Outcomes, study: Study) -> FollowUp:
    """The days between which outcomes are recorded, as the study gives them or else as the data show."""
    rules = study.outcome
    is_shifted = has_shifted_dates(visit_days)
    ends = {}
    if rules.outcomes_complete_through:
        through = to_day(rules.outcomes_complete_through)
    else:
        # Shifted dates thin out towards the end, though nothing is missing there.
        ends = (
            {"visits": int(visit_days.max())} if is_shifted else ends_of_sources(records, visit_days, outcomes, rules)
        )
        through = min(ends.values())
    start = EARLIEST if is_shifted else start_of_sources(records, visit_days, outcomes, rules, through)
    if rules.outcomes_complete_from:
        start = to_day(rules.outcomes_complete_from)
    doubts = [] if is_shifted else _doubts(records, visit_days, outcomes, rules, start, through)
    follow_up = FollowUp(through, start, doubts, ends, has_shifted_dates=is_shifted)
    if records.periods is None:
        return follow_up
    if reason := _reason_to_ignore(records, records.periods, rules, through):
        return replace(follow_up, why_no_periods=reason)
    return replace(follow_up, periods=_open_after_death(records.periods, records.death_days()))


def _doubts(
    records: Records, visit_days: Array, outcomes: Outcomes, rules: OutcomeRules, start: int, through: int
) -> list[str]:
    doubts = []
    in_time = [days[(days >= start) & (days <= through)] for days in (visit_days, days_of(outcomes.patient_day))]
    if shortfall := late_shortfall(*in_time):
        day, ratio = shortfall
        doubts.append(
            f"Since {to_date(day):%B %Y}, there are only {ratio:.0%} as many outcomes per visit as before. If they are "
            "recorded late, set outcomes_complete_through."
        )
    has_cause = deaths_in(records, start, through)[1]
    if rules.event != "attempt" and not rules.table and len(has_cause) and 0 < has_cause.mean() < _MOSTLY:
        doubts.append(
            f"About {round(1 - has_cause.mean(), 1):.0%} of the deaths in the study's time have no cause, and count as "
            "no suicide."
        )
    return doubts


def _reason_to_ignore(records: Records, periods: Periods, rules: OutcomeRules, through: int) -> str:
    if rules.use_observation_periods is not None:
        return "" if rules.use_observation_periods else "the study says so"
    if rules.event != "death" or rules.table:
        return ""
    everyone = np.arange(len(records.patients))
    last_day = periods.last_day(everyone)
    death = records.death_days()
    has_left = (last_day != EARLIEST) & (last_day < np.minimum(through, death - _DEATH_SLACK_DAYS))
    leavers = everyone[has_left]
    first, stop = records.events.between(leavers, last_day[has_left], last_day[has_left])
    if len(leavers) >= _FEWEST_TO_JUDGE and np.mean(stop > first) >= _MOSTLY:
        # Censoring at the last visit would keep those who die, and lose the rest.
        return "they only end at each patient's last record"
    if _are_deaths_followed(periods, last_day, death, has_left, through):
        return "deaths are recorded after a patient has left too"
    return ""


def _are_deaths_followed(periods: Periods, last_day: Array, death: Array, has_left: Array, through: int) -> bool:
    """Whether those who have left die at least half as often, in the data, as those in care."""
    has_died = (death <= through) & (last_day != EARLIEST)
    days_after = (np.minimum(death, through) - last_day)[has_left].sum()
    days_in_care = (np.minimum(days_of(periods.end), through) - days_of(periods.start)).clip(0).sum()
    deaths_after = np.count_nonzero(has_died & has_left)
    deaths_in_care = np.count_nonzero(has_died & ~has_left)
    return bool(deaths_after and 2 * deaths_after * float(days_in_care) >= deaths_in_care * float(days_after))


def _open_after_death(periods: Periods, death: Array) -> Periods:
    """Nothing is missed after a death, so the period that it ends is taken to go on."""
    patients = patients_of(periods.end)
    is_last = np.diff(patients, append=-1) != 0
    ends_in_death = is_last & (death[patients] <= days_of(periods.end) + _DEATH_SLACK_DAYS)
    return Periods(periods.start, np.where(ends_in_death, patient_days(patients, LATEST), periods.end))
