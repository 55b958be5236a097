"""A mention as brat and Label Studio show it: one label, some attributes, and arrows to other mentions."""

from collections.abc import Iterator

from stressorkit.mention import ASSERTIONS, CONCEPT, MENTION_ID, TEMPORALITIES, LabelledNote, Mention
from stressorkit.schema import Schema, bundled_schema


def label_of(mention: Mention) -> str:
    """The type, or the category where there is none."""
    return mention.type or mention.category


def label_choices(schema: Schema) -> list[str]:
    """The labels that a reviewer can give."""
    return list(dict.fromkeys(name for category in schema.findings for name in schema.types_of(category)))


def attributes_of(mention: Mention, schema: Schema) -> dict[str, str]:
    """The attributes that have a value. The category is one wherever the label alone would not bring it back."""
    bundled = bundled_schema().categories.get(mention.category)
    is_implied = mention.type is None or (bundled and mention.type in bundled.types)
    values = {
        "category": None if is_implied else mention.category,
        "assertion": mention.assertion,
        "temporality": mention.temporality,
        **{name: mention.details.get(name) for name, detail in schema.details.items() if detail.values},
    }
    return {name: str(value) for name, value in values.items() if value is not None}


def free_values_of(mention: Mention, schema: Schema) -> dict[str, str]:
    """The counts, dates and ages, which no list of choices can hold."""
    names = [name for name, detail in schema.details.items() if not detail.values]
    return {name: str(mention.details[name]) for name in names if mention.details.get(name) is not None}


def attribute_choices(schema: Schema) -> dict[str, list[str]]:
    """The values of each attribute."""
    has_own_types = schema.categories != bundled_schema().categories
    return {
        **({"category": [*schema.findings, CONCEPT]} if has_own_types else {}),
        "assertion": list(ASSERTIONS),
        "temporality": list(TEMPORALITIES),
        **{name: detail.values for name, detail in schema.details.items() if detail.values},
    }


def links_of(note: LabelledNote, schema: Schema) -> Iterator[tuple[str, int, int]]:
    """Each link's name, with the numbers of its source and its target among the note's mentions, from 1."""
    number_of = {mention.details.get(MENTION_ID): number for number, mention in enumerate(note.mentions, 1)}
    for number, mention in enumerate(note.mentions, 1):
        for name in schema.links:
            if target := mention.details.get(name):
                yield name, number, number_of[target]
