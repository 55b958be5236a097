"""The paper's last stage: spreading what was found to its repetitions, and to the rest of its list."""

import numpy as np

from stressorkit.compiled import Array, inline, jit
from stressorkit.components.spans import Spans
from stressorkit.keys import feature_keys
from stressorkit.mention import STRESSOR
from stressorkit.text.batch import Batch
from stressorkit.text.layers import TermKind
from stressorkit.text.layout import Layout, Role, has_role, separates_list

# A term that the model all but rules out, such as the patient's own violence, is left alone.
_LEAST_PRESENCE = 0.1


def spread(batch: Batch, found: Spans, presence: Array) -> Spans:
    """Add the terms that repeat a found stressor or share its list.

    Only a term that always counts is repeated: "work" or "pain" may be a stressor once and a neutral fact elsewhere.
    """
    layer = batch.layers[STRESSOR]
    terms = Spans.matched(layer, STRESSOR)
    terms = terms[layer.kinds[terms.first] != TermKind.LOOK_ALIKE]
    term_in_note = feature_keys("term", layer.rules[terms.first], batch.tokens.notes[terms.first])
    repeats = layer.counts_always[terms.first] & np.isin(term_in_note, term_in_note[terms.overlaps(found)])
    tags = found.tags(len(batch.tokens))
    shares_list = _in_list_with_tagged(batch.layout, batch.sentences.of_token, tags, terms.first, terms.stop)
    return found.fill_in(terms[(repeats | shares_list) & (terms.peak(presence) >= _LEAST_PRESENCE)])


@jit
def _in_list_with_tagged(layout: Layout, sentence_of: Array, tags: Array, firsts: Array, stops: Array) -> Array:
    in_list = np.zeros(len(firsts), np.bool_)
    for term in range(len(firsts)):
        on_left = _next_member_is_tagged(layout, sentence_of, tags, firsts[term], -1)
        on_right = _next_member_is_tagged(layout, sentence_of, tags, stops[term] - 1, 1)
        in_list[term] = on_left or on_right
    return in_list


@inline
def _next_member_is_tagged(layout: Layout, sentence_of: Array, tags: Array, edge: int, step: int) -> bool:
    """Whether only a comma or conjunction, and perhaps an article, parts a term's edge from a tagged token."""
    is_separated = False
    token = edge + step
    while 0 <= token < len(tags) and sentence_of[token] == sentence_of[edge]:
        if tags[token]:
            return is_separated
        if separates_list(layout, token):
            is_separated = True
        elif not has_role(layout, token, Role.LEADS_IN):
            break
        token += step
    return False
