"""Annotating on a Spark cluster. Every machine needs the same version of stressorkit; the model is sent to it."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from stressorkit.annotator import Annotator, load
from stressorkit.engines.local import Engine
from stressorkit.errors import InputError, JobError
from stressorkit.formats.columns import locate
from stressorkit.formats.frames import notes_of_frame
from stressorkit.formats.mention_table import NOTE_COLUMNS, SCREEN_COLUMNS, Findings, mention_columns
from stressorkit.formats.notes import NoteOptions
from stressorkit.version import __version__

if TYPE_CHECKING:
    from pyspark import Broadcast
    from pyspark.sql import DataFrame, SparkSession

_SPARK_TYPES = {pl.String(): "string", pl.Date(): "date", pl.Int64(): "long", pl.Float64(): "double"}
# The driver hands out this much text per core at a time, and keeps what comes back before it hands out more.
_FIRST_WAVE, _LARGEST_WAVE, _DRIVER_LIMIT = 1_000_000, 32_000_000, 256_000_000


def annotate_spark(notes: "DataFrame", annotator: Annotator | None = None, **options: Any) -> "DataFrame":
    """The mentions of a Spark DataFrame of notes. The options name columns, as for ``Annotator.annotate``."""
    from pyspark.sql import functions as sql

    settings = NoteOptions(**options)
    places = locate(notes.columns, settings.columns(), "The DataFrame")
    note_id, patient, day, text, line, in_error = (
        sql.lit(None).cast("string") if at is None else notes[at].cast("string") for at in places
    )
    if places[0] is None:
        raise InputError("The DataFrame has no 'note_id' column. Name it with id_column.")
    named = [column.alias(name) for column, name in zip((note_id, patient, day, text), NOTE_COLUMNS, strict=True)]
    notes = notes.where(~in_error.eqNullSafe("1")).select(*named, line.cast("double").alias("line"))
    if places[4] is not None:
        pieces = sql.array_sort(sql.collect_list(sql.struct("line", "text")))["text"]
        firsts = [sql.min(name).alias(name) for name in ("patient_id", "date")]
        notes = notes.groupBy("note_id").agg(*firsts, sql.array_join(pieces, "").alias("text"))
    shared = notes.sparkSession.sparkContext.broadcast(annotator or load())
    return _annotated(notes.select(*NOTE_COLUMNS), shared, settings.date_format)


def _annotated(
    notes: "DataFrame", shared: "Broadcast[Annotator]", date_format: str | None = None, *, with_screens: bool = False
) -> "DataFrame":
    """The mentions. Spark returns one table, so any screens are further rows of it, which have an instrument."""
    columns = mention_columns(shared.value.schema) | (SCREEN_COLUMNS if with_screens else {})
    spark_schema = ", ".join(f"`{name}` {_SPARK_TYPES[kind]}" for name, kind in columns.items())
    return notes.mapInArrow(partial(_annotate_batches, shared, __version__, date_format, with_screens), spark_schema)


def _annotate_batches(
    shared: Any, version: str, date_format: Any, with_screens: bool, batches: Iterable[Any]
) -> Iterator[Any]:
    """Runs in Spark's Python workers, each of which unpacks a broadcast value only once."""
    import pyarrow as pa

    if version != __version__:
        raise JobError(f"This worker has stressorkit {__version__}, but the driver has {version}.")
    for batch in batches:
        found = shared.value.annotate_notes(notes_of_frame(batch, date_format=date_format))
        table = (pl.concat(found, how="diagonal") if with_screens else found.mentions).to_arrow()
        fields = [
            field.with_type(pa.string()) if pa.types.is_large_string(field.type) else field for field in table.schema
        ]
        yield from table.cast(pa.schema(fields)).to_batches()


@contextmanager
def spark_engine(annotator: Annotator, master: str) -> Iterator[Engine]:
    """An engine that runs on a Spark master, in the active session if there is one."""
    try:
        from py4j.protocol import Py4JError
        from pyspark.errors import PySparkException
        from pyspark.sql import SparkSession
    except ImportError:
        raise InputError("--spark needs the spark extra: pip install '.[spark]' in stressorkit's folder.") from None

    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    is_ours, session = SparkSession.getActiveSession() is None, None
    # Spark's web page would open a port, and its log can quote rows.
    quiet = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "OFF"}
    try:
        session = SparkSession.builder.master(master).appName("stressorkit").config(map=dict(quiet)).getOrCreate()
        yield partial(_in_waves, session, session.sparkContext.broadcast(annotator))
    except (Py4JError, PySparkException) as error:
        raise JobError(
            f"Spark failed on {master} ({type(error).__name__}). Check the address, that Java 17+ is installed, "
            "and that every worker has this version of stressorkit. Then repeat the command; a run resumes."
        ) from None
    finally:
        if session and is_ours:
            session.stop()


def _in_waves(session: "SparkSession", shared: Any, parts: Iterable[pl.DataFrame]) -> Iterator[Findings]:
    wave: list[pl.DataFrame] = []
    per_core = _FIRST_WAVE
    for part in parts:
        wave.append(part.select(list(NOTE_COLUMNS)))
        limit = min(per_core * session.sparkContext.defaultParallelism, _DRIVER_LIMIT)
        if sum(held.estimated_size() for held in wave) >= limit:
            yield from _wave(session, shared, wave)
            wave, per_core = [], min(2 * per_core, _LARGEST_WAVE)
    if wave:
        yield from _wave(session, shared, wave)


def _wave(session: "SparkSession", shared: Any, parts: list[pl.DataFrame]) -> Iterator[Findings]:
    notes = pl.concat(parts)
    rows_per_task = -(-len(notes) // session.sparkContext.defaultParallelism)
    session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", str(rows_per_task))
    session.conf.set("spark.sql.execution.arrow.localRelationThreshold", "0")  # a task per batch
    found = pl.DataFrame(_annotated(session.createDataFrame(notes.to_arrow()), shared, with_screens=True).toArrow())
    for part in parts:
        rows = part.select("note_id").join(found, on="note_id", maintain_order="left_right")
        mentions = rows.filter(pl.col("instrument").is_null()).select(*mention_columns(shared.value.schema))
        yield Findings(mentions, rows.drop_nulls("instrument").select(*SCREEN_COLUMNS))
