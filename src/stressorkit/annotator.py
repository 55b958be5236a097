"""The annotator: notes in, mentions out."""

import datetime
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from stressorkit.components.analysis import DEFAULT_TIER, FAST_TIER, Analysis
from stressorkit.components.concepts.component import ConceptFinder
from stressorkit.components.concepts.vocabulary import Vocabulary
from stressorkit.components.filters.ignored import IgnoredSentences
from stressorkit.components.measures.component import read_measures
from stressorkit.components.spans import Spans
from stressorkit.errors import InputError, choices
from stressorkit.formats.files import PathLike, read_text
from stressorkit.formats.limits import checked_text
from stressorkit.mention import CONCEPT, LabelledNote, Mention, MentionColumns, Screen
from stressorkit.model import Model
from stressorkit.resources import BUNDLED_MODEL
from stressorkit.text.batch import batches

if TYPE_CHECKING:
    import polars as pl

    from stressorkit.formats.mention_table import Findings

_Frame = TypeVar("_Frame")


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
        self.model = replace(model, encoder=None) if fast and model.encoder else model
        self.schema = model.schema
        self.tier = DEFAULT_TIER if self.model.encoder else FAST_TIER
        self.components = self.model.components(
            concept_finder=ConceptFinder(vocabulary) if concepts or vocabulary else None,
            ignored=IgnoredSentences(ignore, self.model.language) if ignore else None,
        )

    def __call__(self, text: str, date: datetime.date | None = None) -> list[Mention]:
        """The mentions of one note. With its date, times such as "last year" are worked out."""
        return next(self.pipe([text], [date]))

    def pipe(self, texts: Iterable[str], dates: Iterable[datetime.date | None] = ()) -> Iterator[list[Mention]]:
        """The mentions of each text in turn, with any dates in the same order. Far faster than one call per text."""
        if isinstance(texts, str):
            raise InputError("pipe takes several texts. For one, call the annotator itself.")
        checked = (checked_text(text, f"Text {number}") for number, text in enumerate(texts, 1))
        for found in self._find(checked, map(_checked_date, dates)):
            yield from found.per_note()

    def screens(self, text: str, date: datetime.date | None = None) -> list[Screen]:
        """The results of the screening instruments in one note."""
        (found,) = self._find([checked_text(text, "The text")], [_checked_date(date)])
        return [screen for _, screen in found.screens]

    def annotate(self, frame: _Frame, **columns: Any) -> _Frame:
        """The mentions of a pandas, Polars or Arrow table of notes, as a table of the same kind.

        Columns are found by their usual names, or by ``text_column``, ``id_column``, ``patient_column`` and
        ``date_column``; ``date_format`` settles ambiguous dates. ``keep`` names columns to carry into the result.
        """
        from stressorkit.formats.mention_table import with_kept
        from stressorkit.formats.notes import NoteOptions, notes_of_frame
        from stressorkit.formats.table.frames import like

        notes = notes_of_frame(frame, NoteOptions(**columns))
        return like(frame, with_kept(self.annotate_notes(notes).mentions, notes))

    def annotate_notes(self, notes: "pl.DataFrame") -> "Findings":
        """The mentions and screens of notes that the readers have checked."""
        from stressorkit.formats.mention_table import findings_of

        return findings_of(notes, list(self._find(notes["text"].to_list(), notes["date"].to_list())), self.schema)

    def classify(self, text: str, spans: Iterable[tuple[int, int]], category: str = CONCEPT) -> list[Mention]:
        """Label spans that you found yourself, each a start and an end, in the order given."""
        if category not in self.schema.categories:
            raise InputError(f"'{category}' is not a category. {choices(category, self.schema.categories)}")
        text = checked_text(text, "The text")
        starts, ends = np.array(list(spans), np.int64).reshape(-1, 2).T
        analysis = Analysis(self.model.language.read([text]), self.model.settings)
        batch = analysis.batch
        given = Spans.covering(batch.tokens, np.zeros_like(starts), starts, ends, [category] * len(starts))
        is_within_text = (starts >= 0) & (starts < ends) & (ends <= len(text))
        if not np.all(is_within_text & (given.first < given.stop)):
            raise InputError("Each span must lie within the text and hold more than white space.")

        analysis.spans = given
        if self.model.encoder and category != CONCEPT:
            analysis.logits = self.model.encoder.read(batch, batch.sentences.any(given.tags(len(batch.tokens)) > 0))
        self.model.labeller(analysis)
        self.model.details(analysis)
        read_measures(analysis)
        (mentions,) = analysis.columns().per_note()
        return [
            replace(mention, start=start, end=end, text=text[start:end])
            for mention, start, end in zip(mentions, starts.tolist(), ends.tolist(), strict=True)
        ]

    def _find(self, texts: Iterable[str], dates: Iterable[datetime.date | None]) -> Iterator[MentionColumns]:
        dates = itertools.chain(dates, itertools.repeat(None))
        for notes in batches(texts):
            batch = self.model.language.read(notes)
            analysis = Analysis(batch, self.model.settings, list(itertools.islice(dates, len(notes))))
            for component in self.components:
                component(analysis)
            yield analysis.columns()


def found_in(annotator: Annotator, notes: Sequence[LabelledNote]) -> list[list[Mention]]:
    """What the annotator finds in each labelled note, to be set beside its labels."""
    return list(annotator.pipe((note.text for note in notes), (note.date for note in notes)))


def _checked_date(date: object) -> datetime.date | None:
    if date is None or type(date) is datetime.date:
        return date
    if isinstance(date, datetime.date):  # with a time of day, as pandas gives it; its missing value equals nothing
        return datetime.date(date.year, date.month, date.day) if date == date else None
    raise InputError("A note's date must be a datetime.date, or None.")


def load(
    model: PathLike | None = None,
    *,
    fast: bool = False,
    terms: PathLike | None = None,
    concepts: bool = False,
    vocabulary: PathLike | None = None,
    ignore: PathLike | None = None,
) -> Annotator:
    """The bundled annotator, or that of a model folder. The options are those of ``stressorkit annotate``."""
    loaded = Model.load(Path(model or BUNDLED_MODEL), with_encoder=not fast)
    if terms:
        loaded = loaded.with_terms(Path(terms))
        concepts = concepts or any(rule.local and rule.layer == CONCEPT for rule in loaded.language.rules.rules)
    return Annotator(
        loaded,
        concepts=concepts,
        vocabulary=_vocabulary_in(Path(vocabulary)) if vocabulary else None,
        ignore=read_text(Path(ignore)).splitlines() if ignore else (),
    )


def _vocabulary_in(path: Path) -> Vocabulary:
    from stressorkit.formats.vocabulary import read_vocabulary  # which imports Polars

    return Vocabulary(*read_vocabulary(path))
