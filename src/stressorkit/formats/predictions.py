"""The mentions that ``evaluate --predictions`` scores: a run's, a table's, or a second reviewer's."""

from collections import Counter, defaultdict
from pathlib import Path

import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.corpora.drafts import FIXED_LABELS, DraftNote, DraftSpan
from stressorkit.formats.corpora.reader import read_corpus
from stressorkit.formats.files import suffix_of
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.runs import Run
from stressorkit.formats.table.columns import Column, Kind, MissingColumnError, required
from stressorkit.formats.table.reader import TABLE_SUFFIXES, read_table
from stressorkit.mention import LabelledNote

_REQUIRED = ("note_id", "start", "end")


def read_predictions(
    predictions: Run | Path, notes: list[LabelledNote], labels: LabelRegistry
) -> tuple[list[LabelledNote], list[LabelledNote]]:
    """The notes that the predictions cover, and the same notes with the predicted mentions."""
    if repeated := [note_id for note_id, count in Counter(note.note_id for note in notes).items() if count > 1]:
        raise InputError(f"The corpus repeats the note id '{repeated[0]}', so predictions cannot be matched to it.")
    path = predictions.name if isinstance(predictions, Run) else predictions
    predicted = {note.note_id: note for note in _predicted_notes(predictions, notes, labels)}
    shared = [note for note in notes if note.note_id in predicted]
    if not shared:
        raise InputError(f"{path} has no note id in common with the corpus.")
    if changed := [note for note in shared if predicted[note.note_id].text != note.text]:
        raise InputError(f"The note '{changed[0].note_id}' has another text in {path}, so offsets cannot be compared.")
    return shared, [predicted[note.note_id] for note in shared]


def _predicted_notes(source: Run | Path, notes: list[LabelledNote], labels: LabelRegistry) -> list[LabelledNote]:
    is_wanted = pl.col("note_id").is_in([note.note_id for note in notes])
    if isinstance(source, Run):
        covered = set(source.notes().filter(is_wanted).collect()["note_id"])
        covered_notes = [note for note in notes if note.note_id in covered]
        return _with_mentions(covered_notes, source.mentions().filter(is_wanted).collect(), source.name, labels)
    if source.is_dir() or suffix_of(source) not in TABLE_SUFFIXES:
        return read_corpus([source], labels)
    names = (*_REQUIRED, *FIXED_LABELS, *labels.schema.extra_columns)
    try:
        columns = {name: Column((name,), name in _REQUIRED) for name in names}
        table = read_table("predictions", source, columns | {"note_id": required("note_id", kind=Kind.ID)})
    except MissingColumnError:
        return read_corpus([source], labels)
    if len(table) and table.filter(is_wanted).is_empty():
        return []
    return _with_mentions(notes, table, source, labels)


def _with_mentions(
    notes: list[LabelledNote], table: pl.DataFrame, path: Path | str, labels: LabelRegistry
) -> list[LabelledNote]:
    spans = defaultdict(list)
    for row in table.with_columns(pl.col("start", "end").cast(pl.Int64, strict=False)).iter_rows(named=True):
        spans[row["note_id"]].append(DraftSpan.of_record(f"{path}, note '{row['note_id']}'", row, labels.schema))
    return [DraftNote(str(path), note.note_id, note.text, spans[note.note_id]).checked(labels) for note in notes]
