"""Loading a data set for the risk commands, with its notes annotated on the way in."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from stressorkit.annotator import load
from stressorkit.components.analysis import DEFAULT_TIER
from stressorkit.engines.local import local_engine, workers_for
from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.formats.runs import Run, note_rows
from stressorkit.formats.table.lookup import Lookup
from stressorkit.progress import Progress
from stressorkit.risk.cohort import Cohort, build_cohort
from stressorkit.risk.features.catalogue import ANSWERS, FROM_MENTIONS, FROM_TEXT
from stressorkit.risk.outcomes import outcomes_of
from stressorkit.risk.readers.dataset import Roster, records_of
from stressorkit.risk.readers.folder import dated_table, extra_tables, open_dataset
from stressorkit.risk.readers.notes import (
    answer_events,
    concepts_of,
    events_found,
    exported_events,
    mention_events,
    texts_of,
)
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import Study
from stressorkit.schema import bundled_schema
from stressorkit.timeline.timeline import Timeline, weights_for


@dataclass
class Source:
    """A data set as one study sees it."""

    folder: Folder
    study: Study
    progress: Progress
    workers: int | None = 1

    def __post_init__(self) -> None:
        self.progress("Reading the data")
        outcome = self.study.outcome
        is_coded = not outcome.table and outcome.event != "death"
        is_outcome = codes.event_rule(outcome.codes if is_coded else [])
        self._dataset = open_dataset(self.folder, self.study, is_outcome)
        records = records_of(self._dataset, str(self.folder.path), is_outcome)
        self.records = replace(records, tables=extra_tables(self.folder, self.study))
        self._roster = Roster(records.patients["patient_id"])

    def cohort(self, *, for_scoring: bool = False) -> Cohort:
        """Scoring needs outcomes only to leave out the same rows, so it does without what is not recorded."""
        rules = self.study.outcome
        path = self.folder.path / rules.table if rules.table else None
        table = dated_table(self.folder, path) if path and (path.is_file() or not for_scoring) else None
        return build_cohort(self.records, outcomes_of(self.records, rules, table, strict=not for_scoring), self.study)

    def with_notes(self, blocks: Collection[str], rows: Rows, notes: Sequence[Path]) -> Records:
        """The records with what the blocks need of notes: from runs or a CUI export, or else the data set's own."""
        records = self.records
        if missing := [path for path in notes if not path.exists()]:
            raise InputError(f"Cannot read {missing[0]}: no such run or file.")
        run = Run.open(notes) if len(notes) > 1 or (notes and notes[0].is_dir()) else None
        own_notes = self._dataset.notes
        if (own_notes or run) and set(blocks) & set(FROM_TEXT):
            parts = own_notes(self._roster) if own_notes else run.note_parts() if run else ()
            records = replace(records, texts=texts_of(parts, records.patients, rows.patient))
        needs_mentions = bool(set(blocks) & set(FROM_MENTIONS))
        needs_answers = ANSWERS in blocks and ANSWERS not in self.study.tables
        if notes and not run and needs_mentions:
            return replace(
                records, concepts=concepts_of(exported_events(notes[0], self.folder.date_format), self._roster)
            )
        if not (needs_mentions or needs_answers) or not (run or (own_notes and not notes)):
            return records

        name = run.name if run else str(self.folder.path)
        schema = run.schema if run else bundled_schema()
        found: Iterable[AnnotatedNotes] = run.parts() if run else self._annotated(rows)
        if needs_answers:
            found = found if run else list(found)  # to annotate only once
            weights = weights_for(schema, run.record["options"]["tier"] if run else DEFAULT_TIER)
            timeline = Timeline.of(run.parts() if run else found, schema, weights, alone=True)
            answers = events_found("changes in the charts' answers", name, [answer_events(timeline)])
            records = replace(records, answers=concepts_of(answers, self._roster))
        if needs_mentions:
            concepts = events_found(
                "concepts of notes", name, (mention_events(part.mentions, schema) for part in found)
            )
            records = replace(records, concepts=concepts_of(concepts, self._roster))
        return records

    def _annotated(self, rows: Rows) -> Iterator[AnnotatedNotes]:
        """The notes of the rows' patients."""
        read_notes = self._dataset.notes
        assert read_notes
        wanted = Lookup(self.records.column("patient_id", rows).unique().to_frame(), "patient_id")
        total = size = 0
        for part in read_notes(self._roster):
            total += len(part)
            size += int(_of_patients(part, wanted)["text"].str.len_chars().sum())
        annotator = load(concepts=True)
        pending: deque[pl.DataFrame] = deque()

        def parts() -> Iterator[pl.DataFrame]:
            done = 0
            for part in read_notes(self._roster):
                self.progress("Annotating the notes", done, total)
                chosen = _of_patients(part, wanted)
                pending.append(note_rows(chosen))
                yield chosen
                done += len(part)

        with local_engine(annotator, self.workers or workers_for(size, annotator.tier)) as engine:
            yield from (AnnotatedNotes(pending.popleft(), *found) for found in engine(parts()))


def _of_patients(notes: pl.DataFrame, patients: Lookup) -> pl.DataFrame:
    return notes.filter(patients.rows(notes["patient_id"]).is_not_null())
