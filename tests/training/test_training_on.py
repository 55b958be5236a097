"""Training on from the bundled model: it learns a site's corrections, and keeps what it knew."""

import itertools

import numpy as np
import pytest
from scipy.special import logsumexp
from sklearn.linear_model import LogisticRegression

import stressorkit
from stressorkit.components.crf.decoder import START, log_normalizers
from stressorkit.components.training_on import softmax_change
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.progress import WHOLE_JOB
from stressorkit.training import sources

CORRECTIONS = """=== a false alarm
Legal: on probation, no concerns. Follow up in 2 weeks.
=== a form item
Risk review
{{Suicide attempt|attempt|negated}}: code 2
Sleep: good
=== a miss
He has been {{on the teal list|Homeless}} since the spring.
"""


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """On the whole bundled corpus, as a site would."""
    folder = tmp_path_factory.mktemp("site")
    (folder / "corpus.txt").write_text(CORRECTIONS)
    reports = []
    result = stressorkit.train(
        folder / "corpus.txt", folder / "model", progress=lambda _, done=0, total=None: reports.append((done, total))
    )
    return folder, result, reports


def labels_of(mentions):
    return [(m.start, m.end, m.type, m.assertion) for m in mentions]


def test_each_correction_is_learned(trained, default):
    folder, _, _ = trained
    site = stressorkit.load(folder / "model")
    notes = read_corpus([folder / "corpus.txt"])
    assert [labels_of(site(note.text)) for note in notes] == [labels_of(note.mentions) for note in notes]
    assert all(labels_of(default(note.text)) != labels_of(note.mentions) for note in notes)


def test_other_text_is_read_as_before(trained, annotator):
    folder, _, _ = trained
    site = stressorkit.load(folder / "model", fast=annotator.tier == "fast")
    texts = [note.text for note in sources.bundled_notes("held-out") if len(note.text) < 400]
    pairs = zip(site.pipe(texts), annotator.pipe(texts), strict=True)
    assert sum(labels_of(new) != labels_of(old) for new, old in pairs) <= 1


def test_a_corrected_model_reads_a_note_alike_in_any_batch(trained, calibration_notes):
    folder, _, _ = trained
    texts = [CORRECTIONS, *(note.text for note in calibration_notes[:20])]
    assert list(stressorkit.load(folder / "model").pipe(texts)) == list(map(stressorkit.load(folder / "model"), texts))


def test_the_result_compares_both_models(trained):
    _, result, _ = trained
    row = result.comparison.filter(category="stressor", match="inexact").row(0, named=True)
    assert row["bundled"] < row["new"] == 1


def test_one_bar_runs_through_the_whole_job(trained):
    _, _, reports = trained
    shares = [done / total for done, total in reports if total]
    assert {total for _, total in reports[1:]} == {WHOLE_JOB}
    assert shares == sorted(shares) and shares[-1] > 0.8


def test_with_folds_no_note_is_judged_by_a_model_that_learned_it(cli, small_bundled_corpus, write, tmp_path):
    """Each note has a made-up stressor of its own, which no other note can teach."""
    words = ["zorbix", "quendal", "mipthor", "valkune"]
    corpus = write("site.txt", "".join(f"=== {word}\nLabs: {{{{{word}|Other}}}} 4.\n" for word in words))
    learned, held_out = (cli("train", corpus, *folds, "-o", tmp_path / "model").err for folds in ([], ["--folds", 2]))

    def new_f1(printed):
        return float(next(line for line in printed.split("\n") if "stressor inexact" in line).split()[-2])

    assert "has learned from" in learned and "cross-validated over 2 folds" in held_out
    assert new_f1(held_out) < new_f1(learned) == 1


def test_the_first_tier_learns_a_new_detail_from_one_example_of_each_value(small_bundled_corpus, write, tmp_path):
    notes = [
        "Severe distress over {{divorce|Emotional|severity=high}}.",
        "Mildly bothered by {{debt|Financial|severity=low}}.",
    ]
    notes += ["He was {{evicted|Homeless}}.", "He likes {{rowing|Sport|category=pastime}}."]
    stressorkit.train(write("site.txt", "".join(f"=== {n}\n{note}\n" for n, note in enumerate(notes))), tmp_path / "m")
    found = stressorkit.load(tmp_path / "m", fast=True).pipe(
        ["Severe distress over divorce.", "Mildly bothered by debt."]
    )
    assert [mention.severity for (mention,) in found] == ["high", "low"]


def test_concepts_are_compared_where_the_corpus_labels_them(small_bundled_corpus, write, tmp_path):
    concept = {"start": 11, "end": 21, "category": "concept", "assertion": "negated"}
    corpus = write("site.jsonl", [{"text": "No sign of depression.", "mentions": [concept]}])
    comparison = stressorkit.train(corpus, tmp_path / "model").comparison
    assert comparison.filter(category="concept", match="exact").select("bundled", "new").row(0) == (1, 1)


def test_a_negative_seed_is_refused(write, tmp_path):
    with pytest.raises(stressorkit.InputError, match="seed"):
        stressorkit.train(write("site.txt", CORRECTIONS), tmp_path / "model", seed=-1)


def test_a_new_word_list_has_the_first_tier_fitted_afresh(small_bundled_corpus, fast, write, tmp_path):
    write("own/words/aardvarks.txt", "aardvark\n")
    model = stressorkit.train(output=tmp_path / "model", lexicons=tmp_path / "own").model
    assert len(model.crf.keys) < len(fast.model.crf.keys)
    assert [m.type for m in stressorkit.load(tmp_path / "model")("He is homeless.")] == ["Homeless"]


def test_the_crfs_normalizer_is_the_sum_over_all_paths():
    rng = np.random.default_rng(0)
    scores, transitions = rng.normal(size=(5, 2)), rng.normal(size=(4, 3))
    transitions[START, 0] = 0
    with_outside = np.pad(scores, ((0, 0), (1, 0)))
    of_paths = [
        with_outside[range(5), path].sum() + transitions[(START, *path[:-1]), path].sum()
        for path in itertools.product(range(3), repeat=5)
    ]
    parts = log_normalizers(np.exp(scores), np.exp(transitions), np.array([0, 5]))
    assert parts.sum() == pytest.approx(logsumexp(of_paths))


def test_from_weights_of_zero_the_change_is_scikit_learns_regression():
    rng = np.random.default_rng(0)
    features, labels, importance = rng.normal(size=(200, 5)), rng.integers(0, 3, 200), rng.uniform(1, 3, 200)
    change = softmax_change(features, np.zeros((200, 3)), np.eye(3)[labels], importance, penalty=4)
    expected = LogisticRegression(C=1 / 4, fit_intercept=False, tol=1e-8).fit(features, labels, importance).coef_.T
    np.testing.assert_allclose(change, expected, atol=2e-3)
