import datetime
import itertools

import polars as pl
import pytest

from stressorkit.formats.mention_table import NOTE_COLUMNS, AnnotatedNotes
from stressorkit.formats.runs import note_rows
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.timeline import Timeline, weights_for


@pytest.fixture(scope="session")
def charts_of(default):
    """Weigh charts that are given as {patient: [text or (date, text), ...]}. Undated texts are a week apart."""

    def charts_of(notes_of_patient, births=None):
        rows = []
        for patient, notes in notes_of_patient.items():
            weeks = (datetime.date(2020, 1, 6) + datetime.timedelta(weeks=week) for week in itertools.count())
            for note in notes:
                day, text = (
                    (datetime.date.fromisoformat(note[0]), note[1]) if isinstance(note, tuple) else (next(weeks), note)
                )
                rows.append((str(len(rows)), patient, day, text))
        table = pl.DataFrame(rows, NOTE_COLUMNS, orient="row")
        found = AnnotatedNotes(note_rows(table), *default.annotate_notes(table))
        return Charts(Timeline.of([found], default.schema, weights_for(default.schema, default.tier)), births or {})

    return charts_of


@pytest.fixture(scope="session")
def answers(charts_of):
    """The answers about one patient with these notes."""
    return lambda *notes, born=None: charts_of({"p": notes}, {"p": born}).table().row(0, named=True)
