import csv
import os
import sys

import polars as pl
import pytest

import stressorkit
from stressorkit.formats.mention_table import mention_columns
from stressorkit.schema import bundled_schema

NOTE = "😀 He lost his job.\r\nDenies suicidal ideation."


def test_a_pipe_gets_json_lines(cli, write):
    result = cli("annotate", write("a.txt", NOTE), "--fast")
    assert [list(row) for row in result.rows()] == [list(mention_columns(bundled_schema()))] * 2
    assert [NOTE[row["start"] : row["end"]] for row in result.rows()] == ["lost his job", "suicidal ideation"]
    assert "2 mentions in 1 note" in result.err


@pytest.mark.parametrize(
    ("given", "note_id"), [(NOTE, b'"stdin"'), ('{"id": 7, "text": "He lost his job."}\n', b'"7"')]
)
def test_standard_input(spawn, given, note_id):
    out, _ = spawn("annotate", "-", "--fast").communicate(given.encode())
    assert out.startswith(b'{"note_id":' + note_id)


@pytest.mark.parametrize("text", [NOTE, ""])
@pytest.mark.parametrize(("suffix", "read"), [("csv", pl.read_csv), ("parquet", pl.read_parquet)])
def test_tables(cli, write, tmp_path, suffix, read, text):
    assert cli("annotate", write("a.txt", text), "--fast", "-o", tmp_path / f"out.{suffix}").code == 0
    table = read(tmp_path / f"out.{suffix}")
    assert (table.columns, len(table)) == (list(mention_columns(bundled_schema())), 2 * bool(text))


def test_a_formula_stays_text_in_a_spreadsheet(cli, write, tmp_path):
    notes = write("a.jsonl", [{"id": "@1", "mrn": "-5", "text": "=SUM(1) He is homeless"}])
    cli("annotate", notes, "--fast", "-o", tmp_path / "out.csv")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert (row["note_id"], row["patient_id"], row["sentence"][:5]) == ("'@1", "-5", "'=SUM")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_colour_and_no_escape_from_the_note(spawn, write):
    screen, terminal = os.openpty()
    notes = write("a.txt", "He is \x1b]0;[bold] homeless.")
    process = spawn(
        "annotate", notes, "--fast", stdout=terminal, env={**os.environ, "TERM": "xterm-256color", "NO_COLOR": ""}
    )
    assert process.wait() == 0
    shown = os.read(screen, 10_000).decode()
    assert "[bold]" in shown
    assert "mhomeless\x1b[0m" in shown
    assert "\x1b]" not in shown


@pytest.mark.parametrize("output", [(), ("-o", "out.csv"), ("-o", "run")])
@pytest.mark.parametrize(("name", "content"), [("gone.txt", None), ("b.csv", "a,b\n1,2\n"), ("b.txt", b"caf\xe9")])
def test_bad_input_gives_one_error_and_no_output(cli, write, tmp_path, monkeypatch, output, name, content):
    monkeypatch.chdir(tmp_path)
    inputs = [write("a.txt", NOTE), write(name, content) if content else name]
    before = set(tmp_path.iterdir())
    result = cli("annotate", *inputs, "--fast", *output)
    assert (result.code, result.out, result.err.count("\n")) == (2, "", 1)
    assert name in result.err
    assert set(tmp_path.iterdir()) == before


@pytest.mark.parametrize("output", ["notes/a.csv", "notes", "mine", "out.xlsx", "nowhere/out.csv"])
def test_an_output_never_replaces_what_is_not_ours(cli, write, tmp_path, output):
    notes, mine = write("notes/a.csv", "text\nhomeless\n"), write("mine/thesis.doc", "x")
    assert cli("annotate", notes.parent, "--fast", "-o", tmp_path / output).code == 2
    assert (notes.read_text(), list(mine.parent.iterdir())) == ("text\nhomeless\n", [mine])


def test_keep_takes_several_columns(cli, write, tmp_path):
    cli(
        "annotate",
        write("a.csv", "text,Age,sex\nwell,40,F\n"),
        "--keep",
        "age",
        "sex",
        "--fast",
        "-o",
        tmp_path / "run",
    )
    assert pl.read_parquet(tmp_path / "run/notes").rows() == [("a.csv:2", None, None, 4, "40", "F")]


def test_an_unexpected_error_quotes_nothing(cli, write, monkeypatch):
    def fail(*arguments, **options):
        raise KeyError("hears voices")

    monkeypatch.delenv("STRESSORKIT_DEBUG", raising=False)
    monkeypatch.setattr(stressorkit.Annotator, "annotate_notes", fail)
    result = cli("annotate", write("a.txt", NOTE), "--fast")
    assert (result.code, "KeyError" in result.err, "voices" in result.err) == (1, True, False)
