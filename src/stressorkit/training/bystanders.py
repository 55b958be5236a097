"""Passages in which someone else is named only as part of the patient's troubles.

"Close friend died in April. Reports SI." is the patient's ideation, and in real notes far more common than a story
about the friend. A corpus that was written to teach such stories has too few of these, so they are put together.
"""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stressorkit.components.examples import Example
from stressorkit.mention import POSITIVE, STRESSOR, SUICIDE, LabelledNote, Mention

_SHARE_OF_STATEMENTS = 0.5
_SHARE_WITH_THIRD_SENTENCE = 0.4


class _Sentence(NamedTuple):
    text: str
    mentions: list[Mention]  # with offsets into that text
    names_another: bool


def with_bystanders(examples: Sequence[Example], seed: int) -> list[LabelledNote]:
    """A stressor that involves another person, perhaps a second stressor, and then the patient's own suicidality."""
    troubles: list[_Sentence] = []
    statements: list[_Sentence] = []
    for sentence in (sentence for example in examples for sentence in _positive_sentences(example)):
        categories = {mention.category for mention in sentence.mentions}
        if categories == {STRESSOR}:
            troubles.append(sentence)
        elif SUICIDE in categories and not sentence.names_another:
            statements.append(sentence)
    with_others = [sentence for sentence in troubles if sentence.names_another]
    if not with_others:
        return []
    rng = random.Random(seed)
    return [
        _joined([rng.choice(with_others), *rng.choices(troubles, k=rng.random() < _SHARE_WITH_THIRD_SENTENCE), last])
        for last in rng.sample(statements, round(_SHARE_OF_STATEMENTS * len(statements)))
    ]


def _positive_sentences(example: Example) -> Iterator[_Sentence]:
    """The sentences that end in a full stop, and whose mentions are all positive."""
    batch = example.batch
    sentence_of = batch.sentences.of_token[example.spans.first]
    numbers = np.unique(sentence_of)
    firsts, stops = batch.sentences.bounds[numbers], batch.sentences.bounds[numbers + 1]
    names_another = batch.people.last_other(firsts, stops) >= 0
    starts = batch.tokens.starts_in_note(firsts).tolist()
    for number, text, start, is_named in zip(
        numbers, batch.tokens.slices(firsts, stops), starts, names_another, strict=True
    ):
        mentions = [example.mentions[row] for row in np.flatnonzero(sentence_of == number)]
        if text.endswith(".") and all(one.assertion == POSITIVE and one.end <= start + len(text) for one in mentions):
            yield _Sentence(text, _moved(mentions, -start), bool(is_named))


def _joined(sentences: list[_Sentence]) -> LabelledNote:
    text = ""
    mentions = []
    for sentence in sentences:
        mentions += _moved(sentence.mentions, len(text))
        text += f"{sentence.text} "
    return LabelledNote("joined", text, mentions)


def _moved(mentions: list[Mention], by: int) -> list[Mention]:
    return [replace(mention, start=mention.start + by, end=mention.end + by) for mention in mentions]
