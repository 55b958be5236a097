import json

import polars as pl
import pytest

import stressorkit
from stressorkit.formats.runs import Run


@pytest.fixture(scope="session")
def export(training_notes, tmp_path_factory):
    """Enough notes for a run of many parts."""
    path = tmp_path_factory.mktemp("export") / "notes.jsonl"
    records = (
        {"note_id": f"{copy}/{index}", "patient_id": str(index % 99), "date": "2020-01-02", "text": note.text}
        for copy in range(2)
        for index, note in enumerate(training_notes)
    )
    path.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def is_whole(export):
    """Whether a run has the rows of an unbroken one from a single process."""
    unbroken = stressorkit.annotate(export, fast=True)

    def is_whole(folder):
        run = Run.open(folder)
        if not pl.concat(run.screen_parts()).equals(unbroken.screens) or unbroken.screens.is_empty():
            return False
        return run.mentions().collect().equals(unbroken.mentions) and run.notes().collect().equals(unbroken.notes)

    return is_whole
