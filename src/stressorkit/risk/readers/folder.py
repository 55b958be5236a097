"""Telling which kind of data set a folder holds, and reading the tables that a study adds to it."""

import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.table.columns import PATIENT, PATIENT_NAMES, Kind, optional, required
from stressorkit.formats.table.reader import read_table
from stressorkit.formats.table.sheet import ROW
from stressorkit.risk.readers.dataset import Dataset
from stressorkit.risk.readers.meds import read_meds
from stressorkit.risk.readers.omop import read_omop
from stressorkit.risk.readers.plain import read_plain
from stressorkit.risk.readers.tables import Folder, in_days
from stressorkit.risk.study import Study


def key_column(key: str) -> str:
    """Where the table of patients keeps an extra table's key."""
    return "patient_id" if key in PATIENT_NAMES else f"key {key}"


def open_dataset(folder: Folder, study: Study, is_outcome: Callable[[str], bool]) -> Dataset:
    """Read a folder as OMOP, plain tables or MEDS, as the names of its tables tell."""
    if not folder.path.is_dir():
        raise InputError(f"{folder.path} is not a folder. Name the folder that holds the data set's tables.")
    present = [rules.key for name, rules in study.tables.items() if folder.files(name)]
    keys = {key_column(key): required(key, kind=Kind.ID) for key in present if key not in PATIENT_NAMES}
    if folder.files("person"):
        return read_omop(folder, keys, is_outcome)
    if folder.files("patients"):
        return read_plain(folder, keys)
    if folder.files("data"):
        return read_meds(folder, keys)
    raise InputError(f"{folder.path} holds no data set: expected OMOP's PERSON, a table of patients, or MEDS's data/.")


def extra_tables(folder: Folder, study: Study) -> dict[str, pl.DataFrame]:
    """Those of the study's tables that the folder has. One without dates holds for all time."""
    tables = {}
    for name, rules in study.tables.items():
        if files := folder.files(name):
            columns = {
                "key": PATIENT if rules.key in PATIENT_NAMES else required(rules.key, kind=Kind.ID),
                "from_day": optional("date", "time", kind=Kind.DATE),
            }
            table = tables[name] = in_days(folder.table(name, columns, others=True).read()).drop(ROW)
            others = [column for column in table.columns if re.search(r"(?i)(\b|_)(date|year|time)$", column)]
            if not table["from_day"].count() and (others or table["key"].is_duplicated().any()):
                raise InputError(
                    f"{files[0]} seems to change over time. Give it a column 'date': when each row was known."
                )
            if 0 < table["from_day"].null_count() < len(table):
                raise InputError(f"{files[0]}: some rows have no date, so it is unknown from when they may be used.")
    return tables


def dated_table(folder: Folder, path: Path) -> pl.DataFrame:
    """A table of outcomes."""
    if not path.is_file():
        raise InputError(f"Cannot read the table of outcomes {path}: no such file.")
    columns = {"patient_id": PATIENT, "event_day": required("date", "time", kind=Kind.DATE)}
    return in_days(read_table("outcomes", path, columns, folder.date_format))
