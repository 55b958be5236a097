import zipfile
from datetime import date

import duckdb
import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.formats import runs

NOTES = [
    {"patient_id": "01", "date": "2020-01-01", "text": "Denies suicidal ideation. He is homeless."},
    {"patient_id": "01", "date": "2021-01-01", "text": "Suicide attempt at age 20. PHQ-9 17, item 9 = 2."},
    {"patient_id": "=1+1", "date": "2020-06-01", "text": "Well."},
]


@pytest.fixture
def run(write, tmp_path):
    stressorkit.annotate(write("notes.jsonl", NOTES), tmp_path / "run", fast=True)
    return tmp_path / "run"


def test_a_run_and_its_notes_give_one_table(sample, sample_run, monkeypatch):
    from_notes = stressorkit.phenotype(sample, fast=True).table
    monkeypatch.setattr(runs.run, "_PARTS_AT_ONCE", 1)
    assert stressorkit.phenotype(sample_run).table.equals(from_notes)


@pytest.mark.parametrize(("unit", "key"), [("patient", "patient_id"), ("note", "note_id")])
def test_every_yes_has_evidence_and_nothing_else_has(sample_run, tmp_path, unit, key):
    table = stressorkit.phenotype(sample_run, unit=unit, evidence=tmp_path / "evidence.parquet").table
    affirmed = table.select(pl.col(pl.String)).unpivot(index=key).filter(value="yes")
    evidence = pl.read_parquet(tmp_path / "evidence.parquet").filter(pl.col("answer") != "precipitants")
    assert set(evidence.select(key, "answer").rows()) == set(affirmed.select(key, "variable").rows())
    assert evidence["sentence"].str.contains(evidence["text"], literal=True).all()


def test_an_answer_is_yes_where_its_score_says_so(sample_run):
    table = stressorkit.phenotype(sample_run).table
    for name in ("attempt", "ideation", "self_harm", "family_suicide", "Homeless"):
        is_yes = table[name] == "yes"
        assert is_yes.any()
        assert is_yes.equals(table[f"{name}_score"] >= 0.5) and is_yes.equals(table[f"{name}_first"].is_not_null())


def test_as_of_is_the_same_as_leaving_later_notes_out(sample, sample_run, tmp_path):
    notes = pl.concat(map(pl.read_ndjson, sorted(sample.glob("*.jsonl"))))
    notes.filter(pl.col("date") <= "2022-11-15").write_csv(tmp_path / "early.csv")
    result = stressorkit.phenotype(sample_run, as_of="2022-11-15")
    assert result.table.equals(stressorkit.phenotype(tmp_path / "early.csv", fast=True).table)
    assert "dated after 2022-11-15" in result.remarks[0]


def test_births_and_codes(run, write):
    births = write("births.csv", "Our cohort\nMRN;Date of birth\n01;25.03.1980\n")
    codes = write("codes.csv", "patient_id,code\n01,Z59.02\n=1+1,T14.91XA\n77,R45.851\n")
    result = stressorkit.phenotype(run, patients=births, codes=codes)
    assert result.table["last_attempt"].to_list() == ["2000", None]
    compared = {answer: tuple(counts) for answer, *counts in result.codes.rows()}
    assert [compared[name] for name in ("attempt", "ideation", "Homeless")] == [
        (1, 1, 0, 0),
        (1, 0, 0, 1),
        (0, 0, 1, 1),
    ]


@pytest.mark.parametrize("unit", ["patient", "note", "month"])
def test_a_workbook_explains_every_column_and_holds_no_formula(run, tmp_path, unit):
    table = stressorkit.phenotype(run, tmp_path / "out.xlsx", unit=unit).table
    sheets = pl.read_excel(tmp_path / "out.xlsx", sheet_id=0)
    assert sheets["dictionary"]["column"].to_list() == sheets[f"{unit}s"].columns == table.columns
    assert sheets[f"{unit}s"][:, 0].equals(table[:, 0])
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")


def test_sql_reads_the_columns_by_their_names(run, tmp_path):
    table = stressorkit.phenotype(run, tmp_path / "out.parquet").table
    query = f"select {', '.join(table.columns)} from read_parquet(?) where attempt = 'yes'"
    assert duckdb.execute(query, [str(tmp_path / "out.parquet")]).fetchall() == table.head(1).rows()


def test_notes_without_ids_or_dates_get_what_needs_neither(cli, write):
    result = cli("phenotype", write("bare.jsonl", [{"text": note["text"]} for note in NOTES]), "--fast")
    assert [(row["patient_id"], row["attempt"], row["attempt_first"]) for row in result.rows()] == [
        (None, "unstated", None), (None, "yes", None), (None, "unstated", None),
    ]  # fmt: skip
    assert "No patient id in 3 notes" in result.err and "No date in 3 notes" in result.err


@pytest.mark.parametrize("output", ["out.csv", "out.xlsx", "out.html"])
@pytest.mark.parametrize("text", ["text\n", "text\nWell.\n"])
def test_nothing_to_find(cli, write, tmp_path, text, output):
    assert (
        cli("phenotype", write("a.csv", text), "--fast", "-o", tmp_path / output, "--evidence", tmp_path / "e.csv").code
        == 0
    )
    assert (tmp_path / "e.csv").read_text().count("\n") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"unit": "patients"}, "Did you mean 'patient'"),
        ({"as_of": "01/02/2020"}, "such as 2024-01-31"),
        ({"as_of": date(1999, 1, 1)}, "No note is dated 1999-01-01 or earlier"),
        ({"fast": True}, "already annotated"),
        ({"output": "notes.jsonl"}, "would replace the input"),
        ({"output": "a.csv", "evidence": "a.csv"}, "both name"),
        ({"patients": "codes.csv"}, "no dates of birth"),
        ({"codes": "codes.csv"}, "No patient of the notes"),
        ({"codes": "codes.csv", "as_of": "2020-06-01"}, "needs a 'date' column"),
    ],
)
def test_messages(run, write, monkeypatch, options, message):
    monkeypatch.chdir(write("codes.csv", "patient_id,code\n1,Z59.0\n").parent)
    with pytest.raises(InputError, match=message):
        stressorkit.phenotype(run, **options)
