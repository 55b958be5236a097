"""Loading a data set for the risk commands."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats import codes
from stressorkit.progress import Progress
from stressorkit.risk.cohort import Cohort, build_cohort
from stressorkit.risk.features.catalogue import lack_of
from stressorkit.risk.fitted import FittedStudy
from stressorkit.risk.outcomes import outcomes_of
from stressorkit.risk.readers.dataset import Roster, records_of
from stressorkit.risk.readers.folder import dated_table, extra_tables, open_dataset
from stressorkit.risk.readers.periods import observation_periods
from stressorkit.risk.readers.tables import Folder
from stressorkit.risk.records import Records, Rows, days_of
from stressorkit.risk.study import Study
from stressorkit.workflows.risk_notes import NoteSource


class Source:
    """A data set as one study sees it; with ``through``, as it stood at the end of that day."""

    def __init__(
        self, folder: Folder, study: Study, progress: Progress, workers: int | None = 1, through: int | None = None
    ) -> None:
        progress("Reading the data")
        self.folder = folder
        self.study = study
        self._through = through
        is_coded = not study.outcome.table and study.outcome.event != "death"
        is_outcome = codes.event_rule(study.outcome.codes if is_coded else [])
        dataset = open_dataset(folder, study, is_outcome)
        records = records_of(dataset, str(folder.path), is_outcome)
        roster = Roster(records.patients["patient_id"])
        records = replace(records, tables=extra_tables(folder, study), periods=observation_periods(folder, roster))
        self.records = records if through is None else records.through(through)
        self._notes = NoteSource(folder, dataset.notes, roster, study, progress, workers)

    def cohort(self, *, for_scoring: bool = False) -> Cohort:
        """Scoring needs outcomes only to leave out the same rows, so it does without what is not recorded."""
        rules = self.study.outcome
        path = self.folder.path / rules.table if rules.table else None
        table = dated_table(self.folder, path) if path and (path.is_file() or not for_scoring) else None
        outcomes = outcomes_of(self.records, rules, table, strict=not for_scoring)
        if self._through is not None:
            outcomes = outcomes.only(days_of(outcomes.patient_day) <= self._through)
        return build_cohort(self.records, outcomes, self.study, for_scoring=for_scoring)

    def with_notes(
        self, blocks: Collection[str], rows: Rows, notes: Sequence[Path], *, screens_of: Rows | None = None
    ) -> Records:
        """The records with what the blocks need of the rows' notes, and with the screens in those of some rows."""
        return self._notes.added_to(self.records, blocks, rows, notes, screens_of)

    def for_models(
        self, fitted: FittedStudy, rows: Rows, notes: Sequence[Path], *, screens_of: Rows | None = None
    ) -> Records:
        """The same for fitted models, which cannot do without any of their blocks."""
        records = self.with_notes(fitted.blocks, rows, notes, screens_of=screens_of)
        if lacks := [lack for block in fitted.blocks if (lack := lack_of(block, records, self.study))]:
            raise InputError(
                f"The model was fitted with {lacks[0]}, which {self.folder.path} lacks. Add it, or name notes with "
                "--notes."
            )
        return records
