"""From and through which day each source of an outcome is complete, as far as the data itself shows."""

import numpy as np
import polars as pl
from scipy.stats import binom, poisson

from stressorkit.compiled import Array
from stressorkit.formats import codes
from stressorkit.risk.outcomes import Outcomes
from stressorkit.risk.records import EARLIEST, Records, days_of, to_day
from stressorkit.risk.study import OutcomeRules

_RECENT = (0.6, 0.9)  # the quantiles between which a source's usual pace is measured
_LEAST_PACE = 1 / 3  # of the usual one
_LEAST_CAUSES = 0.9  # of the usual share of deaths that have a cause
_CHANCE = 1e-3  # a shortfall that is likelier than this is taken for luck
_FEWEST_TO_JUDGE = 10
_LAST_SHARE = 0.15  # of the visits
_NOTABLE_RATIO = 0.7
_NO_CAUSE_YET = r"(?i)^\W*(?:pending|unknown|unk\b|not (?:known|available)|R99|799\.?9)"


def ends_of_sources(records: Records, visit_days: Array, outcomes: Outcomes, rules: OutcomeRules) -> dict[str, int]:
    """By the source's name. The outcome is complete through the earliest."""
    end = end_of_pace(visit_days, int(visit_days.max()))
    ends = {"visits": end}
    if rules.event != "death" and not rules.table:
        diagnoses = records.events.having(lambda code: code.startswith(codes.DIAGNOSIS))
        ends["diagnoses"] = end_of_pace(days_of(diagnoses.patient_day), end)
    if rules.event != "attempt" and not rules.table and records.has_causes():
        days, has_cause = deaths_in(records, EARLIEST, end)
        ends["deaths"] = end_of_pace(days, end)
        ends["causes of death"] = end_of_causes(days, has_cause, end)
    ends["outcomes"] = end_of_pace(days_of(outcomes.patient_day), min(ends.values()))
    return ends


def start_of_sources(records: Records, visit_days: Array, outcomes: Outcomes, rules: OutcomeRules, end: int) -> int:
    """The day from which outcomes are recorded, or EARLIEST if they are from the start. It is their end, mirrored."""
    start = EARLIEST
    if rules.event != "attempt" and not rules.table:
        days, has_cause = deaths_in(records, EARLIEST, end)
        start = -end_of_causes(-days[::-1], has_cause[::-1], -EARLIEST)
    days = days_of(outcomes.patient_day)
    days = days[days <= end]
    # Outcomes must be few both per day and per visit, since a hospital may grow, or enrol many patients at once.
    first_visit = int(visit_days.min())
    by_days = -end_of_pace(-days, -first_visit)
    visits_before = np.searchsorted(np.sort(visit_days), days)
    visits_without = -end_of_pace(-visits_before, 0)
    if by_days == first_visit or not visits_without:
        return start
    return max(start, min(by_days, int(days[visits_before >= visits_without].min())))


def deaths_in(records: Records, first_day: int, last_day: int) -> tuple[Array, Array]:
    """Their days in order, and whether each has a cause."""
    dead = records.patients.filter(pl.col("death").is_between(first_day, last_day)).sort("death", "patient_id")
    return dead["death"].to_numpy(), dead["cause"].str.contains(_NO_CAUSE_YET).not_().fill_null(False).to_numpy()


def late_shortfall(visit_days: Array, outcome_days: Array) -> tuple[int, float] | None:
    """The day from which the last outcomes come clearly less often per visit than before, and that ratio."""
    if len(outcome_days) < _FEWEST_TO_JUDGE or not len(visit_days):
        return None
    day = int(np.quantile(visit_days, 1 - _LAST_SHARE))
    share = np.mean(visit_days > day)
    late = np.count_nonzero(outcome_days > day)
    if not share or late == len(outcome_days) or binom.cdf(late, len(outcome_days), share) >= _CHANCE:
        return None
    ratio = float(late / share / ((len(outcome_days) - late) / (1 - share)))
    return (day, ratio) if ratio < _NOTABLE_RATIO else None


def end_of_pace(days: Array, latest: int) -> int:
    """The last day up to which dated records keep coming, or ``latest`` if they do not clearly stop before it.

    Mistyped dates, planned visits and a last few early arrivals fall far short of the usual pace, and so move nothing.
    """
    days = days[days <= latest]
    if len(days) < _FEWEST_TO_JUDGE:
        return latest
    first, last = np.quantile(days, _RECENT)
    least_per_day = _LEAST_PACE * np.count_nonzero((days >= first) & (days <= last)) / (last - first + 1)
    distinct, counts = np.unique(days[days >= first], return_counts=True)
    surplus = np.cumsum(counts) - least_per_day * distinct
    end = int(distinct[surplus.argmax()])
    # Even half the usual pace would have brought many more.
    expected = 1.5 * least_per_day * (latest - end)
    return end if poisson.cdf(np.count_nonzero(days > end), expected) < _CHANCE else latest


def end_of_causes(days: Array, has_cause: Array, latest: int) -> int:
    """The last day up to which deaths, given in order, have their cause about as often as the earlier ones."""
    if not has_cause.any():
        return latest
    usual = has_cause[: np.flatnonzero(has_cause)[has_cause.sum() // 2] + 1].mean()
    last = int(np.cumsum(has_cause - _LEAST_CAUSES * usual).argmax())
    later = has_cause[last + 1 :]
    return int(days[last]) if binom.cdf(later.sum(), len(later), _LEAST_CAUSES * usual) < _CHANCE else latest


def has_shifted_dates(visit_days: Array) -> bool:
    """De-identified data such as MIMIC's moves each patient to a random time, most of them into the future."""
    return bool(np.quantile(visit_days, 0.75) > to_day(np.datetime64("today").item()) + 365)
