"""How many distinct attempts a chart supports, when the last one was, and by what methods."""

import functools
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

from stressorkit.timeline.cues import methods_in
from stressorkit.timeline.features import AFTERMATH_DAYS, NEW_WITHIN_DAYS
from stressorkit.timeline.logistic import LIKELY

# Two tellings of one attempt can differ by this much, since people round and misremember.
_SLACK_BY_PRECISION = {len("2020"): timedelta(190), len("2020-01"): timedelta(20), len("2020-01-31"): timedelta(10)}
_SLACK_OF_AGE = timedelta(190)
_YEAR = timedelta(365.25)
_YOUNGEST = 5
_MOST_ATTEMPTS = 30
_SURE_OF_METHOD = 0.9  # for a method alone to show a further attempt
_SURE = 0.7  # the credibility that a statement needs to add an attempt or a method to those of surer ones


class Telling(NamedTuple):
    """One statement about an attempt."""

    note: int
    day: date | None  # the note's
    credibility: float
    wording: int
    when: str | None
    earliest: date | None
    latest: date | None
    age: int | None
    times: int | None
    ordinal: int | None  # as in "her third attempt"
    is_new: bool  # within 30 days before its note
    is_earlier: bool  # said to be a prior one
    is_history: bool  # in a history or a problem list
    method: str | None


@dataclass
class Attempt:
    """One distinct attempt, which lies between two days."""

    earliest: date
    latest: date
    when: str  # as precise as the best telling
    tellings: list[Telling]

    @property
    def is_well_attested(self) -> bool:
        """Whether several different sentences tell of it."""
        return len({telling.wording for telling in self.tellings}) > 1


class Attempts(NamedTuple):
    """A chart's answers, and each of its attempts that has a time."""

    number: int
    last: str | None
    methods: list[str]
    dated: list[Attempt]


def tellings_of(statements: pl.DataFrame) -> dict[int, list[Telling]]:
    """Each patient's credible statements about attempts, which are in order."""
    columns = statements.with_columns(
        day="date",
        is_new=pl.col("presence") >= LIKELY,
        is_earlier=pl.col("earlier cue"),
        is_history=pl.col("history cue") & pl.col("is_past"),
        method=_borne_out_methods(statements),
    )
    rows = columns.select("patient", *Telling._fields).iter_rows()
    return {patient: [Telling(*row[1:]) for row in own] for patient, own in itertools.groupby(rows, lambda row: row[0])}


def _borne_out_methods(statements: pl.DataFrame) -> pl.Series:
    """The model's reading where words bear it out, or else the one method that the mention or its sentence names."""

    @functools.cache
    def borne_out(read: str | None, of_mention: int | None, of_sentence: int | None) -> str | None:
        for named in map(methods_in, (of_mention, of_sentence)):
            if read in named:
                return read
            if read and len(named) == 1:
                return named[0]
        return None

    rows = statements.select("method", "own_methods", "named_methods").iter_rows()
    return pl.Series(list(itertools.starmap(borne_out, rows)), dtype=pl.String)


def attempts_of(credible: Sequence[Telling], birth: date | None) -> Attempts:
    """The least that the tellings support. One attempt that is retold in many ways is one."""
    tellings = [telling for telling in credible if telling.credibility >= _SURE] or credible
    dated = _distinct(tellings, birth)
    methods = list(dict.fromkeys(filter(None, (telling.method for telling in tellings))))
    ages = {telling.age for telling in tellings if telling.age and not telling.when}
    with_new = {telling.note for telling in tellings if telling.is_new}
    stated = [
        _stated_number(telling, telling.note in with_new, dated)
        for telling in tellings
        if telling.ordinal or telling.times
    ]
    number = max(1, len(dated), len(ages), _number_by_methods(tellings), *stated)
    return Attempts(number, dated[-1].when if dated else None, methods, dated)


def _period(telling: Telling, birth: date | None) -> Attempt | None:
    """When the attempt may have happened, with slack."""
    if telling.when and telling.earliest and telling.latest:
        slack = _SLACK_BY_PRECISION[len(telling.when)]
        return Attempt(telling.earliest - slack, telling.latest + slack, telling.when, [telling])
    if telling.age and telling.age >= _YOUNGEST and birth:
        birthday = birth + _YEAR * telling.age
        if telling.day is None or birthday <= telling.day:
            likeliest = min(birthday + _YEAR / 2, telling.day or date.max)
            latest = birthday + _YEAR + _SLACK_OF_AGE
            return Attempt(birthday - _SLACK_OF_AGE, latest, str(likeliest.year), [telling])
    if telling.is_new and telling.day:
        month = telling.day.isoformat()[: len("2020-01")]
        return Attempt(telling.day - timedelta(NEW_WITHIN_DAYS), telling.day, month, [telling])
    return None


def _distinct(tellings: Sequence[Telling], birth: date | None) -> list[Attempt]:
    """As few attempts as will put one in each telling's period. Going by the periods' ends finds that least number."""
    periods = filter(None, (_period(telling, birth) for telling in tellings))
    attempts: list[Attempt] = []
    for period in sorted(periods, key=lambda one: one.latest):
        if attempts and period.earliest <= attempts[-1].latest:
            _join(attempts[-1], period)
        else:
            attempts.append(period)

    distinct: list[Attempt] = []
    for attempt in attempts:
        if not (distinct and _may_be_same(distinct[-1], attempt)):
            distinct.append(attempt)
        elif attempt.is_well_attested and not distinct[-1].is_well_attested:
            distinct[-1] = attempt
    return distinct


def _join(attempt: Attempt, period: Attempt) -> None:
    """A time that the text gives is better than one from the note's date, and a precise one better than a rough one."""
    has_time = any(telling.when for telling in attempt.tellings)
    if period.tellings[0].when and (not has_time or len(period.when) > len(attempt.when)):
        attempt.when = period.when
    attempt.tellings += period.tellings


def _may_be_same(earlier: Attempt, later: Attempt) -> bool:
    """A true second attempt soon after the first is much written about, told beside it, or of another kind."""
    timed = [telling for telling in later.tellings if telling.when]
    if timed and all(one.is_history and one.earliest == one.latest and not one.method for one in timed):
        return True  # a problem list gives the day on which "history of" was entered
    if later.earliest - earlier.latest > timedelta(AFTERMATH_DAYS):
        return False
    notes, later_notes = (
        {telling.note for telling in attempt.tellings if telling.when} for attempt in (earlier, later)
    )
    methods, later_methods = ({telling.method for telling in attempt.tellings} - {None} for attempt in (earlier, later))
    differs = bool(methods and later_methods and methods.isdisjoint(later_methods))
    return not (differs or notes & later_notes or (earlier.is_well_attested and later.is_well_attested))


def _stated_number(telling: Telling, is_beside_new: bool, dated: Sequence[Attempt]) -> int:
    """The number that a telling states, and the attempts since. "Two prior attempts" leaves out the present one."""
    number = telling.ordinal or telling.times
    if not number or number > _MOST_ATTEMPTS:
        return 0
    leaves_out_new = is_beside_new and not (telling.ordinal or telling.is_new) and bool(telling.is_earlier)
    later = sum(attempt.earliest > telling.day for attempt in dated) if telling.day else 0
    return number + leaves_out_new + later


def _number_by_methods(tellings: Sequence[Telling]) -> int:
    """Methods that are never told in one breath belong to different attempts."""
    of_sentence: dict[int, set[str]] = {}
    for telling in tellings:
        if (method := telling.method) and method != "other" and telling.credibility >= _SURE_OF_METHOD:
            of_sentence.setdefault(telling.wording, set()).add(method)
    return len(set().union(*of_sentence.values())) - max(map(len, of_sentence.values()), default=1) + 1


def attempt_table(attempts: Mapping[int, Attempts]) -> pl.DataFrame:
    """The columns that ``phenotype`` gives."""
    rows = [
        (patient, attempt.number, attempt.last, ";".join(attempt.methods) or None)
        for patient, attempt in attempts.items()
    ]
    columns = {"patient": pl.UInt32, "attempts": pl.Int64, "last_attempt": pl.String, "methods": pl.String}
    return pl.DataFrame(rows, columns, orient="row")  # type: ignore[arg-type]
