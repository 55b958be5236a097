"""``nlp.add_pipe("stressorkit")``. spaCy imports this for every pipeline, so the annotator is loaded only on use."""

import itertools
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup

from stressorkit.mention import Mention

if TYPE_CHECKING:
    from stressorkit.annotator import Annotator

SPANS_KEY = "stressorkit"
_FIELDS = [field.name for field in fields(Mention)]
_FILES = ("terms", "vocabulary", "ignore")


class StressorComponent:
    """Puts mentions in ``doc.spans[spans_key]``: a span's label is its type, its kb_id its CUI, its id its assertion.

    Spans are widened to spaCy's tokens. ``mentions_of(doc)`` gives every field, with the exact offsets.
    """

    def __init__(self, spans_key: str, **options: Any) -> None:
        self.spans_key, self._options = spans_key, options

    @cached_property
    def annotator(self) -> "Annotator":
        from stressorkit.annotator import load

        return load(**self._options)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        docs, for_texts = itertools.tee(stream)
        for doc, mentions in zip(docs, self.annotator.pipe(doc.text for doc in for_texts), strict=True):
            spans = [_span(doc, mention) for mention in mentions]
            # A group's attrs are serialised with the Doc, which extension attributes of spans are not.
            attrs = {"mentions": [{name: getattr(mention, name) for name in _FIELDS} for mention in mentions]}
            doc.spans[self.spans_key] = SpanGroup(doc, name=self.spans_key, attrs=attrs, spans=spans)
            yield doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """Copy a site's model and files into the pipeline, so that it works wherever it is moved."""
        folder = Path(path).resolve()
        folder.mkdir(exist_ok=True)
        for name in ("model", *_FILES):
            if self._options[name] and not (source := Path(self._options[name]).resolve()).is_relative_to(folder):
                shutil.rmtree(folder / name, ignore_errors=True)
                (folder / name).mkdir()
                (shutil.copytree if source.is_dir() else shutil.copy)(source, folder / name / source.name)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "StressorComponent":
        for name in ("model", *_FILES):
            if self._options[name]:
                self._options[name] = next((Path(path) / name).iterdir())
        return self


def _span(doc: Doc, mention: Mention) -> Span:
    tokens = doc.char_span(mention.start, mention.end, alignment_mode="expand")
    assert tokens is not None
    labels = {"label": mention.type or mention.category, "kb_id": mention.cui or "", "span_id": mention.assertion or ""}
    return Span(doc, tokens.start, tokens.end, **labels)  # type: ignore[arg-type]


def mentions_of(doc: Doc, spans_key: str = SPANS_KEY) -> list[Mention]:
    """Every field of a document's mentions, with their exact offsets."""
    return [Mention(**values) for values in doc.spans[spans_key].attrs["mentions"]]


@Language.factory(
    "stressorkit",
    assigns=["doc.spans"],
    default_config={"spans_key": SPANS_KEY, "fast": False, "concepts": False, **dict.fromkeys(("model", *_FILES))},
)
def make_component(
    nlp: Language,
    name: str,
    spans_key: str,
    model: str | None,
    fast: bool,
    terms: str | None,
    concepts: bool,
    vocabulary: str | None,
    ignore: str | None,
) -> StressorComponent:
    """The factory that spaCy finds through the package's entry point."""
    return StressorComponent(
        spans_key, model=model, fast=fast, terms=terms, concepts=concepts, vocabulary=vocabulary, ignore=ignore
    )
