"""The docs' examples, at toy size. None may open a network connection."""

import doctest
import gzip
import json
import re
import runpy
import shlex
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

import polars as pl
import pytest

import stressorkit
from benchmarks import __main__ as benchmarks
from stressorkit import annotator, sampling, schema
from stressorkit.formats import phrases
from stressorkit.reports.risk import names
from stressorkit.resources import CORPORA
from stressorkit.risk import diagnoses
from stressorkit.risk.models import shrinkage
from stressorkit.timeline import coded, topics

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
TOY_SIZE = {
    "risk simulate": "--patients 7000 --rate 3 --rare-codes 300",
}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


class NetworkWatch:
    """Sees every use of Python's sockets, by us or by a library."""

    def __init__(self):
        self.seen = None
        sys.addaudithook(self.hook)

    def hook(self, event, arguments):
        if self.seen is not None and event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
            self.seen.append((event, arguments))


WATCH = NetworkWatch()


@pytest.fixture
def workplace(tmp_path, monkeypatch, write, sample, calibration_notes, small_bundled_corpus):
    """A folder with the files that the examples name."""
    shutil.copytree(sample, tmp_path / "corpora/sample")
    shutil.copytree(CORPORA / "sample-tables", tmp_path / "corpora/sample-tables")
    write("codes.csv", "patient_id,code\np201,T39.1X2A\np002,Z59.00\n")
    shutil.copy(CORPORA / "training/starter-dictated-1.txt", tmp_path / "training.txt")
    notes = pl.read_ndjson(sample / "clinic-1.jsonl").with_columns(
        note_id=pl.int_range(pl.len()), age=40, sex=pl.lit("F")
    )
    notes.write_csv(tmp_path / "export.csv")
    write(
        "patients.csv",
        "patient_id,age,sex\n" + "".join(f"p{n:03},{20 + n % 47},{'FM'[n % 2]}\n" for n in range(1, 224)),
    )
    for name in ("page-corpus.jsonl", "second-reviewer.jsonl"):
        write(name, "\n".join(json.dumps(asdict(note)) for note in calibration_notes[:3]))
    stratum = {"design": "a", "by": ["attempt"], "flagged": 12, "unflagged": 200}
    for name, answer in (("charts-answers.jsonl", "no"), ("charts-second-answers.jsonl", "unstated")):
        answers = {"p201": "yes", "p202": answer}
        lines = [
            {"patient_id": whose, "answers": {"attempt": said}, "stratum": stratum | {"is_flagged": said == "yes"}}
            for whose, said in answers.items()
        ]
        write(name, lines)
    for name in ("boilerplate.txt", "page-ignore.txt"):
        write(name, "Denies SI.")
    write("terms.csv", "cui,term\nC0018681,headache\n")
    write("our-terms.csv", "term,type,category\nwildfire,Disaster,\nchurch choir,Community,protective\n")
    write("our-terms/stressors.tsv", "term\ttype\tcounts\ncouch surfing\tHomeless\talways\n")
    monkeypatch.chdir(tmp_path)
    WATCH.seen = []
    yield
    seen, WATCH.seen = WATCH.seen, None
    assert seen == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "sh")], ids=lambda page: page.name)
def test_commands(page, workplace, cli):
    printed = ""
    for line in "".join(blocks(page, "sh")).splitlines():
        line, _, redirect = line.partition("  #")[0].partition(" > ")
        program, *arguments = shlex.split(
            " ".join([line, *(more for start, more in TOY_SIZE.items() if start in line)])
        )
        result = cli(*arguments)
        assert (program, result.code) == ("stressorkit", 0), f"{line}\n{result.err}"
        if redirect:
            Path(redirect).write_text(result.out)
        printed += " ".join(result.err.split()) + " "
    for shown in "".join(blocks(page, "text")).splitlines():
        assert " ".join(shown.split()) in printed


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "pycon")], ids=lambda page: page.name)
def test_python_examples(page, workplace):
    examples = doctest.DocTestParser().get_doctest("".join(blocks(page, "pycon")), {}, page.name, None, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("module", [annotator, coded, diagnoses, names, phrases, sampling, schema, shrinkage, topics])
def test_docstrings(module):
    failed, attempted = doctest.testmod(module)
    assert (failed, attempted > 0) == (0, True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, _, anchor in re.findall(r"\]\(([^)#]+)(#([\w-]+))?\)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("name", ["command_reference.py", "python_reference.py"])
def test_the_reference_is_current(name):
    script = runpy.run_path(str(ROOT / "scripts" / name))
    assert script["PAGE"].read_text("utf-8") == script["reference"](), f"Run: python scripts/{name}"


def test_the_mimic_recipe(write, tmp_path, monkeypatch):
    tables = {
        "patients": "subject_id,gender,anchor_age,anchor_year,dod\n1,F,40,2150,",
        "admissions": "subject_id,hadm_id,admittime,dischtime,edregtime,edouttime,race\n"
        "1,5,2150-01-02 03:00:00,2150-01-09 10:00:00,2150-01-01 22:00:00,2150-01-02 02:00:00,WHITE",
        "services": "hadm_id,curr_service\n5,PSYCH",
        "diagnoses_icd": "subject_id,hadm_id,icd_code,icd_version\n1,5,E9500,9",
        "procedures_icd": "subject_id,hadm_id,icd_code\n1,5,9427",
        "prescriptions": "subject_id,starttime,drug\n1,2150-01-03 00:00:00,Sertraline",
        "labevents": "subject_id,charttime,itemid,valuenum,ref_range_lower,ref_range_upper\n1,2150-01-03,7,9,1,5",
    }
    for name, content in tables.items():
        write(f"hosp/{name}.csv.gz", gzip.compress(content.encode()))
    monkeypatch.setattr(sys, "argv", ["mimic.py", str(tmp_path / "hosp"), str(tmp_path / "data")])
    runpy.run_path(str(ROOT / "examples/mimic.py"))
    study = write("study.toml", stressorkit.study_text("visit").replace('"time"', '"random"'))
    flow = stressorkit.risk_fit(tmp_path / "data", study=study, check=True).flow
    assert (flow[0].rows[0], flow[-1].rows) == (("All visit clusters", "1"), [("2150", "1")])


def test_the_benchmarks_run(small_bundled_corpus, capsys):
    benchmarks.main(["accuracy", "charts", "decoder"], size=0.2)
    printed = capsys.readouterr().out
    assert "| Labels that differ | 0 |" in printed and "| `attempt`, PPV | " in printed
