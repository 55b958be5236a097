"""The commands that turn notes into mentions, and mentions into other forms."""

import sys
from pathlib import Path
from typing import Annotated, Any

import stressorkit
from stressorkit.cli import options as shared
from stressorkit.cli.options import flag, given, option


def annotate(
    notes: shared.Notes,
    output: Annotated[
        Path | None,
        shared.output("OUT", "A .csv, .jsonl or .parquet table; any other name is a folder, a resumable run."),
    ] = None,
    update: Annotated[bool, flag("--update", "Add new and amended notes to the finished run that -o names.")] = False,
    fast: shared.Fast = False,
    model: shared.ModelFolder = None,
    terms: shared.Terms = None,
    workers: shared.Workers = None,
    spark: Annotated[str | None, option("Run on this Spark master, such as spark://host:7077.", "MASTER")] = None,
    concepts: Annotated[bool, flag("--concepts", "Also find disorders, symptoms, substances and drugs.")] = False,
    vocabulary: Annotated[
        Path | None, option("More concepts: MRCONSO.RRF, or a table of cui and term.", "FILE")
    ] = None,
    ignore: shared.Ignore = None,
    keep: Annotated[list[str] | None, option("Columns to carry into the run's table of notes.", "COLUMN...")] = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    patient_column: shared.PatientColumn = None,
    date_column: shared.DateColumn = None,
    date_format: shared.DateFormat = None,
    encoding: shared.Encoding = None,
) -> None:
    """Find the stressors and suicide mentions in notes."""
    output = None if output == Path("-") else output
    options: dict[str, Any] = {"workers": None, **given(**locals())}
    from stressorkit.cli import console, mentions

    on_terminal = output is None and sys.stdout.isatty()
    sink = None if output else mentions.print_sentences if on_terminal else console.print_rows
    with console.progress_bar(shown=not on_terminal) as progress:
        result = stressorkit.annotate(**options, sink=sink, progress=progress)
    mentions.print_summary(result, output, with_table=on_terminal)


def export(
    run: shared.RunFolder,
    to: Annotated[str, option("One of: cuis, patients, screens, omop, brat, label-studio.", "FORMAT")],
    output: Annotated[Path, shared.output("OUT", "A table; a folder for brat; a .json file for label-studio.")],
) -> None:
    """Write a run as CUI counts, patients, screens, OMOP, brat or Label Studio."""
    from stressorkit.cli.console import tell

    tell(f"Wrote {' and '.join(map(str, stressorkit.export(run, output, to=to)))}.")
