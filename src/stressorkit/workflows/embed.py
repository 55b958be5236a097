"""``stressorkit embed``."""

import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike, as_paths
from stressorkit.formats.notes import Inputs, NoteOptions, NoteReader
from stressorkit.formats.outputs import check_output, whole_file
from stressorkit.formats.rules import parse_rules
from stressorkit.formats.word2vec import is_binary
from stressorkit.progress import Progress, quiet
from stressorkit.text.language import Language
from stressorkit.training.sources import bundled_rules

_EPOCHS = 5


class _Sentences:
    """The notes' sentences, split as the recognizer splits them, and read afresh on each pass."""

    def __init__(self, reader: NoteReader, note_count: int, progress: Progress) -> None:
        self._reader = reader
        self._progress = progress
        self._language = Language(parse_rules(bundled_rules(from_scratch=True)))
        self._done = 0
        self._total = (_EPOCHS + 1) * note_count  # one pass more, to build the vocabulary

    def __iter__(self) -> Iterator[list[str]]:
        for part in self._reader.parts():
            self._progress("Training word vectors", self._done, self._total)
            batch = self._language.read(part["text"].to_list())
            words = batch.tokens.words(0, len(batch.tokens)) if len(batch.tokens) else []
            yield from (words[first:stop] for first, stop in itertools.pairwise(batch.sentences.bounds.tolist()))
            self._done += len(part)


def embed(
    notes: PathLike | Iterable[PathLike],
    output: PathLike,
    *,
    dimensions: int = 50,
    min_count: int = 5,
    workers: int | None = None,
    seed: int = 0,
    progress: Progress = quiet,
    **note_options: Any,
) -> int:
    """Train skip-gram word2vec with negative sampling, write a word2vec file, and return its number of words."""
    from gensim.models import Word2Vec

    options = NoteOptions(**note_options)
    target = Path(output)
    inputs = Inputs.find(as_paths(notes), options)
    check_output(target, inputs.paths)
    if target.suffix.lower() in (".gz", ".bz2"):
        raise InputError(f"Cannot write {target}: vectors are not compressed. End the name in .txt or .bin.")
    reader = NoteReader.of(inputs)
    sentences = _Sentences(reader, reader.survey().notes, progress)
    threads = workers or min(os.cpu_count() or 1, 8)
    model = Word2Vec(vector_size=dimensions, sg=1, negative=5, min_count=min_count, workers=threads, seed=seed)
    model.build_vocab(sentences)
    if not len(model.wv):
        raise InputError(f"No word occurs {min_count} times in the notes. Word vectors need megabytes of text.")
    model.train(sentences, total_examples=model.corpus_count, epochs=_EPOCHS)
    with whole_file(target) as draft:
        model.wv.save_word2vec_format(str(draft.absolute()), binary=is_binary(target))
    return len(model.wv)
