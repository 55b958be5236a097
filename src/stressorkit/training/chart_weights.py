"""Fit the weights with which charts are weighed: ``python -m stressorkit.training.chart_weights``.

They are fitted on ``corpora/charts/fitting``, which the bundled model was not trained on, so they learn its errors.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import minimize
from scipy.special import expit

from stressorkit.annotator import load
from stressorkit.compiled import Array
from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.formats.migrations.format_1 import format_1_schema
from stressorkit.schema import Schema
from stressorkit.timeline import features
from stressorkit.timeline.context import with_earlier_reports
from stressorkit.timeline.logistic import WEIGHTS_FILE, Logistic, Weights
from stressorkit.timeline.timeline import WITHOUT_DETAILS, Timeline, credibility
from stressorkit.timeline.topics import ATTEMPT, IDEATION, YES, Kind
from stressorkit.timeline.weighing import evidence_so_far
from stressorkit.training.labelled_charts import LabelledCharts

_PENALTY = 1.0  # on each weight's squared distance from its expected value
_MERGED_CHARTS = 150
_WEIGHT_OF_MERGED = 0.15  # they use the same few statements many times


def fit_logistic(model: Logistic, rows: pl.DataFrame) -> dict[str, float]:
    """Penalised maximum likelihood of ``is_true``, with each weight kept to its known direction."""
    values = rows.with_columns(**model.columns()).select(list(model.features)).to_numpy().astype(float)
    outcomes = rows["is_true"].to_numpy().astype(float)
    counts = rows["weight"].to_numpy() if "weight" in rows.columns else np.ones(len(rows))
    expected = np.array([feature.expected for feature in model.features.values()])
    penalties = np.array([_PENALTY * (name != "intercept") for name in model.features])

    def loss_and_gradient(weights: Array) -> tuple[float, Array]:
        log_odds = values @ weights
        loss = counts @ (np.logaddexp(0, log_odds) - outcomes * log_odds) + penalties @ (weights - expected) ** 2 / 2
        return loss, values.T @ (counts * (expit(log_odds) - outcomes)) + penalties * (weights - expected)

    bounds = [feature.effect.value for feature in model.features.values()]
    fitted = minimize(loss_and_gradient, expected, jac=True, bounds=bounds, method="L-BFGS-B", tol=1e-12)
    return dict(zip(model.features, (fitted.x.round(3) + 0.0).tolist(), strict=True))


def _fit_by_kind(models: Mapping[Kind, Logistic], rows: pl.DataFrame) -> Iterator[tuple[str, dict[str, float]]]:
    for name, model in {model.name: model for model in models.values()}.items():
        kinds = [kind.value for kind, candidate in models.items() if candidate is model]
        yield name, fit_logistic(model, rows.filter(pl.col("kind").is_in(kinds)).drop_nulls("is_true"))


def fit_weights(charts: LabelledCharts, found: AnnotatedNotes, schema: Schema) -> Weights:
    """Each stage learns from the output of the one before."""
    timeline = Timeline.unweighed([found], schema)
    asked = [topic.name for topic in timeline.topics if topic.is_answer]
    statements = _judged(timeline, charts).filter(pl.col("topic").is_in(asked))
    # A sentence that is copied a hundred times teaches no more than one that is not.
    statements = statements.with_columns(weight=1 / pl.len().over("patient", "topic", "wording"))
    weights = dict(_fit_by_kind(features.CREDIBILITY, statements))

    credible = with_earlier_reports(statements.with_columns(credibility=credibility(weights)))
    note_answer = pl.when(topic=IDEATION).then("note_ideation").when(topic=ATTEMPT).then("new_attempt")
    is_present = (note_answer == YES) & ~pl.col("is_labelled_past")
    weights |= _fit_by_kind(features.PRESENCE, credible.with_columns(is_true=is_present))

    own = _chart_rows(charts, found, schema, weights).with_columns(weight=1.0)
    long_charts, long_found = charts.merged(found, _MERGED_CHARTS)
    merged = _chart_rows(long_charts, long_found, schema, weights).with_columns(weight=_WEIGHT_OF_MERGED)
    rows = pl.concat([own, merged.filter(topic=ATTEMPT)])
    weights |= _fit_by_kind(features.CHART, rows.filter(pl.col("best") > 0))
    return weights | {features.SILENCE.name: fit_logistic(features.SILENCE, own.filter(best=0))}


def _judged(timeline: Timeline, charts: LabelledCharts) -> pl.DataFrame:
    """The affirmations, with whether a label of their topic stands near each, and their note's answers."""
    statements = timeline.affirmations.join(timeline.notes.select("note", "note_id"), on="note").with_row_index("row")
    labels = charts.affirming_labels(timeline.topics)
    pairs = statements.select("row", "note_id", "start", topic=pl.col("topic").cast(pl.String)).join(
        labels, on=["note_id", "topic"], suffix="_of_label"
    )
    # Two labellers draw the borders of one statement differently.
    distance = pl.max_horizontal(pl.col("start_of_label") - pl.col("start"), pl.col("start") - pl.col("end"))
    nearest = pairs.filter(distance < 50).sort(distance).unique("row", keep="first")
    answers = charts.note_answers.select("note_id", "new_attempt", note_ideation=IDEATION)
    is_screen_borne_out = pl.col("is_screen") & (pl.col("note_ideation") == YES)
    return (
        statements.join(nearest.select("row", "is_labelled_past"), on="row", how="left", maintain_order="left")
        .join(answers, on="note_id", how="left", maintain_order="left")
        .with_columns(is_true=pl.col("is_labelled_past").is_not_null() | is_screen_borne_out.fill_null(False))
        .with_columns(pl.col("is_labelled_past").fill_null(False))
        .drop("row")
    )


def _chart_rows(charts: LabelledCharts, found: AnnotatedNotes, schema: Schema, weights: Weights) -> pl.DataFrame:
    """Each chart's evidence on each question that its reviewer answered."""
    timeline = Timeline.unweighed([found], schema, alone=charts.is_merged)
    credible = timeline.affirmations.with_columns(credibility=credibility(weights))
    evidence = evidence_so_far(replace(timeline, affirmations=credible)).unique(["patient", "topic"], keep="last")
    ids = timeline.notes.select("patient", "patient_id").unique()
    evidence = evidence.join(ids, on="patient").drop("kind").with_columns(pl.col("topic").cast(pl.String))
    truths = charts.truths(timeline.topics).filter(pl.col("kind") != Kind.FIREARM)
    rows = truths.join(evidence, on=["patient_id", "topic"], how="left")
    return rows.with_columns(pl.col("best", "support", "doubts").fill_null(0), pl.col("is_denied").fill_null(False))


def fit_bundled_weights() -> dict[str, Weights]:
    """For each tier of the bundled model, and for mentions without details."""
    charts = LabelledCharts.bundled("fitting")
    weights = {}
    for annotator in (load(), load(fast=True)):
        found = charts.annotated(annotator)
        weights[annotator.tier] = fit_weights(charts, found, annotator.schema)
    bare = found.mentions.drop(*annotator.schema.extra_columns, "assertion_score").filter(pl.col("category") != "means")
    found = AnnotatedNotes(found.notes, bare, found.screens.clear())
    return weights | {WITHOUT_DETAILS: fit_weights(charts, found, format_1_schema())}


if __name__ == "__main__":
    Path(features.__file__).with_name(WEIGHTS_FILE).write_text(
        json.dumps(fit_bundled_weights(), indent=1) + "\n", encoding="utf-8"
    )
