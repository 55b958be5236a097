"""Naive Bayes over the whole record: each fact adds its partial score once, on the day that it first appears."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.sparse import csr_array
from scipy.special import logit

from stressorkit.compiled import Array, jit
from stressorkit.errors import InputError
from stressorkit.risk.features.catalogue import HISTORY
from stressorkit.risk.models.facts import Facts
from stressorkit.risk.models.learner import Learner, Matrix, Predictor, Task, Trained
from stressorkit.risk.models.shrinkage import shrunk_log_ratios
from stressorkit.risk.records import EARLIEST, LATEST, Records, Rows, days_of
from stressorkit.risk.study import ModelRules, Study


class Course(NamedTuple):
    """Of each row's running score."""

    last: Array
    highest: Array
    crossing_day: Array  # the first on which it passed a threshold, or LATEST


class _Histories(NamedTuple):
    """Each row's range of events, and each event's fact."""

    first: Array
    stop: Array
    patient_day: Array
    code: Array
    fact_of_code: Array


class _Scoring(NamedTuple):
    partial_scores: Array  # with a last row of zeros, for a stratum that training never saw
    stratum: Array  # of each row
    initial: Array  # each row's score before any event


@dataclass(frozen=True)
class NaiveBayes:
    """A partial score for each fact in each stratum, which add up to a patient's score."""

    facts: Facts
    strata: list[str]
    partial_scores: Array  # [stratum, fact]
    uses_highest: bool  # whether a row's score is the highest that it ever reached, rather than its last
    stratum_scores: list[float] = field(default_factory=list)  # for belonging to each stratum, if that is scored

    @classmethod
    def fit(
        cls, facts: Facts, flags: csr_array, strata: pl.Series, labels: Array, *, uses_highest: bool, shrinks: bool
    ) -> "NaiveBayes":
        """A partial score is the log of a fact's prevalence in cases over that in controls."""
        names = strata.unique().sort().to_list()
        members = np.array([(strata == name).to_numpy() for name in names])
        in_cases = ((members & labels).astype(np.float32) @ flags).astype(float)
        in_controls = ((members & ~labels).astype(np.float32) @ flags).astype(float)
        cases = (members & labels).sum(axis=1)
        controls = (members & ~labels).sum(axis=1)
        log_ratios = shrunk_log_ratios if shrinks else _log_ratios_with_half_counts
        scores = log_ratios(in_cases, in_controls, cases[:, None], controls[:, None])
        if facts.groups or not shrinks:
            return cls(facts, names, scores, uses_highest)

        # A stratum's own facts may add up to more than another's, which says nothing of how their risks compare.
        means = ((in_cases + in_controls) * scores).sum(axis=1) / (cases + controls)
        surplus = means - np.average(means, weights=cases + controls)
        of_strata = shrunk_log_ratios(cases, controls, cases.sum(), controls.sum()) - surplus
        return cls(facts, names, scores, uses_highest, of_strata.tolist())

    def _scoring(self, records: Records, rows: Rows) -> _Scoring:
        place = {name: index for index, name in enumerate(self.strata)}
        stratum = self.facts.strata(records, rows).replace_strict(place, default=-1, return_dtype=pl.Int64).to_numpy()
        partial_scores = np.pad(self.partial_scores, ((0, 1), (0, 0)))
        in_each_stratum = self.facts.demographic_flags(records, rows) @ partial_scores[:, len(self.facts.coded) :].T
        initial = in_each_stratum[np.arange(len(rows)), stratum]
        if self.stratum_scores:
            initial += np.append(self.stratum_scores, 0)[stratum]
        return _Scoring(partial_scores, stratum, initial)

    def follow(self, records: Records, rows: Rows, threshold: Array | float = np.inf) -> Course:
        """Add up each row's score day by day, noting when it first passes the threshold."""
        events = records.events
        first, stop = events.between(rows.patient, EARLIEST, rows.day)
        histories = _Histories(first, stop, events.patient_day, events.code, self.facts.columns(records))
        last, highest, crossing = _follow(histories, self._scoring(records, rows), np.full(len(rows), threshold))
        return Course(last, highest, np.where(crossing < 0, LATEST, days_of(crossing)))

    def log_odds(self, records: Records, rows: Rows, matrix: Matrix | None = None) -> Array:
        """Each row's highest or last running score, read from the events rather than the matrix."""
        course = self.follow(records, rows)
        return course.highest if self.uses_highest else course.last

    def timeline(self, records: Records, row: Rows) -> pl.DataFrame:
        """One row's facts in order: ``day``, ``fact``, the ``code`` that first showed it, and its ``partial_score``."""
        events = records.events
        scoring = self._scoring(records, row)
        (stratum,) = scoring.stratum
        (first,), (stop,) = events.between(row.patient, EARLIEST, row.day)
        days = days_of(events.patient_day[first:stop]).tolist()
        start = days[0] if days else int(row.start[0])
        names = self.facts.names
        scores = scoring.partial_scores[stratum].tolist()

        facts: dict[str, tuple[int, str | None, float]] = {}
        if self.stratum_scores and stratum >= 0:
            facts[f"sex: {self.strata[stratum]}"] = (start, None, self.stratum_scores[stratum])
        for column in self.facts.demographic_flags(records, row).indices + len(self.facts.coded):
            facts[names[column]] = (start, None, scores[column])
        columns = self.facts.columns(records)
        for day, code in zip(days, events.code[first:stop], strict=True):
            if columns[code] >= 0:
                facts.setdefault(names[columns[code]], (day, events.codes[code], scores[columns[code]]))
        schema = {"fact": pl.String, "day": pl.Int64, "code": pl.String, "partial_score": pl.Float64}
        return pl.DataFrame([(fact, *rest) for fact, rest in facts.items()], schema, orient="row")


def _log_ratios_with_half_counts(in_cases: Array, in_controls: Array, cases: Array, controls: Array) -> Array:
    """A fact that training never saw says nothing, though the two halves of a count would make it seem to."""
    ratios = (in_cases + 0.5) / (cases + 1) / ((in_controls + 0.5) / (controls + 1))
    return np.log(ratios) * (in_cases + in_controls > 0)


@jit
def _follow(histories: _Histories, scoring: _Scoring, thresholds: Array) -> tuple[Array, Array, Array]:
    last = scoring.initial.copy()
    highest = scoring.initial.copy()
    crossing = np.full(len(last), -1, np.int64)
    counted_for = np.full(scoring.partial_scores.shape[1], -1, np.int64)
    for row in range(len(last)):
        best = -np.inf
        today = 0.0
        stop = histories.stop[row]
        for event in range(histories.first[row], stop):
            fact = histories.fact_of_code[histories.code[event]]
            if fact >= 0 and counted_for[fact] != row:
                counted_for[fact] = row
                today += scoring.partial_scores[scoring.stratum[row], fact]
            # A day's events have no order, so the score is read only at the day's end.
            if event + 1 == stop or histories.patient_day[event + 1] != histories.patient_day[event]:
                last[row] = round(last[row] + today, 9)
                today = 0.0
                best = max(best, last[row])
                highest[row] = best
                if crossing[row] < 0 and best > thresholds[row]:
                    crossing[row] = histories.patient_day[event]
    return last, highest, crossing


class NaiveBayesLearner(Learner):
    name = "naive_bayes"
    description = (
        "naive Bayes for each sex, in which each fact adds a partial score once: the log of its prevalence in cases "
        "over that in controls"
    )
    stored_classes = (NaiveBayes, Facts)
    takes_every_row = True

    def check(self, rules: ModelRules, study: Study) -> None:
        """Refuse any features but the history, and any selection from other models."""
        if rules.features != [HISTORY] or rules.select_from:
            raise InputError(f"naive_bayes takes the features ['{HISTORY}'], and no others.")

    def blocks(self, rules: ModelRules) -> list[str]:
        return []  # it reads the events themselves

    def train(self, task: Task) -> Trained:
        """Count facts in at most one row with the outcome and one without for each patient."""
        records = task.records
        sample = task.sample
        counted = _one_of_each_patient(sample.rows, sample.labels, task.study.training.seed)
        rows = sample.rows[counted]
        labels = sample.labels[counted]
        facts = Facts.of(records, rows, task.rules, task.study.features)
        flags = facts.flags(records, rows)
        strata = facts.strata(records, rows)

        def fit(chosen: Array) -> NaiveBayes:
            return NaiveBayes.fit(
                facts,
                flags[chosen],
                strata.filter(chosen),
                labels[chosen],
                uses_highest=task.horizon is None,
                shrinks=task.study.training.shrink_scores,
            )

        offset = float(logit(sample.labels.mean()))
        # A rare code's partial score remembers its patients, so thresholds and calibration need out-of-fold scores.
        fold_predictors: dict[int, Predictor] = {}
        out_of_fold = np.empty(len(sample.rows))
        for fold in np.unique(sample.folds).tolist() if task.cross_validate else ():
            fold_predictors[fold] = model = fit(sample.folds[counted] != fold)
            is_in = sample.folds == fold
            out_of_fold[is_in] = model.log_odds(records, sample.rows[is_in]) + offset
        return Trained(
            fit(np.ones(len(rows), np.bool_)),
            offset,
            len(rows),
            int(labels.sum()),
            out_of_fold=out_of_fold if task.cross_validate else None,
            fold_predictors=fold_predictors,
        )


def _one_of_each_patient(rows: Rows, labels: Array, seed: int) -> Array:
    """One row with the outcome and one without, at random. Further rows would count the same facts as new evidence."""
    shuffled = np.random.default_rng(seed).permutation(len(rows))
    patient_and_label = 2 * rows.patient + labels
    _, first_of_each = np.unique(patient_and_label[shuffled], return_index=True)
    return np.sort(shuffled[first_of_each])
