import base64
import gzip
import io
from datetime import date, datetime

import polars as pl
import pytest
import xlsxwriter

import stressorkit
from stressorkit import InputError
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader

CLEAN = [("007", "p1", date(2024, 1, 15), 'Says "no",\r\nthen; yes'), ("008", None, date(2024, 2, 3), "")]
QUOTED = '"Says ""no"",\r\nthen; yes"'
CSV = f"note_id,patient_id,date,text\n007,p1,2024-01-15,{QUOTED}\n008,,2024-02-03,\n"
SECRET = "hears voices"


def read(*paths, **options):
    settings = NoteOptions(**options)
    reader = NoteReader.of(Inputs.find(paths, settings))
    reader.survey()
    return [row for part in reader.parts() for row in part.rows()]


def table_bytes(method):
    content = io.BytesIO()
    getattr(pl.DataFrame(CLEAN, ["NOTE_ID", "person_id", "note_date", "note_text"], orient="row"), method)(content)
    return content.getvalue()


def document(note_id, text, **fields):
    attachment = {"contentType": "text/plain; charset=utf-8", "data": base64.b64encode(text.encode()).decode()}
    return {"resourceType": "DocumentReference", "id": note_id, "content": [{"attachment": attachment}], **fields}


FILES = {
    "clean.csv": CSV,
    "zipped.CSV.gz": gzip.compress(CSV.encode()),
    "excel.csv": "\ufeffNotes;;;\r\n\r\nNOTE ID;PAT_ID;Date;Text\r\n"
    f"007;p1;15.01.2024;{QUOTED}\r\n;;;\r\n008;;03.02.2024;",
    "american.tsv": f"text\tid\tsubject_id\tcharttime\n{QUOTED}\t007\tp1\t1/15/24 3:05 PM\n\t008\t\t2/3/24 0:00\n",
    "titled.csv": "Note:,Exported from Clarity,\n" + CSV.replace("008,,", "008,NULL,"),
    "export.txt": CSV,
    "named.csv": CSV.replace("2024-01-15", '"Jan 15, 2024"').replace("2024-02-03", "03FEB2024"),
    "omop.parquet": table_bytes("write_parquet"),
    "omop.jsonl": table_bytes("write_ndjson"),
    "omop.xlsx": table_bytes("write_excel"),
    "epic.csv": 'NOTE_ID,PAT_ID,CONTACT_DATE,LINE,NOTE_TEXT\n007,p1,2024-01-15,10," yes"\n008,,20240203,1,\n'
    '007,p1,2024-01-15,2,"Says ""no"",\r\nthen;"\n',
    "bulk.ndjson": [
        document("007", CLEAN[0][3], subject={"reference": "Patient/p1"}, date="2024-01-15T23:00:00-05:00"),
        document("bad", "wrong chart", status="entered-in-error"),
        document("008", "", status="superseded", context={"period": {"start": "2024-01-01", "end": "2024-02-03"}}),
    ],
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_of_a_table_reads_the_same(write, name):
    assert read(write(name, FILES[name])) == CLEAN


def test_a_folder_gives_paths_as_ids_and_skips_what_holds_no_notes(write):
    write("all/2024/a.b.txt", "one\r\ntwo")
    write("all/~$open.xlsx", "lock")
    write("all/found.csv", "note_id,start,end,text,category,sentence\n1,0,2,SI,suicide,SI\n")
    write("all/PERSON.csv", "person_id,year\n1,1950\n")
    write("all/Patient.ndjson", [{"resourceType": "Patient", "id": "1", "text": {"div": "x"}}])
    assert read(write("all/scan.pdf", b"%PDF-").parent) == [("2024/a.b", None, None, "one\r\ntwo")]


def test_numeric_ids_and_timestamps(tmp_path):
    frame = pl.DataFrame({"id": [1], "mrn": [20.0], "date": [datetime(2020, 5, 6, 7)], "text": [None], "age": [40]})
    frame.write_parquet(tmp_path / "a.parquet")
    assert read(tmp_path / "a.parquet", keep=["AGE"]) == [("1", "20", date(2020, 5, 6), "", "40")]


def test_options_settle_names_dates_and_encoding(write):
    path = write("a.csv", "key,seen,story\nk,01/02/2024,café\n".encode("cp1252"))
    options = {"id_column": "key", "date_column": "seen", "text_column": "story", "date_format": "%d/%m/%Y"}
    assert read(path, encoding="cp1252", **options) == [("k", None, date(2024, 2, 1), "café")]


def test_records_may_differ_in_their_keys_and_types(write):
    records = [{"id": 1, "text": "a"}, {"id": "x", "text": None, "mrn": 7.0}, {"text": "c", "id": 3, "more": {}}]
    assert read(write("a.jsonl", records)) == [("1", None, None, "a"), ("x", "7", None, ""), ("3", None, None, "c")]


def test_half_an_emoji_keeps_its_place(write):
    assert read(write("a.jsonl", '{"text": "a\\ud83db"}'))[0][3] == "a\ufffdb"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", f'id,text\n1,ok\n2,"{SECRET}\n3,"more"\n', "row 3: a quote"),
        ("a.csv", f"id,text\n1,{SECRET}, badly\n", "row 2: it has 3 cells"),
        ("a.csv", f"id,text\n1,ok\n1,{SECRET}\n", "row 3: the note id '1' is repeated"),
        ("a.csv", f"id,text\n,{SECRET}\n", "row 2: the note id is empty"),
        ("a.csv", f"id,line,text\n1,1,ok\n1,1,{SECRET}\n", "row 3: line 1 of note '1' is repeated"),
        ("a.csv", "id,mrn,line,text\n1,a,1,x\n1,b,2,y\n", "different patients"),
        ("a.csv", f"id,text\n1,%PDF-1.4 {SECRET}\n", "row 2: the note is binary"),
        ("a.csv", f"date,text\n01/02/2024,{SECRET}\n", "row 2: the date could be day-first or month-first"),
        ("a.csv", "date,text\n13/02/2024,a\n02/13/2024,b\n", "mixes day-first and month-first"),
        ("a.csv", f"date,text\n{SECRET},a\n", "row 2: the date cannot be read"),
        ("a.csv", f"id,kind,story\n1,Note,{SECRET}\n2,Consult,x\n", "no 'text' column"),
        ("a.csv", f"Smith,{SECRET}\n", "no 'text' column"),
        ("a.csv", f"id,text\n{SECRET},1\n{SECRET},2\n", "is repeated"),
        ("a.csv", f"id,text,,\n1,Fine, but {SECRET},\n", "row 2: it has 4 cells"),
        ("a.csv", "mrn,line,text\n1,1,Denies\n", "no note id to join them by"),
        ("a.csv", "date,text\n24/01/15,a\n", "the day or the year"),
        ("a.tsv", f'id\ttext\n1\t"Fine\n2\t{SECRET}\n3\t10"\n', "row 2: a quote"),
        ("a.csv", f'id,mrn,text\n1,p,"5 ft\n2,q,{SECRET}, poor\n3,r,6"\n', "row 2: a quote"),
        ("a.csv", f"1,{SECRET}\n", "no 'text' column"),
        ("a.csv", "id,story\n1,x\n", "Its columns are: id, story. Name it with --text-column"),
        (
            "a.csv.gz",
            gzip.compress(f"text\n{SECRET}\n".encode())[:-9],
            "not a whole gzip file: it breaks off",
        ),
        ("a.jsonl", f'{{"text": "ok"}}\n{{"text": "{SECRET}', "line 2: not a JSON object"),
        ("a.jsonl", [{"text": "ok"}, {"story": SECRET}], "line 2, has no 'text' column"),
        ("a.ndjson", [document("1", "") | {"content": [{"attachment": {"data": SECRET + "!"}}]}], "not base64"),
        ("a.parquet", SECRET, "not a whole Parquet file"),
        ("a.xlsx", SECRET, "not a whole xlsx file"),
        ("a.txt", f"{SECRET} café".encode("cp1252"), "--encoding"),
        ("a.txt", f"{SECRET}\0\1", "binary"),
    ],
)
def test_bad_input_names_the_place_and_quotes_no_text(write, name, content, message):
    with pytest.raises(InputError) as error:
        read(write(name, content))
    assert name in str(error.value)
    assert message in str(error.value)
    assert SECRET not in str(error.value)


def test_a_sheet_without_its_header_is_not_dropped(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for has_header in (True, False):
            pl.DataFrame({"id": [1], "text": ["a"]}).write_excel(book, include_header=has_header)
    with pytest.raises(InputError, match="the sheet 'Sheet2'"):
        read(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "text", "limit"),
    [
        ("a.txt", "word " * 4_000_001, "20,000,000 characters"),
        ("a.csv", "word " * 4_000_001, "20,000,000 characters"),
        ("a.csv", "word " * 9_000_000, "20,000,000 characters"),
        ("a.csv", "!?" * 800_000, "1,500,000 punctuation marks"),
        ("a.csv", "a " * 4_000_001, "4,000,000 words"),
    ],
    ids=["file", "row", "far longer row", "marks", "words"],
)
def test_an_overlong_note_is_refused(write, name, text, limit):
    with pytest.raises(InputError, match=f"over the limit of {limit}"):
        read(write(name, text if name == "a.txt" else f"id,text\nbig,{text}\n"))


def test_a_valid_note_may_hold_lines_that_look_like_rows(write):
    assert read(write("a.tsv", 'id\ttext\n1\t"Plan\n2\tReturn in a week"\n'))[0][3] == "Plan\n2\tReturn in a week"


def test_rows_of_full_length_were_cut_and_shorter_ones_ended_a_line(write):
    text = "Seen for follow-up. " * 21 + "Denies suicidal ideation"
    rows = [(1, 1, text[:430]), (1, 2, text[430:]), (1, 3, "Homeless."), (2, 1, "Denies"), (2, 3, "SI")]
    path = write("a.csv", pl.DataFrame(rows, ["NOTE_ID", "LINE", "NOTE_TEXT"], orient="row").write_csv())
    assert [note[3] for note in read(path)] == [text + "\nHomeless.", "Denies\nSI"]
    assert stressorkit.annotate(path, fast=True).ledger.accounts[0].noted["notes that lack a line"] == 1


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        (r"{\rtf1\ansi{\fonttbl{\f0 Arial;}}\f0 Denies SI.\par Caf\'e9 job lost.}", "Denies SI.\nCafé job lost."),
        (r"{\rtf1\trowd\intbl SI\cell No\cell\row}", "SI\tNo\t\n"),
        ("<html><head><style>p {}</style></head><body><p>Denies\n  SI.</p>Homeless.</body>", "Denies SI.\nHomeless."),
        ("<table><tr><td><p>SI</p></td><td><p>No</p></td></tr><tr><td>HI<td><td>No</table>", "SI\tNo\nHI\t\tNo"),
        ('<p>SI <input type="checkbox"> Yes <input type="checkbox" checked> No</p>', "SI ☐ Yes ☒ No"),
        ("<p>wt<usual, denies SI<!-- <b>old</b> --></p>", "wt<usual, denies SI"),
        ("<p><![if !supportLists]>1. <![endif]><![x]>Homeless</p>", "1. Homeless"),
        (r"{\rtf1 Well\u99999999 }", "Well "),
        ("<p>Wt<usual and homeless, BP>120</p>", "Wt<usual and homeless, BP>120"),
        ('<!DOCTYPE html><title>x</title><div style="display: none"><div>a</div>SI</div><o:p class=x>Well', "Well"),
        (r"{\rtf1 Well\u-99999 }", "Well "),
        ("Denies fever<br>wt<usual, SI", "Denies fever\nwt<usual, SI"),
        ("Denies fever\\X0D\\\\X0A\\SI", "Denies fever\nSI"),
        ("sui\u00adcidal", "suicidal"),
        ("Saved to C:\\notes, A&O, PHQ <5 and >2, R&D; ok", "Saved to C:\\notes, A&O, PHQ <5 and >2, R&D; ok"),
    ],
)
def test_a_note_is_read_as_it_is_shown(write, written, shown):
    assert read(write("a.jsonl", [{"text": written}]))[0][3] == shown


def test_fhir_links_are_followed_within_the_export(write):
    data = base64.b64encode(b"<p>He is homeless.</p>").decode()
    link = {"contentType": "text/html", "url": "https://ehr.example/fhir/Binary/b1"}
    report = {"resourceType": "DiagnosticReport", "issued": "2024-01-15T10:00:00Z"}
    own_form = {"data": base64.b64encode(b"Evicted.").decode()}
    write("bulk/Binary.ndjson", [{"resourceType": "Binary", "id": "b1", "contentType": "text/html", "data": data}])
    write("bulk/DocumentReference.ndjson", [document("a", "") | {"content": [{"attachment": link}]}])
    reports = [report | {"id": "same", "presentedForm": [link]}, report | {"id": "r", "presentedForm": [own_form]}]
    assert read(write("bulk/DiagnosticReport.ndjson", reports).parent) == [
        ("DiagnosticReport/r", None, date(2024, 1, 15), "Evicted."),
        ("a", None, None, "He is homeless."),
    ]


def test_serial_dates_of_a_workbook(tmp_path):
    pl.DataFrame({"date": [45306], "text": ["a"]}).write_excel(tmp_path / "a.xlsx")
    assert read(tmp_path / "a.xlsx")[0][2] == date(2024, 1, 15)


def test_a_rounded_id_is_refused(write):
    with pytest.raises(InputError, match="row 2: the patient_id has been rounded"):
        read(write("a.csv", "mrn,text\n1.23457E+11,a\n"))


@pytest.mark.parametrize(
    ("name", "content", "texts"),
    [
        ("a.txt", "Homeless.\nMRN | Date | Note\n1 | x | y", ["Homeless.\nMRN | Date | Note\n1 | x | y"]),
        ("a.csv", "id,line,text\n1,1,Patient denies\n1,2,suicidal ideas", ["Patient denies\nsuicidal ideas"]),
        ("a.csv", "note_id,note_csn_id,text\n1,1,Homeless.\n1,2, ", ["Homeless."]),
        ("a.csv", "text,iserror\na,True\nb,Y\nc,N", ["c"]),
    ],
)
def test_look_alikes(write, name, content, texts):
    assert [note[3] for note in read(write(name, content))] == texts
