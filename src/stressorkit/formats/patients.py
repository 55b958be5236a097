"""A site's table of patients, as ``--patients`` takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.table.columns import PATIENT_OR_ID, Kind, Wanted, covariate, optional
from stressorkit.formats.table.reader import Table

_BIRTH = optional("birth_date", "birth_datetime", "date_of_birth", "dob", "birthday", kind=Kind.DATE)


@dataclass(frozen=True)
class Patients:
    """``table`` has the ids, and those of the wanted columns that the file has, named by ``covariate``."""

    path: Path
    table: pl.DataFrame
    births: dict[str, date]  # by patient id

    @classmethod
    def read(
        cls, path: Path, wanted: Sequence[str] = (), date_format: str | None = None, *, with_births: bool = False
    ) -> "Patients":
        columns = {"patient_id": PATIENT_OR_ID, **{covariate(name): optional(name) for name in wanted}}
        source = Table.in_files(
            "patients", [path], Wanted(columns | ({"birth": _BIRTH} if with_births else {})), date_format
        )
        rows = source.read()
        source.account.leave_out("without a patient id", rows["patient_id"].null_count(), unreadable=True)
        source.account.check_losses("Fill in or take out those rows.")
        table = rows.drop_nulls("patient_id")
        if len(repeated := table.filter(~pl.col("patient_id").is_first_distinct())):
            raise InputError(f"{path}, row {repeated['row'][0]}: the patient is repeated. Give each patient one row.")
        present = [name for name in map(covariate, wanted) if table[name].count()]
        births = dict(table.select("patient_id", "birth").drop_nulls().rows()) if with_births else {}
        return cls(path, table.select("patient_id", *present), births)

    def has(self, name: str) -> bool:
        return covariate(name) in self.table.columns

    def check_ids(self, of_notes: pl.Series) -> None:
        """Refuse a table that is about other patients, or that writes their ids otherwise."""
        if 2 * of_notes.is_in(self.table["patient_id"].implode()).sum() < len(of_notes):
            raise InputError(
                f"Most notes' patient ids are not in {self.path}. Check that both use the same ids and zeros."
            )
