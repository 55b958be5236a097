import random
from dataclasses import replace

import numpy as np
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.components.examples import examples_of
from stressorkit.formats.labels import LabelRegistry
from stressorkit.mention import LabelledNote
from stressorkit.resources import CORPORA, LEXICONS
from stressorkit.settings import FROM_SCRATCH, STAGES
from stressorkit.training import augment, sources
from stressorkit.training.bystanders import with_bystanders
from stressorkit.training.folds import folds_of

TRAINING, TESTING = CORPORA / "training/starter-dictated-1.txt", CORPORA / "calibration/calibration-01.txt"
GENES = ["abc1", "xyz2", "qrs3", "klm4", "tuv5", "def6"]


@pytest.fixture
def genes(write):
    lines = [f"The O\n{gene} B-Gene\ngene O\nis O\n{word} O\n" for gene in GENES for word in ("on", "off", "new")]
    return write("genes.conll", "\n".join(lines))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("change", augment.CHANGES)
def test_augmentation_moves_mentions_with_their_text(training_notes, change):
    notes = training_notes[::50]
    changed = [augment.changed(note, change, random.Random(0)) for note in notes]
    assert [note.text for note in changed] != [note.text for note in notes]
    for before, after in zip(notes, changed, strict=True):
        for old, new in zip(before.mentions, after.mentions, strict=True):
            assert after.text[new.start : new.end] == new.text == new.text.strip()
            assert len(old.text.split()) == len(new.text.split())


def test_a_foreign_corpus_trains_a_span_recognizer(cli, genes, tmp_path):
    result = cli("train", genes, "--from-scratch", "--folds", "2", "-o", tmp_path / "model")
    assert "Chose c2" in result.err
    assert "holds words from your notes" in result.err
    found = stressorkit.load(tmp_path / "model")("The ghi7 gene is old. He is homeless and suicidal.")
    assert [(m.text, m.type, m.assertion) for m in found] == [("ghi7", "Gene", None)]


def test_the_same_seed_gives_the_same_model(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        stressorkit.train(TRAINING, tmp_path / name, from_scratch=True, seed=seed)
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert contents(tmp_path / "a")["crf.npz"] != contents(tmp_path / "c")["crf.npz"]


def test_the_papers_reweighting_is_a_setting(tmp_path):
    plain, scaled = (
        stressorkit.train(TRAINING, tmp_path / "m", from_scratch=True, settings=settings).model.crf
        for settings in (FROM_SCRATCH, replace(FROM_SCRATCH, stages=STAGES, weight=12, scale_features=True))
    )
    assert not np.array_equal(plain.weights, scaled.weights)


def test_folds_keep_a_patient_together():
    notes = [LabelledNote(str(index), str(index), patient_id=f"p{index % 7}") for index in range(40)]
    folds = folds_of(notes, 3, seed=0)
    assert sorted(int(note.note_id) for fold in folds for note in fold.testing) == list(range(40))
    for training, testing in folds:
        assert testing and len(training) + len(testing) == len(notes)
        assert {note.patient_id for note in training}.isdisjoint(note.patient_id for note in testing)


def test_a_model_replaces_only_a_model(genes, write):
    with pytest.raises(InputError, match="holds more than"):
        stressorkit.train(genes, write("mine/thesis.doc", "x").parent, from_scratch=True)


def test_in_an_edited_copy_of_a_lexicon_only_new_lines_are_local(write):
    copy = write("own/stressors.tsv", (LEXICONS / "stressors.tsv").read_text("utf-8") + "code teal\tHomeless\talways\n")
    assert (
        sources.site_rules(copy.parent, None, LabelRegistry())[-1].text.split()
        == "term type counts cui code teal Homeless always".split()
    )


def test_a_sites_lexicons_overrule_both_tiers(small_bundled_corpus, write, tmp_path):
    write("own/stressors.tsv", "term\ttype\tcounts\ncode teal\tHomeless\talways\n")
    write("own/look_alikes.tsv", "term\tcategory\nsuicide squad\tsuicide\nunemployed nephron\tstressor\n")
    corpus = write("site.jsonl", [{"text": "Well today.", "mentions": []}])
    stressorkit.train(corpus, tmp_path / "model", lexicons=tmp_path / "own")
    for fast in (True, False):
        found = stressorkit.load(tmp_path / "model", fast=fast)("He is an unemployed nephron. Remains Code Teal.")
        assert [(m.text, m.type) for m in found] == [("Code Teal", "Homeless")]


def test_fine_tuning_changes_the_encoder_and_keeps_what_it_knew(small_bundled_corpus, default, write, tmp_path):
    pytest.importorskip("transformers")
    corpus = write("site.txt", "=== a\nShe is {{between roofs|Homeless}} again.")
    model = stressorkit.train(corpus, tmp_path / "model", fine_tune=True).model
    assert model.encoder.network.graph != default.model.encoder.network.graph
    found = stressorkit.load(tmp_path / "model")("He is between roofs. Denies suicidal ideation.")
    assert [(m.type, m.assertion) for m in found] == [("Homeless", "positive"), ("ideation", "negated")]


@pytest.mark.parametrize("name", ["vectors.txt", "vectors.bin"])
def test_embedded_vectors_can_be_trained_with(cli, sample, genes, tmp_path, name):
    assert cli("embed", sample, "--dimensions", "8", "-o", tmp_path / name).code == 0
    model = stressorkit.train(genes, tmp_path / "model", vectors=tmp_path / name, from_scratch=True).model
    assert model.vectors.signs.shape[1] == 8
    assert len(model.vectors.keys) > 200


def test_evaluation_refuses_training_notes(cli):
    result = cli("evaluate", TRAINING, "--fast")
    assert (result.code, "was trained on" in result.err) == (2, True)


def test_predictions_score_as_their_model_does(cli, write, tmp_path, calibration_notes):
    notes = write("notes.jsonl", [{"note_id": note.note_id, "text": note.text} for note in calibration_notes])
    direct = stressorkit.evaluate(TESTING, fast=True, errors=tmp_path / "errors.csv")
    for name in ("found.csv", "run"):
        stressorkit.annotate(notes, tmp_path / name, fast=True)
        assert stressorkit.evaluate(TESTING, predictions=tmp_path / name).scores.equals(direct.scores)
    agreement = cli("evaluate", TESTING, "--predictions", TESTING)
    assert {row["value"] for row in agreement.rows()} <= {1.0, None}


def test_the_ablation_has_the_papers_stages_and_the_second_tier(cli):
    rows = cli("evaluate", TESTING, "--ablation", TRAINING).rows()
    assert [row["stage"] for row in rows] == [*STAGES, "second tier"]
    assert rows[0]["inexact_f1"] < rows[1]["inexact_f1"]


def test_joined_passages_keep_their_labels_and_end_in_the_patients_own_statement(language, calibration_notes):
    joined = with_bystanders(list(examples_of(calibration_notes, language)), seed=0)
    assert len(joined) > 20
    for note in joined:
        assert all(note.text[one.start : one.end] == one.text and one.assertion == "positive" for one in note.mentions)
        assert note.mentions[0].category == "stressor" and "suicide" in {one.category for one in note.mentions}
