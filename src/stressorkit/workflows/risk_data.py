"""Loading a data set for the risk commands, with its notes annotated on the way in."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import polars as pl

from stressorkit.annotator import load
from stressorkit.engines.local import local_engine, workers_for
from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, optional_path
from stressorkit.formats.runs import Run, is_run
from stressorkit.progress import Progress
from stressorkit.risk.cohort import Cohort, build_cohort
from stressorkit.risk.features.catalogue import FROM_MENTIONS, FROM_TEXT
from stressorkit.risk.outcomes import outcomes_of
from stressorkit.risk.readers.dataset import records_of
from stressorkit.risk.readers.folder import dated_table, extra_tables, open_dataset
from stressorkit.risk.readers.notes import concepts_of, exported_events, mention_events, texts_of
from stressorkit.risk.readers.scan import Folder
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import Study
from stressorkit.schema import bundled_schema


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
        if not set(blocks) & set(FROM_MENTIONS) or not (path or parts):
            return records
        if path and not run:
            events = iter([exported_events(path, self.folder.date_format)])
        elif run:
            events = (mention_events(mentions, run.schema) for mentions in run.mention_parts())
        else:
            events = (mention_events(mentions, bundled_schema()) for mentions in self._annotated(rows))
        concepts, unmatched = concepts_of(events, records.patients, str(path or f"the notes of {self.folder.path}"))
        left_out = {"concepts of notes without a date or a known patient": unmatched} if unmatched else {}
        return replace(records, concepts=concepts, left_out=records.left_out | left_out)

    def _annotated(self, rows: Rows) -> Iterator[pl.DataFrame]:
        """The mentions in the notes of the rows' patients."""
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

        def parts() -> Iterator[pl.DataFrame]:
            done = 0
            for part in read_notes():
                self.progress("Annotating the notes", done, total)
                yield _of_patients(part, wanted)
                done += len(part)

        with local_engine(annotator, self.workers or workers_for(size, annotator.tier)) as engine:
            yield from (found.mentions for found in engine(parts()))


def _of_patients(notes: pl.DataFrame, ids: set[str]) -> pl.DataFrame:
    return notes.filter(pl.Series([one in ids for one in notes["patient_id"].to_list()], dtype=pl.Boolean))
