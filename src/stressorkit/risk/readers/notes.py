"""A data set's notes: their text, and the concepts found in them."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.formats.columns import PATIENT_NAMES
from stressorkit.formats.exports import cui_counts
from stressorkit.formats.notes import NoteOptions, NoteReader
from stressorkit.mention import POSITIVE
from stressorkit.risk.readers.dataset import EventCoder
from stressorkit.risk.readers.scan import Folder, number, reading, required
from stressorkit.risk.records import Events, moments
from stressorkit.schema import Schema
from stressorkit.timeline.history import answer_history
from stressorkit.timeline.timeline import Timeline

_DAY = pl.col("date").cast(pl.Int32)


def notes_in(folder: Folder, files: list[Path]) -> Callable[[], Iterator[pl.DataFrame]] | None:
    options = NoteOptions(date_format=folder.date_format)
    reader = NoteReader(options.inputs(files).sources, options)
    checked = cache(reader.survey)

    def parts() -> Iterator[pl.DataFrame]:
        checked()
        return reader.parts()

    return parts if next(reader.parts(), None) is not None else None


def mention_events(mentions: pl.DataFrame, schema: Schema) -> pl.LazyFrame:
    """The positive CUIs and stressor types of some notes, as events."""
    cuis = cui_counts(mentions).select(
        "patient_id", event_day=_DAY, code=f"{codes.CUI}/" + pl.col("cui"), value="count"
    )
    type_codes = [(*kind, f"{codes.STRESSOR}/{name}") for kind, name in schema.exposures().items()]
    coded = mentions.filter(assertion=POSITIVE).join(
        pl.DataFrame(type_codes, ["category", "type", "code"], orient="row"),
        on=["category", "type"],
        maintain_order="left",
    )
    types = coded.select("patient_id", event_day=_DAY, code="code", value=pl.lit(1, pl.Int64))
    return pl.concat([cuis, types]).lazy()


def answer_events(timeline: Timeline) -> pl.LazyFrame:
    """The changes in each chart's answers, as events."""
    history = answer_history(timeline.only(pl.col("date").is_not_null() & pl.col("patient_id").is_not_null()))
    return history.lazy().select("patient_id", event_day=_DAY, code="answer/" + pl.col("name"), value="value")


def exported_events(path: Path, date_format: str | None) -> pl.LazyFrame:
    columns = {"patient_id": required(*PATIENT_NAMES), "event_day": required("date")}
    table = Folder(path.parent, date_format).scan(
        [path], columns | {"cui": required("cui"), "count": required("count")}
    )
    return table.select("patient_id", "event_day", code=f"{codes.CUI}/" + pl.col("cui"), value=number("count"))


def concepts_of(parts: Iterable[pl.LazyFrame], patients: pl.DataFrame, name: str) -> tuple[Events, int]:
    """The events, and how many were left out."""
    coder = EventCoder(patients, lambda code, before_icd10: code)
    with reading(name):
        total, kept = np.sum([(0, 0), *map(coder.add, parts)], axis=0).tolist()
    if 2 * kept < total:
        raise InputError(
            f"Most mentions in {name} have no date, or a patient id that matches no patient ({total - kept:,} of "
            f"{total:,}). Check that notes and patients write ids alike, leading zeros included."
        )
    return coder.events(), total - kept


def texts_of(parts: Iterable[pl.DataFrame], patients: pl.DataFrame, wanted: np.ndarray) -> pl.DataFrame:
    """The dated notes of the wanted patients, in order."""
    index = patients.select("patient_id").with_row_index("patient")[np.unique(wanted)]
    kept = [part.drop_nulls("date").join(index, on="patient_id").select("patient", _DAY, "text") for part in parts]
    notes = pl.concat(kept)
    return notes.select("text", moment=moments(notes["patient"].to_numpy(), notes["date"].to_numpy())).sort(
        "moment", "text"
    )
