"""A question that asks one thing in two ways is one mention."""

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.mention import SUICIDE
from stressorkit.text.forms.items import Answer

_ANSWERED = (Answer.YES, Answer.NO)


def drop_rewordings(analysis: Analysis) -> None:
    """Of "better off dead or of hurting yourself: Never", keep the first. "Ideation or attempts: No" keeps both."""
    batch = analysis.batch
    spans = analysis.spans
    is_asked = spans.within(SUICIDE) & np.isin(batch.answers.of_token[spans.first], _ANSWERED)
    is_repeated = np.zeros(len(spans), np.bool_)
    end_of_last: dict[tuple[int, str, str], int] = {}
    for row in np.flatnonzero(is_asked):
        first = spans.first[row]
        question = batch.answers.item_of_token[first], analysis.labels["type"][row], analysis.labels["assertion"][row]
        if end_of_last.get(question, first) < first and not batch.layers[SUICIDE].is_local[first]:
            is_repeated[row] = "or" in batch.tokens.words(end_of_last[question], first)
        end_of_last[question] = spans.stop[row]
    analysis.drop(is_repeated)
