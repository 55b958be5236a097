"""What a clinic already knows of a patient's risk: an earlier attempt, and the answers to its screens."""

from dataclasses import dataclass

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats import codes
from stressorkit.risk import screens
from stressorkit.risk.records import EARLIEST, Events, Records, Rows

SCREEN_DAYS = 365  # an older answer is taken for none
PRIOR_ATTEMPT = "Prior attempt"
PHQ9_ITEM_9 = "screen/phq9_item9"
CSSRS = "screen/cssrs"

_SELF_HARM_OR_HISTORY = [codes.SELF_HARM, "Z91.5", "Z91.51", "4219484", "4058281"]  # the last two are OMOP's concepts


@dataclass(frozen=True)
class Baseline:
    """A ranking of rows. It is positive above zero, and a row without an answer counts as zero."""

    name: str
    scores: Array
    is_known: Array


def baselines_of(records: Records, rows: Rows) -> list[Baseline]:
    """Those by which any of the rows is positive."""
    attempts = records.events.having(codes.code_list(_SELF_HARM_OR_HISTORY))
    first, stop = attempts.between(rows.patient, EARLIEST, rows.day)
    answers = _coded_answers(records.events)
    if records.screens is not None:
        answers = _joined(answers, records.screens)
    baselines = [
        Baseline(PRIOR_ATTEMPT, (stop > first).astype(float), np.ones(len(rows), np.bool_)),
        _latest("PHQ-9 item 9", answers.having(PHQ9_ITEM_9.__eq__), rows),
        _latest("C-SSRS", answers.having(CSSRS.__eq__), rows),
    ]
    return [baseline for baseline in baselines if baseline.scores.any()]


def _coded_answers(events: Events) -> Events:
    """A yes to an item of the C-SSRS has that item's number as its value."""
    answers = events.having(lambda code: screens.screen_in(code) is not None)
    answers = answers[np.isfinite(answers.value)]
    loinc = list(map(screens.screen_in, events.codes))
    item = np.array([screens.CSSRS_ITEMS.index(code) + 1 if code in screens.CSSRS_ITEMS else 0 for code in loinc])
    value = np.where(item[answers.code] > 0, item[answers.code] * (answers.value > 0), answers.value)
    is_cssrs = np.array([code != screens.PHQ9_ITEM_9 for code in loinc], np.int32)
    return Events(answers.patient_day, is_cssrs[answers.code], value.astype(np.float32), [PHQ9_ITEM_9, CSSRS])


def _joined(coded: Events, of_notes: Events) -> Events:
    renumbered = of_notes.columns_of(coded.codes)[of_notes.code]
    patient_day = np.append(coded.patient_day, of_notes.patient_day)
    return Events.of(
        patient_day, np.append(coded.code, renumbered), np.append(coded.value, of_notes.value), coded.codes
    )


def _latest(name: str, answers: Events, rows: Rows) -> Baseline:
    """The highest answer on the last day that has any."""
    answers = answers[np.lexsort((answers.value, answers.patient_day))]
    first, stop = answers.between(rows.patient, rows.day - SCREEN_DAYS, rows.day)
    is_known = stop > first
    scores = np.zeros(len(rows))
    scores[is_known] = answers.value[stop[is_known] - 1]
    return Baseline(name, scores, is_known)
