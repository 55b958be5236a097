import random

import pytest
from seqeval.metrics import f1_score, precision_score, recall_score
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.mention import LabelledNote, Mention
from stressorkit.stats.span_scores import evaluate_mentions


def note(index, *spans, weight=1.0):
    mentions = [Mention(start, end, "") for start, end in spans]
    return LabelledNote(str(index), "x" * 30, mentions, weight=weight, categories=("stressor",))


@pytest.mark.parametrize("seed", range(5))
def test_exact_scores_equal_seqevals(write, seed):
    rng = random.Random(seed)
    true = [rng.choices(["O", "B-X", "I-X"], k=8) for _ in range(40)]
    found = [[rng.choice([tag] * 4 + ["O", "B-X"]) for tag in tags] for tags in true]
    sides = [
        read_corpus([write("a.conll", "\n\n".join("\n".join(f"w {tag}" for tag in tags) for tags in side))])
        for side in (true, found)
    ]
    result = evaluate_mentions(sides[0], [one.mentions for one in sides[1]])
    for metric, oracle in {"precision": precision_score, "recall": recall_score, "f1": f1_score}.items():
        assert result.score(metric, match="exact") == pytest.approx(oracle(true, found))


def test_inexact_precision_counts_found_spans_and_recall_true_ones():
    result = evaluate_mentions([note(0, (0, 10), (20, 22))], [note(0, (0, 2), (5, 12), (14, 20)).mentions])
    assert (result.score("precision"), result.score("recall")) == pytest.approx((2 / 3, 1 / 2))
    assert sorted(result.errors["error"]) == ["boundary", "false alarm", "missed"]


def test_note_level_figures_are_weighted():
    rng = random.Random(0)
    true, found = ([rng.random() < 0.5 for _ in range(60)] for _ in range(2))
    weights = [2.0 if flagged else 30.0 for flagged in found]
    notes = [note(index, *[(0, 1)] * has, weight=weights[index]) for index, has in enumerate(true)]
    result = evaluate_mentions(notes, [note(0, *[(0, 1)] * flagged).mentions for flagged in found])
    oracles = {"ppv": metrics.precision_score, "sensitivity": metrics.recall_score, "kappa": metrics.cohen_kappa_score}
    for metric, oracle in oracles.items():
        assert result.score(metric, match="positive") == pytest.approx(oracle(true, found, sample_weight=weights))


def test_sensitivity_allows_for_misses_among_the_many_unflagged_notes():
    """500 of 10,000 notes are flagged, and 50 of each kind are reviewed. Some 125 misses could easily go unseen."""
    notes = [note(index, *[(0, 1)] * (index < 50), weight=10 if index < 50 else 190) for index in range(100)]
    scores = evaluate_mentions(notes, [one.mentions for one in notes]).scores.filter(match="positive")
    lows = dict(scores["metric", "ci_low"].rows())
    assert (lows["sensitivity"] < 0.7, lows["ppv"] > 0.9, lows["f1"] < 0.9, lows["kappa"]) == (True, True, True, None)


def test_false_alarms_count_in_a_category_that_the_reviewer_emptied():
    true = LabelledNote("1", "x" * 9, [Mention(0, 2, "", "stressor", "Abuse")])
    assert evaluate_mentions([true], [[Mention(4, 6, "", "suicide")]]).score("precision", "suicide") == 0


def test_a_small_flawless_sample_does_not_claim_certainty():
    notes = [note(index, (0, 1)) for index in range(10)]
    row = evaluate_mentions(notes, [one.mentions for one in notes]).scores.filter(metric="ppv")
    assert row["ci_low"].item() == pytest.approx(proportion_confint(10, 10, method="wilson")[0])
