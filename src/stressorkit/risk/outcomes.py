"""When outcomes happened, and which of their codes record no new one."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.risk.records import EARLIEST, LATEST, Records, days_of, patient_days, patients_of
from stressorkit.risk.study import OutcomeRules
from stressorkit.risk.visits import episodes_of, visits_of

NEVER = LATEST
_USUAL_GAP_DAYS = 30


@dataclass(frozen=True)
class Outcomes:
    """Each outcome's patient and day, and a count of the coded days that were no new one."""

    patient_day: Array  # sorted
    coded_days: int = 0  # days on which a patient had one of the outcome's codes
    not_counted: dict[str, int] = field(default_factory=dict)  # those of them that are no new outcome, by reason
    is_self_harm: bool = False  # whether the rule for repeated attempts was applied
    gap_days: int = 0

    def next_day(self, patients: Array, from_day: Array | int = EARLIEST) -> Array:
        """The day of each patient's first outcome on or after a day, or NEVER."""
        found = np.append(self.patient_day, -1)[np.searchsorted(self.patient_day, patient_days(patients, from_day))]
        return np.where(patients_of(found) == patients, days_of(found), NEVER)

    def only(self, is_kept: Array) -> "Outcomes":
        """The flagged outcomes; the counts of coded days stay those of the whole."""
        return replace(self, patient_day=self.patient_day[is_kept])


def outcomes_of(records: Records, rules: OutcomeRules, table: pl.DataFrame | None, *, strict: bool = True) -> Outcomes:
    """From a table of outcomes if there is one. Unless ``strict``, a death outcome does without causes."""
    if table is not None:
        patients = records.patients.select("patient_id").with_row_index("patient")
        known = table.drop_nulls().join(patients, on="patient_id")
        if len(known) < len(table):
            raise InputError(f"{rules.table}: {len(table) - len(known):,} outcomes have no date or no known patient.")
        return Outcomes(np.unique(patient_days(known["patient"].to_numpy(), known["event_day"].to_numpy())))
    if rules.event == "death":
        if strict and not records.has_causes():
            raise InputError(
                'The outcome is death by suicide, but no death has a recorded cause. Use event = "attempt".'
            )
        return Outcomes(suicides_of(records, rules.codes))
    coded = coded_outcomes(records, rules)
    if rules.event == "either":
        return replace(coded, patient_day=np.union1d(coded.patient_day, suicides_of(records, [codes.SELF_HARM])))
    return coded


def coded_outcomes(records: Records, rules: OutcomeRules) -> Outcomes:
    """Clinics copy an attempt's code for months, so after the first only acute care can record a new one."""
    listed = records.events.having(codes.code_list(rules.codes))
    events = listed.having(codes.event_rule(rules.codes))
    is_self_harm = rules.is_self_harm
    if is_self_harm is None:
        found = [listed.codes[code] for code in np.unique(listed.code)]
        # Overdoses of any intent are another outcome, though some of them are self-harm.
        is_of_intent = any(map(codes.is_self_harm, found)) and not any(map(codes.is_accidental_poisoning, found))
        is_self_harm = codes.SELF_HARM in rules.codes or is_of_intent
    gap_days = rules.new_event_gap_days
    if gap_days is None:
        gap_days = _USUAL_GAP_DAYS if is_self_harm else 0

    care = _AcuteCare(records)
    coded_days = len(listed.distinct_patient_days())
    days = events.distinct_patient_days()
    not_counted = {"only a follow-up or history code": coded_days - len(days)}
    if is_self_harm:
        without_intent = events.having(codes.is_injury_without_intent).patient_day
        with_intent = events.having(lambda code: not codes.is_injury_without_intent(code)).patient_day
        meant = np.union1d(with_intent, without_intent[~_is_accident(records, without_intent, care, gap_days)])
        not_counted["coded as an accident or the like"] = len(days) - len(meant)
        is_first = np.diff(patients_of(meant), prepend=-1) != 0
        days = meant[is_first | care.covers(meant)]
        not_counted["repeated outside acute care"] = len(meant) - len(days)

    outcomes: list[int] = []
    for patient_day in care.start_of(days).tolist():
        if not outcomes or patient_day - outcomes[-1] > gap_days:
            outcomes.append(patient_day)
    not_counted[f"same stay, or within {gap_days} days"] = len(days) - len(outcomes)
    return Outcomes(np.array(outcomes, np.int64), coded_days, not_counted, is_self_harm, gap_days)


class _AcuteCare:
    """Episodes of emergency and inpatient care."""

    def __init__(self, records: Records) -> None:
        starts, ends = episodes_of(visits_of(records, codes.EMERGENCY, codes.INPATIENT, codes.PSYCHIATRIC), 0)
        # With one before all patients, so that every patient_day has an episode before it.
        self._starts = np.append(-1, starts)
        self._ends = np.append(-1, ends)

    def _latest(self, patient_day: Array) -> Array:
        return np.searchsorted(self._starts, patient_day, side="right") - 1

    def covers(self, patient_day: Array) -> Array:
        return self._ends[self._latest(patient_day)] >= patient_day

    def start_of(self, patient_day: Array) -> Array:
        """A code dates from the start of its episode, or else the visit that an attempt caused would predict it."""
        return np.where(self.covers(patient_day), self._starts[self._latest(patient_day)], patient_day)

    def end_of(self, patient_day: Array) -> Array:
        return np.maximum(self._ends[self._latest(patient_day)], patient_day)


def _is_accident(records: Records, injuries: Array, care: _AcuteCare, gap_days: int) -> Array:
    """Whether a cause other than self-harm is coded in the injury's episode, or so shortly before that it is copied."""
    causes = records.events.having(codes.is_other_cause_of_injury).patient_day
    first = np.searchsorted(causes, care.start_of(injuries) - gap_days)
    return np.searchsorted(causes, care.end_of(injuries), side="right") > first


def suicides_of(records: Records, listed: Sequence[str]) -> Array:
    """The patient_day of each death whose cause is suicide or one of the listed codes."""
    dead = records.patients.with_row_index("patient").drop_nulls(["death", "cause"])
    is_outcome = codes.cause_rule(listed)
    causes = [cause for cause in dead["cause"].unique() if any(map(is_outcome, cause.split(";")))]
    dead = dead.filter(pl.col("cause").is_in(causes))
    return patient_days(dead["patient"].to_numpy(), dead["death"].to_numpy())


def unmatched_codes(records: Records, rules: OutcomeRules) -> list[str]:
    """A remark on the outcome's codes that the data never has, since a slip in one would lose outcomes unseen."""
    if rules.table:
        return []
    causes = {single for cause in records.patients["cause"].drop_nulls().unique() for single in cause.split(";")}
    present = [*records.events.codes, *map(codes.canonical, causes)]
    absent = [entry for entry in rules.codes if not any(map(codes.code_list([entry]), present))]
    return [f"These codes of the outcome match nothing in the data: {', '.join(absent)}."] if absent else []
