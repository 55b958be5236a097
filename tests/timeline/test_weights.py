import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import stressorkit
from stressorkit.timeline.logistic import INTERCEPT, Logistic, bundled_weights, either, lowers
from stressorkit.timeline.running import OF_CHART, running_max, running_sum
from stressorkit.training.chart_weights import fit_bundled_weights, fit_logistic
from stressorkit.training.labelled_charts import LabelledCharts


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, 300))
    return pl.DataFrame({"a": a, "b": b, "is_true": rng.logistic(size=300) < a + b - 1})


def test_fitting_agrees_with_scikit_learn(rows):
    model = Logistic("m", {**INTERCEPT, "a": either(pl.col("a")), "b": either(pl.col("b"))})
    theirs = LogisticRegression(C=1, tol=1e-8).fit(rows["a", "b"].to_numpy(), rows["is_true"])
    ours = rows.select(model.probability({"m": fit_logistic(model, rows)})).to_series()
    assert ours.to_numpy() == pytest.approx(theirs.predict_proba(rows["a", "b"].to_numpy())[:, 1], abs=1e-3)


def test_a_weight_keeps_its_direction(rows):
    assert fit_logistic(Logistic("m", {**INTERCEPT, "a": lowers(pl.col("a"))}), rows)["a"] == 0


def test_the_bundled_weights_are_current():
    """Processors round int8 products differently, which moves a few mentions and so the weights."""
    for reading, models in fit_bundled_weights().items():
        for name, weights in models.items():
            stored = bundled_weights()[reading][name]
            assert stored == pytest.approx(weights, abs=0.4), "Run: python -m stressorkit.training.chart_weights"


def test_the_answers_keep_their_accuracy_on_held_out_charts(tmp_path):
    charts = LabelledCharts.bundled("held-out")
    charts.note_table().write_parquet(tmp_path / "notes.parquet")
    charts.patient_answers.write_csv(tmp_path / "answers.csv")
    stressorkit.annotate(tmp_path / "notes.parquet", tmp_path / "run")
    scores = stressorkit.evaluate(tmp_path / "answers.csv", predictions=tmp_path / "run").scores
    for answer in scores.filter(pl.col("answer").is_in(["attempt", "ideation"])).iter_rows(named=True):
        assert answer["ppv"] > 0.9
        assert answer["sensitivity"] > 0.92


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.none() | st.integers(-9, 9)), min_size=1))
def test_running_figures_agree_with_windows(rows):
    table = pl.DataFrame(rows, dict.fromkeys([*OF_CHART, "value"], pl.Int64), orient="row").sort(OF_CHART)
    value = pl.col("value")
    ours = table.select(sum=running_sum(value), max=running_max(value))
    assert ours.equals(
        table.select(sum=value.fill_null(0).cum_sum().over(OF_CHART), max=value.cum_max().forward_fill().over(OF_CHART))
    )
