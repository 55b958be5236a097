import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from dcurves import dca
from scipy.special import logit
from sklearn import metrics
from statsmodels.nonparametric.smoothers_lowess import lowess

import stressorkit
from stressorkit.stats.intervals import resampled_counts
from stressorkit.stats.risk_metrics import bootstrap_metrics, cutoff_at
from stressorkit.stats.score_groups import Scored


def random_scores(seed, size=3000, places=2):
    rng = np.random.default_rng(seed)
    score = rng.beta(1, 6, size).round(places).clip(0.01)
    return Scored(rng.random(size) < score**0.8, score, rng.integers(0, 500, size))


@pytest.mark.parametrize("seed", range(4))
def test_every_replicate_equals_scikit_learn(seed):
    scored = random_scores(seed, places=seed + 1)
    ours = bootstrap_metrics(scored, thresholds=[0.2], replicates=3, seed=7)
    patients, patient_of = np.unique(scored.patient, return_inverse=True)
    for replicate, drawn in enumerate([np.ones(len(patients)), *resampled_counts(len(patients), 3, 7)]):
        weight, y, p = drawn[patient_of], scored.outcome, scored.score
        expected = {
            ("auroc", None): metrics.roc_auc_score(y, p, sample_weight=weight),
            ("auprc", None): metrics.average_precision_score(y, p, sample_weight=weight),
            ("sensitivity", 0.2): metrics.recall_score(y, p >= 0.2, sample_weight=weight),
            ("ppv", 0.2): metrics.precision_score(y, p >= 0.2, sample_weight=weight),
            ("number_needed_to_screen", 0.2): 1 / metrics.precision_score(y, p >= 0.2, sample_weight=weight),
            ("alerts_per_1000", 0.2): 1000 * np.average(p >= 0.2, weights=weight),
            ("observed_over_expected", None): weight @ y / (weight @ p),
        }
        assert {key: ours[key][replicate] for key in expected} == pytest.approx(expected)


def test_the_calibration_slope_and_its_error_equal_statsmodels():
    scored = random_scores(0, places=6)
    design = sm.add_constant(logit(scored.score))
    oracle = sm.Logit(scored.outcome, design).fit(disp=0, cov_type="cluster", cov_kwds={"groups": scored.patient})
    slopes = bootstrap_metrics(scored)["calibration_slope", None]
    assert slopes[0] == pytest.approx(oracle.params[1])
    assert slopes[1:].std() == pytest.approx(oracle.bse[1], rel=0.08)


def test_with_a_row_per_patient_z_is_spiegelhalters_own():
    y, p = random_scores(0).outcome, random_scores(0).score
    ours = bootstrap_metrics(Scored(y, p, np.arange(len(y))), replicates=0)["spiegelhalter_z", None][0]
    assert ours == pytest.approx((y - p) @ (1 - 2 * p) / np.sqrt((1 - 2 * p) ** 2 @ (p * (1 - p))))


def test_z_rarely_rejects_a_calibrated_model_whose_patients_have_many_rows():
    rng = np.random.default_rng(0)
    rejections = []
    for _ in range(200):
        risk = rng.beta(1, 12, 500)
        patient = np.repeat(np.arange(500), rng.integers(1, 15, 500))
        scored = Scored((rng.random(500) < risk)[patient], risk[patient], patient)
        rejections.append(abs(bootstrap_metrics(scored, replicates=0)["spiegelhalter_z", None][0]) > 1.96)
    assert 0.02 < np.mean(rejections) < 0.09


def test_net_benefit_equals_dcurves():
    scored, thresholds = random_scores(0), [0.05, 0.2, 0.5]
    theirs = dca(pd.DataFrame({"y": scored.outcome, "p": scored.score}), "y", ["p"], thresholds=np.array(thresholds))
    ours = bootstrap_metrics(scored, thresholds=thresholds, replicates=0)
    assert [ours["net_benefit", at][0] for at in thresholds] == pytest.approx(
        theirs.query("model == 'p'")["net_benefit"].tolist()
    )


def test_treating_all_equals_the_published_table(cli, tmp_path):
    pl.DataFrame({"OUTCOME": np.arange(149_738) < 393, "Score": 0.003}).write_csv(tmp_path / "s.csv", separator=";")
    thresholds = [part for at in (150, 200, 300, 400, 500) for part in ("--threshold", at / 100_000)]
    rows = cli("risk", "evaluate", tmp_path / "s.csv", *thresholds).rows()
    values = [row["value"] for row in rows if row["metric"] == "standardized_net_benefit_all"]
    assert values == pytest.approx([0.429, 0.238, -0.143, -0.526, -0.910], abs=0.002)


def test_the_calibration_index_is_close_to_statsmodels_loess():
    scored = random_scores(0, places=6)
    smoothed = lowess(scored.outcome.astype(float), scored.score, frac=0.75, it=0, return_sorted=False)
    ours = bootstrap_metrics(scored, replicates=0)["ici", None][0]
    assert ours == pytest.approx(np.abs(smoothed - scored.score).mean(), rel=0.01)


def test_a_cutoff_keeps_its_specificity_even_among_ties():
    scored = random_scores(1)
    false_rates, true_rates, _ = metrics.roc_curve(scored.outcome, scored.score, drop_intermediate=False)
    cutoff = cutoff_at(0.95, scored.score[~scored.outcome])
    assert (scored.score[scored.outcome] >= cutoff).mean() == pytest.approx(true_rates[false_rates <= 0.05].max())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1,0.5\n2,0.1", "row 3: the outcome"),
        ("1,0.5\n0,", "the score is not"),
        ("0,0.5", "both kinds"),
    ],
)
def test_unusable_scores(write, content, message):
    with pytest.raises(stressorkit.InputError, match=message):
        stressorkit.risk_evaluate(write("s.csv", f"outcome,score\n{content}\n"))
