"""``risk score``: its table, and one patient's page."""

from datetime import date, timedelta
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest

import stressorkit
from stressorkit.risk.fitted import FittedStudy
from stressorkit.risk.records import days_of, patients_of, to_date
from tests.risk.pages import interval_of, rows_of, words_of


@pytest.fixture
def score(simulated, model_of):
    def score(name, output=None, **options):
        folder = simulated["signal"]
        return stressorkit.risk_score(folder / "data", output, model=model_of(name), notes=folder / "run", **options)

    return score


@pytest.mark.parametrize("name", ["visit", "discharge"])
def test_a_saved_model_reproduces_the_test_scores(score, model_of, name):
    stored = pl.read_parquet(model_of(name) / "scores.parquet")
    both = stored.join(score(name), on=["model", "patient_id", "date"])
    assert len(both) == len(stored)
    np.testing.assert_allclose(both["score"], both["score_right"], rtol=1e-4)


@pytest.mark.parametrize("outcome", [0, 1])
def test_a_lifetime_score_is_that_of_its_index_date(score, model_of, outcome):
    stored = pl.read_parquet(model_of("lifetime") / "scores.parquet").filter(outcome=outcome)
    stored = stored.filter(patient_id=stored["patient_id"][0])
    again = score("lifetime", as_of=stored["date"][0], patient=stored["patient_id"][0])
    np.testing.assert_allclose(again["score"], stored["score"])


def test_only_recent_stays_are_scored_as_of_a_day(score):
    remarks = []
    dates = score("discharge", as_of="2018-06-30", remark=remarks.append)["date"]
    assert date(2018, 6, 30) - timedelta(365) < dates.min() < dates.max() <= date(2018, 6, 30)
    assert "whose latest stay ended 365 days ago or more" in remarks[-1]


def test_a_risk_never_falls_with_the_horizon(simulated, study_file, tmp_path):
    folder = simulated["noise"] / "data"
    study = study_file("visit", ("[90]", "[80, 90]"))
    stressorkit.risk_fit(folder, tmp_path / "model", study=study, models="control")
    for scores in (
        pl.read_parquet(tmp_path / "model/scores.parquet"),
        stressorkit.risk_score(folder, model=tmp_path / "model"),
    ):
        wide = scores.pivot("horizon_days", index=["patient_id", "date"], values="score").drop_nulls()
        assert (wide["90"] >= wide["80"]).all() and (wide["90"] > wide["80"]).any()


def test_the_command_says_how_much_of_the_vocabulary_is_known(cli, model_of, write, tmp_path):
    write("data/patients.csv", "patient_id,birth_year,sex\n1,1980,F\n")
    codes = ["visit/outpatient", "F32.A", "drug/sertraline", "drug/ours", "drug/ours", "drug/ours"]
    data = write(
        "data/events.csv", "patient_id,date,code\n" + "".join(f"1,2020-01-01,{code}\n" for code in codes)
    ).parent
    result = cli(
        "risk", "score", data, "--model", model_of("lifetime"), "--as-of", "2020-02-01", "-o", tmp_path / "s.csv"
    )
    said = " ".join(result.err.split())
    assert "1 of the data's 1 codes of diagnoses" in said
    assert "1 of the data's 2 codes of drugs, which make up 25%" in said


@pytest.fixture(scope="module")
def thrice(fit):
    """The id of a patient in the cohort with three attempts, and their dates."""
    results = fit("lifetime")
    cohort = results.design.cohort
    outcomes = fit("visit").design.cohort.outcomes.patient_day
    candidates = np.flatnonzero(np.bincount(patients_of(outcomes)) == 3)
    long_records = cohort.rows.patient[cohort.rows.day - cohort.rows.start > 1500]
    living = np.flatnonzero(results.records.patients["death"].is_null())
    patient = int(np.intersect1d(np.intersect1d(candidates, long_records), living)[0])
    days = days_of(outcomes[patients_of(outcomes) == patient])
    return results.records.patients["patient_id"][patient], [str(to_date(day)) for day in days]


@pytest.mark.parametrize("name", ["visit", "lifetime"])
def test_a_page_marks_every_attempt(score, thrice, tmp_path, name):
    score(name, tmp_path / "page.html", patient=thrice[0])
    assert [row[0] for row in rows_of(tmp_path / "page.html") if row[1] == "Attempt"] == thrice[1]


@pytest.mark.parametrize("name", ["visit", "lifetime"])
def test_a_page_scores_once_and_gives_the_scores_of_the_table(score, thrice, tmp_path, name):
    without_page = score(name, patient=thrice[0])
    with patch.object(FittedStudy, "log_odds", autospec=True, side_effect=FittedStudy.log_odds) as log_odds:
        with_page = score(name, tmp_path / "page.html", patient=thrice[0])
    assert log_odds.call_count == 1
    assert with_page.equals(without_page)


def test_a_lifetime_page_says_where_the_model_ends_and_its_drivers_add_up(score, thrice, tmp_path):
    score("lifetime", tmp_path / "page.html", patient=thrice[0])
    words = words_of(tmp_path / "page.html")
    assert f"It says nothing from {thrice[1][0]} on" in words
    assert "not the patient's risk now" in words
    rows = rows_of(tmp_path / "page.html")
    first = rows.index(["Fact", "First recorded", "Partial score"]) + 1
    last = next(at for at, row in enumerate(rows) if row[0] == "Sum")
    assert sum(float(row[2]) for row in rows[first:last]) == pytest.approx(float(rows[last][2]), abs=0.04)


def test_nobody_gets_a_lifetime_score_after_an_attempt(score, thrice, tmp_path):
    assert thrice[0] not in score("lifetime", as_of=thrice[1][1])["patient_id"]
    assert score("lifetime", tmp_path / "page.html", as_of=thrice[1][1], patient=thrice[0]).is_empty()
    assert "The record holds 2 attempts" in words_of(tmp_path / "page.html")


def test_the_drivers_of_a_visit_page_add_up_to_its_figure(score, fit, thrice, tmp_path):
    scores = score("visit", tmp_path / "page.html", patient=thrice[0]).filter(model=fit("visit").fitted.main_model)
    rows = rows_of(tmp_path / "page.html")
    parts = [interval_of(row[1])[0] for row in rows[rows.index(["", "Risk"]) + 1 :] if row[1].endswith(("%", "points"))]
    assert sum(parts[:-1]) == pytest.approx(100 * scores["score"][-1], abs=0.15)
    assert "within 3 days of an outcome" in words_of(tmp_path / "page.html")


@pytest.mark.parametrize(
    ("day", "doubt"), [("2030-01-01", "The data ends on 2020-12-31"), ("2020-12-31", "ended over 90 days")]
)
def test_a_record_that_has_stopped_is_remarked_on(score, day, doubt):
    remarks = []
    score("lifetime", as_of=day, remark=remarks.append)
    assert doubt in remarks[0]
