import base64
import shutil
import subprocess
import sys

import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.formats.runs import Run

HEADER = "note_id,patient_id,date,text\n"
FIRST = ["1,a,2024-01-01,Endorses SI.\n", "2,b,2024-01-02,He is homeless. PHQ-9: 12\n", "3,c,2024-01-03,Well.\n"]
AMENDED = "1,a,2024-01-01,Denies SI. Lost his job. PHQ-9: 3\n"
NEW = "4,a,2024-02-01,She was evicted.\n"


def annotate(notes, run, **options):
    return stressorkit.annotate(notes, run, fast=True, **options)


def rows_of(folders):
    run = Run.open(folders)
    tables = run.notes().collect(), run.mentions().collect(), pl.concat(run.screen_parts())
    texts = sorted((note.note_id, note.text, len(note.mentions)) for note in run.labelled_notes())
    return [table.sort(table.columns).rows() for table in tables], texts


@pytest.fixture
def run(write, tmp_path):
    annotate(write("notes/january.csv", HEADER + "".join(FIRST)).parent, tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def expected(write, tmp_path):
    annotate(write("all.csv", HEADER + "".join([AMENDED, *FIRST[1:], NEW])), tmp_path / "fresh")
    return rows_of(tmp_path / "fresh")


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("notes/february.csv", [AMENDED, NEW]),
        ("notes/february.csv", [AMENDED, *FIRST[1:], NEW]),
        ("notes/january.csv", [AMENDED, *FIRST[1:], NEW]),
        ("elsewhere.csv", [AMENDED, NEW]),
    ],
    ids=["new file", "cumulative file", "same file", "file elsewhere"],
)
def test_an_updated_run_has_the_rows_of_a_fresh_one(write, run, expected, name, rows, monkeypatch):
    path = write(name, HEADER + "".join(rows))
    named = path.parent if "/" in name else path
    annotated = []
    annotate_notes = stressorkit.Annotator.annotate_notes
    monkeypatch.setattr(
        stressorkit.Annotator,
        "annotate_notes",
        lambda self, notes: annotated.extend(notes["note_id"]) or annotate_notes(self, notes),
    )
    for _ in range(2):
        assert annotate(named, run, update=True).note_count == 4
        assert rows_of(run) == expected
    assert annotated == ["1", "4"]


def test_ids_in_exports_outlast_an_update(write, run, tmp_path):
    def exported():
        table = pl.read_parquet(*stressorkit.export(run, tmp_path / "nlp.parquet", to="omop"))
        return dict(table.select("note_nlp_id", "lexical_variant").rows())

    assert exported() == {1: "SI", 2: "homeless"}
    annotate(write("notes/february.csv", HEADER + AMENDED + NEW), run, update=True)
    assert exported() == {2: "homeless", 3: "SI", 4: "Lost his job", 5: "evicted"}


def test_an_old_file_that_changes_does_not_undo_an_amendment(write, run, expected):
    annotate(write("notes/february.csv", HEADER + AMENDED).parent, run, update=True)
    annotate(write("notes/january.csv", HEADER + "".join([*FIRST, NEW])).parent, run, update=True)
    assert rows_of(run) == expected


def test_a_later_fhir_document_withdraws_the_one_that_it_replaces(write, tmp_path):
    def document(note_id, text, **fields):
        content = [{"attachment": {"data": base64.b64encode(text.encode()).decode()}}]
        return {"resourceType": "DocumentReference", "id": note_id, "content": content, **fields}

    folder = write("bulk/1.ndjson", [document("v1", "Endorses SI.")]).parent
    annotate(folder, tmp_path / "run")
    replaces = [{"code": "replaces", "target": {"reference": "DocumentReference/v1"}}]
    write("bulk/2.ndjson", [document("v2", "Denies SI.", relatesTo=replaces)])
    assert annotate(folder, tmp_path / "run", update=True).changes.withdrawn == 1
    annotate(folder, tmp_path / "fresh")
    assert rows_of(tmp_path / "run") == rows_of(tmp_path / "fresh")


@pytest.mark.parametrize(
    ("name", "rows", "message"),
    [
        ("notes/january.csv", [NEW], "3 notes of the run .* are no longer in its input"),
        ("notes/february.csv", ["1,z,2024-02-01,Well.\n"], "of another patient"),
    ],
)
def test_an_update_that_would_lose_notes_is_refused(write, run, name, rows, message):
    before = (run / "run.json").read_bytes()
    with pytest.raises(InputError, match=message):
        annotate(write(name, HEADER + "".join(rows)).parent, run, update=True)
    assert (run / "run.json").read_bytes() == before


KILLED_AT_A_MOVE = """
import os, pathlib, sys, stressorkit
moves = iter(range(int(sys.argv[3])))
replace = pathlib.Path.replace
pathlib.Path.replace = lambda *paths: os._exit(9) if next(moves, None) is None else replace(*paths)
stressorkit.annotate(sys.argv[1], sys.argv[2], fast=True, update=True)
"""


@pytest.mark.parametrize("moves", [2, 8, 12, 17])
def test_a_killed_update_is_finished_by_the_same_command(write, run, expected, moves):
    before = rows_of(run)
    folder = write("notes/february.csv", HEADER + AMENDED + NEW).parent
    assert subprocess.run([sys.executable, "-c", KILLED_AT_A_MOVE, folder, run, str(moves)]).returncode == 9
    if moves <= 8:
        assert rows_of(run) == before
    else:
        with pytest.raises(InputError, match="unfinished"):
            Run.open(run)
    annotate(folder, run, update=True)
    assert rows_of(run) == expected


def test_commands_take_several_runs(cli, write, run, tmp_path):
    annotate(write("more.csv", HEADER + NEW), tmp_path / "more")
    annotate(write("all.csv", HEADER + "".join([*FIRST, NEW])), tmp_path / "all")
    for command in (["phenotype"], ["export", "--to", "patients"]):
        assert cli(*command, run, tmp_path / "more", "-o", tmp_path / "two.csv").code == 0
        assert cli(*command, tmp_path / "all", "-o", tmp_path / "one.csv").code == 0
        assert (tmp_path / "two.csv").read_text() == (tmp_path / "one.csv").read_text()
    assert stressorkit.review([run, tmp_path / "more"], tmp_path / "page.html") == 4
    assert "note ids in common" in cli("phenotype", run, tmp_path / "all").err
    annotate(tmp_path / "more.csv", tmp_path / "concepts", concepts=True)
    assert "cannot be pooled" in cli("phenotype", run, tmp_path / "concepts").err


def test_a_part_of_another_run_is_noticed_and_restored(write, run, tmp_path):
    before = rows_of(run)
    annotate(write("more.csv", HEADER + NEW), tmp_path / "more")
    shutil.copy(tmp_path / "more/mentions/part-000000.parquet", run / "mentions")
    with pytest.raises(InputError, match="not the part that this run wrote"):
        Run.open(run)
    annotate(tmp_path / "notes", run)
    assert rows_of(run) == before


def test_an_input_that_is_cut_short_during_a_run_is_noticed(write, tmp_path):
    notes = write("a.csv", HEADER + "".join(FIRST))

    def cut_short(step, done=0, total=None):
        if step == "Checking the notes":
            shorter = write("b.csv", HEADER + FIRST[0])
            shorter.replace(notes)

    with pytest.raises(InputError, match="The input changed while it was read"):
        annotate(notes, tmp_path / "run", progress=cut_short)


EPIC = "NOTE_ID,NOTE_CSN_ID,CONTACT_DATE,LINE,NOTE_TEXT\n"


@pytest.mark.parametrize("row", ["1,11,2024-02-01,,", "1,9,2023-12-01,1,Well.", "1,11,2024-02-01,1,Evicted."])
def test_the_latest_version_with_text_counts_whenever_it_comes(write, tmp_path, row):
    folder = write("epic/a.csv", EPIC + "1,10,2024-01-01,1,He is homeless.").parent
    annotate(folder, tmp_path / "run")
    write("epic/b.csv", EPIC + row)
    annotate(folder, tmp_path / "run", update=True)
    annotate(folder, tmp_path / "fresh")
    assert rows_of(tmp_path / "run") == rows_of(tmp_path / "fresh")


@pytest.mark.parametrize(
    ("name", "first", "second", "message"),
    [
        ("a.txt", "He is homeless.", "Well.", "A file's name gives the id 'a'"),
        ("a.csv", EPIC + "1,10,,1,He is", EPIC + "1,10,,2,homeless.", "go on from a file"),
    ],
)
def test_what_only_shares_an_id_is_no_amendment(write, tmp_path, name, first, second, message):
    annotate(write(f"january/{name}", first).parent, tmp_path / "run")
    with pytest.raises(InputError, match=message):
        annotate(write(f"february/{name}", second).parent, tmp_path / "run", update=True)


def test_two_patients_notes_under_one_new_id_are_refused(write, run):
    write("notes/january.csv", HEADER + "".join([*FIRST, NEW]))
    with pytest.raises(InputError, match="of another patient"):
        annotate(write("notes/february.csv", HEADER + NEW.replace(",a,", ",z,")).parent, run, update=True)


def test_an_update_names_the_files_that_it_skips_and_those_that_moved(write, run, tmp_path):
    folder = write("notes/february.csv", "note_id,story\n4,Evicted.").parent
    assert annotate(folder, run, update=True).skipped_files == [str(folder / "february.csv")]
    (folder / "january.csv").rename(folder / "old.csv")
    with pytest.raises(InputError, match="moved or renamed"):
        annotate(folder, run, update=True)
