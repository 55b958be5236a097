"""A data set of three plain tables: patients, events and notes."""

from collections.abc import Mapping

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.table.columns import PATIENT, PATIENT_OR_ID, Column, Kind, optional, required
from stressorkit.formats.table.sheet import ROW
from stressorkit.risk import screens
from stressorkit.risk.readers.dataset import Dataset, EventTable
from stressorkit.risk.readers.notes import notes_in
from stressorkit.risk.readers.tables import Folder, batches_of, birth_day, in_days, lab_code, result_columns

_PATIENTS = {
    "patient_id": PATIENT_OR_ID,
    "birth_day": optional("birth_date", "date_of_birth", "dob", kind=Kind.DATE),
    "year": optional("birth_year", "year_of_birth", kind=Kind.NUMBER),
    "sex": required("sex", "gender"),
    "race": optional("race"),
    "ethnicity": optional("ethnicity"),
    "death_day": optional("death_date", "date_of_death", "dod", kind=Kind.DATE),
    "cause": optional("death_cause", "cause_of_death"),
}
_EVENTS = {
    "patient_id": PATIENT,
    "event_day": required("date", "time", kind=Kind.DATE),
    "code": required("code"),
    "end_day": optional("end_date", kind=Kind.DATE),
    **result_columns(("value", "numeric_value"), "low", "high"),
}


def read_plain(folder: Folder, keys: Mapping[str, Column]) -> Dataset:
    """The patients now, and their events and notes when they are asked for."""
    if not folder.files("events"):
        raise InputError(f"{folder.path} has a table of patients, but none named events.")
    people = folder.table("patients", {**_PATIENTS, **keys})
    born = pl.coalesce("birth_day", birth_day("year"))
    patients = in_days(people.read()).with_columns(birth_day=born).drop(ROW, "year")
    table = folder.table("events", _EVENTS)
    events = EventTable(table.account, map(_events, batches_of(table)))
    return Dataset(patients, people.account, [events], notes_in(folder, "notes"))


def _events(rows: pl.DataFrame) -> pl.DataFrame:
    length = pl.col("end_day") - pl.col("event_day")
    value = pl.when(pl.col("code").str.contains(screens.IN_A_CODE)).then("value").otherwise(length)
    return rows.select("patient_id", "event_day", code=lab_code(pl.col("code")), value=value)
