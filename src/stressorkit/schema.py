"""The labels that a model can give. Every model and run stores its own, and all readers and writers follow them."""

import functools
import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from stressorkit.mention import CONCEPT, MENTION_ID, STRESSOR, SUICIDE, Mention
from stressorkit.resources import BUNDLED_LABELS

NEUTRAL_COLOUR = "#e2e2e2"


@dataclass(frozen=True, kw_only=True)
class MentionType:
    colour: str = NEUTRAL_COLOUR
    cui: str | None = None  # for wording that no term with a CUI covers
    needs_context: bool = False  # whether it counts only where a note ties it to distress


@dataclass(frozen=True, kw_only=True)
class Category:
    """A kind of mention. Spans of one category never overlap."""

    types: dict[str, MentionType] = field(default_factory=dict)
    lexicon: str | None = None  # the name of its file of terms
    is_exposure: bool = True  # whether studies test its types against suicidality


@dataclass(frozen=True, kw_only=True)
class Detail:
    """Something more that the text can say of a mention. An empty list of conditions allows all."""

    kind: Literal["choice", "count", "age", "date"] = "choice"  # a choice is learned, and the others are read by rule
    values: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=list)
    assertions: list[str] = field(default_factory=list)
    open: bool = False  # whether a corpus may add values and categories, as where a corpus brought the detail

    def conditions(self) -> dict[str, list[str]]:
        """Per field of a mention, the values with which it can have this detail."""
        conditions = {"category": self.categories, "type": self.types, "assertion": self.assertions}
        return {name: allowed for name, allowed in conditions.items() if allowed}

    def applies_to(self, mention: Mention) -> bool:
        """Whether the mention can have this detail."""
        return all(getattr(mention, name) in allowed for name, allowed in self.conditions().items())


@dataclass(frozen=True, kw_only=True)
class Link:
    """A pointer from a mention of one category to a mention of another, or of the same, in the same note."""

    source: str
    target: str


@dataclass(frozen=True)
class Schema:
    """Categories with their types, details and links, each by name.

    The first tier's weights know a category or type by its position, so a trained model's schema is only added to.

    >>> bundled_schema().types_of("suicide")
    ['ideation', 'attempt', 'self_harm', 'death', 'unspecified']
    """

    categories: dict[str, Category]
    details: dict[str, Detail] = field(default_factory=dict)
    links: dict[str, Link] = field(default_factory=dict)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Schema":
        """The inverse of ``to_dict``, which is also the layout of ``labels.toml``."""

        def category(fields: Mapping[str, Any]) -> Category:
            types = {name: MentionType(**values) for name, values in fields.get("types", {}).items()}
            return Category(**{**fields, "types": types})

        return cls(
            categories={name: category(fields) for name, fields in stored.get("categories", {}).items()},
            details={name: Detail(**fields) for name, fields in stored.get("details", {}).items()},
            links={name: Link(**fields) for name, fields in stored.get("links", {}).items()},
        )

    def to_dict(self) -> dict[str, Any]:
        """The schema as plain data, for JSON."""
        return asdict(self)

    def types_of(self, category: str) -> list[str]:
        """The names of a category's types."""
        return list(self.categories[category].types)

    def mention_type(self, category: str, name: str | None) -> MentionType:
        """What the schema says of a type; the defaults, for a mention without one."""
        types = self.categories[category].types if category in self.categories else {}
        return types.get(name or "") or MentionType()

    @property
    def findings(self) -> list[str]:
        """The categories that are tagged, reviewed and counted per patient: all but concepts, which are looked up."""
        return [name for name in self.categories if name != CONCEPT]

    @property
    def extra_columns(self) -> list[str]:
        """The columns that follow the fixed ones in a table of mentions."""
        return [*([MENTION_ID] if self.links else []), *self.details, *self.links]

    def type_columns(self) -> dict[tuple[str, str], str]:
        """A name for each category and type of ``findings``: the type's, after its category's if that is taken."""
        names: dict[tuple[str, str], str] = {}
        taken: set[str] = set()
        for category in self.findings:
            for name in self.types_of(category):
                is_free = category in (STRESSOR, SUICIDE) or name.lower() not in taken
                names[category, name] = name if is_free else f"{category}_{name}"
                taken.add(names[category, name].lower())
        return names

    def exposures(self) -> dict[tuple[str, str], str]:
        """The ``type_columns`` that studies test against suicidality."""
        tested = [name for name, category in self.categories.items() if category.is_exposure and name != SUICIDE]
        return {kind: column for kind, column in self.type_columns().items() if kind[0] in tested}


@functools.cache
def bundled_schema() -> Schema:
    """The labels of ``lexicons/labels.toml``, from which the bundled model is trained."""
    return Schema.from_dict(tomllib.loads(BUNDLED_LABELS.read_text("utf-8")))
