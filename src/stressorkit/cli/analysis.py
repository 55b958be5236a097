"""The command that asks which stressors go with suicidal thought and behaviour."""

from pathlib import Path
from typing import Annotated

import stressorkit
from stressorkit.cli import options as shared
from stressorkit.cli.options import argument, given, option


def associate(
    source: Annotated[list[Path], argument("RUN|NOTES", "A run, or notes to annotate first.")],
    output: Annotated[
        Path | None,
        shared.output("FILE", "A table (.csv, .jsonl, .parquet), a plot (.png, .svg, .pdf) or a report (.html)."),
    ] = None,
    unit: Annotated[str | None, option("By default the patient, where notes name one.", "patient|note")] = None,
    patients: Annotated[Path | None, option("A table of patients, with columns for --by and --adjust.", "FILE")] = None,
    by: Annotated[str | None, option("Give a table per value, and their summary.", "COLUMN")] = None,
    adjust: Annotated[list[str] | None, option("Control for these, beside the amount of text.", "COLUMN...")] = None,
    window: Annotated[
        int | None, option("Compare early stressors with a later first outcome.", "DAYS", max=36500)
    ] = None,
    outcome: Annotated[list[str] | None, option("By default: ideation attempt unspecified.", "TYPE...")] = None,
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
        cells = map(words.cells_of, rows.iter_rows(named=True))
        print_table(console, words.title_of(result, stratum, rows), words.HEADINGS, cells)
        for line in words.gaps_of(result, rows):
            console.print(line)
    console.print("\n" + inert(" ".join(words.question_of(result))))
    if output:
        tell(f"Wrote {output}.")
