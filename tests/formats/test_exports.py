"""Exports as hospitals really make them."""

import shutil
from datetime import date

import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader
from stressorkit.formats.runs import Run
from stressorkit.formats.vocabulary import read_vocabulary


def read(path):
    reader = NoteReader.of(Inputs.find([path], NoteOptions()))
    reader.survey()
    return pl.concat(reader.parts()), reader.account


@pytest.mark.parametrize(
    ("name", "assertions", "left_out"),
    [
        ("epic_versions.csv", ["negated"], 1),
        ("epic_seam.csv", ["positive", "positive"], 0),
        ("trim.csv", ["negated", "positive", "negated"], 0),
        ("html_notes.csv", ["negated", "negated", "positive"], 0),
        ("escapes.csv", ["positive", "negated", "positive"], 0),
        ("fhir_html.ndjson", ["positive", "negated"], 0),
        ("fhir_url.ndjson", ["positive"], 1),
        ("fhir_one_pdf.ndjson", ["positive"], 1),
        ("fh1.ndjson", ["positive"], 0),
        ("fhir_superseded.ndjson", ["negated"], 1),
        ("title.txt", ["positive", "positive"], 0),
        ("table-in-folder", ["positive", "positive"], 0),
        ("ssms_nodate.csv", ["positive"], 1),
        ("wide.csv", ["positive", "positive"], 0),
    ],
)
def test_mentions_and_rows_left_out(faults, fast, name, assertions, left_out):
    notes, account = read(faults / name)
    assert fast.annotate_notes(notes).mentions["assertion"].to_list() == assertions
    assert account.read - account.used == left_out


@pytest.mark.parametrize(
    ("name", "patients"),
    [("fh3.ndjson", 4), ("fhir_subject.ndjson", 7), ("float-ids", 200), ("title.txt", 2), ("ssms_nodate.csv", 2)],
)
def test_patients_are_neither_merged_nor_split(faults, name, patients):
    assert read(faults / name)[0]["patient_id"].n_unique() == patients


@pytest.mark.parametrize(
    ("name", "day"),
    [
        ("fhir_discharge_date.ndjson", date(2023, 3, 20)),
        ("fhir_partial_date.ndjson", date(2023, 3, 20)),
        ("d2.csv", date(1965, 1, 2)),
    ],
)
def test_dates(faults, name, day):
    assert read(faults / name)[0]["date"][0] == day


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("ssms.rpt", "fixed width"),
        ("tsvquote.tsv", "row 2: a quote is stray"),
        ("newl3.csv", "row 3: the patient_id reads like a sentence"),
        ("two.xlsx", "the sheet '2024'"),
        ("patname.csv", "'MRN' and 'Patient'"),
        ("twotext.csv", "'text' and 'note_text'"),
        ("ymd.csv", "the day or the year"),
    ],
)
def test_what_is_ambiguous_is_refused(faults, name, message):
    with pytest.raises(InputError, match=message):
        read(faults / name)


def test_the_command_says_which_columns_it_used(cli, faults):
    told = cli("annotate", faults / "unk-sample.csv", "--fast").err
    assert "unk-sample.csv: note_id, text\n" in told
    assert "notes without a patient (8)" in told


def test_review_shows_the_text_that_offsets_point_into(faults, tmp_path):
    stressorkit.annotate(faults / "html_notes.csv", tmp_path / "run", fast=True)
    *_, note = Run.open(tmp_path / "run").labelled_notes()
    assert note.text == "Denies fever\nHomeless since May"
    assert note.text[note.mentions[0].start :].startswith("Homeless")


def test_our_own_csv_reads_back_like_our_parquet(faults, tmp_path):
    scores = []
    for name in ("found.csv", "found.parquet"):
        stressorkit.annotate(faults / "apostrophe/n.csv", tmp_path / name, fast=True)
        scores.append(stressorkit.evaluate(faults / "apostrophe/c.jsonl", predictions=tmp_path / name).scores)
    assert scores[0].equals(scores[1])


def test_strata_differ_in_more_than_letter_case(faults, sample_run, tmp_path):
    patients = pl.read_csv(faults / "sexcase.csv")
    strata = stressorkit.associate(sample_run, patients=faults / "sexcase.csv", by="sex").table["stratum"]
    assert {name for name in strata if not name.startswith("(")} == {"Male", "Female"}
    patients.with_columns(sex=pl.col("sex").str.replace("(?i)^male", "NA")).write_csv(tmp_path / "a.csv")
    assert "NA" in stressorkit.associate(sample_run, patients=tmp_path / "a.csv", by="sex").table["stratum"]


def test_suppression_names_no_small_stratum(cli, faults, sample_run):
    result = cli("associate", sample_run, "--patients", faults / "rare.csv", "--by", "gender", "--suppress", "11")
    assert result.code == 0
    assert "Transgender" not in result.out + result.err


def test_label_studio_writes_a_line_break_as_two_characters(faults):
    (note,) = read_corpus([faults / "ls_linebreak.json"])
    assert note.mentions[0].text == "lost her\njob"


def test_a_preferred_name_goes_before_another_concepts_synonym(write):
    def row(cui, flags):
        status, string_type, is_preferred = flags.split()
        return f"{cui}|ENG|{status}|L1|{string_type}|S1|{is_preferred}|A1||||MSH|PT|1|Insomnia|0|N||\n"

    assert read_vocabulary(write("MRCONSO.RRF", row("C1", "S PF Y") + row("C2", "P PF Y")))[1] == ["C2", "C1"]


def test_a_frame_keeps_columns(fast):
    frame = pl.DataFrame({"note_id": [1, 2], "text": ["Well.", "He is homeless."], "ward": ["A", "B"]})
    assert fast.annotate(frame, keep=["ward"])["ward"].to_list() == ["B"]


def test_a_folder_is_read_once_and_without_our_outputs(write, tmp_path):
    folder = write("notes/a.txt", "He is homeless.").parent
    (folder / "loop").symlink_to(folder)
    stressorkit.annotate(folder, tmp_path / "run", fast=True)
    stressorkit.export(tmp_path / "run", folder / "brat", to="brat")
    stressorkit.phenotype(tmp_path / "run", folder / "answers.csv", evidence=folder / "why.csv")
    assert read(folder)[0]["note_id"].to_list() == ["a"]


@pytest.mark.parametrize(
    "command",
    [
        "evaluate {0} -o {0}/c.jsonl",
        "associate {0} -o {0}/n.csv",
        "annotate {0} -o {0}/patients.csv",
        "associate {0}/n.csv --ignore {0}/o.csv -o {0}/o.csv",
    ],
)
def test_no_output_replaces_an_input(cli, faults, tmp_path, command):
    folder = shutil.copytree(faults / "apostrophe", tmp_path / "in")
    shutil.copy(faults / "rare.csv", folder / "patients.csv")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    result = cli(*(word.format(folder) for word in command.split()))
    assert (result.code, "would replace" in result.err) == (2, True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_outputs_are_no_more_readable_than_their_inputs(write, tmp_path):
    notes = write("notes/a.txt", "He is homeless.")
    notes.chmod(0o600)
    for name in ("found.csv", "run"):
        stressorkit.annotate(notes.parent, tmp_path / name, fast=True)
    stressorkit.review(tmp_path / "run", tmp_path / "page.html")
    for name in ("found.csv", "run", "run/mentions/part-000000.parquet", "page.html"):
        assert (tmp_path / name).stat().st_mode & 0o077 == 0


def test_a_brat_corpus_of_another_field_may_nest_its_spans(write):
    write("brat/a.txt", "The p53 promoter binds north and south arms.")
    lines = ["T1\tProtein 4 7\tp53", "T2\tEntity 4 16\tp53 promoter", "T3\tBinding 17 22\tbinds"]
    lines += ["T4\tEntity 23 28;39 43\tnorth arms", "E1\tBinding:T3 Theme:T1", "M1\tNegation E1", "A1\tPlural T4"]
    (note,) = read_corpus([write("brat/a.ann", "\n".join([*lines, "*\tEquiv T1 T2"])).parent])
    assert [mention.text for mention in note.mentions] == ["p53 promoter", "binds", "north and south arms"]
    assert note.mentions[2].details == {"plural": "yes"}
