"""``stressorkit associate``."""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

import polars as pl

from stressorkit.errors import InputError, choices
from stressorkit.formats.columns import PATIENT_NAMES, Column, plain_name
from stressorkit.formats.files import PathLike, as_paths, check_output, optional_path
from stressorkit.formats.runs import Run, is_run
from stressorkit.formats.tables import WRITABLE, check_suffix, read_table, write_table
from stressorkit.progress import Progress, quiet
from stressorkit.stats.association import Association, analyse
from stressorkit.stats.units import Design, build_units, covariate
from stressorkit.version import __version__

_FIGURES = (".png", ".svg", ".pdf")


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
    paths, target = as_paths(source), optional_path(output)
    run = Run.open(paths[0]) if len(paths) == 1 and is_run(paths[0]) else None
    if target:
        side_files = [Path(options[name]) for name in ("terms", "ignore") if options.get(name)]
        check_suffix(target, (*WRITABLE, *_FIGURES, ".html"))
        check_output(target, [*(run.paths() if run else paths), *as_paths(patients or []), *side_files])
    known = _read_patients(Path(patients), design.columns()) if patients else None
    kept = [name for name in design.columns() if known is None or covariate(name) not in known.columns]

    if run:
        if given := [name for name, value in options.items() if value and name != "workers"]:
            raise InputError(
                f"{run.folder} is already annotated, so --{given[0].replace('_', '-')} has no effect on it."
            )
        notes = run.notes().collect()
        mentions = run.mentions()
        schema = run.schema
        record = run.record
        made = record["package_version"], record["options"]["tier"], record["model_digest"]
    else:
        from stressorkit.workflows.annotate import annotate

        found = annotate(paths, keep=kept, progress=progress, **options)
        assert found.notes is not None and found.mentions is not None
        notes = found.notes
        mentions = found.mentions.lazy()
        schema = found.schema
        made = __version__, found.tier, found.model_digest

    progress("Testing")
    notes = notes.select("note_id", "patient_id", "date", "characters", *(_kept(notes, name) for name in kept))
    if known is not None:
        if notes["patient_id"].is_in(known["patient_id"].implode()).sum() * 2 < len(notes):
            raise InputError(
                f"Most notes' patient ids are not in {patients}. Check that both use the same ids and zeros."
            )
        notes = notes.join(known, on="patient_id", how="left", maintain_order="left")
    result = analyse(build_units(notes, mentions, schema, design), design)
    if target:
        _write(result, target, f"stressorkit {made[0]} ({made[1]} tier, model {made[2][:12]})")
    return result


def _kept(notes: pl.DataFrame, name: str) -> pl.Series:
    kept = notes.columns[4:]
    for column in kept:
        if plain_name(column) == plain_name(name):
            return notes[column].alias(covariate(name))
    remedy = choices(name, kept) if kept else "Check its name, or keep it when annotating, with --keep."
    raise InputError(f"Neither the run nor a --patients table has values in a column '{name}'. {remedy}")


def _read_patients(path: Path, names: list[str]) -> pl.DataFrame:
    """The patients' ids, and those of the columns that the table has."""
    columns = {
        "patient_id": Column((*PATIENT_NAMES, "id")),
        **{covariate(name): Column((name,), False) for name in names},
    }
    table = read_table(path, columns)
    if len(repeated := table.drop_nulls("patient_id").filter(~pl.col("patient_id").is_first_distinct())):
        raise InputError(f"{path}, row {repeated['row'][0]}: the patient is repeated. Give each patient one row.")
    return table.select("patient_id", *(name for name in map(covariate, names) if table[name].count()))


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
