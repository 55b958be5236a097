"""The pipeline: notes in, mentions out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from stressorkit.classify.labeller import Labeller
from stressorkit.classify.unnamed import is_redundant
from stressorkit.compiled import Array
from stressorkit.errors import InputError, choices
from stressorkit.formats.files import PathLike, read_text
from stressorkit.formats.limits import checked_text
from stressorkit.formats.vocabulary import read_vocabulary
from stressorkit.mention import CATEGORIES, CONCEPT, Mention
from stressorkit.model import Model
from stressorkit.recognize.concepts import Vocabulary, find_concepts
from stressorkit.recognize.decisions import calibrated, decide_spans
from stressorkit.recognize.encoder import Reading
from stressorkit.recognize.features import channels
from stressorkit.recognize.spans import Spans
from stressorkit.recognize.tiers import combine, nominate
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.settings import POST_PROCESSING
from stressorkit.text.batch import Batch
from stressorkit.text.ignored import IgnoredSentences

if TYPE_CHECKING:
    import polars as pl

_Frame = TypeVar("_Frame")
_FIELDS = [field.name for field in fields(Mention)]
_BATCH_CHARACTERS = 300_000  # enough to hide the cost of each call, few enough to stay in the processor's cache


class Annotator:
    """Finds and labels the mentions in notes. A note's mentions never depend on the notes around it.

    >>> import stressorkit
    >>> for mention in stressorkit.load()("He lost his job in May. Denies suicidal ideation."):
    ...     print(mention.text, mention.type, mention.assertion, mention.cue)
    lost his job Financial positive None
    suicidal ideation ideation negated Denies
    """

    def __init__(
        self,
        model: Model,
        *,
        fast: bool = False,
        concepts: bool = False,
        vocabulary: Vocabulary | None = None,
        ignore: Sequence[str] = (),
    ) -> None:
        self.model = model
        self._encoder = None if fast else model.encoder
        self.tier = "default" if self._encoder else "fast"
        self._labeller = Labeller(model.classifiers, model.vectors, model.settings.encoder_share)
        self._concepts, self._vocabulary = concepts or vocabulary is not None, vocabulary
        self._ignored = IgnoredSentences(ignore, model.language) if ignore else None

    def __call__(self, text: str) -> list[Mention]:
        return next(self.pipe([text]))

    def pipe(self, texts: Iterable[str]) -> Iterator[list[Mention]]:
        """The mentions of each text in turn. Far faster than one call per text."""
        if isinstance(texts, str):
            raise InputError("pipe takes several texts. For one, call the annotator itself.")
        for notes in batches(checked_text(text, f"Text {number}") for number, text in enumerate(texts, 1)):
            found: list[list[Mention]] = [[] for _ in notes]
            columns = self._find(notes)
            for note, mention in zip(columns["note"], _mentions(columns), strict=True):
                found[note].append(mention)
            yield from found

    def annotate(self, frame: _Frame, **columns: str) -> _Frame:
        """The mentions of a pandas, Polars or Arrow table of notes, as a table of the same kind.

        Columns are found by their usual names, or by ``text_column``, ``id_column``, ``patient_column`` and
        ``date_column``; ``date_format`` settles ambiguous dates.
        """
        from stressorkit.formats.frames import like, notes_of_frame

        return like(frame, self.annotate_notes(notes_of_frame(frame, **columns)))

    def annotate_notes(self, notes: "pl.DataFrame") -> "pl.DataFrame":
        """The mentions of notes that the readers have checked."""
        from stressorkit.formats.schemas import mention_table

        return mention_table(notes, [(len(texts), self._find(texts)) for texts in batches(notes["text"].to_list())])

    def classify(self, text: str, spans: Iterable[tuple[int, int]], category: str = CONCEPT) -> list[Mention]:
        """Label spans that you found yourself, each a start and an end, in the order given."""
        if category not in CATEGORIES:
            raise InputError(f"'{category}' is not a category. {choices(category, CATEGORIES)}")
        text = checked_text(text, "The text")
        starts, ends = np.array(list(spans), np.int64).reshape(-1, 2).T
        batch, zeros = self.model.language.read([text]), np.zeros_like(starts)
        given = Spans.covering(batch.tokens, zeros, starts, ends, zeros + CATEGORIES.index(category))
        if ((starts < 0) | (starts >= ends) | (ends > len(text)) | (given.first >= given.stop)).any():
            raise InputError("Each span must lie within the text and hold more than white space.")
        reading = None
        if self._encoder and category != CONCEPT:
            reading = self._encoder.read(batch, batch.sentences.any(given.tags(len(batch.tokens)) > 0))
        columns = _describe(batch, given, self._labeller.label(batch, given, reading))
        texts = [text[start:end] for start, end in zip(starts, ends, strict=True)]
        return _mentions(columns | {"start": starts.tolist(), "end": ends.tolist(), "text": texts})

    def _find(self, texts: Sequence[str]) -> dict[str, list[Any]]:
        batch = self.model.language.read(texts)
        spans, reading = self._recognize(batch)
        if self._concepts:
            concepts, vocabulary_cuis = find_concepts(batch, self._vocabulary)
            spans = Spans.join(spans, concepts)
        labels = self._labeller.label(batch, spans, reading)
        if self._concepts:
            is_listed = vocabulary_cuis.astype(np.bool_)
            rows = np.flatnonzero(spans.within(CONCEPT))[is_listed]
            labels["cui"][rows], labels["type"][rows] = vocabulary_cuis[is_listed], None
        kept = ~is_redundant(batch, spans, labels)
        if self._ignored:
            kept &= ~self._ignored.hold(batch, spans.first)
        return _describe(batch, spans[kept], {name: values[kept] for name, values in labels.items()})

    def _recognize(self, batch: Batch) -> tuple[Spans, Reading | None]:
        model, settings = self.model, self.model.settings
        taggings = model.crf.tag(batch, channels(batch, settings.stages, model.vectors))
        reading, threshold, spreads = None, settings.fast_threshold, POST_PROCESSING in settings.stages
        if self._encoder:
            reading = self._encoder.read(batch, nominate(batch, taggings, settings.nomination))
            taggings = {name: combine(tags, reading, name, settings.encoder_share) for name, tags in taggings.items()}
            threshold, spreads = settings.threshold, False  # the encoder has judged each repetition itself
        found = (
            calibrated(
                decide_spans(batch, name, tags, threshold, spreads), model.calibration.get(f"{self.tier}/{name}")
            )
            for name, tags in taggings.items()
        )
        return Spans.join(*found), reading


def load(
    model: PathLike | None = None,
    *,
    fast: bool = False,
    concepts: bool = False,
    vocabulary: PathLike | None = None,
    ignore: PathLike | None = None,
) -> Annotator:
    """The bundled annotator, or that of a model folder. The options are those of ``stressorkit annotate``."""
    return Annotator(
        Model.load(Path(model or BUNDLED_MODEL), with_encoder=not fast),
        concepts=concepts,
        vocabulary=Vocabulary(*read_vocabulary(Path(vocabulary))) if vocabulary else None,
        ignore=read_text(Path(ignore)).splitlines() if ignore else (),
    )


def batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for text in texts:
        batch.append(text)
        size += len(text) + 1
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _describe(batch: Batch, spans: Spans, labels: dict[str, Array]) -> dict[str, list[Any]]:
    """A list per field of ``Mention``, and the index of each one's note."""
    tokens, bounds = batch.tokens, batch.sentences.bounds
    notes, sentence = tokens.notes[spans.first], batch.sentences.of_token[spans.first]
    return {
        "note": notes.tolist(),
        "start": (tokens.starts[spans.first] - tokens.note_starts[notes]).tolist(),
        "end": (tokens.ends[spans.stop - 1] - tokens.note_starts[notes]).tolist(),
        "text": tokens.slices(spans.first, spans.stop),
        "category": np.array(CATEGORIES, object)[spans.category].tolist(),
        **{name: values.tolist() for name, values in labels.items()},
        "section": batch.section_names(spans.first),
        "sentence": tokens.slices(bounds[sentence], bounds[sentence + 1]),
        "score": [None if score != score else score for score in spans.score.round(4).tolist()],
    }


def _mentions(columns: dict[str, list[Any]]) -> list[Mention]:
    return list(map(Mention, *(columns[name] for name in _FIELDS)))
