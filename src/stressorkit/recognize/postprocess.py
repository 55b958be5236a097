"""The paper's last stage: spreading what was found to its repetitions, and to the rest of its list."""

import numpy as np

from stressorkit.compiled import Array, jit
from stressorkit.keys import feature_keys
from stressorkit.mention import STRESSOR
from stressorkit.recognize.patterns import separates
from stressorkit.recognize.spans import Spans
from stressorkit.text.batch import ALWAYS_KIND, IN_CONTEXT_KIND, Batch
from stressorkit.text.words import LEADS_IN

# A term that the model all but rules out, such as the patient's own violence, is left alone.
_LEAST_PRESENCE = 0.1


def spread(batch: Batch, found: Spans, presence: Array) -> Spans:
    """Add the terms that repeat a found stressor or share its list.

    Only a term that always counts is repeated: "work" or "pain" may be a stressor once and a neutral fact elsewhere.
    """
    layer, tokens = batch.layers[STRESSOR], batch.tokens
    terms = Spans.matched(layer, STRESSOR, (layer.kinds == ALWAYS_KIND) | (layer.kinds == IN_CONTEXT_KIND))
    is_found = terms.overlaps(found)
    in_note = feature_keys("term", layer.rules[terms.first], tokens.notes[terms.first])
    repeats = (layer.kinds[terms.first] == ALWAYS_KIND) & np.isin(in_note, in_note[is_found])
    tagged = found.tags(len(tokens))
    listed = _beside_tagged(terms.first, terms.stop, tagged, batch.sentences.of_token, tokens.marks, batch.roles)
    return found.fill_in(terms[(repeats | listed) & (terms.peak(presence) >= _LEAST_PRESENCE)])


@jit
def _beside_tagged(firsts: Array, stops: Array, tags: Array, sentence_of: Array, marks: Array, roles: Array) -> Array:
    """Whether only a comma or conjunction, and perhaps an article, parts each term from a tagged token."""
    listed = np.zeros(len(firsts), np.bool_)
    for index in range(len(firsts)):
        for token, step in ((firsts[index] - 1, -1), (stops[index], 1)):
            parted = False
            while 0 <= token < len(tags) and sentence_of[token] == sentence_of[firsts[index]]:
                if tags[token]:
                    listed[index] |= parted
                    break
                parted |= separates(token, marks, roles)
                if not (separates(token, marks, roles) or roles[token] & LEADS_IN):
                    break
                token += step
    return listed
