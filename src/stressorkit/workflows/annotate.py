"""``stressorkit annotate``."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.annotator import load
from stressorkit.engines.local import Engine, local_engine, workers_for
from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths, check_output, optional_path
from stressorkit.formats.mention_table import Findings
from stressorkit.formats.notes import NoteOptions, NoteReader
from stressorkit.formats.runs import RunWriter, check_run_folder, note_rows, open_run
from stressorkit.formats.sources import fingerprint
from stressorkit.formats.tables import WRITABLE, check_suffix, write_table
from stressorkit.progress import Progress, quiet
from stressorkit.schema import Schema

# An output so named was meant as a file, not as a run.
_OTHER_FILES = (".json", ".xlsx", ".xls", ".txt", ".gz", ".html", ".pdf", ".arrow", ".feather", ".db", ".zip")


@dataclass
class Annotation:
    """What ``annotate`` did. The tables are there only if the mentions went nowhere else."""

    schema: Schema
    note_count: int = 0
    counts: Counter[tuple[str, str | None, str | None]] = field(default_factory=Counter)  # category, type, assertion
    skipped_files: list[str] = field(default_factory=list)
    rows_in_error: int = 0
    model_digest: str = ""
    tier: str = ""
    mentions: pl.DataFrame | None = None
    screens: pl.DataFrame | None = None
    notes: pl.DataFrame | None = None

    def count(self, mentions: pl.DataFrame | pl.LazyFrame) -> None:
        counted = mentions.lazy().group_by("category", "type", "assertion").len().collect(engine="streaming")
        self.counts.update({(category, kind, assertion): n for category, kind, assertion, n in counted.iter_rows()})


def annotate(
    notes: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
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

    ``workers=None`` takes as many as the cores and the amount of text warrant. The other keywords are those of the
    command: ``keep``, ``encoding``, ``date_format``, ``text_column`` and so on.
    """
    options = NoteOptions(**note_options)
    target = optional_path(output)
    inputs = options.inputs(as_paths(notes))
    named_files = {"terms": terms, "vocabulary": vocabulary, "ignore": ignore}
    side_files = {name: Path(path) for name, path in named_files.items() if path}
    is_run = _check_target(target, [*inputs.paths, *inputs.files(), *side_files.values()])
    if options.keep and not is_run and (target or sink):
        raise InputError("--keep puts columns in a run's table of notes. Name a folder with -o.")
    if workers is not None and workers < 1:
        raise InputError("--workers must be at least 1.")
    progress("Loading the model")
    annotator = load(model, fast=fast, terms=terms, concepts=concepts, vocabulary=vocabulary, ignore=ignore)

    with ExitStack() as stack:
        engine = stack.enter_context(local_engine(annotator, workers)) if workers and not spark else None
        reader = NoteReader(inputs.sources, options)
        survey = reader.survey(lambda count: progress("Checking the notes", count))
        result = Annotation(
            schema=annotator.schema,
            note_count=survey.notes,
            skipped_files=list(map(str, inputs.skipped)),
            rows_in_error=survey.in_error,
            model_digest=annotator.model.digest,
            tier=annotator.tier,
        )
        if target and is_run:
            used = {"tier": annotator.tier, "concepts": concepts, "notes": asdict(options)}
            used |= {name: fingerprint(path) for name, path in side_files.items()}
            identity = {"inputs": inputs.fingerprints(), "model_digest": result.model_digest, "options": used}
            writer = stack.enter_context(open_run(target, identity, annotator.schema))
        if spark:
            from stressorkit.engines.spark import spark_engine

            engine = stack.enter_context(spark_engine(annotator, spark))
        engine = engine or stack.enter_context(local_engine(annotator, workers_for(survey.characters, annotator.tier)))

        parts = _reported(reader, survey.notes, progress)
        if target and is_run:
            _write_run(writer, parts, engine, result)
        elif target:
            write_table(target, _counted(engine(parts), result))
        elif sink:
            for mentions in _counted(engine(parts), result):
                sink(mentions)
        else:
            held = list(parts)
            found = list(engine(held))
            result.mentions = pl.concat(_counted(found, result))
            result.screens = pl.concat(part.screens for part in found)
            result.notes = pl.concat(map(note_rows, held))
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


def _reported(reader: NoteReader, total: int, progress: Progress) -> Iterator[pl.DataFrame]:
    """The parts; one, even if there is no note, so that every output has its columns."""
    done = 0
    for part in reader.parts() if total else [reader.table([])]:
        progress("Annotating", done, total)
        yield part
        done += len(part)


def _counted(found: Iterable[Findings], result: Annotation) -> Iterator[pl.DataFrame]:
    for part in found:
        result.count(part.mentions)
        yield part.mentions


def _write_run(writer: RunWriter, parts: Iterable[pl.DataFrame], engine: Engine, result: Annotation) -> None:
    pending: deque[tuple[int, pl.DataFrame]] = deque()
    part_count = 0

    def unwritten() -> Iterator[pl.DataFrame]:
        nonlocal part_count
        for part_count, part in enumerate(parts, 1):
            if not writer.has(part_count - 1):
                pending.append((part_count - 1, note_rows(part)))
                yield part

    for found in engine(unwritten()):
        writer.write(*pending.popleft(), found)
    result.count(writer.mentions(part_count))
    left_out = {"rows_in_error": result.rows_in_error, "skipped_files": len(result.skipped_files)}
    writer.save({"notes": result.note_count, "mentions": result.counts.total(), "parts": part_count, **left_out})
