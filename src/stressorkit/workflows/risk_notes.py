"""The notes of a risk study: from runs or a CUI export, or else the data set's own, annotated on the way in."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from stressorkit.annotator import Annotator, load
from stressorkit.components.analysis import DEFAULT_TIER
from stressorkit.engines.local import local_engine, workers_for
from stressorkit.errors import InputError
from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.formats.notes.reader import in_parts
from stressorkit.formats.runs import Run, note_rows
from stressorkit.progress import Progress
from stressorkit.risk.baselines import SCREEN_DAYS
from stressorkit.risk.features.catalogue import ANSWERS, FROM_CUIS, FROM_MENTIONS, FROM_TEXT, days_of_notes
from stressorkit.risk.readers.dataset import Roster
from stressorkit.risk.readers.notes import (
    NoteWindows,
    answer_events,
    concepts_of,
    events_found,
    exported_events,
    mention_events,
    screen_events,
    screens_of_notes,
    texts_of,
)
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.records import Records, Rows
from stressorkit.risk.study import Study
from stressorkit.schema import bundled_schema
from stressorkit.timeline.timeline import Timeline, weights_for

# A note without any of these cannot hold a PHQ or a C-SSRS.
_MAY_HOLD_A_SCREEN = r"(?i)phq|ssrs|columbia|health\s+questionnaire|mood|\bdead\b"


@dataclass(frozen=True)
class NoteSource:
    folder: Folder
    own_notes: Callable[[Roster], Iterator[pl.DataFrame]] | None
    roster: Roster
    study: Study
    progress: Progress
    workers: int | None

    def added_to(
        self, records: Records, blocks: Collection[str], rows: Rows, given: Sequence[Path], screens_of: Rows | None
    ) -> Records:
        if missing := [path for path in given if not path.exists()]:
            raise InputError(f"Cannot read {missing[0]}: no such run or file.")
        run = Run.open(given) if len(given) > 1 or (given and given[0].is_dir()) else None
        export = given[0] if given and not run else None
        blocks = set(blocks) - set(self.study.tables)

        if blocks & set(FROM_TEXT) and (self.own_notes or run):
            parts = self.own_notes(self.roster) if self.own_notes else run.note_parts() if run else ()
            windows = NoteWindows.before(rows, self.study.features.text_lookback_days, self.roster)
            records = replace(records, texts=texts_of(map(windows.filter, parts), self.roster))
        if export and blocks & set(FROM_MENTIONS):
            events = exported_events(export, self.folder.date_format)
            records = replace(records, concepts=concepts_of(events, self.roster))

        is_annotation_needed = bool(blocks & {*FROM_MENTIONS, ANSWERS}) and not export
        if run and (is_annotation_needed or screens_of):
            return self._with_findings(records, blocks, run.parts, run)
        if self.own_notes and is_annotation_needed:
            days = days_of_notes(blocks, self.study)
            windows = NoteWindows.before(rows, None if days is None else max(days, SCREEN_DAYS), self.roster)
            found = self._annotated(windows.filter, load(concepts=not blocks.isdisjoint(FROM_CUIS)))
            kept = list(found) if ANSWERS in blocks else found  # which are read twice
            return self._with_findings(records, blocks, lambda: kept, None)
        if self.own_notes and screens_of:
            return self._with_screens_alone(records, screens_of)
        return records

    def _with_findings(
        self, records: Records, blocks: set[str], found: Callable[[], Iterable[AnnotatedNotes]], run: Run | None
    ) -> Records:
        name = run.name if run else str(self.folder.path)
        schema = run.schema if run else bundled_schema()
        if ANSWERS in blocks:
            weights = weights_for(schema, run.record["options"]["tier"] if run else DEFAULT_TIER)
            timeline = Timeline.of(found(), schema, weights, alone=True)
            answers = events_found("changes in the charts' answers", name, [answer_events(timeline)])
            records = replace(records, answers=concepts_of(answers, self.roster))
        if blocks.isdisjoint(FROM_MENTIONS):
            return replace(records, screens=screens_of_notes(map(screen_events, found()), self.roster))

        screens = []

        def mentions() -> Iterator[pl.DataFrame]:
            for part in found():
                screens.append(screen_events(part))
                yield mention_events(part.mentions, schema)

        concepts = concepts_of(events_found("concepts of notes", name, mentions()), self.roster)
        return replace(records, concepts=concepts, screens=screens_of_notes(screens, self.roster))

    def _with_screens_alone(self, records: Records, rows: Rows) -> Records:
        """The first tier reads screens as well as the second, and only few notes need reading."""
        windows = NoteWindows.before(rows, SCREEN_DAYS, self.roster)

        def promising(notes: pl.DataFrame) -> pl.DataFrame:
            return windows.filter(notes).filter(pl.col("text").str.contains(_MAY_HOLD_A_SCREEN))

        found = self._annotated(promising, load(fast=True))
        return replace(records, screens=screens_of_notes(map(screen_events, found), self.roster))

    def _annotated(
        self, choose: Callable[[pl.DataFrame], pl.DataFrame], annotator: Annotator
    ) -> Iterator[AnnotatedNotes]:
        read_notes = self.own_notes
        assert read_notes
        total = 0
        characters = 0
        for part in map(choose, read_notes(self.roster)):
            total += len(part)
            characters += int(part["text"].str.len_chars().sum())
        pending: deque[pl.DataFrame] = deque()

        def parts() -> Iterator[pl.DataFrame]:
            done = 0
            for part in in_parts(map(choose, read_notes(self.roster))):
                self.progress("Annotating the notes", done, total)
                pending.append(note_rows(part))
                yield part
                done += len(part)

        with local_engine(annotator, self.workers or workers_for(characters, annotator.tier)) as engine:
            yield from (AnnotatedNotes(pending.popleft(), *found) for found in engine(parts()))
