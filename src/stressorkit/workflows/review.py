"""``stressorkit review``."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.errors import InputError, choices
from stressorkit.formats.files import PathLike, as_paths
from stressorkit.formats.labels import find_label
from stressorkit.formats.ledger import Account, entered, recording
from stressorkit.formats.outputs import check_output
from stressorkit.formats.patients import Patients
from stressorkit.formats.runs import Run
from stressorkit.formats.tables import check_suffix
from stressorkit.model import Model, note_keys
from stressorkit.reports.review.items import Item, chart_item, note_item
from stressorkit.reports.review.overview import IS_POSITIVE, Overview
from stressorkit.reports.review.page import ReviewPage
from stressorkit.sampling import Stratum
from stressorkit.stats.samples import draw
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.evidence import patient_evidence, with_sentences
from stressorkit.timeline.questions import NOTE, PATIENT, Form, forms_of
from stressorkit.timeline.topics import ATTEMPT, IDEATION, SELF_HARM, YES
from stressorkit.workflows.annotated import Annotated
from stressorkit.workflows.sampled_charts import charts_of

LARGEST_SAMPLE = 5000
_SUICIDALITY = (ATTEMPT, IDEATION, SELF_HARM)


@recording()
def review(
    run: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    unit: str = NOTE,
    sample: int = 100,
    type: str | Iterable[str] = (),
    blind: bool = False,
    patients: PathLike | None = None,
    model: PathLike | None = None,
    seed: int = 0,
) -> int:
    """Write the review page for a sample of a run's notes or patients, and return the size of the sample.

    Half of it comes from those that are flagged, for ``type`` if that is given, and half from the rest, as far as each
    has enough. Notes that the run's model or ``model`` was trained on are not drawn, and nor are their patients.
    """
    if unit not in (NOTE, PATIENT):
        raise InputError(f"'{unit}' is not a value of --unit. {choices(unit, (NOTE, PATIENT))}")
    if not 2 <= sample <= LARGEST_SAMPLE:
        raise InputError(f"--sample must be between 2 and {LARGEST_SAMPLE}.")
    if patients and unit == NOTE:
        raise InputError("--patients gives the dates of birth for --unit patient. Give that too, or leave it out.")
    source = Run.open(run)
    target = Path(output)
    check_suffix(target, [".html"])
    check_output(target, [*source.paths(), *as_paths(filter(None, [patients, model]))])
    by = _flagging([type] if isinstance(type, str) else list(type), source, unit)
    drawing = _Drawing(source, by, sample, seed, _trained_notes(source, model), blind)
    items = drawing.notes() if unit == NOTE else drawing.patients(patients)

    ignores_some = "ignore" in source.record["options"]
    overview = None if blind else Overview.of(source.mentions(), ignores_some=ignores_some)
    page = ReviewPage(unit=unit, items=items, schema=source.schema, task=(by, seed), blind=blind, overview=overview)
    page.write(target)
    return len(items)


def _flagging(asked: Sequence[str], run: Run, unit: str) -> list[str]:
    """The names of ``--type``, as they are spelled in the run."""
    if unit == NOTE:
        known = [name for category in run.schema.findings for name in run.schema.types_of(category)]
    else:
        known = [name for name, form in forms_of(run.schema, PATIENT).items() if form == Form.FLAG]
    found = {name: find_label(name, known) for name in asked}
    if unknown := [name for name, spelled in found.items() if not spelled]:
        raise InputError(f"'{unknown[0]}' is no --type of a {unit}. {choices(unknown[0], known)}")
    if not asked and unit == PATIENT:
        return list(_SUICIDALITY)
    return [name for name in known if name in found.values()]


def _trained_notes(run: Run, model: PathLike | None) -> list[str]:
    keys: Array = run.trained_on
    if model:
        keys = np.union1d(keys, Model.load(Path(model), with_encoder=False).trained_on)
    if not len(keys):
        return []
    trained = []
    for part in run.note_parts():
        is_trained = np.isin(note_keys(part.select("note_id", "text").iter_rows()), keys)
        trained += part["note_id"].filter(is_trained).to_list()
    return trained


@dataclass(frozen=True)
class _Drawing:
    run: Run
    by: list[str]
    size: int
    seed: int
    trained_notes: list[str]
    blind: bool

    def notes(self) -> list[Item]:
        flagging = self.run.mentions().filter(IS_POSITIVE, pl.col("type").is_in(self.by) if self.by else True)
        flagged = flagging.select(pl.col("note_id").unique()).collect()["note_id"]
        ids = self.run.notes().select("note_id").collect()["note_id"]
        drawn = self._draw(NOTE, ids, flagged, self.trained_notes)
        notes = {note.note_id: replace(note, stratum=drawn[note.note_id]) for note in self.run.labelled_notes(drawn)}
        return [note_item(notes[note_id], [] if self.blind else notes[note_id].mentions) for note_id in drawn]

    def patients(self, births: PathLike | None) -> list[Item]:
        known = Patients.read(Path(births), (), with_births=True) if births else None
        charts = Charts(Annotated.of_run(self.run).timeline(), known.births if known else {})
        notes = charts.timeline.notes
        if not notes["patient_id"].count():
            raise InputError(f"No note of the run {self.run.name} names a patient. Annotate with --patient-column.")
        if known:
            known.check_ids(notes["patient_id"])
        answers = charts.table()
        flagged = answers.filter(pl.any_horizontal(pl.col(self.by) == YES))["patient_id"]
        trained = notes.filter(pl.col("note_id").is_in(self.trained_notes))["patient_id"].drop_nulls().to_list()
        drawn = self._draw(PATIENT, answers["patient_id"], flagged, trained)

        of_patient = charts_of(self.run, drawn)
        items = [chart_item(whose, of_patient[whose], stratum, blind=self.blind) for whose, stratum in drawn.items()]
        if self.blind:
            return items
        asked = pl.col("patient_id", *forms_of(self.run.schema, PATIENT)).cast(pl.String)
        chosen = answers.filter(pl.col("patient_id").is_in(list(drawn))).select(asked)
        ours = chosen.rows_by_key("patient_id", named=True, unique=True)
        evidence = self._evidence(charts, drawn)
        return [item | {"ours": ours[item["id"]], "evidence": evidence[item["id"]]} for item in items]

    def _evidence(self, charts: Charts, patient_ids: Collection[str]) -> dict[str, list[dict[str, object]]]:
        """Per patient, the places of the words behind each of our answers."""
        numbers = charts.patients.filter(pl.col("patient_id").is_in(list(patient_ids)))
        evidence = patient_evidence(charts).join(numbers, on="patient", how="semi")
        places = pl.concat(with_sentences(evidence, charts, self.run.parts())).sort(
            "date", "note_id", "start", nulls_last=True
        )
        of_patient = places.select("patient_id", "answer", "note_id", "start", "end").unique(maintain_order=True)
        return defaultdict(list, of_patient.rows_by_key("patient_id", named=True))

    def _draw(self, unit: str, ids: pl.Series, flagged: pl.Series, trained: list[str]) -> dict[str, Stratum]:
        account = entered(Account(f"{unit}s to draw from", {self.run.name: {}}, read=len(ids)))
        account.leave_out("notes without a patient", ids.null_count())
        is_trained = ids.drop_nulls().is_in(trained)
        account.leave_out("used in training the model", int(is_trained.sum()))
        ids = ids.drop_nulls().filter(~is_trained)
        if ids.is_empty():
            which = " outside its training" if trained else ""
            raise InputError(f"The run {self.run.name} holds no {unit}{which}.")
        is_flagged = ids.is_in(flagged.implode())
        return draw(ids, is_flagged, self.by, self.size, self.seed)
