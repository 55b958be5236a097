"""The three studies from end to end, with and without signal."""

import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import stressorkit
from stressorkit import InputError
from stressorkit.risk import runnable
from stressorkit.risk.models import matrix
from stressorkit.risk.models.registry import LEARNERS
from stressorkit.risk.study_file import PRESETS
from stressorkit.stats.risk_metrics import bootstrap_metrics, cutoff_at, estimate


def aurocs(results):
    return {one.model.name: one.metrics["auroc", None] for one in results.evaluations if one.is_own_horizon}


@pytest.fixture
def without_notes(simulated, tmp_path):
    return shutil.copytree(simulated["signal"] / "data", tmp_path / "data", ignore=shutil.ignore_patterns("note.*"))


def test_notes_beat_the_control_and_timing_beats_totals(fit):
    auroc = aurocs(fit("visit"))
    for better, worse in (("forest_totals", "control"), ("forest_windows", "forest_totals")):
        assert estimate(auroc[better] - auroc[worse])[1] > 0
    importances = fit("visit").training.cui_importances[90]
    assert importances.cuis[importances.replicates.mean(axis=0).argmax()] == "cui/C0424000"


@pytest.mark.parametrize(("name", "model"), [("discharge", "combined"), ("lifetime", "naive_bayes")])
def test_the_planted_signal_is_found(fit, name, model):
    assert estimate(aurocs(fit(name))[model])[1] > 0.55


@pytest.mark.parametrize("name", PRESETS)
def test_without_signal_no_model_leaves_chance_in_the_test_or_before_it(fit, name):
    results = fit(name, "noise")
    held_out = [held.ranking(200)["auroc", None] for held in results.training.held_out.values()]
    for values in (*aurocs(results).values(), *held_out):
        assert abs(values[0] - 0.5) < 3 * values[1:].std()  # three errors, as dozens of figures are tested


def test_shap_adds_up_and_finds_what_was_planted(fit):
    results = fit("discharge")
    explanation = results.training.explanations["combined", 365]
    predictions = results.fitted.models[-1].predictor.predict_columns(explanation.features)
    np.testing.assert_allclose(explanation.bases + explanation.values.sum(axis=1), predictions, atol=1e-6)
    leading = " ".join(explanation.main_predictors(0.9))
    assert all(planted in leading for planted in ("liens", "hopeless", "sex"))


def test_thresholds_and_the_main_model_are_set_before_the_test(fit):
    results = fit("visit")
    auprcs = {}
    for one in results.evaluations:
        held = results.training.held_out[one.model.key]
        risks = one.model.calibrated(held.log_odds, results.study)
        assert one.cutoffs == {0.95: cutoff_at(0.95, risks[~held.sample.labels])}
        auprcs[one.model.name] = bootstrap_metrics(held.scored(risks), replicates=0)["auprc", None][0]
    assert results.fitted.main_model == max(auprcs, key=auprcs.get)


@pytest.mark.parametrize("name", PRESETS)
def test_the_stored_scores_give_the_stored_auroc(model_of, name):
    scores = pl.read_parquet(model_of(name) / "scores.parquet")
    stored = pl.read_csv(model_of(name) / "metrics.csv").filter(metric="auroc").drop_nulls("value")
    for model, horizon, value in stored.select("model", "horizon_days", "value").rows():
        own = scores.filter(pl.col("horizon_days").eq_missing(horizon), model=model)
        assert roc_auc_score(own["outcome"], own["score"]) == pytest.approx(value)


def test_evaluating_the_stored_scores_gives_the_stored_metrics(fit, model_of):
    stored = fit("visit").metrics().filter(pl.col("threshold").is_null())
    again = stressorkit.risk_evaluate(model_of("visit") / "scores.parquet", bootstraps=200)
    figures = ("value", "ci_low", "ci_high")
    np.testing.assert_allclose(again.filter(pl.col("threshold").is_null())[figures], stored[figures], atol=1e-9)


@pytest.mark.parametrize(
    ("name", "learner"),
    [*(("lifetime", learner) for learner in LEARNERS), ("visit", "naive_bayes"), ("discharge", "lstm")],
)
def test_any_learner_runs_in_any_study(simulated, study_file, tmp_path, name, learner):
    if learner == "lstm":
        pytest.importorskip("torch")
    features = {"naive_bayes": '["history"]', "lstm": '["history", "windows"]'}.get(learner, '["history"]')
    text = study_file(name).read_text().split("[models.")[0].replace("[training]\nshrink_scores = true", "")
    text = text.replace("components = 20\n", "").replace("periods = 21\n", "")
    text = text.replace("[features]", "[features]\ncomponents = 3\nperiods = 2\nmost_codes = 30")
    text += f'[models.own]\nlearner = "{learner}"\nfeatures = {features}\n'
    (tmp_path / "study.toml").write_text(f"{text}[training]\nrows = 2000\nfolds = 3\n[report]\nbootstraps = 10")
    folder = simulated["signal"]
    options = {"study": tmp_path / "study.toml", "notes": folder / "run"}
    (evaluation,) = stressorkit.risk_fit(folder / "data", tmp_path / "model", **options).results.of_main_model()
    assert 0.7 < evaluation.metrics["observed_over_expected", None][0] < 1.4
    assert estimate(evaluation.metrics["auroc", None])[2] > 0.5


def test_a_mixed_study_with_tuning_and_a_cui_export(simulated, study_file, tmp_path, monkeypatch):
    monkeypatch.setattr(matrix, "_DOUBLINGS", (16, 32))
    own = '[models.own]\nlearner = "super_learner"\nfeatures = ["topics", "totals"]\n'
    own += "[training]\nrows = 600\nfolds = 3\n[report]"
    study = study_file("visit", ("[report]", own), ("periods = 21", "topics = 4"))
    stressorkit.export(simulated["signal"] / "run", tmp_path / "cuis.csv", to="cuis")
    options = {"study": study, "notes": tmp_path / "cuis.csv", "models": ["own"], "tune": True}
    results = stressorkit.risk_fit(simulated["signal"] / "data", tmp_path / "model", **options).results
    assert estimate(aurocs(results)["own"])[1] > 0.5
    assert results.training.trained["own", 90].size in (12, 16, 20, 24, 32, 40, 48)


def test_without_notes_the_other_models_run(without_notes, study_file, tmp_path):
    result = stressorkit.risk_fit(without_notes, tmp_path / "model", study=study_file("visit"))
    assert list(aurocs(result.results)) == ["control"]
    assert "the data lacks notes" in (tmp_path / "model/report.html").read_text("utf-8")
    (tmp_path / "model/arrays.npz").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        stressorkit.risk_score(without_notes, model=tmp_path / "model")


@pytest.mark.parametrize(("name", "models"), [("visit", ["control", "forest_windows"]), ("discharge", ["notes"])])
def test_a_named_model_that_lacks_its_notes_is_an_error(without_notes, study_file, tmp_path, name, models):
    with pytest.raises(InputError, match=f"'{models[-1]}' cannot run: the data lacks"):
        stressorkit.risk_fit(without_notes, tmp_path / "model", study=study_file(name), models=models)


def test_a_named_model_that_lacks_its_package_is_refused_before_any_reading(tmp_path, monkeypatch):
    monkeypatch.setattr(runnable.importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="'lstm_windows' cannot run: it needs the torch extra"):
        stressorkit.risk_fit(tmp_path / "nothing", tmp_path / "model", models=["control", "lstm_windows"])
