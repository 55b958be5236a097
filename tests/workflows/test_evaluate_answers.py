import numpy as np
import polars as pl
import pytest
from sklearn.metrics import precision_score, recall_score
from statsmodels.stats.proportion import proportion_confint

import stressorkit
from stressorkit import InputError


@pytest.fixture(scope="module")
def ours(sample_run):
    return stressorkit.phenotype(sample_run).table


@pytest.fixture
def reviewed(ours):
    rng = np.random.default_rng(0)
    truth = (ours["ideation"] == "yes").to_numpy() ^ (rng.random(len(ours)) < 0.2)
    return ours.select("patient_id", ideation=pl.Series(truth), weight=pl.Series(rng.integers(1, 9, len(ours))))


def scores(path, run, **options):
    return stressorkit.evaluate(path, predictions=run, **options).scores


def test_weighted_figures_agree_with_scikit_learn(sample_run, ours, reviewed, tmp_path):
    reviewed.write_csv(tmp_path / "answers.csv")
    row = scores(tmp_path / "answers.csv", sample_run).row(0, named=True)
    true, found, weights = reviewed["ideation"], ours["ideation"] == "yes", reviewed["weight"]
    expected = [
        measure(true, found, pos_label=label, sample_weight=weights)
        for label in (True, False)
        for measure in (precision_score, recall_score)
    ]
    assert [row[name] for name in ("ppv", "sensitivity", "npv", "specificity")] == pytest.approx(expected)
    assert (row["true_positive"], row["false_negative"]) == ((true & found).sum(), (true & ~found).sum())


def test_a_typed_sheet_gives_the_same_and_holds_wilsons_interval(sample_run, reviewed, write, tmp_path):
    reviewed.drop("weight").write_ndjson(tmp_path / "answers.jsonl")
    lines = "".join(f" {patient};{'Y' if yes else 'Unstated'};seen\n\n" for patient, yes, _ in reviewed.rows())
    typed = scores(write("answers.csv", f"Chart review\nMRN;Ideation;Comment\n{lines}p999;;\n"), sample_run)
    assert typed.equals(scores(tmp_path / "answers.jsonl", sample_run))
    row = typed.row(0, named=True)
    low, high = proportion_confint(row["true_positive"], row["true_positive"] + row["false_positive"], method="wilson")
    assert low - 0.03 < row["ppv_ci_low"] <= low + 1e-9 and high - 1e-9 <= row["ppv_ci_high"] < high + 0.03


@pytest.mark.parametrize(("unit", "suffix"), [("patient", "xlsx"), ("note", "csv")])
def test_our_own_table_agrees_with_its_run(sample_run, tmp_path, unit, suffix):
    stressorkit.phenotype(sample_run, tmp_path / f"ours.{suffix}", unit=unit)
    result = stressorkit.evaluate(tmp_path / f"ours.{suffix}", predictions=sample_run)
    assert (result.unit, len(result.errors)) == (unit, 0)
    assert result.scores["accuracy"].drop_nulls().to_list() == [1] * result.scores["accuracy"].count()
    assert len(result.scores) >= 20


def test_strata_add_up(cli, sample, sample_run):
    tables = sample.with_name("sample-tables")
    result = cli(
        "evaluate",
        tables / "answers.csv",
        "--predictions",
        sample_run,
        "--patients",
        tables / "patients.csv",
        "--by",
        "sex",
    )
    counts = {row["stratum"]: row["true_positive"] for row in result.rows() if row["answer"] == "attempt"}
    assert counts["(all)"] == counts["F"] + counts["M"] > 0


def test_flagged_patients_alone_give_no_sensitivity(sample_run, ours, tmp_path):
    ours.filter(attempt="yes").select("patient_id", "attempt").write_csv(tmp_path / "answers.csv")
    result = stressorkit.evaluate(tmp_path / "answers.csv", predictions=sample_run)
    assert result.scores.select("ppv", "sensitivity", "specificity").row(0) == (1, None, None)
    assert "flagged far more or less often" in result.remarks[0]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("patient_id,attempt\np001,perhaps\n", "else than yes or no in row 2"),
        ("patient_id,attempt\np001,yes\np001,no\n", "row 3: its patient_id is repeated"),
        ("patient_id,attempt\n1,yes\n", "leading zeros"),
        ("patient_id,verdict\np001,yes\n", "holds no answer"),
        ("patient_id,new_attempt\np001,yes\n", "no answer about a patient"),
        ("patient_id,methods\np001,pills\n", "poisoning, cutting"),
        ("patient_id,attempt,weight\np001,yes,0\n", "positive number"),
    ],
)
def test_messages(sample_run, write, table, message):
    with pytest.raises(InputError, match=message):
        scores(write("answers.csv", table), sample_run)
