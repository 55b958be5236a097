"""The charts of chosen patients, with their text, for the review page."""

from collections import defaultdict
from collections.abc import Collection
from datetime import date

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.limits import shown_id
from stressorkit.formats.runs import Run
from stressorkit.mention import LabelledNote
from stressorkit.reports.review.page import check_size


def charts_of(run: Run, patient_ids: Collection[str]) -> dict[str, list[LabelledNote]]:
    """Each patient's notes by date, with undated ones last."""
    listed = run.notes().filter(pl.col("patient_id").is_in(list(patient_ids))).collect()
    if absent := set(patient_ids) - set(listed["patient_id"]):
        raise InputError(f"The run {run.name} has no patient {shown_id(min(absent))}. Name the run that was reviewed.")
    check_size(int(listed["characters"].sum()))
    charts = defaultdict(list)
    for note in sorted(run.labelled_notes(listed["note_id"].to_list()), key=lambda note: note.date or date.max):
        charts[str(note.patient_id)].append(note)
    return charts
