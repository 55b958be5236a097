"""The true risk of rows, from the hazards that the simulator wrote."""

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.risk.records import Records, Rows


def true_risks(hazards: pl.DataFrame, records: Records, rows: Rows, until: Array, event: str) -> Array:
    """Each row's chance of an outcome after its day, and up to another."""
    rate = pl.sum_horizontal(["attempt", "death"] if event == "either" else [event])
    wanted = pl.LazyFrame({"patient_id": records.column("patient_id", rows), "after": rows.day, "until": until})
    days = (pl.min_horizontal("to_day", "until") - pl.max_horizontal(pl.col("from_day") - 1, "after")).clip(0)
    joined = wanted.with_row_index().join(hazards.lazy(), on="patient_id", how="left")
    summed = joined.group_by("index").agg(total=(rate * days).sum()).sort("index").collect(engine="streaming")
    return -np.expm1(-summed["total"].to_numpy())
