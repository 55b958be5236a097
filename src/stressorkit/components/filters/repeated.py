"""A question that asks one thing in two ways is one mention."""

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.mention import SUICIDE
from stressorkit.text.forms.items import Answer

_ANSWERED = (Answer.YES, Answer.NO)


def drop_rewordings(analysis: Analysis) -> None:
    """Of "better off dead or of hurting yourself: Never", keep the first. "Ideation or attempts: No" keeps both."""
    answers = analysis.batch.answers
    spans = analysis.spans
    is_asked = spans.within(SUICIDE) & np.isin(answers.of_token[spans.first], _ANSWERED)
    is_site_term = analysis.batch.layers[SUICIDE].is_local
    is_repeated = np.zeros(len(spans), np.bool_)
    seen = set()
    for row in np.flatnonzero(is_asked):
        first = spans.first[row]
        question = answers.item_of_token[first], analysis.labels["type"][row], analysis.labels["assertion"][row]
        is_repeated[row] = question in seen and not is_site_term[first]
        seen.add(question)
    analysis.drop(is_repeated)
