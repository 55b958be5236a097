"""Reading a labelled corpus in whichever format it has."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.brat import read_brat
from stressorkit.formats.corpora.conll import read_conll
from stressorkit.formats.corpora.inline import read_inline
from stressorkit.formats.corpora.jsonl import read_jsonl
from stressorkit.formats.corpora.label_studio import read_label_studio
from stressorkit.formats.files import files_below, open_text, suffix_of
from stressorkit.mention import LabelledNote

_READERS = {
    **dict.fromkeys((".jsonl", ".ndjson"), read_jsonl),
    **dict.fromkeys((".txt", ".tsv", ".conll", ".bio", ".iob"), read_conll),
    ".json": read_label_studio,
}


def read_corpus(paths: Iterable[Path], *, any_type: bool = False) -> list[LabelledNote]:
    """The notes of files and folders. With ``any_type``, labels that are not ours are taken as kinds of stressor."""
    notes: list[LabelledNote] = []
    for path in paths:
        if not path.exists():
            raise InputError(f"Cannot read {path}: no such file or folder.")
        found = list(_folder(path, any_type) if path.is_dir() else _file(path, any_type))
        if not found:
            raise InputError(f"{path} holds no labelled note. A note counts only once it is reviewed and marked done.")
        notes += found
    return notes


def _folder(folder: Path, any_type: bool) -> Iterator[LabelledNote]:
    files = files_below(folder)
    annotations = [path for path in files if path.suffix == ".ann"]
    yield from read_brat(folder, annotations, any_type)
    for path in files:
        # In a brat folder, a text without annotations has not been reviewed.
        if suffix_of(path) in _READERS and not (annotations and path.suffix == ".txt"):
            yield from _file(path, any_type)


def _file(path: Path, any_type: bool) -> Iterator[LabelledNote]:
    suffix = suffix_of(path)
    if suffix == ".ann":
        return read_brat(path.parent, [path], any_type)
    if suffix not in _READERS:
        raise InputError(f"{path} is not a corpus. Name a brat folder, or a file that ends in: {', '.join(_READERS)}.")
    if suffix == ".txt":
        with open_text(path) as lines:
            if any(line.startswith("=== ") for line in lines):
                return read_inline(path, any_type)
    return _READERS[suffix](path, any_type)
