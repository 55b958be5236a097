"""The true risk of rows, from the hazards that the simulator wrote beside its tables."""

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.formats.ledger import unrecorded
from stressorkit.formats.table.columns import PATIENT, Kind, required
from stressorkit.risk.design import Design
from stressorkit.risk.readers.tables import Folder, batches_of
from stressorkit.risk.records import Records
from stressorkit.risk.study import Horizon, Study

_COLUMNS = {
    "patient_id": PATIENT,
    "from_day": required("start_date", kind=Kind.DATE),
    "to_day": required("end_date", kind=Kind.DATE),
    "attempt": required("attempt_hazard", kind=Kind.NUMBER),
    "death": required("death_hazard", kind=Kind.NUMBER),
}


def true_risks_of(folder: Folder, records: Records, design: Design, study: Study) -> dict[Horizon, Array]:
    """Each judged row's chance of an outcome within its horizon; nothing, unless the patients are simulated.

    Of a whole record it is the chance on the next day, which is what tells a case from a matched control.
    """
    if not folder.files("true_risk"):
        return {}
    event = study.outcome.event
    rate = pl.sum_horizontal(["attempt", "death"] if event == "either" else [event])
    days = (pl.min_horizontal("to_day", "until") - pl.max_horizontal(pl.col("from_day") - 1, "after")).clip(0)
    risks = {}
    for horizon, split in design.splits.items():
        rows = split.judged
        spans = {
            "patient_id": records.column("patient_id", rows),
            "after": rows.day,
            "until": rows.day + (horizon or 1),
        }
        wanted = pl.DataFrame(spans).with_row_index("place")
        total = np.zeros(len(rows))
        with unrecorded():
            for hazards in batches_of(folder.table("true_risk", _COLUMNS)):
                parts = wanted.join(hazards, on="patient_id").select("place", hazard=rate * days)
                total += np.bincount(parts["place"], parts["hazard"], len(rows))
        risks[horizon] = -np.expm1(-total)
    return risks
