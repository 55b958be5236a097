"""``stressorkit annotate``."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.annotator import Annotator, load
from stressorkit.engines.local import local_engine, workers_for
from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths, fingerprint, optional_path
from stressorkit.formats.ledger import Ledger, ledger_so_far, recording
from stressorkit.formats.mention_table import Findings
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader, Survey
from stressorkit.formats.notes.reader import ENTERED_IN_ERROR
from stressorkit.formats.outputs import check_output
from stressorkit.formats.runs.folder import FORMAT_VERSION, MENTIONS, RunFolder, is_run, note_rows, read_record
from stressorkit.formats.runs.update import Changes, Update, check_all_written, finish_update, withdrawn_for_good
from stressorkit.formats.runs.writer import (
    Engine,
    PartWriter,
    check_made_alike,
    check_run_folder,
    locked,
    recorded_inputs,
    write_record,
)
from stressorkit.formats.tables import WRITABLE, check_suffix, write_table
from stressorkit.progress import Progress, quiet
from stressorkit.schema import Schema
from stressorkit.version import __version__

# An output so named was meant as a file, not as a run.
_OTHER_FILES = (".json", ".xlsx", ".xls", ".txt", ".gz", ".html", ".pdf", ".arrow", ".feather", ".db", ".zip")


@dataclass
class Annotation:
    """What ``annotate`` did. The tables are there only if the mentions went nowhere else.

    After an update, the counts are those of the whole run.
    """

    schema: Schema
    model_digest: str
    tier: str
    ledger: Ledger
    note_count: int = 0
    counts: Counter[tuple[str, str | None, str | None]] = field(default_factory=Counter)  # category, type, assertion
    changes: Changes | None = None
    mentions: pl.DataFrame | None = None
    screens: pl.DataFrame | None = None
    notes: pl.DataFrame | None = None

    @property
    def skipped_files(self) -> list[str]:
        return [name for account in self.ledger.accounts for name in account.skipped]

    @property
    def rows_in_error(self) -> int:
        return sum(account.left_out.get(ENTERED_IN_ERROR, 0) for account in self.ledger.accounts)

    def count(self, mentions: pl.DataFrame | pl.LazyFrame) -> None:
        counted = mentions.lazy().group_by("category", "type", "assertion").len().collect(engine="streaming")
        self.counts.update({(category, kind, assertion): n for category, kind, assertion, n in counted.iter_rows()})


@recording()
def annotate(
    notes: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    update: bool = False,
    model: PathLike | None = None,
    fast: bool = False,
    terms: PathLike | None = None,
    concepts: bool = False,
    vocabulary: PathLike | None = None,
    ignore: PathLike | None = None,
    workers: int | None = 1,
    spark: str | None = None,
    sink: Callable[[pl.DataFrame], None] | None = None,
    progress: Progress = quiet,
    **note_options: Any,
) -> Annotation:
    """Annotate files or folders of notes, into a table, into a run, part by part into ``sink``, or else into memory.

    ``update`` adds new and amended notes to a finished run. ``workers=None`` takes as many as the cores and the amount
    of text warrant. The other keywords are those of the command: ``keep``, ``encoding``, ``text_column`` and so on.
    """
    options = NoteOptions(**note_options)
    target = optional_path(output)
    paths = as_paths(notes)
    named_files = {"terms": terms, "vocabulary": vocabulary, "ignore": ignore}
    side_files = {name: Path(path) for name, path in named_files.items() if path}
    is_for_run = _check_target(target, [*paths, *side_files.values(), *as_paths(model or ())])
    if update and not is_for_run:
        raise InputError("--update adds notes to a run. Name its folder with -o.")
    if options.keep and not is_for_run and (target or sink):
        raise InputError("--keep puts columns in a run's table of notes. Name a folder with -o.")
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    is_update = bool(update and target and is_run(target) and read_record(target)["finished"])
    inputs = None if is_update else Inputs.find(paths, options)
    progress("Loading the model")
    annotator = load(model, fast=fast, terms=terms, concepts=concepts, vocabulary=vocabulary, ignore=ignore)

    used = {"tier": annotator.tier, "concepts": concepts, "notes": asdict(options)}
    used |= {name: fingerprint(path) for name, path in side_files.items()}
    result = Annotation(annotator.schema, annotator.model.digest, annotator.tier, ledger_so_far())
    with ExitStack() as stack:
        job = _Job(annotator, result, stack, workers, spark, progress)
        if inputs is None:
            assert target
            job.update_run(target, paths, options, used)
        elif target and is_for_run:
            job.write_run(target, inputs, used)
        else:
            job.write_mentions(inputs, target, sink)
    return result


def _check_target(target: Path | None, inputs: list[Path]) -> bool:
    """Refuse an output that cannot be written, and tell whether it is a run."""
    if target is None:
        return False
    check_output(target, inputs)
    if target.suffix.lower() in (*WRITABLE, *_OTHER_FILES):
        check_suffix(target)
        return False
    check_run_folder(target)
    return True


@dataclass
class _Job:
    annotator: Annotator
    result: Annotation
    stack: ExitStack  # holds the engine and the run's lock until the job ends
    workers: int | None
    spark: str | None
    progress: Progress

    def write_mentions(self, inputs: Inputs, target: Path | None, sink: Callable[[pl.DataFrame], None] | None) -> None:
        reader, survey, engine = self._start(inputs)
        parts = self._parts(reader, survey)
        if target:
            write_table(target, self._counted(engine(parts)))
        elif sink:
            for mentions in self._counted(engine(parts)):
                sink(mentions)
        else:
            held = list(parts)
            found = list(engine(held))
            self.result.mentions = pl.concat(self._counted(found))
            self.result.screens = pl.concat(part.screens for part in found)
            self.result.notes = pl.concat(map(note_rows, held))

    def write_run(self, folder: Path, inputs: Inputs, options: dict[str, Any]) -> None:
        """Start a run, or take up an earlier one of the same inputs, model and options."""
        reader, survey, engine = self._start(inputs)
        record = self._record(options) | {"inputs": recorded_inputs(inputs, 0), "counts": None, "finished": False}
        self.stack.enter_context(locked(folder))
        finish_update(folder)
        if is_run(folder):
            _check_same_job(folder, read_record(folder), record)
        else:
            write_record(folder, record)
        writer = PartWriter(folder, record)
        writer.write(self._parts(reader, survey), engine, 0)
        counts = {"notes": survey.notes, "parts": len(writer.keys)}
        self.result.count(RunFolder(folder, {"counts": counts}).scan(MENTIONS))
        counts |= {"mentions": self.result.counts.total(), "rows_in_error": self.result.rows_in_error}
        counts |= {"skipped_files": len(inputs.skipped)}
        finished = {"ledger": [reader.account.to_dict()], "keys": writer.keys, "updates": 0}
        finished["withdrawn"] = withdrawn_for_good(inputs)
        write_record(folder, record | finished | {"counts": counts, "finished": True})

    def update_run(self, folder: Path, paths: list[Path], note_options: NoteOptions, options: dict[str, Any]) -> None:
        self.stack.enter_context(locked(folder))
        finish_update(folder)
        run = RunFolder.open(folder)
        check_made_alike(folder, run.record, self._record(options))
        self.progress("Checking the notes")
        update = Update(run, paths, note_options)
        changes = self.result.changes = update.changes
        reported = _Reporter(self.progress, changes.added + changes.amended)
        update.write(self._engine(changes.characters), reported)
        run = RunFolder(folder, read_record(folder))
        self.result.note_count = run.record["counts"]["notes"]
        self.result.count(run.scan(MENTIONS))

    def _record(self, options: dict[str, Any]) -> dict[str, Any]:
        """As it reads back from JSON."""
        record = {"format_version": FORMAT_VERSION, "package_version": __version__}
        made = {"model_digest": self.result.model_digest, "options": options, "schema": self.annotator.schema.to_dict()}
        if len(trained_on := self.annotator.model.own_note_keys()):
            made["trained_on"] = trained_on.astype("<u8").tobytes().hex()
        return json.loads(json.dumps(record | made))

    def _start(self, inputs: Inputs) -> tuple[NoteReader, Survey, Engine]:
        """Workers whose number is known start while the notes are checked."""
        engine = self._engine(0) if self.workers and not self.spark else None
        reader = NoteReader.of(inputs)
        survey = reader.survey(lambda count: self.progress("Checking the notes", count))
        self.result.note_count = survey.notes
        return reader, survey, engine or self._engine(survey.characters)

    def _engine(self, characters: int) -> Engine:
        if self.spark:
            from stressorkit.engines.spark import spark_engine

            return self.stack.enter_context(spark_engine(self.annotator, self.spark))
        workers = self.workers or workers_for(characters, self.annotator.tier)
        return self.stack.enter_context(local_engine(self.annotator, workers))

    def _parts(self, reader: NoteReader, survey: Survey) -> Iterator[pl.DataFrame]:
        """One, even if there is no note, so that every output has its columns."""
        reported = _Reporter(self.progress, survey.notes)
        yield from reported(reader.parts() if survey.notes else [reader.no_notes()])
        check_all_written(reported.done, survey.notes)

    def _counted(self, found: Iterable[Findings]) -> Iterator[pl.DataFrame]:
        for part in found:
            self.result.count(part.mentions)
            yield part.mentions


@dataclass
class _Reporter:
    """Tells the progress of parts as they pass."""

    progress: Progress
    total: int
    done: int = 0

    def __call__(self, parts: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
        for part in parts:
            self.progress("Annotating", self.done, self.total)
            yield part
            self.done += len(part)


def _check_same_job(folder: Path, earlier: dict[str, Any], record: dict[str, Any]) -> None:
    check_made_alike(folder, earlier, record)
    if earlier["inputs"] != record["inputs"] or earlier.get("updates"):
        remedy = (
            "To add to it, give --update; or choose another folder."
            if earlier["finished"]
            else "Finish it with those, or delete it."
        )
        raise InputError(f"The run '{folder}' was made with other inputs. {remedy}")
