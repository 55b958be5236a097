"""Turn MIMIC-IV's hosp tables into plain tables for the risk studies: python mimic.py HOSP_FOLDER OUTPUT_FOLDER"""

import sys
from pathlib import Path

import polars as pl

hosp, output = map(Path, sys.argv[1:])
output.mkdir(exist_ok=True)


def scan(name):
    return pl.scan_csv(hosp / f"{name}.csv.gz", infer_schema=False)


def events(table, date, code, **others):
    return table.select("subject_id", date=date, code=code, **others)


stays = scan("admissions")
birth_year = pl.col("anchor_year").cast(int) - pl.col("anchor_age").cast(int)
races = stays.group_by("subject_id").agg(pl.col("race").first())
patients = scan("patients").join(races, on="subject_id", how="left")
patients.select("subject_id", "gender", "race", "dod", birth_year=birth_year).sink_parquet(output / "patients.parquet")

is_psychiatric = pl.col("hadm_id").is_in(scan("services").filter(curr_service="PSYCH").collect()["hadm_id"].to_list())
setting = pl.when(is_psychiatric).then(pl.lit("visit/psychiatric")).otherwise(pl.lit("visit/inpatient"))
# Diagnoses and procedures are coded at discharge, so that is when they are known.
discharges = stays.select("hadm_id", "dischtime")
diagnoses, procedures = (scan(name).join(discharges, on="hadm_id") for name in ("diagnoses_icd", "procedures_icd"))
results = {"value": "valuenum", "low": "ref_range_lower", "high": "ref_range_upper"}
tables = [
    events(stays, "admittime", setting, end_date="dischtime"),
    events(stays.drop_nulls("edregtime"), "edregtime", pl.lit("visit/emergency"), end_date="edouttime"),
    events(diagnoses, "dischtime", pl.format("ICD{}/{}", "icd_version", "icd_code")),
    events(procedures, "dischtime", pl.format("procedure/{}", "icd_code")),
    events(scan("prescriptions"), "starttime", pl.format("drug/{}", pl.col("drug").str.to_lowercase())),
    events(scan("labevents"), "charttime", pl.format("lab/{}", "itemid"), **results),
]
pl.concat(tables, how="diagonal").sink_parquet(output / "events.parquet")
