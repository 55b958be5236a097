"""The table of when each patient was in observation, which any kind of data set may have."""

import polars as pl

from stressorkit.formats.table.columns import PATIENT, Kind, required
from stressorkit.risk.readers.dataset import Roster, check_placed
from stressorkit.risk.readers.tables import Folder, in_days
from stressorkit.risk.records import LATEST, Periods, patient_days
from stressorkit.risk.visits import merged_spans

_COLUMNS = {
    "patient_id": PATIENT,
    "start": required("observation_period_start_date", "start_date", kind=Kind.DATE),
    "end": required("observation_period_end_date", "end_date", kind=Kind.DATE),
}


def observation_periods(folder: Folder, roster: Roster) -> Periods | None:
    """A period without an end goes on, and periods that touch are one. None, if no period ends."""
    if not folder.files("observation_period"):
        return None
    table = folder.table("observation_period", _COLUMNS)
    rows = roster.placed(in_days(table.read()), "start", table.account)[0]
    is_backwards = (pl.col("end") < pl.col("start")).fill_null(False)
    table.account.leave_out("that end before they start", len(rows.filter(is_backwards)), unreadable=True)
    check_placed(table.account)
    rows = rows.filter(~is_backwards).sort("patient", "start")
    if not rows["end"].count():
        return None
    patients = rows["patient"].to_numpy()
    starts = patient_days(patients, rows["start"].to_numpy())
    ends = patient_days(patients, rows["end"].cast(pl.Int64).fill_null(LATEST).to_numpy())
    return Periods(*merged_spans(starts, ends, 1))
