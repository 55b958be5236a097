"""The rules' matches in a batch, one layer per kind of rule."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property

import numpy as np

from stressorkit.compiled import Array
from stressorkit.formats.rules import CUE_KINDS, Rule
from stressorkit.schema import Schema

NO_RULE = -1


class TermKind(IntEnum):
    """The kinds of a category's layer, in the order of ``rules.TERM_KINDS``."""

    ALWAYS = 1
    IN_CONTEXT = 2
    LOOK_ALIKE = 3


def cue_kind(name: str) -> int:
    """The number of a kind of cue, such as "negated after"."""
    return CUE_KINDS.index(name) + 1


@dataclass(frozen=True)
class RuleTable:
    """What each rule says, as columns. A last row of blanks serves the index ``NO_RULE``."""

    kinds: Array  # numbered from 1 within the rule's layer
    types: Array  # numbered from 1 within the rule's category
    type_names: Array
    cuis: Array
    is_local: Array
    is_exact: Array

    @classmethod
    def of(cls, rules: Sequence[Rule], kinds_of_layer: dict[str, Sequence[str]], schema: Schema) -> "RuleTable":
        """Tabulate the rules."""
        type_numbers = {
            (category, name): number
            for category in schema.categories
            for number, name in enumerate(schema.types_of(category), 1)
        }
        return cls(
            kinds=np.array([*(kinds_of_layer[rule.layer].index(rule.kind) + 1 for rule in rules), 0], np.int16),
            types=np.array(
                [*(type_numbers[rule.layer, rule.type] if rule.type else 0 for rule in rules), 0], np.uint16
            ),
            type_names=np.array([*(rule.type for rule in rules), None], object),
            cuis=np.array([*(rule.cui for rule in rules), None], object),
            is_local=np.array([*(rule.local for rule in rules), False]),
            is_exact=np.array([*(rule.exact for rule in rules), False]),
        )

    @cached_property
    def has_cui(self) -> Array:
        """Whether each rule gives a CUI."""
        return self.cuis.astype(np.bool_)


@dataclass(frozen=True)
class Layer:
    """One layer's matches, which do not overlap. The arrays have one entry per token."""

    rules: Array  # the rule that covers the token, or NO_RULE
    lengths: Array  # the length of the match that starts at the token, or 0
    table: RuleTable

    @cached_property
    def covered(self) -> Array:
        """The indices of the tokens that lie in a match."""
        return (self.rules != NO_RULE).nonzero()[0]

    @cached_property
    def firsts(self) -> Array:
        """The indices of the tokens at which a match starts."""
        return self.covered[self.lengths[self.covered] > 0]

    @cached_property
    def kinds(self) -> Array:
        """The kind of the rule that covers each token, or 0."""
        return self._per_token(self.table.kinds)

    @cached_property
    def types(self) -> Array:
        """The number of the type of the term that covers each token, or 0."""
        return self._per_token(self.table.types)

    @cached_property
    def counts_always(self) -> Array:
        """In a category's layer, whether each token lies in a term that needs no context."""
        return self.kinds == TermKind.ALWAYS.value

    @cached_property
    def is_local(self) -> Array:
        """Whether each token lies in a match of a site's own rule."""
        return self._per_token(self.table.is_local)

    def _per_token(self, of_rule: Array) -> Array:
        values = np.zeros(len(self.rules), of_rule.dtype)
        values[self.covered] = of_rule[self.rules[self.covered]]
        return values
