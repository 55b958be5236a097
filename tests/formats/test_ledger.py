import csv
import gzip
import io
import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stressorkit
from stressorkit import InputError
from stressorkit.formats.ledger import recording
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader
from stressorkit.formats.table import cells, delimited, json_table
from stressorkit.formats.table.columns import Kind, required
from stressorkit.formats.table.reader import read_table

HEADER = ["note_id", "patient_id", "text", "iserror"]
TEXTS = st.lists(st.sampled_from(["Well", " so ", ",", ";", "|", "\t", '"', "\n", "\r\n", "é", "5'"]), max_size=6)
ROWS = st.lists(st.tuples(st.sampled_from(["note", "note", "empty", "withdrawn"]), TEXTS.map("".join)), min_size=1)


def cells_of(number, kind, text):
    return [""] * 4 if kind == "empty" else [f"n{number}", "007", f"Seen{text}.", "1" * (kind == "withdrawn")]


def write_delimited(path, rows, data):
    content = io.StringIO(newline="")
    line_end = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    writer = csv.writer(
        content,
        delimiter=data.draw(st.sampled_from(",;|\t")),
        quoting=data.draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
    )
    for row in (*[["Notes report"]] * data.draw(st.integers(0, 1)), HEADER, *rows):
        writer.writerow(row)
        content.seek(content.tell() - 2)  # the writer quotes only the line breaks that it ends rows with
        content.write(line_end)
        content.truncate()
    written = content.getvalue().removesuffix(line_end if any(rows[-1]) and data.draw(st.booleans()) else "").encode()
    path.write_bytes(gzip.compress(written) if path.suffix == ".gz" else written)


@settings(max_examples=300)
@given(ROWS, st.sampled_from(["a.csv", "a.tsv", "a.csv.gz", "a.jsonl", "a.parquet"]), st.integers(8, 400), st.data())
def test_rows_read_are_those_used_and_those_left_out(tmp_path_factory, kinds, name, block, data):
    path = tmp_path_factory.mktemp("ledger") / name
    is_typed = "sv" in name
    kinds = [one for one in kinds if is_typed or one[0] != "empty"] or [("note", "")]
    rows = [cells_of(number, *one) for number, one in enumerate(kinds)]
    if is_typed:
        write_delimited(path, rows, data)
    else:
        table = pl.DataFrame(rows, HEADER, orient="row")
        table.write_ndjson(path) if name == "a.jsonl" else table.write_parquet(path)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BATCH_BYTES", block)  # so that blocks end anywhere in a row
        patch.setattr(json_table, "BATCH_BYTES", block)
        reader = NoteReader.of(Inputs.find([path], NoteOptions()))
        read = [note for part in reader.parts() for note in part.select("note_id", "patient_id", "text").rows()]
    counts = {kind: sum(one == kind for one, _ in kinds) for kind in ("empty", "withdrawn")}
    assert read == [tuple(row[:3]) for row, (kind, _) in zip(rows, kinds, strict=True) if kind == "note"]
    assert (reader.account.read, reader.account.used) == (len(rows), len(read))
    assert reader.account.left_out.get("empty", 0) == counts["empty"]
    assert reader.account.left_out.get("entered in error", 0) == counts["withdrawn"]


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (["1,200", "3.5"], [1200, 3.5]),
        (["1,200", "3,5"], [1.2, 3.5]),
        (["1 200,5", "1 000 000"], [1200.5, 1e6]),
        (["1.200", "NA", "x"], [1.2, None, None]),
    ],
)
def test_a_column_settles_what_its_commas_mean(column, expected):
    assert cells.numbers(pl.Series("value", column)).to_list() == expected


def test_a_comma_that_nothing_settles_is_refused():
    with pytest.raises(InputError, match="thousands or decimals"):
        cells.numbers(pl.Series("value", ["1,200", "7"]))


def test_a_cell_that_is_no_number_is_counted(write):
    with recording() as ledger:
        read_table(
            "results", write("a.csv", "id,value\n1,<5\n2,NA\n3,7\n"), {"value": required("value", kind=Kind.NUMBER)}
        )
    assert ledger.accounts[0].noted == {"rows whose 'value' is no number": 1}


def test_a_run_and_its_reports_keep_the_ledger(cli, sample, sample_run, tmp_path):
    (account,) = json.loads((sample_run / "run.json").read_text())["ledger"]
    assert account["read"] == account["used"] == 502
    for command in ("associate", "phenotype"):
        assert "Notes: read 502 rows" in cli(command, sample_run, "-o", tmp_path / "report.html").err
        page = (tmp_path / "report.html").read_text()
        assert "Notes: read 502 rows, used 502, left out 0." in page
        assert str(sample) not in page


def test_losing_over_one_row_in_a_hundred_is_an_error(sample_run, write):
    rows = [f"p{number:03},F\n" for number in range(1, 224)]
    stressorkit.associate(sample_run, patients=write("a.csv", "".join(["patient_id,sex\n", *rows, ",F\n" * 2])))
    with pytest.raises(InputError, match=r"3 of 226 rows cannot be used.*without a patient id"):
        stressorkit.associate(sample_run, patients=write("a.csv", "".join(["patient_id,sex\n", *rows, ",F\n" * 3])))
