"""Reading notes from the files and tables that hospitals export."""

from stressorkit.formats.notes.inputs import Inputs
from stressorkit.formats.notes.options import NoteOptions
from stressorkit.formats.notes.reader import NoteReader, Survey, notes_of_frame

__all__ = ["Inputs", "NoteOptions", "NoteReader", "Survey", "notes_of_frame"]
