"""A labelled note as a reader finds it, and the checks that make it a ``LabelledNote``, whatever its format."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from stressorkit.errors import InputError, at_place
from stressorkit.formats.labels import LabelRegistry, find_label, known_label
from stressorkit.formats.limits import checked_text
from stressorkit.mention import (
    ASSERTIONS,
    MENTION_ID,
    STRESSOR,
    TEMPORALITIES,
    DetailValue,
    LabelledNote,
    Mention,
    mention_id,
)
from stressorkit.sampling import Stratum
from stressorkit.schema import Schema

FIXED_LABELS = ("category", "type", "assertion", "temporality")


@dataclass
class DraftSpan:
    """A span with its labels as written. ``key`` is the id by which its file's links know it."""

    place: str  # for messages
    start: Any
    end: Any
    quoted: Any = None  # the text that the file says it covers
    labels: dict[str, Any] = field(default_factory=dict)  # those of FIXED_LABELS, and details; None is "not said"
    key: Any = None
    links: dict[str, Any] = field(default_factory=dict)  # the key of each link's target

    @classmethod
    def of_record(cls, place: str, record: Mapping[str, Any], schema: Schema) -> "DraftSpan":
        """From a JSON object or a table's row, with any "details" and "links". The schema's own need no such nest."""
        nested, links = (record.get(name) or {} for name in ("details", "links"))
        if not (isinstance(nested, dict) and isinstance(links, dict)):
            raise InputError(f"{place}: 'details' and 'links' must be objects of names and values.")
        details = {name: record[name] for name in schema.extra_columns if name in record} | nested
        labels = {name: record.get(name) for name in FIXED_LABELS}
        labels["type"] = record.get("type", record.get("label"))
        span = cls(place, record.get("start"), record.get("end"), record.get("text"), labels, links=dict(links))
        span.key = details.pop(MENTION_ID, None)
        for name, value in details.items():
            (span.links if name in schema.links else span.labels)[name] = value
        return span


@dataclass
class DraftNote:
    place: str
    note_id: object
    text: Any
    spans: list[DraftSpan]
    patient_id: object = None
    weight: float = 1.0
    categories: list[str] | None = None  # those that it is labelled for, if its file says
    date: object = None
    stratum: Stratum | None = None

    def register_categories(self, labels: LabelRegistry) -> None:
        """Make known each type that is given with its category, so that the corpus may elsewhere leave that out."""
        for span in self.spans:
            if span.labels.get("category"):
                with at_place(span.place):
                    _category_and_type(span, labels)

    def checked(self, labels: LabelRegistry) -> LabelledNote:
        """The note, with its labels spelled as in the schema, to which any new ones are added."""
        text = checked_text(self.text, f"{self.place}: the note's text")
        mentions = []
        for span in self.spans:
            with at_place(span.place):
                mentions.append(_mention_of(span, text, labels))
        mentions = _linked(self.spans, mentions, labels)

        order = list(labels.schema.categories)
        placed = sorted(
            zip(mentions, self.spans, strict=True), key=lambda pair: (pair[0].start, order.index(pair[0].category))
        )
        _check_overlaps(placed)
        with at_place(self.place):
            categories = tuple(labels.category(name) for name in self.categories or ())
            day = _day(self.date)
        patient_id = None if self.patient_id is None else str(self.patient_id)
        in_order = [mention for mention, _ in placed]
        return LabelledNote(str(self.note_id), text, in_order, patient_id, self.weight, categories, day, self.stratum)


def _day(written: object) -> date | None:
    """A corpus's date is used only to work out relative times, so one in another form than ISO's is passed over."""
    try:
        return date.fromisoformat(str(written)[:10])
    except ValueError:
        return None


def _given(value: Any) -> str | None:
    return None if value is None else str(value).strip() or None


def _mention_of(span: DraftSpan, text: str, labels: LabelRegistry) -> Mention:
    start, end = _trimmed_offsets(span, text)
    category, type_name = _category_and_type(span, labels)
    assertion = _given(span.labels.get("assertion"))
    temporality = _given(span.labels.get("temporality"))
    mention = Mention(
        start,
        end,
        text[start:end],
        category,
        type_name,
        assertion and known_label(assertion, ASSERTIONS, "assertion"),
        temporality and known_label(temporality, TEMPORALITIES, "temporality"),
    )
    details = _details_of(span, mention, labels)
    return replace(mention, details=details) if details else mention


def _trimmed_offsets(span: DraftSpan, text: str) -> tuple[int, int]:
    start, end = span.start, span.end
    if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(text):
        raise InputError("a span's start and end must be whole numbers that lie within its text.")
    covered = text[start:end]
    if span.quoted is not None and str(span.quoted).split() != covered.split():
        raise InputError(
            f"the offsets {start} to {end} miss the span's text. "
            "They must count code points, with the note's line ends unchanged."
        )
    if covered.isspace():
        raise InputError(f"the span from {start} to {end} holds only white space.")
    return end - len(covered.lstrip()), start + len(covered.rstrip())


def _category_and_type(span: DraftSpan, labels: LabelRegistry) -> tuple[str, str | None]:
    category_label = _given(span.labels.get("category"))
    type_label = _given(span.labels.get("type"))
    category = category_label and labels.category(category_label)
    if type_label is None:
        return category or STRESSOR, None
    # Tools with one label per span show the category where there is no type.
    categories = labels.schema.categories
    named_category = find_label(type_label, categories)
    if (
        named_category
        and category is None
        and not any(type_label in category.types for category in categories.values())
    ):
        return named_category, None
    category = category or labels.category_of(type_label)
    return category, labels.type(category, type_label)


def _details_of(span: DraftSpan, mention: Mention, labels: LabelRegistry) -> dict[str, DetailValue]:
    details: dict[str, DetailValue] = {}
    for label, written in span.labels.items():
        if label in FIXED_LABELS:
            continue
        if isinstance(written, list | dict):
            raise InputError("a detail must have one value.")
        value = _given(written)
        if value is not None:
            name, checked = labels.detail(label, value, mention)
            detail = labels.schema.details[name]
            if not detail.applies_to(mention):
                wanted = " and ".join(f"{what} {' or '.join(allowed)}" for what, allowed in detail.conditions().items())
                raise InputError(f"the detail {name} goes only with {wanted}.")
            details[name] = checked
        else:
            details[label] = None
    return details


def _linked(spans: list[DraftSpan], mentions: list[Mention], labels: LabelRegistry) -> list[Mention]:
    """The mentions with their links, and with an id on each that a link points to."""
    if not any(span.links for span in spans):
        return mentions
    index_of = {str(span.key): index for index, span in enumerate(spans) if span.key is not None}
    details = [dict(mention.details) for mention in mentions]
    for index, span in enumerate(spans):
        source = mentions[index]
        for label, key in span.links.items():
            if _given(key) is None:
                details[index][label] = None
                continue
            with at_place(span.place):
                if str(key) not in index_of:
                    raise InputError("a link points to no mention of its note.")
                target = mentions[index_of[str(key)]]
                name = labels.link(label, source.category, target.category)
            target_id = mention_id(target.category, target.start)
            details[index][name] = target_id
            details[index_of[str(key)]][MENTION_ID] = target_id
    return [replace(mention, details=own) for mention, own in zip(mentions, details, strict=True)]


def _check_overlaps(placed: list[tuple[Mention, DraftSpan]]) -> None:
    reached: dict[str, int] = {}
    for mention, span in placed:
        if mention.start < reached.get(mention.category, 0):
            raise InputError(
                f"{span.place}: the span at {mention.start} overlaps another {mention.category} span. "
                "Shorten or delete one: only spans of different categories may overlap."
            )
        reached[mention.category] = mention.end
