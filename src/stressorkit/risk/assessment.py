"""Judging fitted models, and the baselines beside them, on rows that they never saw."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.progress import Progress
from stressorkit.risk.baselines import baselines_of
from stressorkit.risk.cohort import Cohort
from stressorkit.risk.fitted import FittedModel, FittedStudy
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.split import Split, judged_rows
from stressorkit.risk.study import Horizon, Study
from stressorkit.stats.risk_metrics import Metrics, bootstrap_metrics, cutoff_at
from stressorkit.stats.score_groups import Scored

POSITIVE = 0.5  # the cutoff of a baseline, whose scores are whole numbers


@dataclass(frozen=True)
class Evaluation:
    """One model at one horizon."""

    model: FittedModel
    horizon: Horizon
    rows: Rows
    log_odds: Array
    scored: Scored
    cutoffs: dict[float, float]  # for each specificity
    metrics: Metrics
    has_enough_cases: bool  # or else the metrics are empty

    @property
    def is_own_horizon(self) -> bool:
        """Whether the scores are probabilities for this horizon, and not just a ranking."""
        return self.horizon == self.model.horizon


@dataclass(frozen=True)
class BaselineEvaluation:
    """How well something that a clinic already knows predicts the outcome at one horizon."""

    name: str
    horizon: Horizon
    scored: Scored
    known_rows: int
    metrics: Metrics


def assess(
    fitted: FittedStudy,
    records: Records,
    cohort: Cohort,
    splits: dict[Horizon, Split],
    study: Study,
    progress: Progress,
) -> list[Evaluation]:
    """Each model at each horizon that it serves."""
    progress("Scoring")
    all_rows = judged_rows(splits)
    log_odds = fitted.log_odds(records, all_rows)
    risks = fitted.risks(log_odds, study)
    tasks = [(at, model) for at in study.horizons for model in fitted.models if model.horizon == study.trained_at(at)]
    evaluations = []
    for done, (horizon, model) in enumerate(tasks):
        progress("Judging the models", done, len(tasks))
        rows = splits[model.horizon].judged
        places = rows.places_in(all_rows)
        scored = Scored(cohort.labels(rows, horizon), risks[model.key][places], rows.patient)
        evaluations.append(evaluate(model, horizon, rows, log_odds[model.key][places], scored, study))
    return evaluations


def evaluate(
    model: FittedModel, horizon: Horizon, rows: Rows, log_odds: Array, scored: Scored, study: Study
) -> Evaluation:
    """With too few cases to judge by, every metric is NaN."""
    report = study.report
    # A model of format 1 has no cutoffs of its own.
    cutoffs = model.cutoffs or [cutoff_at(level, scored.score[~scored.outcome]) for level in report.specificities]
    is_own_horizon = horizon == model.horizon
    metrics = bootstrap_metrics(
        scored,
        cutoffs=cutoffs,
        thresholds=report.thresholds if is_own_horizon else (),
        calibration=is_own_horizon,
        replicates=report.bootstraps,
        seed=study.training.seed,
    )
    has_enough_cases = len(np.unique(rows.patient[scored.outcome])) >= study.training.least_outcomes
    if not has_enough_cases:
        metrics = {metric: np.full_like(values, np.nan) for metric, values in metrics.items()}
    by_level = dict(zip(report.specificities, cutoffs, strict=True))
    return Evaluation(model, horizon, rows, log_odds, scored, by_level, metrics, has_enough_cases)


def assess_baselines(
    records: Records, cohort: Cohort, splits: dict[Horizon, Split], study: Study
) -> list[BaselineEvaluation]:
    """On the same rows and replicates as the models, so that their differences are paired."""
    all_rows = judged_rows(splits)
    baselines = baselines_of(records, all_rows)
    evaluations = []
    for horizon, split in splits.items():
        rows = split.judged
        places = rows.places_in(all_rows)
        labels = cohort.labels(rows, horizon)
        for baseline in baselines:
            if not baseline.scores[places].any():
                continue
            scored = Scored(labels, baseline.scores[places], rows.patient)
            metrics = bootstrap_metrics(
                scored,
                cutoffs=[POSITIVE],
                calibration=False,
                replicates=study.report.bootstraps,
                seed=study.training.seed,
            )
            evaluations.append(
                BaselineEvaluation(baseline.name, horizon, scored, int(baseline.is_known[places].sum()), metrics)
            )
    return evaluations


def score_table(records: Records, rows: Rows, model: str, horizon: Horizon, scores: Array) -> pl.DataFrame:
    """The rows as ``scores.parquet`` has them, but for the outcome."""
    return pl.DataFrame({"patient_id": records.column("patient_id", rows), "date": rows.day, "score": scores}).select(
        pl.lit(model).alias("model"),
        pl.lit(horizon, pl.Int64).alias("horizon_days"),
        "patient_id",
        pl.col("date").cast(pl.Int32).cast(pl.Date),
        "score",
    )
