"""MEDS: one table of events, among which are the facts about its patients and its notes."""

import functools
from collections.abc import Iterator, Mapping

import polars as pl

from stressorkit.formats import codes
from stressorkit.formats.ledger import Account, unrecorded
from stressorkit.formats.notes.reader import in_parts
from stressorkit.formats.notes.shown import shown_texts
from stressorkit.formats.table.columns import Column, Kind, optional, required
from stressorkit.formats.table.reader import Table
from stressorkit.risk import screens
from stressorkit.risk.readers.dataset import Dataset, EventTable, Roster
from stressorkit.risk.readers.tables import Folder, batches_of

_COLUMNS = {
    "patient_id": required("subject_id", kind=Kind.ID),
    "event_day": required("time", kind=Kind.DATE),
    "code": required("code"),
    "text": optional("text_value"),
    "number": optional("numeric_value"),
    "end_day": optional("end", kind=Kind.DATE),
}
_TIME = {"time": required("time")}
_FACTS = (codes.BIRTH, codes.DEATH, codes.SEX, codes.RACE, codes.ETHNICITY)
_SHORTEST_NOTE = 40  # characters; a shorter text value is a result, unless its code says that it is a note

_KIND = pl.col("kind")
_IS_STAY = pl.col("canonical").is_in([codes.INPATIENT, codes.PSYCHIATRIC])
_IS_LONG = (pl.col("text").str.len_chars() >= _SHORTEST_NOTE).fill_null(False)
# The long text of a diagnosis is its title.
_IS_NOTE = pl.col("text").is_not_null() & (
    (_KIND == codes.NOTE) | (_IS_LONG & ~_KIND.is_in([codes.DIAGNOSIS, *_FACTS]))
)
_IS_EVENT = ~_KIND.is_in(_FACTS) & ~(_IS_NOTE & _KIND.is_in([codes.NOTE, codes.OTHER]))


def read_meds(folder: Folder, keys: Mapping[str, Column]) -> Dataset:
    """A first pass finds the patients and the ends of their stays."""
    table = folder.table("data", _COLUMNS | _TIME)
    facts = []
    discharges = []
    has_notes = False
    for rows in _with_kinds(table):
        facts.append(_patients(rows))
        discharges.append(
            rows.filter(pl.col("code").str.starts_with("HOSPITAL_DISCHARGE"))
            .select("patient_id", "time", "event_day")
            .drop_nulls()
        )
        has_notes |= rows.select(_IS_NOTE.any()).item()
    if not facts:
        return Dataset(_patients(_classified(pl.DataFrame(schema=table.schema()))), table.account, [], None)
    patients = (
        pl.concat(facts).group_by("patient_id").min().with_columns(pl.lit(None, pl.String).alias(key) for key in keys)
    )
    ends = pl.concat(discharges).select("patient_id", "time", discharge_day="event_day").sort("time")
    events = EventTable(table.account, (_events(rows, ends, table.account) for rows in _with_kinds(table)))
    return Dataset(patients, Account("patients"), [events], functools.partial(_notes, folder) if has_notes else None)


def _with_kinds(table: Table) -> Iterator[pl.DataFrame]:
    return map(_classified, batches_of(table))


_canonical = functools.lru_cache(500_000)(codes.canonical)


def _classified(rows: pl.DataFrame) -> pl.DataFrame:
    raw = rows["code"].drop_nulls().unique()
    canonical = rows["code"].replace_strict(raw, list(map(_canonical, raw)), default="", return_dtype=pl.String)
    if "time" in rows.columns:  # as text that sorts like the time, however the day was written
        clock = pl.col("time").str.extract(r"(\d\d?:\d\d.*)").str.replace(r"^(\d):", "0$1:").fill_null("00:00")
        rows = rows.with_columns(time=pl.format("{} {}", pl.col("event_day").cast(pl.Date), clock))
    return rows.with_columns(canonical=canonical, kind=canonical.str.split_exact("/", 0).struct[0].fill_null(""))


def _patients(rows: pl.DataFrame) -> pl.DataFrame:
    def fact(kind: str, value: pl.Expr) -> pl.Expr:
        return pl.when(kind=kind).then(value).min()

    detail = pl.coalesce("text", pl.col("code").str.extract("/([^/]+)$"))
    facts = (
        rows.filter(_KIND.is_in(_FACTS))
        .group_by("patient_id")
        .agg(
            birth_day=fact(codes.BIRTH, pl.col("event_day")),
            sex=fact(codes.SEX, detail),
            race=fact(codes.RACE, detail),
            ethnicity=fact(codes.ETHNICITY, detail),
            death_day=fact(codes.DEATH, pl.col("event_day")),
            cause=fact(codes.DEATH, detail),
        )
    )
    return rows.select(pl.col("patient_id").drop_nulls().unique()).join(facts, on="patient_id", how="left")


def _events(rows: pl.DataFrame, discharges: pl.DataFrame, account: Account) -> pl.DataFrame:
    """A stay ends as its ``end`` says, or else with the first discharge after its own time of day."""
    is_lost_note = _IS_NOTE & ~_IS_EVENT & (pl.col("event_day").is_null() | pl.col("patient_id").is_null())
    account.leave_out("without a date or a patient id", len(rows.filter(is_lost_note)), unreadable=True)
    events = rows.filter(_IS_EVENT)
    is_static = pl.col("event_day").is_null() & (_KIND == codes.OTHER)
    account.leave_out("facts without a time", len(events.filter(is_static)))
    events = events.filter(~is_static)
    is_timed_stay = _IS_STAY & pl.col("time").is_not_null()
    # A discharge at the very patient_day of an admission ends the stay before, unless times are only days.
    has_hour = pl.col("time").str.contains(r"[ T]\d.*[1-9]|[ T][1-9]")
    ends = discharges.with_columns(time=pl.when(has_hour).then("time").otherwise(pl.col("time") + "~")).sort("time")
    stays = events.filter(is_timed_stay).sort("time").join_asof(
        ends, on="time", by="patient_id", strategy="forward", allow_exact_matches=False, check_sortedness=False,
    )  # fmt: skip
    events = pl.concat([events.filter(~is_timed_stay), stays], how="diagonal")
    length = pl.when(_KIND == codes.VISIT).then(pl.coalesce("end_day", "discharge_day") - pl.col("event_day"))
    answer = screens.answer_value(pl.col("number"), pl.col("text"))
    value = pl.when(pl.col("code").str.contains(screens.IN_A_CODE)).then(answer).otherwise(length)
    return events.select("patient_id", "event_day", "code", value=value)


def _notes(folder: Folder, roster: Roster) -> Iterator[pl.DataFrame]:
    with unrecorded():  # the rows were counted as events
        table = folder.table("data", _COLUMNS)

    def batches() -> Iterator[pl.DataFrame]:
        done = 0
        for rows in _with_kinds(table):
            notes = rows.filter(_IS_NOTE).drop_nulls(["patient_id", "event_day"]).with_row_index("note_id", done)
            done += len(notes)
            day = pl.col("event_day").cast(pl.Date).alias("date")
            yield notes.select(pl.col("note_id").cast(pl.String), "patient_id", day, shown_texts(notes["text"]))

    return in_parts(batches())
