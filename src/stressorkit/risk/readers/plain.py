"""Three plain tables, and MEDS, which is much the same with its patients among its events."""

from collections.abc import Iterator, Mapping

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.formats.columns import PATIENT_NAMES, Column
from stressorkit.risk.readers.dataset import Dataset
from stressorkit.risk.readers.notes import notes_in
from stressorkit.risk.readers.scan import Folder, lab_code, number, optional, reading, required

_SHORTEST_NOTE = 40  # characters; a shorter text value is a result, unless its code says that it is a note
_NOTES_AT_ONCE = 2000


def read_plain(folder: Folder, keys: Mapping[str, Column]) -> Dataset:
    if not folder.files("events"):
        raise InputError(f"{folder.path} has a table of patients, but none named events.")
    columns = {
        "patient_id": required(*PATIENT_NAMES, "id"),
        "birth_day": optional("birth_date", "date_of_birth", "dob"),
        "year": optional("birth_year", "year_of_birth"),
        "sex": required("sex", "gender"),
        "race": optional("race"),
        "death_day": optional("death_date", "date_of_death", "dod"),
        "cause": optional("death_cause", "cause_of_death"),
    }
    born = pl.coalesce("birth_day", pl.date(number("year"), 7, 1).cast(pl.Int32))
    patients = folder.scan(folder.files("patients"), {**columns, **keys}).with_columns(birth_day=born).drop("year")

    columns = {"patient_id": required(*PATIENT_NAMES), "event_day": required("date", "time"), "code": required("code")}
    columns |= {"end_day": optional("end_date"), "value": optional("value", "numeric_value")}
    events = folder.scan(folder.files("events"), columns | {"low": optional("low"), "high": optional("high")})
    length = pl.col("end_day") - pl.col("event_day")
    events = events.select("patient_id", "event_day", code=lab_code(pl.col("code")), value=length)
    return Dataset(patients, {"events": events}, notes_in(folder, folder.files("notes")))


def read_meds(folder: Folder, keys: Mapping[str, Column]) -> Dataset:
    columns = {"patient_id": required("subject_id"), "event_day": required("time"), "code": required("code")}
    table = folder.scan(folder.files("data"), columns | {"text": optional("text_value")})
    with reading(folder.path):
        raw = table.select(pl.col("code").drop_nulls().unique()).collect(engine="streaming")["code"]
    kinds = {code: codes.canonical(code).partition("/")[0] for code in raw}

    def is_kind(*wanted: str) -> pl.Expr:
        return pl.col("code").is_in([code for code, kind in kinds.items() if kind in wanted])

    def fact(kind: str, value: pl.Expr) -> pl.Expr:
        return pl.when(is_kind(kind)).then(value).min()

    detail = pl.coalesce("text", pl.col("code").str.extract("/([^/]+)$"))
    patients = table.group_by("patient_id").agg(
        *(pl.lit(None, pl.String).alias(key) for key in keys),
        birth_day=fact(codes.BIRTH, pl.col("event_day")),
        sex=fact(codes.SEX, detail),
        race=fact(codes.RACE, detail),
        death_day=fact(codes.DEATH, pl.col("event_day")),
        cause=fact(codes.DEATH, detail),
    )
    is_note = (is_kind(codes.NOTE) | (pl.col("text").str.len_chars() >= _SHORTEST_NOTE)) & pl.col("text").is_not_null()
    timed = table.filter(~is_kind(codes.BIRTH, codes.DEATH, codes.SEX, codes.RACE), pl.col("event_day").is_not_null())
    events = timed.filter(~is_note).select("patient_id", "event_day", "code")
    discharges = events.filter(pl.col("code").str.starts_with("HOSPITAL_DISCHARGE"))
    is_stay = pl.col("code").is_in(
        [code for code in raw if codes.canonical(code) in (codes.INPATIENT, codes.PSYCHIATRIC)]
    )
    stays = events.filter(is_stay).sort("event_day").join_asof(
        discharges.select("patient_id", end="event_day").sort("end"),
        left_on="event_day", right_on="end", by="patient_id", strategy="forward", check_sortedness=False,
    )  # fmt: skip
    stays = stays.with_columns(value=pl.col("end") - pl.col("event_day")).drop("end")
    events = pl.concat([events.filter(~is_stay), stays], how="diagonal")
    notes = timed.filter(is_note).with_row_index("note_id")
    notes = notes.select(
        pl.col("note_id").cast(pl.String), "patient_id", pl.col("event_day").cast(pl.Date).alias("date"), "text"
    )

    def parts() -> Iterator[pl.DataFrame]:
        return notes.collect_batches(chunk_size=_NOTES_AT_ONCE, engine="streaming")

    return Dataset(patients, {"data": events}, parts if notes.head(1).collect().height else None)
