"""Judging the fitted models on the test rows."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.risk.fitted import Fitted, FittedModel
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.split import Split
from stressorkit.risk.study import Study
from stressorkit.risk.training import Trainer
from stressorkit.stats.risk_metrics import Metric, Scored, bootstrap_metrics, cutoff_at


@dataclass(frozen=True)
class Tested:
    """One model at one horizon."""

    model: FittedModel
    horizon: int | None
    rows: Rows
    log_odds: Array
    scored: Scored
    cutoffs: dict[float, float]  # for each specificity
    metrics: dict[Metric, Array]

    @property
    def is_own_horizon(self) -> bool:
        """Whether the scores are probabilities for this horizon, and not just a ranking."""
        return self.horizon == self.model.horizon


def assess(fitted: Fitted, trainer: Trainer, splits: dict[int | None, Split], *, show_counts: bool) -> list[Tested]:
    study, cohort = trainer.study, trainer.cohort
    tested: list[Tested] = []
    for trained_at, split in splits.items():
        trainer.progress("Testing the models", len(tested), len(study.horizons) * len(fitted.models) // len(splits))
        rows, models = split.test, [model for model in fitted.models if model.horizon == trained_at]
        scores = fitted.log_odds(trainer.records, rows, models)
        for horizon in (horizon for horizon in study.horizons if study.trained_at(horizon) == trained_at):
            labels, is_own = cohort.labels(rows, horizon), horizon == trained_at
            for model, log_odds in zip(models, scores, strict=True):
                scored = Scored(labels, model.probabilities(log_odds, study), rows.patient)
                controls = scored.score[~labels]
                if horizon is None:  # an alarm needs its threshold beforehand
                    held = trainer.held_out[model.name, None]
                    controls = model.probabilities(held.log_odds[~held.sample.labels], study)
                cutoffs = {level: cutoff_at(level, controls) for level in study.report.specificities}
                metrics = bootstrap_metrics(
                    scored,
                    cutoffs=list(cutoffs.values()),
                    thresholds=study.report.thresholds if is_own else (),
                    calibration=is_own,
                    replicates=study.report.bootstraps,
                    seed=study.training.seed,
                )
                if (cases := len(np.unique(rows.patient[labels]))) < study.training.least_outcomes:
                    metrics = {metric: np.full_like(values, np.nan) for metric, values in metrics.items()}
                    remark = f"Too few test patients have the outcome within {horizon} days to judge a model"
                    trainer.remarks += [f"{remark}: {cases}." if show_counts else f"{remark}."] * (model is models[0])
                tested.append(Tested(model, horizon, rows, log_odds, scored, cutoffs, metrics))
    return tested


def score_rows(records: Records, rows: Rows, model: str, horizon: int | None, scores: Array) -> pl.DataFrame:
    return pl.DataFrame({"patient_id": records.column("patient_id", rows), "date": rows.day, "score": scores}).select(
        pl.lit(model).alias("model"),
        pl.lit(horizon, pl.Int64).alias("horizon_days"),
        "patient_id",
        pl.col("date").cast(pl.Int32).cast(pl.Date),
        "score",
    )


def true_risks(hazards: pl.DataFrame, records: Records, rows: Rows, horizon: int | None, study: Study) -> Array:
    """From the simulator's hazards: each row's chance of an outcome within the horizon, or else within the record."""
    rate = pl.sum_horizontal(["attempt", "death"] if study.outcome.event == "either" else [study.outcome.event])
    window = (
        (rows.start, np.full(len(rows), np.iinfo(np.int32).max)) if horizon is None else (rows.day, rows.day + horizon)
    )
    wanted = pl.LazyFrame({"patient_id": records.column("patient_id", rows), "after": window[0], "until": window[1]})
    days = (pl.min_horizontal("to_day", "until") - pl.max_horizontal(pl.col("from_day") - 1, "after")).clip(0)
    joined = wanted.with_row_index().join(hazards.lazy(), on="patient_id", how="left")
    summed = joined.group_by("index").agg(total=(rate * days).sum()).sort("index").collect(engine="streaming")
    return -np.expm1(-summed["total"].to_numpy())
