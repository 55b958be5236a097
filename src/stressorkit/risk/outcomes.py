"""When outcomes happened, as sorted moments."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.risk.records import EARLIEST, LATEST, Events, Records, days_of, moments, patients_of
from stressorkit.risk.study import OutcomeRules

NEVER = LATEST


def visits_of(records: Records, *settings: str) -> Events:
    """Without any visit in the data, every day with an event is taken for an outpatient one."""
    if not set(codes.VISITS).isdisjoint(records.events.codes):
        return records.events.having((settings or codes.VISITS).__contains__)
    days = np.unique(records.events.moment) if codes.OUTPATIENT in (settings or codes.VISITS) else np.empty(0, np.int64)
    return Events(days, np.zeros(len(days), np.int32), np.zeros(len(days), np.float32), [codes.OUTPATIENT])


def ends_of(visits: Events) -> Array:
    return moments(patients_of(visits.moment), days_of(visits.moment) + np.nan_to_num(visits.value).astype(np.int64))


def episodes_of(visits: Events, gap_days: int) -> tuple[Array, Array]:
    """The first and last moment of each run of visits that overlap, or lie at most a gap apart."""
    reached = np.maximum.accumulate(ends_of(visits))
    opens = visits.moment - np.append(EARLIEST, reached)[:-1] > gap_days
    return visits.moment[opens], reached[np.roll(opens, -1)]


def attempts_of(records: Records, rules: OutcomeRules) -> Array:
    """Clinics copy an attempt's code for months, so after the first only acute care can record a new one.

    A code within an episode of acute care dates from its start, or the visit that the attempt caused would predict it.
    """
    coded = np.unique(records.events.having(codes.event_rule(rules.codes)).moment)
    starts, ends = episodes_of(visits_of(records, codes.EMERGENCY, codes.INPATIENT, codes.PSYCHIATRIC), 0)
    episode = np.searchsorted(starts, coded, side="right") - 1
    is_acute, is_first = np.append(ends, -1)[episode] >= coded, np.diff(patients_of(coded), prepend=-1) != 0
    dated, may_count = np.where(is_acute, np.append(starts, 0)[episode], coded), is_first | is_acute
    attempts: list[int] = []
    for moment, first in zip(dated[may_count].tolist(), is_first[may_count].tolist(), strict=True):
        if first or moment - attempts[-1] > rules.new_event_gap_days:
            attempts.append(moment)
    return np.array(attempts, np.int64)


def suicides_of(records: Records, listed: Sequence[str], *, needed: bool) -> Array:
    dead = records.patients.with_row_index("patient").drop_nulls(["death", "cause"])
    if needed and dead.is_empty():
        raise InputError('The outcome is death by suicide, but no death has a recorded cause. Use event = "attempt".')
    is_outcome = codes.cause_rule(listed)
    causes = [cause for cause in dead["cause"].unique() if any(map(is_outcome, cause.split(";")))]
    dead = dead.filter(pl.col("cause").is_in(causes))
    return moments(dead["patient"].to_numpy(), dead["death"].to_numpy())


def outcomes_of(records: Records, rules: OutcomeRules, table: pl.DataFrame | None, *, strict: bool = True) -> Array:
    if table is not None:
        known = table.drop_nulls().join(
            records.patients.select("patient_id").with_row_index("patient"), on="patient_id"
        )
        if len(known) < len(table):
            raise InputError(f"{rules.table}: {len(table) - len(known):,} outcomes have no date or no known patient.")
        return np.unique(moments(known["patient"].to_numpy(), known["event_day"].to_numpy()))
    if rules.event == "death":
        return suicides_of(records, rules.codes, needed=strict)
    attempts = attempts_of(records, rules)
    return (
        np.union1d(attempts, suicides_of(records, [codes.SELF_HARM], needed=False))
        if rules.event == "either"
        else attempts
    )


def unmatched_codes(records: Records, rules: OutcomeRules) -> list[str]:
    """A remark on the outcome's codes that the data never has, since a slip in one would lose outcomes unseen."""
    if rules.table:
        return []
    causes = {one for cause in records.patients["cause"].drop_nulls().unique() for one in cause.split(";")}
    present = [*records.events.codes, *map(codes.canonical, causes)]
    absent = [entry for entry in rules.codes if not any(map(codes.code_list([entry]), present))]
    return [f"These codes of the outcome match nothing in the data: {', '.join(absent)}."] if absent else []


def next_outcome(outcomes: Array, patients: Array, from_day: Array | int = EARLIEST) -> Array:
    """The day of each patient's first outcome on or after a day, or NEVER."""
    found = np.append(outcomes, -1)[np.searchsorted(outcomes, moments(patients, from_day))]
    return np.where(patients_of(found) == patients, days_of(found), NEVER)
