"""``nlp.add_pipe("stressorkit")``. spaCy imports this for every pipeline, so the annotator is loaded only on use."""

import itertools
import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, Span

from stressorkit.mention import Mention

if TYPE_CHECKING:
    from stressorkit.annotator import Annotator

SPANS_KEY = "stressorkit"
_OF_FIELDS = " fields"  # ends the key of the spans that carry every field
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
            doc.spans[self.spans_key] = spans
            text = doc.text if spans else ""
            doc.spans[self.spans_key + _OF_FIELDS] = [
                _with_fields(*pair, text) for pair in zip(spans, mentions, strict=True)
            ]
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


def _with_fields(span: Span, mention: Mention, text: str) -> Span:
    """Only a span's place, label and kb_id survive every way of storing and joining Docs, so the kb_id holds the rest.

    Offsets count from the span. No sentence goes in, since spaCy keeps such strings in the pipeline's vocabulary.
    """
    sentence = mention.sentence or mention.text
    sentence_start = text.rfind(sentence, 0, mention.start + len(sentence))
    offsets = (mention.start, mention.end, sentence_start, sentence_start + len(sentence))
    values = {name: getattr(mention, name) for name in _FIELDS if name not in ("start", "end", "text", "sentence")}
    stored = json.dumps([[offset - span.start_char for offset in offsets], values])
    return Span(span.doc, span.start, span.end, span.label, kb_id=stored)  # type: ignore[arg-type]


def mentions_of(doc: Doc, spans_key: str = SPANS_KEY) -> list[Mention]:
    """Every field of a document's mentions, with their exact offsets."""
    text = doc.text
    mentions = []
    for span in doc.spans[spans_key + _OF_FIELDS]:
        offsets, values = json.loads(span.kb_id_)
        start, end, first, stop = (span.start_char + offset for offset in offsets)
        mentions.append(Mention(start=start, end=end, text=text[start:end], sentence=text[first:stop], **values))
    return mentions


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
