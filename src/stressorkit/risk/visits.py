"""Visits, and the episodes of care that they form."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats import codes
from stressorkit.risk.records import EARLIEST, Events, Records, days_of, patient_days, patients_of


def visits_of(records: Records, *settings: str) -> Events:
    """Of any or the given settings. In data without any visit, each day with an event is an outpatient one."""
    wanted = settings or codes.VISITS
    if not set(codes.VISITS).isdisjoint(records.events.codes):
        return records.events.having(wanted.__contains__)
    days = records.events.distinct_patient_days() if codes.OUTPATIENT in wanted else np.empty(0, np.int64)
    return Events(days, np.zeros(len(days), np.int32), np.zeros(len(days), np.float32), [codes.OUTPATIENT])


def ends_of(visits: Events) -> Array:
    """The patient_day on which each visit ends; one of unknown length ends on its first day."""
    return patient_days(
        patients_of(visits.patient_day), days_of(visits.patient_day) + np.nan_to_num(visits.value).astype(np.int64)
    )


def episodes_of(visits: Events, gap_days: int) -> tuple[Array, Array]:
    """The first and last patient_day of each run of visits that overlap, or lie at most a gap apart."""
    return merged_spans(visits.patient_day, ends_of(visits), gap_days)


def merged_spans(starts: Array, ends: Array, gap_days: int) -> tuple[Array, Array]:
    """Of patient_days in the order of their starts."""
    reached = np.maximum.accumulate(ends)
    opens = (starts - np.append(EARLIEST, reached)[:-1] > gap_days) | (np.diff(patients_of(starts), prepend=-1) != 0)
    return starts[opens], reached[np.roll(opens, -1)]
