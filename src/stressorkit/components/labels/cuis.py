"""Each mention's UMLS concept."""

import numpy as np

from stressorkit.compiled import Array
from stressorkit.components.context import SpanContext


def cuis_of(context: SpanContext, types: Array) -> Array:
    """That of the first term in the span which has one and is of the mention's type, or else that of the type.

    A site's own term comes before all others.
    """
    table = context.batch.rule_table
    cuis = np.full(len(types), None)
    for category, rows in context.rows_of_category.items():
        of_type = {name: described.cui for name, described in context.batch.schema.categories[category].types.items()}
        cuis[rows] = [of_type.get(name) for name in types[rows]]
    rules = np.column_stack([context.site_rule, context.term_rules])
    fits = table.has_cui[rules] & (table.type_names[rules] == types[:, None])
    rows = np.flatnonzero(fits.any(axis=1))
    cuis[rows] = table.cuis[rules[rows, fits[rows].argmax(axis=1)]]
    return cuis
