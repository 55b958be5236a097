"""What every reader gives, and how that becomes sorted arrays."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.risk.readers.scan import reading
from stressorkit.risk.records import Events, Records, moments, to_day

_ICD10_BEGAN = to_day(date(2015, 10, 1))
_SEXES = {"m": "male", "male": "male", "8507": "male", "f": "female", "female": "female", "8532": "female"}
_ROWS_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Dataset:
    patients: pl.LazyFrame  # patient_id, birth_day, sex, race, death_day, cause, and the keys of extra tables
    events: dict[str, pl.LazyFrame]  # per table: patient_id, event_day, code and value
    notes: Callable[[], Iterator[pl.DataFrame]] | None  # parts, as the note readers give them


def records_of(dataset: Dataset, name: str) -> Records:
    with reading(f"the patients of {name}"):
        patients = dataset.patients.rename({"birth_day": "birth", "death_day": "death"}).collect(engine="streaming")
    if patients["patient_id"].has_nulls() or patients["patient_id"].is_duplicated().any():
        raise InputError(f"{name}: a patient's id is missing or repeated. Give each patient one row.")
    if patients["birth"].is_null().all():
        raise InputError(f"{name} has no patient with a date or year of birth.")
    sex = pl.col("sex").str.to_lowercase().replace_strict(_SEXES, default="unknown").fill_null("unknown")
    patients = patients.with_columns(sex, pl.col("race").str.to_lowercase().fill_null("unknown")).sort("patient_id")

    coder, left_out = EventCoder(patients), {}
    for table, events in dataset.events.items():
        with reading(f"the table '{table}' of {name}"):
            total, kept = coder.add(events)
        if 2 * kept < total:
            raise InputError(
                f"{name}: only {kept:,} of the {total:,} rows of '{table}' have a date, a code and a known patient. "
                "Check that the tables write patient ids alike, leading zeros included."
            )
        if kept < total:
            left_out[f"rows of '{table}' without a date, a code or a known patient"] = total - kept
    return Records(patients, coder.events(), left_out=left_out)


class EventCoder:
    """Numbers the patients and codes of tables of events, a batch at a time."""

    def __init__(self, patients: pl.DataFrame, spell: Callable[..., str] = codes.canonical) -> None:
        self._patients = patients.lazy().select("patient_id").with_row_index("patient")
        self._spell = spell
        self._codes: dict[str, int] = {}
        self._known: dict[tuple[str, bool], int] = {}
        self._parts: list[tuple[Array, Array, Array]] = []

    def add(self, events: pl.LazyFrame) -> tuple[int, int]:
        """Returns how many rows there were, and how many were usable."""
        total = kept = 0
        joined = events.join(self._patients, on="patient_id", how="left").drop("patient_id")
        batches: Iterable[pl.DataFrame] = joined.collect_batches(chunk_size=_ROWS_AT_ONCE, engine="streaming")
        for batch in batches:
            usable = batch.drop_nulls(["patient", "event_day", "code"])
            total, kept = total + len(batch), kept + len(usable)
            for (is_early,), rows in usable.group_by(pl.col("event_day").alias("early") < _ICD10_BEGAN):
                raw = rows["code"].unique()
                numbers = [self._number(code, bool(is_early)) for code in raw]
                code = rows["code"].replace_strict(raw, numbers, return_dtype=pl.Int32).to_numpy()
                moment = moments(rows["patient"].to_numpy(), rows["event_day"].to_numpy())
                value = rows["value"].cast(pl.Float32).to_numpy()
                self._parts.append((moment, code, np.where(value >= 0, value, np.float32("nan"))))
        return total, kept

    def _number(self, raw: str, is_early: bool) -> int:
        if (raw, is_early) not in self._known:
            code = self._spell(raw, before_icd10=is_early)
            self._known[raw, is_early] = self._codes.setdefault(code, len(self._codes))
        return self._known[raw, is_early]

    def events(self) -> Events:
        """With the codes in alphabetical order, whatever order they were met in."""
        names = sorted(self._codes)
        renumbered = np.argsort([self._codes[name] for name in names]).astype(np.int32)
        parts = [(moment, renumbered[code], value) for moment, code, value in self._parts]
        self._parts = []
        return Events.of(parts, names)
