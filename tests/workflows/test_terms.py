"""A site's table of terms, with no training."""

import polars as pl
import pytest
import spacy

import stressorkit
from stressorkit import InputError
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.runs import Run

TERMS = """term,type,category,cui
wildfire,Disaster
couch surfing (friends),homeless,,C0237154
kms,ideation
church choir,Community life,protective
alcohol,Other,exposure
"""


@pytest.fixture
def terms(write):
    return write("terms.csv", TERMS)


@pytest.fixture(params=[True, False], ids=["fast", "default"])
def with_terms(request, terms):
    return stressorkit.load(fast=request.param, terms=terms)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They fled a WILDFIRE.", ("WILDFIRE", "stressor", "Disaster", "positive")),
        ("Texted that she will kms.", ("kms", "suicide", "ideation", "positive")),
        ("Sings in a church-choir.", ("church-choir", "protective", "Community life", "positive")),
        ("Denies alcohol.", ("alcohol", "exposure", "Other", "negated")),
        ("Family history of alcohol abuse in her father.", ("alcohol", "exposure", "Other", "other_person")),
    ],
)
def test_a_term_is_reported_with_its_labels_and_an_assertion(with_terms, text, expected):
    assert [(m.text, m.category, m.type, m.assertion) for m in with_terms(text)] == [expected]


def test_a_term_is_plain_text_and_brings_its_cui(with_terms):
    assert [(m.type, m.cui) for m in with_terms("Is couch surfing (friends) now.")] == [("Homeless", "C0237154")]


def test_terms_leave_other_mentions_as_they_were(annotator, terms, calibration_notes):
    texts = [note.text for note in calibration_notes if "wildfire" not in note.text]
    found = stressorkit.load(fast=annotator.tier == "fast", terms=terms).pipe(texts)
    assert [[m for m in mentions if m.category != "exposure"] for mentions in found] == list(annotator.pipe(texts))


@pytest.mark.parametrize("fast", [True, False])
def test_no_longer_bundled_phrase_hides_a_term(write, fast):
    annotator = stressorkit.load(fast=fast, terms=write("terms.csv", "term,type\nalcohol,Drinking\njob,Work\n"))
    assert [(m.text, m.type) for m in annotator("Alcohol abuse. He lost his job.")] == [
        ("Alcohol", "Drinking"),
        ("job", "Work"),
    ]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("flood,Disaster\n,Disaster", "line 3: the term is empty"),
        ("flood,Disaster\n\nfire,", "line 4: the type is empty"),
        ("debt,Finanical", "line 2: 'Finanical' is not a known type. Did you mean 'Financial'?"),
        ("debt,Financial,stressors", "line 2: 'stressors' is not a known category"),
        ("kms,ideation,stressor", "line 2: 'ideation' is a type of the category suicide"),
        ("flood,Disaster,,123", "line 2: a CUI is"),
        ("flood,Disaster\nFlood,Trauma", "line 3: the same term has the type Disaster in line 2"),
        ("flood,=cmd()", "line 2: a type must start with a letter"),
        ("", "holds no term"),
    ],
)
def test_a_bad_file_gives_one_error_with_its_line(cli, write, tmp_path, rows, message):
    terms = write("terms.csv", f"term,type,category,cui\n{rows}\n")
    result = cli("annotate", write("note.txt", "Well."), "--fast", "--terms", terms, "-o", tmp_path / "out.csv")
    assert (result.code, result.err.count("\n"), message in result.err) == (2, 1, True), result.err
    assert not (tmp_path / "out.csv").exists()


def test_a_new_type_may_resemble_one_of_ours(write):
    annotator = stressorkit.load(fast=True, terms=write("terms.tsv", "Type\tTerm\nRelocation\trehoused\nWealth\their"))
    assert annotator.schema.types_of("stressor")[-2:] == ["Relocation", "Wealth"]


@pytest.fixture
def run(write, terms, tmp_path):
    texts = ["Fled a wildfire. She is suicidal.", "Drinks alcohol. Sings in a church choir.", "Under a lot of stress."]
    notes = [{"note_id": at, "patient_id": f"p{at}", "date": "2024-01-01", "text": one} for at, one in enumerate(texts)]
    stressorkit.annotate(write("notes.jsonl", notes), tmp_path / "run", fast=True, terms=terms)
    return tmp_path / "run"


def test_a_run_keeps_its_labels_for_the_tables(run, terms, tmp_path):
    terms.unlink()
    patients = pl.read_parquet(*stressorkit.export(run, tmp_path / "patients.parquet", to="patients"))
    counts = patients.select("Disaster_count", "Community life_count", "exposure_Other_count", "Other_count")
    assert counts.rows() == [(1, 0, 0, 0), (0, 1, 1, 0), (0, 0, 0, 1)]
    table = stressorkit.associate(run).table.select("type", "both", "stressor_only")
    assert table[-3:].rows() == [("Disaster", 1, 0), ("Community life", 0, 1), ("exposure_Other", 0, 1)]


@pytest.mark.parametrize(("to", "name"), [("brat", "brat"), ("label-studio", "tasks.json")])
def test_exports_bring_a_new_category_back_without_the_terms(run, tmp_path, to, name):
    stressorkit.export(run, tmp_path / name, to=to)
    read_back, original = (
        [(m.category, m.type.replace("_", " ")) for note in notes for m in note.mentions]
        for notes in (read_corpus([tmp_path / name]), Run.open(run).labelled_notes())
    )
    assert read_back == original


def test_a_run_is_not_resumed_with_other_terms(run, write, tmp_path):
    with pytest.raises(InputError, match="other options: check --terms"):
        stressorkit.annotate(tmp_path / "notes.jsonl", run, fast=True, terms=write("more.csv", "term,type\na,Debt"))


@pytest.mark.parametrize("command", ["annotate", "associate", "evaluate"])
def test_no_output_replaces_the_terms(cli, write, terms, command):
    result = cli(command, write("notes.jsonl", [{"text": "Well.", "mentions": []}]), "--terms", terms, "-o", terms)
    assert (result.code, terms.read_text()) == (2, TERMS)


def test_train_stores_rules_alone_without_a_corpus(cli, write, terms, tmp_path):
    write("lexicons/stressors.tsv", "term\ttype\tcounts\ndeport(ed|ation)\tImmigration\talways\n")
    result = cli("train", "--terms", terms, "--lexicons", tmp_path / "lexicons", "-o", tmp_path / "model")
    assert "New labels: stressor (Immigration, Disaster); protective (Community life)" in result.err
    found = stressorkit.load(tmp_path / "model")("He was deported. Fled a wildfire. Denies alcohol. He is divorced.")
    assert [m.type for m in found] == ["Immigration", "Disaster", "Other", "Emotional"]


def test_train_needs_something_to_learn_from(cli, tmp_path):
    result = cli("train", "-o", tmp_path / "model")
    assert (result.code, "nothing to learn from" in result.err) == (2, True)


def test_spacy_takes_terms(terms):
    nlp = spacy.blank("en")
    nlp.add_pipe("stressorkit", config={"fast": True, "terms": str(terms)})
    doc = nlp("Fled a wildfire.")
    assert [span.label_ for span in doc.spans["stressorkit"]] == ["Disaster"]
