"""``stressorkit export``."""

from collections.abc import Iterable
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError, choices
from stressorkit.formats.corpora.attributes import label_choices
from stressorkit.formats.corpora.brat import write_brat
from stressorkit.formats.corpora.label_studio import labelling_config, write_label_studio
from stressorkit.formats.exports import cui_counts, note_nlp_parts
from stressorkit.formats.files import PathLike
from stressorkit.formats.outputs import check_output, whole_file, whole_folder
from stressorkit.formats.runs import Run
from stressorkit.formats.tables import check_suffix, write_table
from stressorkit.timeline.counts import mention_counts
from stressorkit.workflows.annotated import Annotated

FORMATS = ("cuis", "patients", "screens", "omop", "brat", "label-studio")


def export(run: PathLike | Iterable[PathLike], output: PathLike, *, to: str) -> list[Path]:
    """Write a run in another form, and return the paths written."""
    if to not in FORMATS:
        raise InputError(f"'{to}' is not an export format. {choices(to, FORMATS)}")
    source = Run.open(run)
    target = Path(output)
    check_output(target, source.paths())
    if to == "cuis":
        write_table(target, map(cui_counts, source.mention_parts()))
    elif to == "patients":
        write_table(target, _patient_table(source))
    elif to == "screens":
        write_table(target, source.screen_parts())
    elif to == "omop":
        write_table(target, note_nlp_parts(source))
    elif to == "brat":
        # Even an earlier export is kept: brat saves a reviewer's work into it.
        if target.exists() and (target.is_file() or any(target.iterdir())):
            raise InputError(f"{target} exists and is not empty. Choose a new folder.")
        with whole_folder(target) as draft:
            write_brat(draft, source.labelled_notes(), source.schema)
    else:
        return _to_label_studio(source, target)
    return [target]


def _patient_table(run: Run) -> pl.DataFrame:
    timeline = Annotated.of_run(run).timeline()
    if unnamed := timeline.notes["patient_id"].null_count():
        raise InputError(f"{unnamed:,} notes of {run.name} name no patient. Annotate again with --patient-column.")
    return mention_counts(timeline, run.schema)


def _to_label_studio(run: Run, target: Path) -> list[Path]:
    check_suffix(target, [".json"])
    config = target.with_suffix(".config.xml")
    with whole_file(target) as tasks, whole_file(config) as draft:
        used = write_label_studio(tasks, run.labelled_notes(), run.schema, run.record["model_digest"][:12])
        labels = dict.fromkeys([*label_choices(run.schema), *sorted(used)])
        draft.write_text(labelling_config(labels, run.schema), encoding="utf-8")
    return [target, config]
