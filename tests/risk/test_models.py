"""The learners' parts against independent implementations."""

import itertools
import math

import numpy as np
import pytest
from scipy.stats import mannwhitneyu, norm
from sklearn.ensemble import RandomForestClassifier
from sklearn.isotonic import IsotonicRegression

from stressorkit.risk.models import matrix
from stressorkit.risk.models.calibration import Calibration
from stressorkit.risk.models.forest import ForestLearner
from stressorkit.risk.models.learner import Matrix, Task
from stressorkit.risk.models.linear import Linear
from stressorkit.risk.models.screening import Screen
from stressorkit.risk.models.shapley import explain, shapley_values
from stressorkit.risk.models.stacking import stacking_weights
from stressorkit.risk.records import Rows
from stressorkit.risk.sample import Sample
from stressorkit.risk.study_file import study_text
from stressorkit.risk.study_parser import parse_study

STUDY = parse_study(study_text("visit"), "visit")


def matrix_of(features):
    columns = np.arange(features.shape[1])
    return Matrix(features, columns, list(map(str, columns)), ["own"] * len(columns))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_stored_forest_predicts_as_scikit_learns(rng):
    features = rng.normal(size=(500, 9)).astype("f4")
    labels = features[:, 0] + rng.normal(size=500) > 0
    oracle = RandomForestClassifier(100, min_samples_leaf=5, max_depth=14, max_samples=0.5, random_state=0).fit(
        features, labels
    )
    forest = ForestLearner().fit(matrix.Examples(features, labels, None, [], STUDY), 5)
    np.testing.assert_allclose(forest.predict(features), oracle.predict_proba(features)[:, 1])


def test_stacking_recovers_the_mixture_that_made_the_labels(rng):
    predictions = rng.random((40_000, 3))
    labels = rng.random(40_000) < predictions @ [0.7, 0.3, 0]
    assert stacking_weights(predictions, labels) == pytest.approx([0.7, 0.3, 0], abs=0.02)


@pytest.mark.parametrize("best", [3, 20])
def test_tuning_finds_the_size_that_predicts_best(rng, best):
    class Blurred(matrix.SingleLearner):
        name = "blurred"

        def fit(self, examples, size):
            return Linear(np.array([1, 3 * np.log(size / best)]), 0)

    features = rng.normal(size=(3000, 2))
    rows = Rows(*[np.arange(3000)] * 3)
    sample = Sample.draw(rows, features[:, 0] > 1, STUDY.training)
    values = matrix_of(features)
    task = Task(STUDY, STUDY.models["control"], 30, None, sample, values, cross_validate=False, tune=True)
    assert Blurred().train(task).size == best


def test_screening_is_the_mann_whitney_test_of_each_fold(rng):
    features = rng.poisson(2, (600, 1)).astype(float)
    labels = rng.random(600) < features[:, 0] / 8
    tests = [mannwhitneyu(features[labels, 0], features[~labels, 0], use_continuity=False, alternative="greater")]
    # Two copies of the same rows are two folds that agree.
    screen = Screen(matrix_of(np.tile(features, (2, 1))), np.arange(1), np.tile(labels, 2), np.repeat([0, 1], 600))
    assert screen.z_scores() == pytest.approx([norm.isf(tests[0].pvalue) * 2**0.5])


def test_screening_passes_signal_of_either_sign_and_little_noise(rng):
    features = rng.normal(size=(2000, 300))
    labels = features[:, 0] - features[:, 1] + rng.normal(size=2000) > 1
    passing = Screen(matrix_of(features), np.arange(300), labels, np.arange(2000) % 5).passing()
    assert passing[:2].tolist() == [0, 1]
    assert len(passing) < 45


def test_isotonic_calibration_equals_scikit_learns(rng):
    scores = rng.normal(size=2000)
    labels = scores + rng.normal(size=2000) > 1
    weights = np.where(labels, 1, 7)
    oracle = IsotonicRegression(out_of_bounds="clip").fit(scores, labels, weights)
    new = np.linspace(-5, 5, 200)
    np.testing.assert_allclose(
        Calibration.fit(scores, labels, weights).apply(new, "isotonic"), oracle.predict(new), atol=1e-12
    )


def test_sampled_shapley_values_approach_the_exact_ones(rng):
    def predict(features):
        return features[:, 0] * features[:, 1] + np.maximum(features[:, 2], features[:, 3])

    row = np.array([[2.0, 3, 1, 0]])
    others = rng.integers(0, 3, (5, 4)).astype(float)
    exact = np.zeros(4)
    for order in itertools.permutations(range(4)):
        mixed = others.copy()
        for column in order:
            before = predict(mixed).mean()
            mixed[:, column] = row[0, column]
            exact[column] += (predict(mixed).mean() - before) / math.factorial(4)
    (values,), _ = shapley_values(predict, row, others, np.resize(np.arange(5), (1, 20_000)), np.arange(4), rng)
    assert values == pytest.approx(exact, abs=0.03)


def test_shap_shares_hardly_depend_on_the_seed(rng):
    features = (rng.random((5000, 30)) < 0.15).astype("f4")
    stack = matrix.Stack(np.arange(30), {"own": Linear(2 / np.arange(1, 31), -3)}, np.ones(1))
    values = matrix_of(features)
    shares = [
        explain(stack, values, np.ones(5000, bool), rows=1000, others=10, seed=seed).shares()[0] for seed in range(5)
    ]
    assert np.ptp(shares) < 0.05
