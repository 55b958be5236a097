"""``stressorkit associate``."""

from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError, choices
from stressorkit.formats.files import PathLike, as_paths, optional_path
from stressorkit.formats.ledger import hide_counts_under, recording
from stressorkit.formats.mention_table import NOTE_KEYS, AnnotatedNotes
from stressorkit.formats.outputs import check_output
from stressorkit.formats.patients import Patients
from stressorkit.formats.table.columns import covariate, plain_name
from stressorkit.formats.tables import WRITABLE, check_suffix, write_table
from stressorkit.mention import CONCEPT
from stressorkit.progress import Progress, quiet
from stressorkit.stats.association import Association, analyse
from stressorkit.stats.design import Design
from stressorkit.stats.units import build_units
from stressorkit.workflows.annotated import Source

_FIGURES = (".png", ".svg", ".pdf")


@recording()
def associate(
    source: PathLike | Iterable[PathLike],
    output: PathLike | None = None,
    *,
    patients: PathLike | None = None,
    progress: Progress = quiet,
    **options: Any,
) -> Association:
    """Test each stressor type against suicidal thought and behaviour, in a run or in notes.

    The options are the fields of ``Design`` and, for notes, those of ``annotate``.
    """
    design = Design(**{field.name: options.pop(field.name) for field in fields(Design) if field.name in options})
    hide_counts_under(design.suppress)
    given = Source(as_paths(source), options)
    target = optional_path(output)
    if target:
        check_suffix(target, (*WRITABLE, *_FIGURES, ".html"))
        check_output(target, [*given.inputs(), *as_paths(patients or [])])
    known = Patients.read(Path(patients), [*design.columns(), *design.outcome]) if patients else None
    kept = [name for name in design.columns() if not (known and known.has(name))]

    annotated = given.annotated(progress, kept)
    outcome_column = design.outcome_column(
        annotated.schema, [name for name in design.outcome if known and known.has(name)]
    )
    progress("Weighing the charts")
    timeline = replace(annotated, parts=lambda: (_prepared(part, kept) for part in annotated.parts())).timeline()
    if known:
        known.check_ids(timeline.notes["patient_id"])
        notes = timeline.notes.join(known.table, on="patient_id", how="left", maintain_order="left")
        timeline = replace(timeline, notes=notes)

    progress("Testing")
    result = analyse(build_units(timeline, annotated.schema, design, outcome_column), design)
    if target:
        _write(result, target, str(annotated.provenance))
    return result


def _prepared(part: AnnotatedNotes, kept: list[str]) -> AnnotatedNotes:
    """The part with the wanted ones of its kept columns, under the names of covariates."""
    labels = part.mentions.filter(pl.col("category") != CONCEPT).select("type", "assertion")
    if any(column.has_nulls() for column in labels):
        raise InputError("These mentions lack types or assertions. Annotate with a model that gives them.")
    return part._replace(notes=part.notes.select(*NOTE_KEYS, "characters", *(_kept(part.notes, name) for name in kept)))


def _kept(notes: pl.DataFrame, name: str) -> pl.Series:
    kept = [column for column in notes.columns if column not in (*NOTE_KEYS, "characters")]
    for column in kept:
        if plain_name(column) == plain_name(name):
            return notes[column].alias(covariate(name))
    remedy = choices(name, kept) if kept else "Check its name, or keep it when annotating, with --keep."
    raise InputError(f"Neither the run nor a --patients table has values in a column '{name}'. {remedy}")


def _write(result: Association, path: Path, annotated_by: str) -> None:
    if path.suffix.lower() in WRITABLE:
        write_table(path, result.table)
        return
    from stressorkit.reports.association import forest_plot, write_report
    from stressorkit.reports.figures import save_figure

    if path.suffix.lower() in _FIGURES:
        save_figure(forest_plot(result), path)
    else:
        write_report(path, result, annotated_by)
