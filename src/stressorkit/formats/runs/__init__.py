"""A run: a folder with the mentions, the screens, a row for every note, and the record of how they were made."""

from stressorkit.formats.runs.folder import is_run, note_rows
from stressorkit.formats.runs.run import Run

__all__ = ["Run", "is_run", "note_rows"]
