"""What users stored with a release must open in every later one. The files in stored/ are never regenerated."""

import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stressorkit
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.model import Model

STORED = Path(__file__).parent / "stored/format-1"
FORMAT_2 = STORED.with_name("format-2")
MODELS = [
    ("model", "run/mentions"),
    ("encoder-model", "encoder-mentions.parquet"),
    ("../format-2/model", "../format-2/run/mentions"),  # with a scout, and a site's corrections
]


def assert_finds(model, stored_mentions):
    found = stressorkit.annotate(STORED / "notes.jsonl", model=model).mentions
    stored = pl.read_parquet(STORED / stored_mentions)
    assert found.drop("score", "assertion_score").equals(stored.drop("score", "assertion_score", strict=False))
    np.testing.assert_allclose(found["score"], stored["score"], atol=0.02)


@pytest.mark.parametrize(("model", "mentions"), MODELS)
def test_a_model_finds_what_it_found(model, mentions):
    assert_finds(STORED / model, mentions)


@pytest.mark.parametrize(("model", "mentions"), MODELS)
def test_a_model_loses_nothing_when_saved_over_itself_in_the_current_format(model, mentions, tmp_path):
    folder = shutil.copytree(STORED / model, tmp_path / "model")
    Model.load(folder).save(folder)
    assert_finds(folder, mentions)


def test_a_model_with_an_encoder_takes_a_fifteenth_type(write):
    annotator = stressorkit.load(STORED / "encoder-model", terms=write("terms.csv", "term,type\nwildfire,Disaster"))
    assert annotator.tier == "default"
    assert [m.type for m in annotator("Fled a wildfire. She is divorced.")] == ["Disaster", "Emotional"]


def test_a_run_opens(tmp_path):
    with pytest.raises(stressorkit.InputError, match="read no screens"):
        stressorkit.export(STORED / "run", tmp_path / "screens.csv", to="screens")
    phenotypes = stressorkit.phenotype(STORED / "run")
    assert "yes" in phenotypes.table["ideation"] and phenotypes.table["methods"].is_null().all()
    assert "no details" in phenotypes.remarks[0]
    assert len(stressorkit.associate(STORED / "run").table) == 14
    assert len(pl.read_csv(*stressorkit.export(STORED / "run", tmp_path / "patients.csv", to="patients"))) > 1


def test_a_run_is_reviewed_and_exported_with_its_notes(tmp_path):
    run = shutil.copytree(STORED / "run", tmp_path / "run")
    record = json.loads((run / "run.json").read_text())
    record["inputs"][0]["path"] = str((STORED / "notes.jsonl").resolve())  # a run names its notes by their full path
    (run / "run.json").write_text(json.dumps(record))
    assert stressorkit.review(run, tmp_path / "page.html") == 30
    stressorkit.export(run, tmp_path / "brat", to="brat")
    assert stressorkit.evaluate(tmp_path / "brat", predictions=run).score("f1", match="exact") == 1


@pytest.mark.parametrize("folder", [STORED, STORED.with_name("format-3")], ids=lambda folder: folder.name)
def test_a_risk_model_scores_as_it_did(folder):
    stored = pl.read_parquet(folder / "risk-scores.parquet")
    scores = stressorkit.risk_score(STORED / "risk-data", model=folder / "risk-model", notes=STORED / "risk-run")
    assert scores.drop("score").equals(stored.drop("score"))
    np.testing.assert_allclose(scores["score"], stored["score"], rtol=1e-3)


def test_a_risk_model_is_validated_and_recalibrated_and_never_trusted_to_know_its_patients(tmp_path):
    model = STORED / "risk-model"
    for seed in (1, 2):
        stressorkit.risk_simulate(tmp_path / "data", patients=2000, seed=seed, rate=5, rare_codes=0)
        result = stressorkit.risk_validate(tmp_path / "data", tmp_path / str(seed), model=model, recalibrate=True)
        assert "cannot tell whether it learned from these rows" in result.remarks[0]
        model = tmp_path / str(seed)


def test_a_saved_review_is_scored_in_the_categories_that_its_page_showed(write):
    mention = {"start": 6, "end": 14, "category": "stressor", "type": "Homeless", "assertion": "positive"}
    mention |= {"temporality": "current", "text": "homeless"}
    note = {"note_id": "a", "patient_id": None, "text": "He is homeless. Has guns.", "mentions": [mention]}
    scores = stressorkit.evaluate(write("page-corpus.jsonl", [note | {"weight": 2.5, "done": True}])).scores
    assert set(scores["category"]) == {"stressor", "suicide"}
    assert scores.filter(category="stressor", match="exact")["value"].to_list() == [1, 1, 1]


def test_two_files_from_one_review_page_are_weighted_together_and_train(tmp_path):
    files = sorted((STORED / "review").iterdir())
    assert sorted(note.weight for note in read_corpus(files)) == pytest.approx([1] * 2 + [28 / 9] * 9)
    assert stressorkit.evaluate(files, fast=True).note_count == 11
    assert stressorkit.train(files, tmp_path / "model", from_scratch=True).own_notes == 11


def test_a_run_of_format_2_opens_with_its_details_and_screens(tmp_path):
    phenotypes = stressorkit.phenotype(FORMAT_2 / "run")
    assert (len(phenotypes.table), phenotypes.table["notes"].sum()) == (20, 30)
    assert not any("no details" in remark for remark in phenotypes.remarks)
    assert "loinc" in pl.read_csv(*stressorkit.export(FORMAT_2 / "run", tmp_path / "screens.csv", to="screens")).columns


def test_notes_that_were_saved_with_their_strata_are_weighted_by_them():
    saved = FORMAT_2 / "review/notes-corpus.jsonl"
    assert sorted(note.weight for note in read_corpus([saved])) == pytest.approx([11 / 3] * 3 + [19 / 3] * 3)
    assert stressorkit.evaluate(saved, predictions=FORMAT_2 / "run").errors.is_empty()


def test_saved_answers_about_patients_are_scored():
    result = stressorkit.evaluate(FORMAT_2 / "review/charts-answers.jsonl", predictions=FORMAT_2 / "run")
    attempt = result.scores.filter(answer="attempt").row(0, named=True)
    assert (attempt["n"], attempt["true_positive"] + attempt["false_negative"], result.is_weighted) == (6, 2, True)
