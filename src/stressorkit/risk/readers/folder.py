"""Telling which kind of data set a folder holds, and reading the tables that a study adds to it."""

import re
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.columns import PATIENT_NAMES
from stressorkit.risk.readers.dataset import Dataset
from stressorkit.risk.readers.omop import read_omop
from stressorkit.risk.readers.plain import read_meds, read_plain
from stressorkit.risk.readers.scan import Folder, optional, reading, required
from stressorkit.risk.study import Study

_PATIENT = required(*PATIENT_NAMES)


def key_column(key: str) -> str:
    """Where the table of patients keeps an extra table's key."""
    return "patient_id" if key in PATIENT_NAMES else f"key {key}"


def open_dataset(folder: Folder, study: Study) -> Dataset:
    if not folder.path.is_dir():
        raise InputError(f"{folder.path} is not a folder. Name the folder that holds the data set's tables.")
    present = [rules.key for name, rules in study.tables.items() if folder.files(name)]
    keys = {key_column(key): required(key) for key in present if key not in PATIENT_NAMES}
    for name, read in (("person", read_omop), ("patients", read_plain), ("data", read_meds)):
        if folder.files(name):
            return read(folder, keys)
    raise InputError(f"{folder.path} holds no data set: expected OMOP's PERSON, a table of patients, or MEDS's data/.")


def extra_tables(folder: Folder, study: Study) -> dict[str, pl.DataFrame]:
    """Those of the study's tables that the folder has. One without dates holds for all time."""
    tables = {}
    for name, rules in study.tables.items():
        if files := folder.files(name):
            columns = {
                "key": _PATIENT if rules.key in PATIENT_NAMES else required(rules.key),
                "from_day": optional("date", "time"),
            }
            with reading(files[0]):
                tables[name] = folder.scan(files, columns, others=True).collect()
            others = [column for column in tables[name].columns if re.search(r"(?i)(\b|_)(date|year|time)$", column)]
            if not tables[name]["from_day"].count() and (others or tables[name]["key"].is_duplicated().any()):
                raise InputError(
                    f"{files[0]} seems to change over time. Give it a column 'date': when each row was known."
                )
            if 0 < tables[name]["from_day"].null_count() < len(tables[name]):
                raise InputError(f"{files[0]}: some rows have no date, so it is unknown from when they may be used.")
    return tables


def dated_table(folder: Folder, path: Path) -> pl.DataFrame:
    """A table of outcomes."""
    if not path.is_file():
        raise InputError(f"Cannot read the table of outcomes {path}: no such file.")
    with reading(path):
        return folder.scan([path], {"patient_id": _PATIENT, "event_day": required("date", "time")}).collect()


def true_hazards(folder: Folder) -> pl.DataFrame | None:
    """What the simulator wrote of each patient's risk."""
    if not (files := folder.files("true_risk")):
        return None
    columns = {"patient_id": _PATIENT, "from_day": required("start_date"), "to_day": required("end_date")}
    hazards = {name: required(f"{name}_hazard") for name in ("attempt", "death")}
    return folder.scan(files, columns | hazards).with_columns(pl.col(*hazards).cast(pl.Float64)).collect()
