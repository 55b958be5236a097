import numpy as np
import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from tests.risk.pages import words_of


def figure(result, metric):
    return result.metrics.filter(metric=metric).row(0, named=True)


@pytest.fixture(scope="module")
def control(simulated, study_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("control") / "model"
    stressorkit.risk_fit(simulated["signal"] / "data", folder, study=study_file("visit"), models="control")
    return folder


@pytest.fixture(scope="module")
def elsewhere(tmp_path_factory):
    """Two hospitals with a quarter of the outcomes."""
    folders = [tmp_path_factory.mktemp("elsewhere") / "data" for _ in range(2)]
    for seed, folder in enumerate(folders, 1):
        stressorkit.risk_simulate(folder, patients=12_000, seed=seed, rate=0.5, notes=False)
    return folders


def test_a_model_overestimates_elsewhere_until_it_is_recalibrated(control, elsewhere, tmp_path):
    before = stressorkit.risk_validate(elsewhere[0], tmp_path / "updated", model=control, recalibrate=True)
    assert figure(before, "observed_over_expected")["ci_high"] < 0.5
    assert figure(before, "auroc")["ci_low"] > 0.55
    assert not any("fitted on" in remark for remark in before.remarks)
    assert "The updated model" in words_of(tmp_path / "updated/report.html")

    after = stressorkit.risk_validate(elsewhere[1], tmp_path / "again", model=tmp_path / "updated")
    assert 0.8 < figure(after, "observed_over_expected")["value"] < 1.25
    assert figure(after, "specificity")["value"] == pytest.approx(0.95, abs=0.015)
    with pytest.raises(InputError, match="that the model learned from"):
        stressorkit.risk_validate(elsewhere[0], tmp_path / "same", model=tmp_path / "updated")


def test_on_its_own_data_a_model_is_judged_on_its_test_set_alone(control, simulated, tmp_path):
    result = stressorkit.risk_validate(simulated["signal"] / "data", tmp_path / "out", model=control)
    assert pl.read_parquet(tmp_path / "out/scores.parquet").equals(pl.read_parquet(control / "scores.parquet"))
    assert "The rows that it learned from are left out" in result.remarks[0]


def test_later_years(cli, control, simulated, tmp_path):
    data = simulated["signal"] / "data"
    assert cli("risk", "validate", data, "--model", control, "--since", "2020-01-01", "-o", tmp_path / "out").code == 0
    assert pl.read_parquet(tmp_path / "out/scores.parquet")["date"].dt.year().unique().to_list() == [2020]


def test_a_lifetime_model_never_meets_its_training_patients(fit, model_of, simulated, elsewhere, tmp_path):
    same = stressorkit.risk_validate(simulated["signal"] / "data", tmp_path / "same", model=model_of("lifetime"))
    trained = fit("lifetime").design.splits[None].parts["Training"].patient
    assert not np.intersect1d(same.results.evaluations[0].rows.patient, trained).size
    other = stressorkit.risk_validate(elsewhere[0], tmp_path / "other", model=model_of("lifetime"), since="2016-01-01")
    assert figure(other, "auroc")["ci_low"] > 0.55
    assert str(pl.read_parquet(tmp_path / "other/scores.parquet")["date"].min()) >= "2015-12-31"


def test_a_fitted_model_is_never_replaced(control, model_of, elsewhere):
    for folder in (control, model_of("lifetime")):
        with pytest.raises(InputError, match="Choose another"):
            stressorkit.risk_validate(elsewhere[0], folder, model=control, recalibrate=True)


def test_a_site_with_fewer_years_does_not_make_a_lifetime_model_look_miscalibrated(study_file, tmp_path):
    for seed in (1, 2):
        options = {"patients": 40_000, "seed": seed, "rate": 0.3, "rare_codes": 0, "notes": False}
        stressorkit.risk_simulate(tmp_path / str(seed), **options)
    stressorkit.risk_fit(tmp_path / "1", tmp_path / "model", study=study_file("lifetime"), models="naive_bayes")
    result = stressorkit.risk_validate(
        tmp_path / "2", tmp_path / "out", model=tmp_path / "model", complete_through="2015-01-01"
    )
    assert 0.75 < figure(result, "observed_over_expected")["value"] < 1.35  # though it has under half of the years
    assert "scaled" in result.remarks[0]
