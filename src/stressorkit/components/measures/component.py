"""Giving mentions the details that are counts, dates or ages."""

import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

import numpy as np

from stressorkit.components.analysis import Analysis
from stressorkit.components.details.component import applies_to
from stressorkit.components.measures.counts import count_of
from stressorkit.components.measures.times import Measure, ages_in, dates_in
from stressorkit.mention import PAST

_FARTHEST_AFTER = 70  # characters between a mention and its time
_FARTHEST_BEFORE = 50
_ENDS_STATEMENT = re.compile(r";|\b(?:but|because|which|although|now|currently|denies|since|until)\b")
_LEADS_IN_TIME = re.compile(r"(?:^|\bthat |\bthen,? |: )(?:(?:in|on|at|about|around) )?(?:the \w+ of )?$")
_LEAVES_PAST = re.compile(
    r";|\b(?:but|although|now|currently|today|still|denies|since|until|is|are|has|have|presents)\b"
)
_GOES_ON_WITH_STORY = re.compile(r".{0,200}\b(?:s?he|i|patient|pt|client|veteran) (?:\w+ ){0,2}$")
_COORDINATES = re.compile(r",|\b(?:and|then|after|when|while)\b")


class _Placed(NamedTuple):
    """A mention's row, and its characters in its sentence."""

    row: int
    start: int
    end: int


def read_measures(analysis: Analysis) -> None:
    """Fill in each count, date and age of the schema from the mention's own sentence."""
    details = {name: detail for name, detail in analysis.batch.schema.details.items() if detail.kind != "choice"}
    applies = {name: applies_to(detail, analysis) for name, detail in details.items()}
    if not details:
        return
    for text, today, mentions in _sentences(analysis, np.any(list(applies.values()), axis=0)):
        for name, detail in details.items():
            if not any(applies[name][mention.row] for mention in mentions):
                continue
            if detail.kind == "count":
                values = _counts(text, mentions)
            else:
                measures = dates_in(text, today) if detail.kind == "date" else list(ages_in(text))
                values = _nearest(text, mentions, measures)
            for row, value in values.items():
                is_only_told_today = (
                    today and value == today.isoformat() and analysis.labels["temporality"][row] == PAST
                )
                if applies[name][row] and not is_only_told_today:
                    analysis.details[name][row] = value


def _sentences(analysis: Analysis, is_wanted: np.ndarray) -> Iterable[tuple[str, date | None, list[_Placed]]]:
    """Each sentence with a wanted mention: its text in lower case, its note's date, and all its mentions."""
    tokens = analysis.batch.tokens
    sentences = analysis.batch.sentences
    spans = analysis.spans
    sentence_of = sentences.of_token[spans.first]
    offsets = tokens.starts[sentences.bounds[sentence_of]]
    starts = (tokens.starts[spans.first] - offsets).tolist()
    ends = (tokens.ends[spans.stop - 1] - offsets).tolist()
    placed = defaultdict(list)
    for row in np.flatnonzero(np.isin(sentence_of, sentence_of[is_wanted])).tolist():
        placed[sentence_of[row]].append(_Placed(row, starts[row], ends[row]))
    for sentence, mentions in placed.items():
        first, stop = sentences.bounds[sentence : sentence + 2]
        text = tokens.lower_text(first, stop).replace("\n", " ")
        yield text, analysis.date_of(tokens.notes[first]), mentions


def _counts(text: str, mentions: list[_Placed]) -> dict[int, str | int | None]:
    counts: dict[int, str | int | None] = {}
    for mention in mentions:
        earliest = max((other.end for other in mentions if other.end <= mention.start), default=0)
        latest = min((other.start for other in mentions if other.start >= mention.end), default=len(text))
        counts[mention.row] = count_of(
            text[earliest : mention.start], text[mention.start : mention.end], text[mention.end : latest]
        )
    return counts


def _nearest(text: str, mentions: list[_Placed], measures: list[Measure]) -> dict[int, str | int | None]:
    """Each mention's nearest measure, unless a clause or another mention with a better claim to it lies between."""
    costs: dict[int, float] = {}
    values = {}
    for measure in measures:
        distances = {mention.row: _distance(text, mention, measure) for mention in mentions}
        nearest = min(distances.values())
        for row, distance in distances.items():
            is_claimed = distance > nearest and distance >= _FARTHEST_BEFORE
            if not is_claimed and distance < costs.get(row, _FARTHEST_AFTER):
                costs[row] = distance
                values[row] = measure.value
    return _leading_times(text, mentions, measures) | values


def _leading_times(text: str, mentions: list[_Placed], measures: list[Measure]) -> dict[int, str | int | None]:
    """A time that leads a story dates it however long it is, as in "In 2016, after ..., and because of it, he ..."."""
    return {
        mention.row: measure.value
        for measure in measures
        if _LEADS_IN_TIME.search(text, max(measure.start - _FARTHEST_BEFORE, 0), measure.start)
        for mention in mentions
        if measure.end <= mention.start and _GOES_ON_WITH_STORY.match(text, measure.end, mention.start)
        if not _LEAVES_PAST.search(text, measure.end, mention.start)
    }


def _distance(text: str, mention: _Placed, measure: Measure) -> float:
    """In characters, where a comma or a conjunction counts as many."""
    follows = measure.start >= mention.start
    between = text[mention.end : measure.start] if follows else text[measure.end : mention.start]
    if _ENDS_STATEMENT.search(between.removesuffix("since ")):
        return np.inf
    breaks = len(_COORDINATES.findall(between))
    if follows:
        return 0.6 * len(between) + 25 * breaks
    opens_sentence = measure.start <= len("at the ")  # "In 2019, he ..." dates all that follows
    return 5 + 0.5 * len(between) + 10 * breaks if opens_sentence else 10 + len(between) + 45 * breaks
