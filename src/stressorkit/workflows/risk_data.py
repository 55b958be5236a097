"""Loading a data set for the risk commands, with its notes annotated on the way in."""

from collections import deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace

import polars as pl

from stressorkit.annotator import load
from stressorkit.components.analysis import DEFAULT_TIER
from stressorkit.engines.local import local_engine, workers_for
from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, optional_path
from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.formats.runs import Run, is_run, note_rows
from stressorkit.progress import Progress
from stressorkit.risk.cohort import Cohort, build_cohort
from stressorkit.risk.features.catalogue import ANSWERS, FROM_MENTIONS, FROM_TEXT
from stressorkit.risk.outcomes import outcomes_of
from stressorkit.risk.readers.dataset import records_of
from stressorkit.risk.readers.folder import dated_table, extra_tables, open_dataset
from stressorkit.risk.readers.notes import answer_events, concepts_of, exported_events, mention_events, texts_of
from stressorkit.risk.readers.scan import Folder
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
        self._dataset = open_dataset(self.folder, self.study)
        self.records = replace(
            records_of(self._dataset, str(self.folder.path)), tables=extra_tables(self.folder, self.study)
        )

    def cohort(self, *, for_scoring: bool = False) -> Cohort:
        """Scoring needs outcomes only to leave out the same rows, so it does without what is not recorded."""
        rules = self.study.outcome
        path = self.folder.path / rules.table if rules.table else None
        table = dated_table(self.folder, path) if path and (path.is_file() or not for_scoring) else None
        return build_cohort(self.records, outcomes_of(self.records, rules, table, strict=not for_scoring), self.study)

    def with_notes(self, blocks: Collection[str], rows: Rows, notes: PathLike | None) -> Records:
        """The records with what the blocks need of notes: from a run or CUI export, or else the data set's own."""
        records, path = self.records, optional_path(notes)
        if path and not path.exists():
            raise InputError(f"Cannot read {path}: no such run or file.")
        run = Run.open(path) if path and (is_run(path) or path.is_dir()) else None
        parts = self._dataset.notes or (run.note_parts if run else None)
        if parts and set(blocks) & set(FROM_TEXT):
            records = replace(records, texts=texts_of(parts(), records.patients, rows.patient))
        name = str(path or f"the notes of {self.folder.path}")
        needs_mentions = bool(set(blocks) & set(FROM_MENTIONS))
        needs_answers = ANSWERS in blocks and ANSWERS not in self.study.tables
        if path and not run:
            events = [exported_events(path, self.folder.date_format)]
            return self._with_concepts(records, events, name) if needs_mentions else records
        if not (needs_mentions or needs_answers) or not (run or parts):
            return records

        schema = run.schema if run else bundled_schema()
        found: Iterable[AnnotatedNotes] = run.parts() if run else self._annotated(rows)
        if needs_answers:
            found = found if run else list(found)  # to annotate only once
            weights = weights_for(schema, run.record["options"]["tier"] if run else DEFAULT_TIER)
            timeline = Timeline.of(run.parts() if run else found, schema, weights, alone=True)
            records = replace(records, answers=concepts_of([answer_events(timeline)], records.patients, name)[0])
        if needs_mentions:
            records = self._with_concepts(records, (mention_events(part.mentions, schema) for part in found), name)
        return records

    @staticmethod
    def _with_concepts(records: Records, events: Iterable[pl.LazyFrame], name: str) -> Records:
        concepts, unmatched = concepts_of(events, records.patients, name)
        left_out = {"concepts of notes without a date or a known patient": unmatched} if unmatched else {}
        return replace(records, concepts=concepts, left_out=records.left_out | left_out)

    def _annotated(self, rows: Rows) -> Iterator[AnnotatedNotes]:
        """The notes of the rows' patients."""
        read_notes = self._dataset.notes
        assert read_notes
        # Sets, since Polars would hash all the patients again for each part.
        known, wanted = set(self.records.patients["patient_id"]), set(self.records.column("patient_id", rows))
        total, matched, size = 0, 0, 0
        for part in read_notes():
            total += len(part)
            matched += len(_of_patients(part, known).drop_nulls("date"))
            size += int(_of_patients(part, wanted)["text"].str.len_chars().sum())
        if 2 * matched < total:
            raise InputError(
                f"Only {matched:,} of the {total:,} notes of {self.folder.path} have a date and match a patient. "
                "Check that notes and patients write ids alike, leading zeros included."
            )
        annotator = load(concepts=True)
        pending: deque[pl.DataFrame] = deque()

        def parts() -> Iterator[pl.DataFrame]:
            done = 0
            for part in read_notes():
                self.progress("Annotating the notes", done, total)
                chosen = _of_patients(part, wanted)
                pending.append(note_rows(chosen))
                yield chosen
                done += len(part)

        with local_engine(annotator, self.workers or workers_for(size, annotator.tier)) as engine:
            yield from (AnnotatedNotes(pending.popleft(), *found) for found in engine(parts()))


def _of_patients(notes: pl.DataFrame, ids: set[str]) -> pl.DataFrame:
    return notes.filter(pl.Series([one in ids for one in notes["patient_id"].to_list()], dtype=pl.Boolean))
