from datetime import date, datetime

import numpy as np
import polars as pl
import pytest

from stressorkit.risk.baselines import baselines_of
from stressorkit.risk.records import Rows, to_day

DAY = to_day(date(2020, 6, 1))


@pytest.fixture
def baselines(open_source):
    def baselines(folder):
        source = open_source(folder)
        count = len(source.records.patients)
        rows = Rows(np.arange(count), np.full(count, DAY), np.full(count, DAY))
        records = source.with_notes([], rows, [], screens_of=rows)
        return {baseline.name: baseline.scores.tolist() for baseline in baselines_of(records, rows)}

    return baselines


def test_the_latest_answer_of_the_last_year_counts_from_codes_or_notes(write, baselines):
    write("data/patients.csv", "patient_id,birth_year,sex\n1,1980,F\n2,1980,F\n3,1980,F\n")
    events = [
        "1,2020-01-01,LOINC/44260-8,3", "1,2020-03-01,LOINC/44260-8,1", "1,2020-06-02,LOINC/44260-8,2",
        "2,2018-01-01,LOINC/44260-8,3", "2,2020-05-01,lab/93246-7,1", "2,2020-05-01,lab/93248-3,1",
        "2,2020-05-01,lab/93250-9,0", "1,2012-01-01,E950.0,", "2,2019-01-01,Z91.51,", "3,2020-06-02,T14.91XA,",
    ]  # fmt: skip
    write("data/events.csv", "\n".join(["patient_id,date,code,value", *events]))
    notes = write("data/notes.csv", 'patient_id,date,text\n3,2020-05-05,"PHQ-9 is 18, item 9 = 2."\n')
    assert baselines(notes.parent) == {"Prior attempt": [1, 1, 0], "PHQ-9 item 9": [1, 0, 2], "C-SSRS": [0, 3, 0]}


def test_omop_screens_are_known_by_concept_and_answered_in_words(write, baselines):
    write("omop/person.csv", "person_id,gender_concept_id,year_of_birth\n1,8507,1980\n2,8532,1980\n")
    write("omop/visit_occurrence.csv", "person_id,visit_concept_id,visit_start_date\n1,9202,2020-01-01\n")
    write("omop/concept.csv", "concept_id,concept_name,vocabulary_id,concept_code\n7,x,LOINC,93247-5\n8,Yes,Meas,y\n")
    header = (
        "person_id,observation_date,observation_concept_id,observation_source_value,value_as_concept_id,value_as_string"
    )
    rows = ["1,2020-05-01,3043462,local,45878994,", "2,2020-05-01,3043462,local,0,Several days", "2,2020-05-01,7,q2,8,"]
    table = write("omop/observation.csv", "\n".join([header, *rows]))
    assert baselines(table.parent) == {"PHQ-9 item 9": [2, 1], "C-SSRS": [0, 2]}


def test_meds_screens(tmp_path, baselines):
    rows = [(1, datetime(1980, 1, 1), "MEDS_BIRTH", None), (1, datetime(2020, 5, 1), "LOINC//44260-8", 2.0)]
    (tmp_path / "data").mkdir()
    pl.DataFrame(rows, ["subject_id", "time", "code", "numeric_value"], orient="row").write_parquet(
        tmp_path / "data/0.parquet"
    )
    assert baselines(tmp_path) == {"PHQ-9 item 9": [2]}
