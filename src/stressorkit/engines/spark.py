"""Annotating on a Spark cluster. Every machine needs the same version of stressorkit; the model is sent to it."""

import os
import pickle
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any

import polars as pl

from stressorkit.annotator import Annotator, load
from stressorkit.errors import InputError, JobError
from stressorkit.formats.mention_table import NOTE_COLUMNS, SCREEN_COLUMNS, Findings, mention_columns, with_kept
from stressorkit.formats.notes import NoteOptions
from stressorkit.formats.notes.reader import notes_of_sheet
from stressorkit.formats.runs.writer import Engine
from stressorkit.formats.table.frames import sheet_of_frames
from stressorkit.version import __version__

if TYPE_CHECKING:
    from pyspark import Broadcast
    from pyspark.sql import DataFrame, SparkSession

_SPARK_TYPES = {pl.String(): "string", pl.Date(): "date", pl.Int64(): "long", pl.Float64(): "double"}
# The driver hands out this much text per core in a wave, and keeps what comes back before it hands out more.
_FIRST_WAVE = 1_000_000
_LARGEST_WAVE = 16_000_000
_DRIVER_LIMIT = 128_000_000  # for all cores together
_WAVES_AT_ONCE = 2
_SETTING_BATCH_SIZE = threading.Lock()  # which belongs to the session, and not to a wave


def annotate_spark(notes: "DataFrame", annotator: Annotator | None = None, **options: Any) -> "DataFrame":
    """The mentions of a Spark DataFrame of notes. The options name columns, as for ``Annotator.annotate``."""
    settings = NoteOptions(**options)
    places = settings.wanted().locate(notes.columns, "The DataFrame")
    if "note_id" not in places:
        raise InputError("The DataFrame has no 'note_id' column. Name it with id_column.")
    used = [notes[at] for at in dict.fromkeys(places.values())]
    # With all rows of an id in one partition, the reader of files can join, check and refuse them as it would a file's.
    gathered = notes.repartition(notes[places["note_id"]]).select(*used)
    annotator = annotator or load()
    # Spark Connect has no broadcasts, so the annotator travels with the function.
    task = partial(_of_export, __version__, pickle.dumps(annotator), settings, gathered.columns)
    return gathered.mapInArrow(task, _spark_schema(mention_columns(annotator.schema) | _kept_columns(settings)))


def _kept_columns(options: NoteOptions) -> dict[str, pl.DataType]:
    return dict.fromkeys(options.keep, pl.String())


def _spark_schema(columns: dict[str, pl.DataType]) -> str:
    return ", ".join(f"`{name.replace('`', '``')}` {_SPARK_TYPES[kind]}" for name, kind in columns.items())


@lru_cache(1)
def _unpickled(annotator: bytes) -> Annotator:
    return pickle.loads(annotator)


def _of_export(
    version: str, annotator: bytes, options: NoteOptions, header: list[str], batches: Iterable[Any]
) -> Iterator[Any]:
    """Runs in Spark's Python workers, on one partition of a user's table."""
    _check_version(version)
    held = list(batches)
    for notes in notes_of_sheet(sheet_of_frames(lambda: held, header, options.wanted()), options):
        yield from _arrow_batches(with_kept(_unpickled(annotator).annotate_notes(notes).mentions, notes))


def _of_read_notes(version: str, shared: "Broadcast[Annotator]", batches: Iterable[Any]) -> Iterator[Any]:
    """The same for notes that the driver has read. Spark returns one table, so the screens are further rows of it."""
    _check_version(version)
    for batch in batches:
        yield from _arrow_batches(pl.concat(shared.value.annotate_notes(pl.DataFrame(batch)), how="diagonal"))


def _check_version(of_driver: str) -> None:
    if of_driver != __version__:
        raise JobError(f"This worker has stressorkit {__version__}, but the driver has {of_driver}.")


def _arrow_batches(rows: pl.DataFrame) -> Iterator[Any]:
    import pyarrow as pa

    table = rows.to_arrow()
    fields = [field.with_type(pa.string()) if pa.types.is_large_string(field.type) else field for field in table.schema]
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
    is_ours = SparkSession.getActiveSession() is None
    session = None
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
    """Two waves are under way at once, so that the workers have one while the driver sends or collects the other."""
    pool = ThreadPoolExecutor(_WAVES_AT_ONCE)
    pending: deque[Future[list[Findings]]] = deque()
    try:
        for wave in _waves(parts, session.sparkContext.defaultParallelism):
            pending.append(pool.submit(_findings_of_wave, session, shared, wave))
            while pending and (len(pending) == _WAVES_AT_ONCE or pending[0].done()):
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _waves(parts: Iterable[pl.DataFrame], cores: int) -> Iterator[list[pl.DataFrame]]:
    wave: list[pl.DataFrame] = []
    per_core = _FIRST_WAVE
    for part in parts:
        wave.append(part.select(list(NOTE_COLUMNS)))
        if sum(held.estimated_size() for held in wave) >= min(per_core * cores, _DRIVER_LIMIT):
            yield wave
            wave = []
            per_core = min(2 * per_core, _LARGEST_WAVE)
    if wave:
        yield wave


def _findings_of_wave(session: "SparkSession", shared: Any, parts: list[pl.DataFrame]) -> list[Findings]:
    notes = pl.concat(parts)
    rows_per_task = -(-len(notes) // session.sparkContext.defaultParallelism)
    task = partial(_of_read_notes, __version__, shared)
    with _SETTING_BATCH_SIZE:
        session.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", str(rows_per_task))
        session.conf.set("spark.sql.execution.arrow.localRelationThreshold", "0")  # a task per batch
        sent = session.createDataFrame(notes.to_arrow())
    columns = mention_columns(shared.value.schema)
    found = pl.DataFrame(sent.mapInArrow(task, _spark_schema(columns | SCREEN_COLUMNS)).toArrow())
    findings = []
    for part in parts:
        rows = part.select("note_id").join(found, on="note_id", maintain_order="left_right")
        mentions = rows.filter(pl.col("instrument").is_null()).select(*columns)
        findings.append(Findings(mentions, rows.drop_nulls("instrument").select(*SCREEN_COLUMNS)))
    return findings
