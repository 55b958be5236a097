"""The commands on whole charts: each patient's answers, and which of them go together."""

from pathlib import Path
from typing import Annotated

import stressorkit
from stressorkit.cli import options as shared
from stressorkit.cli.options import argument, given, option

RunOrNotes = Annotated[list[Path], argument("RUN|NOTES", "A run, or notes to annotate first.")]


def phenotype(
    source: RunOrNotes,
    output: Annotated[
        Path | None, shared.output("FILE", "A table (.csv, .xlsx, .jsonl, .parquet), or a page of patients (.html).")
    ] = None,
    unit: Annotated[str, option("What each row is about.", "patient|note|month")] = "patient",
    patients: Annotated[Path | None, option("A table with each patient's birth_date, to date ages.", "FILE")] = None,
    as_of: Annotated[str | None, option("Use only the notes up to this day.", "DATE")] = None,
    codes: Annotated[Path | None, option("A table of patient_id and ICD code, to compare with.", "FILE")] = None,
    evidence: Annotated[Path | None, option("Write the sentences behind each yes, as a table.", "FILE")] = None,
    fast: shared.Fast = False,
    model: shared.ModelFolder = None,
    terms: shared.Terms = None,
    ignore: shared.Ignore = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    patient_column: shared.PatientColumn = None,
    date_column: shared.DateColumn = None,
    date_format: shared.DateFormat = None,
    encoding: shared.Encoding = None,
) -> None:
    """Answer chart-review questions about each patient, note or month."""
    options = given(**locals())
    from stressorkit.cli.answers import print_phenotypes
    from stressorkit.cli.console import progress_bar

    with progress_bar() as progress:
        result = stressorkit.phenotype(**options, workers=None, progress=progress)
    print_phenotypes(result, output, evidence)


def associate(
    source: RunOrNotes,
    output: Annotated[
        Path | None,
        shared.output("FILE", "A table (.csv, .jsonl, .parquet), a plot (.png, .svg, .pdf) or a report (.html)."),
    ] = None,
    unit: Annotated[str | None, option("By default the patient, where notes name one.", "patient|note")] = None,
    patients: Annotated[Path | None, option("A table with the columns of --by, --adjust or --outcome.", "FILE")] = None,
    by: Annotated[str | None, option("Give a table per value, and their summary.", "COLUMN")] = None,
    adjust: Annotated[
        list[str] | None, option("Control for these, beside the amount of notes and text.", "COLUMN...")
    ] = None,
    window: Annotated[
        int | None, option("Compare early stressors with a later first outcome.", "DAYS", max=36500)
    ] = None,
    outcome: Annotated[
        list[str] | None, option("By default: ideation attempt. Or a yes-or-no column of --patients.", "NAME...")
    ] = None,
    temporality: Annotated[str | None, option("Count only such stressors.", "past|current")] = None,
    min_cell: Annotated[int, option("Run no chi-square test where a cell is smaller.", "N", min=0)] = 8,
    suppress: shared.Suppress = None,
    fast: shared.Fast = False,
    model: shared.ModelFolder = None,
    terms: shared.Terms = None,
    ignore: shared.Ignore = None,
    text_column: shared.TextColumn = None,
    id_column: shared.IdColumn = None,
    patient_column: shared.PatientColumn = None,
    date_column: shared.DateColumn = None,
    date_format: shared.DateFormat = None,
    encoding: shared.Encoding = None,
) -> None:
    """Test which stressor types go with suicidal thought and behaviour."""
    options = given(**locals())
    from stressorkit.cli.console import inert, print_table, progress_bar, result_console, tell
    from stressorkit.reports import association_text as words

    with progress_bar() as progress:
        result = stressorkit.associate(**options, workers=None, progress=progress)
    console = result_console(result.table, bool(output))
    for stratum, rows in result.blocks():
        print_table(
            console, words.title_of(result, stratum, rows), words.HEADINGS, map(words.cells_of, rows.to_dicts())
        )
        print_table(console, "Crude", words.CRUDE_HEADINGS, map(words.crude_cells_of, rows.to_dicts()))
        for line in words.gaps_of(result, rows):
            console.print(line)
    console.print("\n" + inert(" ".join(words.question_of(result))))
    if output:
        tell(f"Wrote {output}.")
