import shutil
from datetime import date, datetime, timedelta

import duckdb
import numpy as np
import polars as pl
import pytest

import stressorkit
from stressorkit import InputError
from stressorkit.risk.records import days_of, to_day
from stressorkit.risk.split import observed, split_cohort

START = date(2018, 1, 1)
PATIENTS = "patient_id,birth_date,sex\n01,1980-01-01,F\n02,2010-01-01,M\n"
EVENTS = [
    (0, "visit/outpatient"), (3, "visit/emergency"), (7, "visit/outpatient"),
    (28, "visit/outpatient"), (30, "T39.1X2A"),  # a first attempt counts wherever it is coded
    (50, "visit/emergency"), (50, "T39.1X2A"),  # too soon
    (90, "visit/outpatient"), (90, "T39.1X2A"),  # copied
    (100, "visit/emergency"), (100, "T39.1X2D"),  # a follow-up
    (200, "visit/emergency"), (200, "X78.1XXA"),
    (400, "visit/outpatient"),
]  # fmt: skip


@pytest.fixture
def plain(write):
    rows = "".join(f"01,{START + timedelta(day)},{code}\n" for day, code in EVENTS)
    write("data/events.csv", f"patient_id,date,code\n{rows}02,{START},visit/outpatient\n")
    return write("data/patients.csv", PATIENTS).parent


def described(cohort):
    days = (cohort.rows.start, cohort.rows.day, days_of(cohort.outcomes.patient_day))
    return [(values - to_day(START)).tolist() for values in days]


def test_clusters_attempts_and_exclusions(open_source, plain):
    cohort = open_source(plain).cohort()
    assert described(cohort) == [[0, 7, 50, 90, 100, 400], [3, 7, 50, 90, 100, 400], [30, 200]]
    assert (cohort.candidates, [count for count in cohort.excluded.values() if count]) == (9, [1, 2])
    assert cohort.labels(cohort.rows, 23).tolist() == [False, True, False, False, False, False]
    assert described(observed(cohort, 310))[1] == [3, 7, 50, 90]


def test_an_attempt_coded_at_discharge_does_not_follow_its_own_emergency_visit(open_source, write):
    rows = ["2018-01-01,visit/emergency,", "2018-01-01,visit/inpatient,2018-03-01", "2018-03-01,T39.1X2A,"]
    write("data/events.csv", "patient_id,date,code,end_date\n" + "".join(f"01,{row}\n" for row in rows))
    assert described(open_source(write("data/patients.csv", PATIENTS).parent).cohort()) == [[], [], [0]]


def test_a_table_that_changes_must_say_when(open_source, plain, write):
    write("data/public_records.csv", "patient_id,record_date,liens\n01,2030-01-01,1\n")
    with pytest.raises(InputError, match="Give it a column 'date'"):
        open_source(plain, "discharge")


def test_a_lifetime_ends_the_day_before_the_first_event(open_source, plain):
    assert described(open_source(plain, "lifetime").cohort())[:2] == [[0], [29]]


def test_meds_and_spreadsheet_files_read_as_plain_tables_do(open_source, plain, write, tmp_path):
    spellings = {"visit/outpatient": "Visit/OP", "visit/emergency": "Visit/ER"}
    rows = [(1, None, "GENDER//F"), (1, datetime(1980, 1, 1), "MEDS_BIRTH")]
    rows += [
        (1, datetime(2018, 1, 1, 9) + timedelta(day), spellings.get(code, f"ICD10CM/{code}")) for day, code in EVENTS
    ]
    (tmp_path / "meds/data/train").mkdir(parents=True)
    pl.DataFrame(rows, ["subject_id", "time", "code"], orient="row").write_parquet(
        tmp_path / "meds/data/train/0.parquet"
    )
    lines = "".join(f"{code};{START + timedelta(day):%d.%m.%Y};01\r\n;;\r\n" for day, code in EVENTS)
    write("saved/EVENTS.CSV", f"\ufeffExport;;\r\nCode;DATE;Patient ID\r\n{lines}")
    write("saved/Patients.csv", PATIENTS)
    expected = described(open_source(plain).cohort())
    assert [described(open_source(tmp_path / name).cohort()) for name in ("meds", "saved")] == [expected] * 2


def test_omop_outcomes_are_found_by_value_and_by_concept(open_source, write):
    write("omop/PERSON.csv", "person_id,gender_concept_id,year_of_birth\n1,8507,1980\n2,8532,1980\n3,8532,1980\n")
    write("omop/VISIT_OCCURRENCE.csv", "person_id,visit_concept_id,visit_start_date\n1,9202,2019-01-01\n")
    write(
        "omop/CONCEPT.csv",
        "concept_id,concept_name,vocabulary_id,concept_code\n7,x,ICD10CM,T14.91XA\n8,y,ICD10CM,R51\n",
    )
    header = "person_id,{0},{1}_source_value,{1}_source_concept_id\n"
    write(
        "omop/OBSERVATION.csv",
        header.format("observation_date", "observation") + "1,2018-01-02,local,7\n2,2018-01-03,E950.0,0\n",
    )
    path = write(
        "omop/CONDITION_OCCURRENCE.csv",
        header.format("condition_start_date", "condition") + "3,2018-01-04,X71.0XXA,8\n",
    )
    assert described(open_source(path.parent).cohort())[2] == [1, 2, 3]


def test_the_cohort_equals_a_count_in_sql(open_source, simulated):
    folder = simulated["signal"] / "data"
    (expected,) = duckdb.sql(f"""
        WITH visit AS (
            SELECT person_id, visit_start_date AS day,
                coalesce(day - lag(day) OVER (PARTITION BY person_id ORDER BY day) > 3, true)::INT AS opens
            FROM (SELECT DISTINCT person_id, visit_start_date FROM '{folder}/visit_occurrence.parquet'
                  WHERE visit_concept_id <> 9201)
        ), numbered AS (SELECT *, sum(opens) OVER (PARTITION BY person_id ORDER BY day) AS number FROM visit
        ), cluster AS (SELECT person_id, max(day) AS day FROM numbered GROUP BY person_id, number)
        SELECT count(*),
            count(*) FILTER (day < make_date(year_of_birth, month_of_birth, day_of_birth) + INTERVAL 18 YEAR)
        FROM cluster JOIN '{folder}/person.parquet' USING (person_id)
    """).fetchall()
    cohort = open_source(folder).cohort()
    assert (cohort.candidates, cohort.excluded["aged under 18 or over 120"]) == expected


def test_no_training_horizon_reaches_the_test_period(open_source, simulated):
    source = open_source(simulated["signal"] / "data")
    cohort = source.cohort()
    for horizon, split in split_cohort(cohort, source.records, source.study).items():
        train, development, test = split.parts.values()
        assert train.day.max() + horizon < test.day.min()
        assert test.day.max() + horizon <= cohort.follow_up.complete_through
        assert not np.intersect1d(test.patient, development.patient).size
        assert sum(map(len, split.parts.values())) + sum(split.excluded.values()) == cohort.candidates


def test_too_few_outcomes_are_refused_with_the_counts(cli, plain, tmp_path):
    assert "Outcomes by year" in cli("risk", "fit", plain, "--check").out
    result = cli("risk", "fit", plain, "-o", tmp_path / "model")
    assert (result.code, "Too few outcomes within 30 days" in result.err, (tmp_path / "model").exists()) == (
        2,
        True,
        False,
    )


def test_a_death_outcome_needs_causes(plain):
    with pytest.raises(InputError, match="no death has a recorded cause"):
        stressorkit.risk_fit(plain, study="discharge", check=True)


def test_notes_of_other_patients_are_an_error(simulated, tmp_path):
    data = shutil.copytree(simulated["signal"] / "data", tmp_path / "data")
    pl.DataFrame({"person_id": ["001"], "note_date": [START], "note_text": ["Well."]}).write_parquet(
        data / "note.parquet"
    )
    with pytest.raises(InputError, match="1 of 1 rows cannot be used"):
        stressorkit.risk_fit(data, tmp_path / "model")
