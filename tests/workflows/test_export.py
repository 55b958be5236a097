from datetime import date

import polars as pl
import pytest

import stressorkit

NOTES = [
    {
        "note_id": 1,
        "person_id": "01",
        "note_date": "2020-03-01",
        "note_text": "He is homeless. Still homeless. Denies SI.",
    },
    {
        "note_id": 2,
        "person_id": "01",
        "note_date": "2020-01-01",
        "note_text": "Seen for a visit, " * 20 + "he is homeless.",
    },
    {"note_id": 3, "person_id": "02", "note_date": "2020-02-01", "note_text": "Well."},
]


@pytest.fixture
def exported(write, tmp_path):
    stressorkit.annotate(write("NOTE.jsonl", NOTES), tmp_path / "run", fast=True)
    return lambda to: pl.read_parquet(*stressorkit.export(tmp_path / "run", tmp_path / "out.parquet", to=to))


def test_cuis_count_positive_mentions(exported):
    assert exported("cuis").rows() == [
        ("1", "01", date(2020, 3, 1), "C0237154", 2),
        ("2", "01", date(2020, 1, 1), "C0237154", 1),
    ]


def test_every_patient_has_a_row(exported):
    table = exported("patients").select("patient_id", "notes", "ideation_count", "^Homeless.*$")
    assert table.rows() == [("01", 2, 0, 3, date(2020, 1, 1), date(2020, 3, 1)), ("02", 1, 0, 0, None, None)]


def test_note_nlp(exported):
    table = exported("omop")
    assert " ".join(table.columns) == (
        "note_nlp_id note_id section_concept_id snippet offset lexical_variant note_nlp_concept_id "
        "note_nlp_source_concept_id nlp_system nlp_date nlp_datetime term_exists term_temporal term_modifiers"
    )
    assert table.select("note_nlp_id", "note_id", "offset", "term_exists").rows() == [
        (1, 1, "6", "Y"), (2, 1, "22", "Y"), (3, 1, "39", "N"), (4, 2, "366", "Y"),
    ]  # fmt: skip
    assert all(len(snippet) <= 250 and text in snippet for snippet, text in table["snippet", "lexical_variant"].rows())
    assert table["term_modifiers"][2].startswith("Negation=true;Subject=patient;")


def test_brat_never_overwrites_a_reviewers_work(sample_run, write):
    with pytest.raises(stressorkit.InputError, match="not empty"):
        stressorkit.export(sample_run, write("brat/a.ann", "").parent, to="brat")
