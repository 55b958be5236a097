"""A site's table of patients, as ``--patients`` takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.columns import PATIENT_NAMES, Column
from stressorkit.formats.tables import read_dates, read_table

_BIRTH_NAMES = ("birth_date", "birth_datetime", "date_of_birth", "dob", "birthday")


def covariate(name: str) -> str:
    """A user's column, under a name that cannot clash with ours."""
    return f"column {name}"


@dataclass(frozen=True)
class Patients:
    """``table`` has the ids, and those of the wanted columns that the file has, named by ``covariate``."""

    path: Path
    table: pl.DataFrame
    written_births: pl.DataFrame

    @classmethod
    def read(cls, path: Path, wanted: Sequence[str] = ()) -> "Patients":
        columns = {
            "patient_id": Column((*PATIENT_NAMES, "id")),
            "birth": Column(_BIRTH_NAMES, required=False),
            **{covariate(name): Column((name,), required=False) for name in wanted},
        }
        table = read_table(path, columns).drop_nulls("patient_id")
        if len(repeated := table.filter(~pl.col("patient_id").is_first_distinct())):
            raise InputError(f"{path}, row {repeated['row'][0]}: the patient is repeated. Give each patient one row.")
        present = [name for name in map(covariate, wanted) if table[name].count()]
        return cls(path, table.select("patient_id", *present), table.select("row", "patient_id", "birth").drop_nulls())

    def has(self, name: str) -> bool:
        return covariate(name) in self.table.columns

    def births(self, date_format: str | None = None) -> dict[str, date]:
        """Each known date of birth, by patient id."""
        written = self.written_births
        days = written.select("patient_id", birth=read_dates(written, "birth", self.path, date_format))
        return dict(days.drop_nulls().rows())

    def check_ids(self, of_notes: pl.Series) -> None:
        """Refuse a table that is about other patients, or that writes their ids otherwise."""
        if 2 * of_notes.is_in(self.table["patient_id"].implode()).sum() < len(of_notes):
            raise InputError(
                f"Most notes' patient ids are not in {self.path}. Check that both use the same ids and zeros."
            )
