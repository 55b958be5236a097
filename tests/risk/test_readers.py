"""Coded data as hospitals really export it."""

import json
import shutil

import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.formats import codes
from stressorkit.formats.ledger import recording
from stressorkit.progress import quiet
from stressorkit.risk.outcomes import outcomes_of
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.study_file import study_text
from stressorkit.risk.study_parser import parse_study
from stressorkit.risk.visits import visits_of
from stressorkit.workflows.risk_data import Source


@pytest.fixture
def check(faults):
    return lambda folder, **options: stressorkit.risk_fit(folder, study=faults / "study.toml", check=True, **options)


def source_of(folder, text=None):
    return Source(Folder(folder), parse_study(text or study_text("visit"), "study"), quiet)


def with_outcome(rules):
    model = '[models.a]\nfeatures = ["structured"]\nlearner = "forest"'
    return f'name = "own"\n[cohort]\nunit = "visit"\n[outcome]\nhorizons = [30]\n{rules}\n{model}'


def events_of(folder):
    events = source_of(folder).records.events
    return [(events.codes[code], value) for code, value in zip(events.code, events.value.tolist(), strict=True)]


@pytest.mark.parametrize("name", ["risk-parts", "risk-desc", "risk-oracle", "risk-death1900"])
def test_the_cohort_is_that_of_the_clean_tables(check, faults, name):
    assert check(faults / name).flow == check(faults / "risk-base").flow


def test_one_stray_visit_does_not_move_the_end_of_follow_up(faults):
    base, stray = (source_of(faults / name).cohort() for name in ("risk-base", "risk-future"))
    assert stray.follow_up.complete_through == base.follow_up.complete_through


def test_a_death_before_birth_is_counted(check, faults):
    assert "dated before their birth (171)" in check(faults / "risk-death1900").ledger.lines()[0]


def test_lines_may_end_in_a_carriage_return(faults):
    assert len(source_of(faults / "risk-cr100").records.patients) == 100


def test_stray_quotes_are_refused(check, faults):
    with pytest.raises(InputError, match="row 101: a quote is stray"):
        check(faults / "risk-quotes")


def test_notes_whose_ids_differ_in_case_are_refused(faults):
    source = source_of(faults / "risk-notes")
    with pytest.raises(InputError, match="id written otherwise"):
        source.with_notes(["terms"], source.cohort().rows, [])


@pytest.mark.parametrize("row", ["P0001,,T14.91XA", "p0001,2017-01-01,T14.91XA", ",2017-01-01,T14.91XA"])
def test_losing_one_outcome_is_an_error(check, faults, tmp_path, row):
    folder = shutil.copytree(faults / "risk-base", tmp_path / "data")
    clean = (folder / "events.csv").read_text()
    (folder / "events.csv").write_text(f"{clean}{row.replace('T14.91XA', 'I10')}\n")
    assert "left out 1:" in "".join(check(folder).ledger.lines())
    assert "left out 1" not in "".join(check(folder, suppress=11).ledger.lines())
    (folder / "events.csv").write_text(f"{clean}{row}\n")
    with pytest.raises(InputError, match="the outcome would be lost"):
        check(folder)


@pytest.mark.parametrize("name", ["omop_visits", "omop_athena_inch"])
def test_omop_stays_and_outcomes(faults, name):
    source = source_of(faults / name)
    assert len(visits_of(source.records, codes.PSYCHIATRIC).patient_day) == 2
    assert not visits_of(source.records, codes.OUTPATIENT).having(lambda code: True).value.any()
    for rules in ('event = "attempt"', 'event = "death"', 'codes = ["4219484"]'):
        source = source_of(faults / name, with_outcome(rules))
        assert len(outcomes_of(source.records, source.study.outcome, None).patient_day) == 1


def test_omop_visits_take_their_ancestors_setting_or_are_counted(faults, tmp_path):
    folder = shutil.copytree(faults / "omop_visits", tmp_path / "data")
    header = "person_id,visit_concept_id,visit_start_date\n"
    (folder / "visit_occurrence.csv").write_text(f"{header}1,2000000001,2019-01-01\n1,2000000002,2019-02-01\n")
    (folder / "concept_ancestor.csv").write_text("ancestor_concept_id\tdescendant_concept_id\n9203\t2000000001\n")
    with recording() as ledger:
        assert [code for code, _ in events_of(folder) if code in codes.VISITS] == [codes.EMERGENCY, codes.OUTPATIENT]
    assert "taken for outpatient ones (1)" in "".join(ledger.lines())


@pytest.mark.parametrize(
    "code", ["SNOMED/287185009", "287193009", "T14.91XA Suicide attempt", "ICD10CM:X78.9XXA - Cut"]
)
def test_attempts_in_snomed_or_with_a_title(code):
    assert codes.event_rule([codes.SELF_HARM])(codes.canonical(code))


def test_a_name_is_no_code_with_a_title():
    assert codes.canonical("B12 injection") == "other/B12 injection"


def test_an_outcome_code_that_matches_nothing_is_named(faults, write):
    study = write("study.toml", with_outcome('codes = ["T14.91XA", "X99.9"]'))
    remarks = stressorkit.risk_fit(faults / "risk-base", study=study, check=True).remarks
    assert remarks[-1] == "These codes of the outcome match nothing in the data: X99.9."


def test_meds_stays_and_titled_diagnoses(faults):
    assert [days for code, days in events_of(faults / "meds_same_day") if code in codes.VISITS] == [3, 21]
    assert events_of(faults / "meds_end") == [(codes.INPATIENT, 19)]
    assert [code for code, _ in events_of(faults / "meds_text")] == ["dx/ICD10/T424X2A"]


def test_a_laboratory_value_with_thousands(faults, tmp_path):
    shutil.copy(faults / "risk-base/patients.csv", tmp_path)
    rows = {"patient_id": "P0001", "date": "2020-01-01", "code": "lab/ck", "value": ["1,200", "80.5"], "high": 200}
    pl.DataFrame(rows).write_csv(tmp_path / "events.csv")
    assert [code for code, _ in events_of(tmp_path)] == ["lab/ck/high", "lab/ck/normal"]


def test_a_model_and_its_report_keep_the_ledger(faults, tmp_path):
    stressorkit.risk_fit(faults / "risk-base", tmp_path / "model", study=faults / "study.toml", models="control")
    accounts = json.loads((tmp_path / "model/models.json").read_text())["ledger"]
    assert [(one["name"], one["read"], one["used"]) for one in accounts] == [
        ("patients", 400, 400),
        ("events", 4800, 4800),
    ]
    assert "Events: read 4,800 rows" in (tmp_path / "model/report.html").read_text()


def test_an_output_may_have_the_name_of_a_bundled_study(faults, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="no data set"):
        stressorkit.risk_fit(faults / "float-ids", "visit", study="visit")


def test_a_suicide_without_a_date_is_an_error(write):
    write("data/patients.csv", "patient_id,birth_year,sex,death_cause\n1,1980,F,X70\n")
    with pytest.raises(InputError, match="a death by suicide has no date"):
        source_of(write("data/events.csv", "patient_id,date,code\n1,2020-01-01,I10\n").parent)


def test_an_impossible_day_of_birth_is_the_middle_of_its_year(faults, tmp_path):
    folder = shutil.copytree(faults / "omop_visits", tmp_path / "data")
    header = "person_id,gender_concept_id,year_of_birth,month_of_birth,day_of_birth\n"
    (folder / "person.csv").write_text(header + "1,0,1980,0,0\n2,0,1980,2,30\n3,0,1980,2,\n4,0,19800101,,\n")
    births = source_of(folder).records.patients["birth"].cast(pl.Date).cast(pl.String)
    assert births.to_list() == ["1980-07-01", "1980-07-01", "1980-02-01", None]


def test_meds_times_may_be_written_month_first(write):
    rows = ["1/1/1980,MEDS_BIRTH", "9/25/2020 8:00,HOSPITAL_ADMISSION", "10/2/2020 9:00,HOSPITAL_DISCHARGE"]
    rows.append("9/28/2021 9:00,HOSPITAL_DISCHARGE")
    path = write("meds/data/0.csv", "subject_id,time,code\n" + "".join(f"1,{row}\n" for row in rows))
    assert events_of(path.parents[1])[0] == (codes.INPATIENT, 7)
