"""What every reader gives, and how that becomes sorted arrays."""

from array import array
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.formats.ledger import Account
from stressorkit.formats.table.lookup import Lookup
from stressorkit.risk.records import Events, Records, patient_days, to_day

ALSO = "also"  # the column with a list of further codes that a row stands for
ICD10_BEGAN = to_day(date(2015, 10, 1))

_SEXES = {"m": "male", "male": "male", "8507": "male", "f": "female", "female": "female", "8532": "female"}
_SAME_IDS = "Check that all tables write patient ids alike, in letter case and leading zeros too."


class EventTable(NamedTuple):
    """A table's events in batches, with the account of the rows that were read and left out."""

    account: Account
    batches: Iterable[pl.DataFrame]  # patient_id, event_day, code and value, and perhaps ALSO


@dataclass(frozen=True)
class Dataset:
    """What every reader gives, whatever the layout of the folder."""

    patients: pl.DataFrame  # patient_id, birth_day, sex, race, ethnicity, death_day, cause, extra tables' keys
    account: Account  # of the patients
    events: list[EventTable]
    notes: Callable[["Roster"], Iterator[pl.DataFrame]] | None  # parts of those that have a date and a known patient
    titles: dict[str, str] = field(default_factory=dict)  # of codes; filled as the events are read


class Roster:
    """The patients of a data set, to whom the rows of its other tables must belong."""

    def __init__(self, ids: pl.Series) -> None:
        self._ids = ids
        self._lookup = Lookup(ids.to_frame("id"), "id")

    def numbers(self, ids: pl.Series) -> pl.Series:
        """Null for a stranger."""
        return self._lookup.rows(ids)

    def placed(self, rows: pl.DataFrame, day: str, account: Account) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The rows that have a day and a known patient, whose number is added as ``patient``; and those that are lost.

        A stranger's row is left out but not lost, unless its id is a patient's that was written otherwise.
        """
        rows = rows.with_columns(patient=self.numbers(rows["patient_id"]))
        strangers = rows.filter(pl.col("patient").is_null())
        undated = rows.filter(pl.col("patient").is_not_null(), pl.col(day).is_null())
        unnamed = strangers.filter(pl.col("patient_id").is_null())
        misspelled = (
            strangers.filter(_loosely(pl.col("patient_id")).is_in(self._loose_ids)) if len(strangers) else strangers
        )
        account.leave_out("without a date", len(undated), unreadable=True)
        account.leave_out("without a patient id", len(unnamed), unreadable=True)
        account.leave_out("with a patient's id written otherwise", len(misspelled), unreadable=True)
        account.leave_out("of no known patient", len(strangers) - len(unnamed) - len(misspelled))
        return rows.drop_nulls(["patient", day]), pl.concat([undated, unnamed, misspelled])

    @cached_property
    def _loose_ids(self) -> pl.Series:
        return self._ids.to_frame("id").select(_loosely(pl.col("id"))).to_series().implode()


def _loosely(ids: pl.Expr) -> pl.Expr:
    return ids.str.to_lowercase().str.replace_all(r"[\W_]", "").str.strip_chars_start("0")


def check_placed(account: Account) -> None:
    """Refuse a table of which too much was lost, or that is about other patients."""
    if 2 * account.left_out.get("of no known patient", 0) > account.read:
        raise InputError(f"Most rows of '{account.name}' have a patient id that matches no patient. {_SAME_IDS}")
    account.check_losses(f"Fill in or take out those rows. {_SAME_IDS}")


def records_of(dataset: Dataset, name: str, is_outcome: Callable[[str], bool]) -> Records:
    """``is_outcome`` tells the codes of which no row may be lost."""
    patients = dataset.patients.rename({"birth_day": "birth", "death_day": "death"})
    if patients["patient_id"].has_nulls() or patients["patient_id"].is_duplicated().any():
        raise InputError(f"{name}: a patient's id is missing or repeated. Give each patient one row.")
    if patients["birth"].is_null().all():
        raise InputError(f"{name} has no patient with a date or year of birth.")
    undated = patients.filter(pl.col("death").is_null())["cause"].drop_nulls().unique()
    if any(map(codes.cause_rule([]), undated)):
        raise InputError(f"{name}: a death by suicide has no date, so the outcome would be lost. Fill it in.")
    is_placeholder = (patients["death"] < patients["birth"]).fill_null(False)
    dataset.account.note(
        "patients taken to be alive, whose death is dated before their birth", int(is_placeholder.sum())
    )
    patients = patients.with_columns(
        pl.when(~is_placeholder).then(pl.col("death", "cause")),
        pl.col("sex").str.to_lowercase().replace_strict(_SEXES, default="unknown").fill_null("unknown"),
        pl.col("race", "ethnicity").str.to_lowercase().fill_null("unknown"),
    ).sort("patient_id")

    roster = Roster(patients["patient_id"])
    coder = EventCoder()
    for account, batches in dataset.events:
        for batch in batches:
            account.leave_out("without a code", batch["code"].null_count())
            placed, lost = roster.placed(batch.drop_nulls("code"), "event_day", account)
            lost_codes = map(codes.canonical, _with_all_codes(lost)["code"].unique())
            if outcomes := [code for code in lost_codes if is_outcome(code)]:
                raise InputError(
                    f"A row of '{account.name}' in {name} has the outcome {outcomes[0]}, but no date or no known "
                    f"patient id, so the outcome would be lost. Mend the row. {_SAME_IDS}"
                )
            coder.add(_with_all_codes(placed))
        check_placed(account)
    return Records(patients, coder.events(), titles=dataset.titles)


def _with_all_codes(rows: pl.DataFrame) -> pl.DataFrame:
    if ALSO not in rows.columns:
        return rows
    further = rows.filter(pl.col(ALSO).list.len() > 0).with_columns(code=ALSO).explode("code")
    return pl.concat([rows, further])


class EventCoder:
    """Numbers the codes of events, a batch at a time."""

    def __init__(self, spell: Callable[..., str] = codes.canonical) -> None:
        self._spell = spell
        self._codes: dict[str, int] = {}
        self._known: dict[tuple[str, bool], int] = {}
        # These grow in place, where joining parts at the end would need twice the memory.
        self._patient_day = array("q")
        self._code = array("i")
        self._value = array("f")

    def add(self, events: pl.DataFrame) -> None:
        """Of rows that each have a patient's number, a day and a code."""
        columns = events.select("patient", "event_day", "code", "value")
        for (is_early,), rows in columns.group_by(
            pl.col("event_day").alias("early") < ICD10_BEGAN, maintain_order=True
        ):
            raw = rows["code"].unique()
            numbers = [self._number(code, bool(is_early)) for code in raw]
            code = rows["code"].replace_strict(raw, numbers, return_dtype=pl.Int32).to_numpy()
            patient_day = patient_days(rows["patient"].to_numpy(), rows["event_day"].to_numpy())
            value = rows["value"].cast(pl.Float32).to_numpy()
            self._patient_day.frombytes(patient_day.tobytes())
            self._code.frombytes(code.tobytes())
            self._value.frombytes(np.where(value >= 0, value, np.float32("nan")).tobytes())

    def _number(self, raw: str, is_early: bool) -> int:
        if (raw, is_early) not in self._known:
            code = self._spell(raw, before_icd10=is_early)
            self._known[raw, is_early] = self._codes.setdefault(code, len(self._codes))
        return self._known[raw, is_early]

    def events(self) -> Events:
        """With the codes in alphabetical order, whatever order they were met in. This ends the coding."""
        names = sorted(self._codes)
        renumbered = np.argsort([self._codes[name] for name in names]).astype(np.int32)
        code = np.frombuffer(self._code, np.int32)
        code[:] = renumbered[code]
        return Events.of(
            np.frombuffer(self._patient_day, np.int64), code, np.frombuffer(self._value, np.float32), names
        )
