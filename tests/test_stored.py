"""What users stored with a release must open in every later one. The files in stored/ are never regenerated."""

from pathlib import Path

import numpy as np
import polars as pl

import stressorkit

STORED = Path(__file__).parent / "stored/format-1"


def test_a_model_finds_what_it_found():
    found = stressorkit.annotate(STORED / "notes.jsonl", model=STORED / "model").mentions
    stored = pl.read_parquet(STORED / "run/mentions")
    assert found.drop("score").equals(stored.drop("score"))
    np.testing.assert_allclose(found["score"], stored["score"], atol=0.02)


def test_a_run_opens(tmp_path):
    assert len(stressorkit.associate(STORED / "run").table) == 14
    assert len(pl.read_csv(*stressorkit.export(STORED / "run", tmp_path / "patients.csv", to="patients"))) > 1


def test_a_risk_model_scores_as_it_did():
    stored = pl.read_parquet(STORED / "risk-scores.parquet")
    scores = stressorkit.risk_score(STORED / "risk-data", model=STORED / "risk-model", notes=STORED / "risk-run")
    assert scores.drop("score").equals(stored.drop("score"))
    np.testing.assert_allclose(scores["score"], stored["score"], rtol=1e-3)
