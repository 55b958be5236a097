import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier

import stressorkit
from stressorkit import InputError
from stressorkit.reports.risk.content import Findings
from stressorkit.risk.models import fitting, learners
from stressorkit.stats.risk_metrics import estimate

SMALLER = {
    "visit": [("[30, 90, 365]", "[90]"), ("components = 100", "components = 20")],
    "discharge": [("topics = 150", "topics = 10"), ("folds = 10", "folds = 3")],
    "lifetime": [],
}


@pytest.fixture(scope="module")
def fit(simulated, study_file):
    done = {}

    def fit(name, kind="signal"):
        folder = simulated[kind]
        if (name, kind) not in done:
            study = study_file(name, *SMALLER[name])
            done[name, kind] = stressorkit.risk_fit(
                folder / "data", folder / name, study=study, notes=folder / "run", suppress=11
            )
        return done[name, kind]

    return fit


def aurocs(result):
    return {one.model.name: one.metrics["auroc", None] for one in result.findings.tested if one.is_own_horizon}


def test_notes_beat_the_control_and_timing_beats_totals(fit):
    auroc = aurocs(fit("visit"))
    for better, worse in (("forest_totals", "control"), ("forest_windows", "forest_totals")):
        assert estimate(auroc[better] - auroc[worse])[1] > 0
    cuis, importances = fit("visit").findings.trainer.cui_importances[90]
    assert cuis[importances.mean(axis=0).argmax()] == "cui/C0424000"


@pytest.mark.parametrize(("name", "model"), [("discharge", "combined"), ("lifetime", "naive_bayes")])
def test_the_planted_signal_is_found(fit, name, model):
    assert estimate(aurocs(fit(name))[model])[1] > 0.5


@pytest.mark.parametrize("name", SMALLER)
def test_without_signal_no_model_beats_chance(fit, name):
    for values in aurocs(fit(name, "noise")).values():
        assert values[0] - 0.5 < 3 * values[1:].std()  # three errors, as a dozen models are tested


def test_the_last_score_would_tell_cases_by_the_length_of_their_record(fit):
    findings = fit("lifetime", "noise").findings
    tested = findings.tested[0]
    last = tested.model.predictor.follow(findings.trainer.records, tested.rows)[0]
    assert last[tested.scored.outcome].mean() > last[~tested.scored.outcome].mean() + 1


def test_the_stack_is_no_worse_than_its_learners_and_shap_adds_up(fit):
    trainer = fit("discharge").findings.trainer
    for model in trainer.models[1:]:
        held = trainer.held_out[model.name, 365]
        losses = [fitting.log_loss(column, held.sample.labels) for column in held.per_learner.T]
        assert fitting.log_loss(held.per_learner @ model.predictor.weights, held.sample.labels) <= min(losses)
    explanation = trainer.explanations["combined", 365]
    predictions = trainer.models[-1].predictor.predict_columns(explanation.features)
    np.testing.assert_allclose(explanation.base + explanation.values.sum(axis=1), predictions, atol=1e-6)
    leading = " ".join(explanation.main_predictors(0.9))
    assert all(planted in leading for planted in ("liens", "hopeless", "sex"))


@pytest.mark.parametrize("name", SMALLER)
def test_a_saved_model_reproduces_the_test_scores(fit, simulated, name):
    folder, _ = simulated["signal"], fit(name)
    again = stressorkit.risk_score(folder / "data", model=folder / name, notes=folder / "run")
    stored = pl.read_parquet(folder / name / "scores.parquet")
    both = stored.join(again, on=["model", "patient_id", "date"])
    assert len(both) == len(stored)
    np.testing.assert_allclose(both["score"], both["score_right"], rtol=1e-4)
    assert "not a medical device" in (folder / name / "report.html").read_text("utf-8")


def test_evaluating_the_stored_scores_gives_the_stored_metrics(fit, simulated):
    stored, again = (
        fit("visit").metrics,
        stressorkit.risk_evaluate(simulated["signal"] / "visit/scores.parquet", bootstraps=200),
    )
    np.testing.assert_allclose(again["value", "ci_low", "ci_high"], stored["value", "ci_low", "ci_high"])


def test_scores_as_of_a_day_and_a_patients_page(cli, fit, simulated, tmp_path):
    folder, _ = simulated["signal"], fit("lifetime")
    scores = stressorkit.risk_score(folder / "data", model=folder / "lifetime", as_of="2015-06-30")
    assert (scores["date"].cast(pl.String).unique().to_list(), scores["patient_id"].n_unique() * 5) == (
        ["2015-06-30"],
        len(scores),
    )
    patient = scores["patient_id"][0]
    cli(
        "risk",
        "score",
        folder / "data",
        "--model",
        folder / "lifetime",
        "--patient",
        patient,
        "-o",
        tmp_path / "p.html",
    )
    assert "What drives it" in (tmp_path / "p.html").read_text("utf-8")


def test_a_mixed_study_with_tuning_and_a_cui_export(simulated, study_file, tmp_path, monkeypatch):
    monkeypatch.setattr(fitting, "_DOUBLINGS", (16, 32))
    own = '[models.own]\nlearner = "super_learner"\nfeatures = ["topics", "totals"]\n'
    own += "[training]\nrows = 600\nfolds = 3\n[report]"
    study = study_file("visit", *SMALLER["visit"], ("[report]", own), ("periods = 21", "topics = 4"))
    stressorkit.export(simulated["signal"] / "run", tmp_path / "cuis.csv", to="cuis")
    options = {"study": study, "notes": tmp_path / "cuis.csv", "models": ["own"], "tune": True}
    result = stressorkit.risk_fit(simulated["signal"] / "data", tmp_path / "model", **options)
    assert estimate(aurocs(result)["own"])[1] > 0.5
    assert result.findings.trainer.held_out["own", 90].size in (12, 16, 20, 24, 32, 40, 48)


def test_without_notes_the_other_models_run(simulated, study_file, tmp_path):
    data = shutil.copytree(simulated["signal"] / "data", tmp_path / "data", ignore=shutil.ignore_patterns("note.*"))
    result = stressorkit.risk_fit(data, tmp_path / "model", study=study_file("visit", *SMALLER["visit"]))
    assert list(aurocs(result)) == ["control"]
    assert "the data lacks notes" in (tmp_path / "model/report.html").read_text("utf-8")
    (tmp_path / "model/arrays.npz").write_bytes(b"")
    with pytest.raises(InputError, match="damaged"):
        stressorkit.risk_score(data, model=tmp_path / "model")


def test_the_stored_forest_predicts_as_scikit_learns():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(500, 9)).astype("f4")
    labels = features[:, 0] + rng.normal(size=500) > 0
    oracle = RandomForestClassifier(100, min_samples_leaf=5, max_samples=0.5, random_state=1).fit(features, labels)
    np.testing.assert_allclose(
        learners.fit_forest(features, labels, 5, 1).predict(features), oracle.predict_proba(features)[:, 1]
    )


def test_one_small_count_takes_another_with_it():
    findings = Findings(None, {}, [], None, {}, suppress=11)
    assert findings.hidden_rows([[500], [3], [40], [0]]).tolist() == [False, True, True, False]
