"""For how long an outcome would have been seen: in the data as a whole, and for each patient."""

from dataclasses import dataclass, field

import numpy as np

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.risk.completeness import ends_of_sources, has_shifted_dates
from stressorkit.risk.outcomes import Outcomes
from stressorkit.risk.records import EARLIEST, LATEST, Periods, Records, days_of, moments, patients_of, to_day
from stressorkit.risk.study import OutcomeRules, Study

_DEATH_SLACK_DAYS = 30  # a period that ends this shortly before a death was ended by it
_FEWEST_TO_JUDGE = 20
_MOSTLY = 0.9


@dataclass(frozen=True)
class FollowUp:
    complete_through: int = LATEST
    ends_of_sources: dict[str, int] = field(default_factory=dict)  # empty if the study gives the day
    periods: Periods | None = None  # those that patients are censored by
    why_no_periods: str = ""  # if the data has some that are not used

    def observed_until(self, patients: Array, days: Array) -> Array:
        """The end of the period that each day lies in; LATEST if none is recorded, and EARLIEST outside of them."""
        if self.periods is None:
            return np.full(len(patients), LATEST)
        latest = np.searchsorted(self.periods.start, moments(patients, days), side="right") - 1
        end = self.periods.end[latest]
        is_within = (latest >= 0) & (end >= moments(patients, days))
        has_periods = self.periods.last_day(patients) != EARLIEST
        return np.where(is_within, days_of(end), np.where(has_periods, EARLIEST, LATEST))

    def last_day(self, patients: Array) -> Array:
        """On which each patient's outcome would have been seen."""
        own = np.full(len(patients), EARLIEST) if self.periods is None else self.periods.last_day(patients)
        return np.minimum(np.where(own == EARLIEST, LATEST, own), self.complete_through)


def follow_up_of(records: Records, visit_days: Array, outcomes: Outcomes, study: Study) -> FollowUp:
    rules = study.outcome
    is_shifted = has_shifted_dates(visit_days)
    if is_shifted and study.split.method == "time":
        raise InputError(
            "Many visits lie in the future, so the dates were shifted, as MIMIC's are, and a split by time would "
            'mean nothing. Give the study method = "random" under [split].'
        )
    ends = {}
    if rules.outcomes_complete_through:
        through = to_day(rules.outcomes_complete_through)
    else:
        # Shifted dates thin out towards the end, though nothing is missing there.
        ends = (
            {"visits": int(visit_days.max())} if is_shifted else ends_of_sources(records, visit_days, outcomes, rules)
        )
        through = min(ends.values())
    if records.periods is None:
        return FollowUp(through, ends)
    if reason := _reason_to_ignore(records, records.periods, rules, through):
        return FollowUp(through, ends, why_no_periods=reason)
    return FollowUp(through, ends, _open_after_death(records.periods, records.death_days()))


def _reason_to_ignore(records: Records, periods: Periods, rules: OutcomeRules, through: int) -> str:
    if rules.use_observation_periods is not None:
        return "" if rules.use_observation_periods else "the study says so"
    everyone = np.arange(len(records.patients))
    last_day = periods.last_day(everyone)
    death = records.death_days()
    has_left = (last_day != EARLIEST) & (last_day < np.minimum(through, death - _DEATH_SLACK_DAYS))
    leavers = everyone[has_left]
    first, stop = records.events.between(leavers, last_day[has_left], last_day[has_left])
    if len(leavers) >= _FEWEST_TO_JUDGE and np.mean(stop > first) >= _MOSTLY:
        # An outcome brings further visits, so censoring at the last one would keep the cases and lose the rest.
        return "they only end at each patient's last record"
    if rules.event == "death" and not rules.table and _are_deaths_followed(periods, last_day, death, has_left, through):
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
    return Periods(periods.start, np.where(ends_in_death, moments(patients, LATEST), periods.end))
