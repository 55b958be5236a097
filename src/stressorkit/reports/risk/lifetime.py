"""What only a running score has: alarms, years of warning, and its course."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from matplotlib.figure import Figure

from stressorkit.compiled import Array
from stressorkit.reports.figures import BLUE, ORANGE, new_figure, tidy
from stressorkit.reports.numbers import decimal
from stressorkit.reports.risk.content import HIDDEN, Plot, Report, Section, Table
from stressorkit.reports.risk.odds_ratios import odds_ratios_section
from stressorkit.risk.assessment import Evaluation
from stressorkit.risk.features.block import LEAST_PATIENTS
from stressorkit.risk.models.naive_bayes import NaiveBayes
from stressorkit.risk.records import DAYS_PER_YEAR, LATEST, Rows
from stressorkit.risk.split import is_for_development, is_held_out_at_random
from stressorkit.risk.training import Training
from stressorkit.stats.risk_metrics import cutoff_at

_YEARS = 10
_MOST_FOLLOWED = 50_000
_ROUNDING = 1e-7  # a score at a threshold, but for this, has not passed it


def lifetime_sections(report: Report) -> Iterator[Section]:
    """For the first naive Bayes model of a study of patients."""
    results = report.results
    for evaluation in results.evaluations:
        model = evaluation.model.predictor
        if evaluation.horizon is None and isinstance(model, NaiveBayes):
            if results.training:
                yield _alarms(report, results.training, evaluation, model)
                yield odds_ratios_section(report, model)
            caption = f"The mean running score of '{evaluation.model.name}' in {report.judged_set}."
            yield Section("Mean score over time", [Plot("running-score", caption, _courses(report, evaluation, model))])
            return


def _alarms(report: Report, training: Training, evaluation: Evaluation, model: NaiveBayes) -> Section:
    results = report.results
    records = results.records
    cohort = results.design.cohort
    is_held_out = is_held_out_at_random(records, results.study)[cohort.rows.patient]
    tested = cohort.rows[is_held_out & ~is_for_development(records, results.study)[cohort.rows.patient]]
    controls = cohort.rows[~is_held_out & ~cohort.labels(cohort.rows, None)]
    highest = _unbiased_scores(report, training, evaluation, model, controls)
    strata = model.facts.strata(records, tested)
    strata_of_controls = model.facts.strata(records, controls)

    text = (
        f"Here '{evaluation.model.name}' runs over the whole record of every patient in the test half, as it would in "
        "a clinic. Each sex has its own threshold, from the highest scores that its training controls ever reach. The "
        "alarm is a patient's first crossing of it, and the warning is the time from then to the outcome."
    )
    section = Section("Alarms and years of warning", [text])
    for level in evaluation.cutoffs:
        thresholds = np.full(len(tested), np.inf)
        for name in model.strata:
            if len(own := highest[(strata_of_controls == name).to_numpy()]):
                thresholds[(strata == name).to_numpy()] = cutoff_at(level, own) + _ROUNDING
        lines = list(_alarm_lines(report, tested, model.follow(records, tested, thresholds).crossing_day))
        headings = ("", "Sensitivity", "Specificity", "PPV", "Mean years of warning")
        section.items.append(Table(f"Aiming at {level:.0%} specificity", headings, lines))
    return section


def _unbiased_scores(
    report: Report, training: Training, evaluation: Evaluation, model: NaiveBayes, rows: Rows
) -> Array:
    """Of training patients, each by a model that did not see them where there is one."""
    records = report.results.records
    sample = training.held_out[evaluation.model.key].sample
    fold_of_patient = np.full(len(records.patients), -1)
    fold_of_patient[sample.rows.patient] = sample.folds
    scores = model.log_odds(records, rows)
    for fold, predictor in training.trained[evaluation.model.key].fold_predictors.items():
        assert isinstance(predictor, NaiveBayes)
        is_in = fold_of_patient[rows.patient] == fold
        scores[is_in] = predictor.log_odds(records, rows[is_in])
    return scores


def _alarm_lines(report: Report, rows: Rows, alarm_day: Array) -> Iterator[list[str]]:
    is_case = report.results.design.cohort.labels(rows, None)
    is_flagged = alarm_day != LATEST
    warning = (rows.day + 1 - alarm_day) / DAYS_PER_YEAR
    groups = {"All": {"patients": np.ones(len(rows), np.bool_)}, **report.demographics.of(rows)}
    for name, levels in groups.items():
        counts = [
            np.bincount(2 * is_case[is_in] + is_flagged[is_in], minlength=4).tolist() for is_in in levels.values()
        ]
        for (level, is_in), own, is_hidden in zip(levels.items(), counts, report.hidden_rows(counts), strict=True):
            quiet, false, missed, caught = own
            years = warning[is_in & is_case & is_flagged].sum()
            ratios = ((caught, caught + missed), (quiet, quiet + false), (caught, caught + false), (years, caught))
            figures = (HIDDEN if is_hidden else decimal(part / whole if whole else None) for part, whole in ratios)
            yield [f"{name}: {level}", *figures]


def _courses(report: Report, evaluation: Evaluation, model: NaiveBayes) -> Figure:
    figure = new_figure(10, 3.4)
    forwards, backwards = figure.subplots(1, 2, sharey=True)
    years = np.arange(0, _YEARS + 0.5, 0.5)

    def mean_scores(rows: Rows, origin: Array, direction: int) -> Iterator[float]:
        for year in years:
            days = origin + direction * round(year * DAYS_PER_YEAR)
            observed = replace(rows, day=days)[(days >= rows.start) & (days <= rows.day)]
            is_enough = len(observed) >= max(LEAST_PATIENTS, report.suppress)
            yield model.follow(report.results.records, observed).last.mean() if is_enough else np.nan

    for label, colour, chosen in (
        ("Cases", ORANGE, evaluation.scored.outcome),
        ("Controls", BLUE, ~evaluation.scored.outcome),
    ):
        rows = evaluation.rows[chosen]
        rows = rows[:: math.ceil(len(rows) / _MOST_FOLLOWED)]
        forwards.plot(years, list(mean_scores(rows, rows.start, 1)), color=colour, label=label)
        backwards.plot(years, list(mean_scores(rows, rows.day, -1)), color=colour)
    forwards.set(xlabel="Years since the first visit", ylabel="Mean running score")
    end = "index date" if report.results.study.is_matched else "last record"
    backwards.set_xlabel(f"Years before the outcome, or the {end}")
    backwards.invert_xaxis()
    forwards.legend(frameon=False)
    for axes in (forwards, backwards):
        tidy(axes)
    return figure
