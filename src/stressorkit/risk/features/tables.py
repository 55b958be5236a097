"""An extra table's indicators, as they stood some days before the unit of care began."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats.table.cells import numbers
from stressorkit.risk.features.block import common_levels
from stressorkit.risk.readers.folder import key_column
from stressorkit.risk.records import EARLIEST, Records, Rows
from stressorkit.risk.study import TableRules

_PREFIX = "column "


def _as_of(records: Records, rows: Rows, name: str, key: str, lag_days: int) -> pl.DataFrame:
    """Each row's latest values; a missing one takes the same key's earlier value."""
    wanted = pl.DataFrame({"key": records.column(key_column(key), rows), "from_day": rows.start - lag_days})
    table = records.tables[name].join(wanted, on="key", how="semi", maintain_order="left")
    table = table.with_columns(pl.col("from_day").fill_null(EARLIEST).cast(pl.Int64)).sort(
        "from_day", maintain_order=True
    )
    indicators = pl.col(f"^{_PREFIX}.*$")
    table = table.with_columns(indicators.replace(["NA", "NaN", "n/a"], [None] * 3).forward_fill().over("key"))
    joined = wanted.with_row_index().sort("from_day").join_asof(table, on="from_day", by="key", check_sortedness=False)
    return joined.sort("index").select(indicators)


@dataclass(frozen=True)
class ExtraTable:
    """The columns of a site's own table: numbers as they are, and a flag for each common level of the rest."""

    name: str
    key: str
    lag_days: int
    medians: dict[str, float]  # of the columns of numbers
    levels: dict[str, list[str]]  # of the other columns

    @classmethod
    def fit(cls, records: Records, rows: Rows, name: str, rules: TableRules) -> "ExtraTable":
        """Learn the medians that fill gaps, and the levels that enough patients have."""
        values = _as_of(records, rows, name, rules.key, rules.lag_days)
        medians = {}
        levels = {}
        for column in (column for column in values if column.count()):
            as_numbers = numbers(column)
            if as_numbers.count() == column.count():
                medians[column.name] = float(np.nanmedian(as_numbers))
            else:
                levels[column.name] = common_levels(column, rows.patient)
        if not (medians or levels):
            raise InputError(
                f"The table '{name}' has no value for any training row. Check its dates and its {rules.key}."
            )
        return cls(name, rules.key, rules.lag_days, medians, levels)

    @property
    def names(self) -> list[str]:
        columns = [
            *self.medians,
            *(f"{column} = {level}" for column, levels in self.levels.items() for level in levels),
        ]
        return [f"{self.name}: {column.removeprefix(_PREFIX)}" for column in columns]

    def transform(self, records: Records, rows: Rows) -> Array:
        """The values that were known ``lag_days`` before each row's care began."""
        values = _as_of(records, rows, self.name, self.key, self.lag_days)
        if missing := [column for column in (*self.medians, *self.levels) if column not in values]:
            raise InputError(f"The table '{self.name}' lacks the column '{missing[0].removeprefix(_PREFIX)}'.")
        columns = [pl.lit(numbers(values[column]).fill_null(median)) for column, median in self.medians.items()]
        columns += [pl.col(column).eq_missing(level) for column, levels in self.levels.items() for level in levels]
        chosen = values.select(column.cast(pl.Float32).alias(str(at)) for at, column in enumerate(columns))
        return chosen.to_numpy() if columns else np.zeros((len(rows), 0), np.float32)
