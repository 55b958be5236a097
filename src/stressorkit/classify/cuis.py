"""Each mention's UMLS concept."""

import numpy as np

from stressorkit.classify.features import SpanView
from stressorkit.compiled import Array

# For wording that no term covers. The other types are too broad for any one concept.
_CUI_OF_TYPE = {
    "ideation": "C0424000",
    "attempt": "C0038663",
    "self_harm": "C0424366",
    "death": "C0852733",
    "Death": "C1879338",
    "Emotional": "C0425168",
    "Financial": "C2231021",
    "Homeless": "C0337630",
}


def cuis_of(view: SpanView, types: Array) -> Array:
    """That of the first term in the span which has one and is of the mention's type, or else that of the type."""
    language = view.batch.language
    cuis = np.array([_CUI_OF_TYPE.get(name) for name in types], object)
    fits = language.rule_has_cui[view.term_rules] & (language.rule_type_names[view.term_rules] == types[:, None])
    chosen = np.flatnonzero(fits.any(axis=1))
    cuis[chosen] = language.rule_cuis[view.term_rules[chosen, fits[chosen].argmax(axis=1)]]
    return cuis
