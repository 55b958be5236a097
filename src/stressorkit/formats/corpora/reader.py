"""Reading a labelled corpus in whichever format it has."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.formats.corpora.brat import read_brat
from stressorkit.formats.corpora.conll import read_conll
from stressorkit.formats.corpora.drafts import DraftNote
from stressorkit.formats.corpora.inline import read_inline
from stressorkit.formats.corpora.jsonl import read_jsonl
from stressorkit.formats.corpora.label_studio import read_label_studio
from stressorkit.formats.files import files_below, open_text, suffix_of
from stressorkit.formats.labels import LabelRegistry
from stressorkit.formats.migrations.review_weights import pooled
from stressorkit.mention import STRESSOR, SUICIDE, LabelledNote, Mention
from stressorkit.sampling import weights_of
from stressorkit.schema import Schema, bundled_schema

_READERS = {
    **dict.fromkeys((".jsonl", ".ndjson"), read_jsonl),
    **dict.fromkeys((".txt", ".tsv", ".conll", ".bio", ".iob"), read_conll),
    ".json": read_label_studio,
}


def read_corpus(paths: Iterable[Path], labels: LabelRegistry | None = None) -> list[LabelledNote]:
    """The notes of files and folders. Their new categories, types, details and links are added to ``labels``.

    Each path counts as labelled for the categories, details and links that it uses anywhere, and for no others.
    """
    labels = labels or LabelRegistry()
    drafts = [_drafts_of(path, labels.schema) for path in paths]
    for of_path in drafts:
        for draft in of_path:
            draft.register_categories(labels)
    parts = [[draft.checked(labels) for draft in of_path] for of_path in drafts]

    of_whole_corpus = _labelled_categories([note for part in parts for note in part]) or {STRESSOR, SUICIDE}
    notes: list[LabelledNote] = []
    for part in parts:
        categories = _labelled_categories(part) or of_whole_corpus
        notes += _completed(part, categories, labels.schema)
    strata = pooled([note.stratum for note in notes])
    return weighted([replace(note, stratum=stratum) for note, stratum in zip(notes, strata, strict=True)])


def weighted(notes: Sequence[LabelledNote]) -> list[LabelledNote]:
    """The notes, with the weights that they have if they are all that was reviewed."""
    weights = weights_of([note.stratum for note in notes], (note.weight for note in notes))
    return [replace(note, weight=weight) for note, weight in zip(notes, weights, strict=True)]


def _labelled_categories(notes: list[LabelledNote]) -> set[str]:
    """Whoever uses a bundled type follows our definition, and so has labelled stressors and suicide mentions alike."""
    used = {(mention.category, mention.type) for note in notes for mention in note.mentions}
    ours = {(name, type_name) for name, category in bundled_schema().categories.items() for type_name in category.types}
    return {category for category, _ in used} | ({STRESSOR, SUICIDE} if used & ours else set())


def _completed(notes: list[LabelledNote], categories: set[str], schema: Schema) -> Iterator[LabelledNote]:
    """Give each note its categories, and each mention None for the details and links that its text does not give."""
    used = {name for note in notes for mention in note.mentions for name in mention.details}

    def complete(mention: Mention) -> Mention:
        if not used:
            return mention
        names = [name for name, detail in schema.details.items() if name in used and detail.applies_to(mention)]
        names += [name for name, link in schema.links.items() if name in used and link.source == mention.category]
        given = {name: value for name, value in mention.details.items() if value is not None}
        return replace(mention, details=dict.fromkeys(names) | given)

    for note in notes:
        own = {*(note.categories or categories), *(mention.category for mention in note.mentions)}
        ordered = tuple(name for name in schema.categories if name in own)
        yield replace(note, mentions=list(map(complete, note.mentions)), categories=ordered)


def _drafts_of(path: Path, schema: Schema) -> list[DraftNote]:
    if not path.exists():
        raise InputError(f"Cannot read {path}: no such file or folder.")
    drafts = list(_folder(path, schema) if path.is_dir() else _file(path, schema))
    if not drafts:
        raise InputError(f"{path} holds no labelled note. A note counts only once it is reviewed and marked done.")
    return drafts


def _folder(folder: Path, schema: Schema) -> Iterator[DraftNote]:
    files = files_below(folder)
    annotations = [path for path in files if path.suffix == ".ann"]
    if annotations:
        yield from read_brat(folder, annotations, schema)
    for path in files:
        # In a brat folder, a text without annotations has not been reviewed.
        if suffix_of(path) in _READERS and not (annotations and path.suffix == ".txt"):
            yield from _file(path, schema)


def _file(path: Path, schema: Schema) -> Iterator[DraftNote]:
    suffix = suffix_of(path)
    if suffix == ".ann":
        return read_brat(path.parent, [path], schema)
    if suffix not in _READERS:
        raise InputError(f"{path} is not a corpus. Name a brat folder, or a file that ends in: {', '.join(_READERS)}.")
    if suffix == ".txt":
        with open_text(path) as lines:
            if any(line.startswith("=== ") for line in lines):
                return read_inline(path)
    return _READERS[suffix](path, schema)
