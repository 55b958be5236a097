"""Setting one note's found mentions beside its true ones: what matches, and which labels agree."""

import bisect
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from stressorkit.mention import MENTION_ID, DetailValue, Mention

_LABELS = ("type", "assertion", "temporality")


class Judgement(NamedTuple):
    """One label of a mention that both sides hold."""

    name: str
    true: str | None
    found: str | None
    is_right: bool


def with_overlapping(
    mentions: Sequence[Mention], others: Sequence[Mention]
) -> Iterator[tuple[Mention, Mention | None]]:
    """Each mention with the first of the others that overlaps it. Both lists are in order."""
    ends = [other.end for other in others]
    for mention in mentions:
        index = bisect.bisect_right(ends, mention.start)
        overlaps = index < len(others) and others[index].start < mention.end
        yield mention, others[index] if overlaps else None


class Judge:
    """Compares the labels of one note's true and found mentions."""

    def __init__(self, true: Sequence[Mention], found: Sequence[Mention], links: Collection[str]) -> None:
        self._true_by_id = _by_id(true)
        self._found_by_id = _by_id(found)
        self._links = links

    def __call__(self, true: Mention, found: Mention) -> Iterator[Judgement]:
        """A detail or link is judged where either side gives it, as most mentions have none."""
        for name in _LABELS:
            if label := getattr(true, name):
                yield Judgement(name, label, getattr(found, name), label == getattr(found, name))
        for name, true_value in true.details.items():
            found_value = found.details.get(name)
            if name == MENTION_ID or (true_value is None and found_value is None):
                continue
            if name in self._links:
                yield _of_link(name, self._true_by_id.get(true_value), self._found_by_id.get(found_value))
            else:
                yield Judgement(name, _shown(true_value), _shown(found_value), true_value == found_value)


def _of_link(name: str, true_target: Mention | None, found_target: Mention | None) -> Judgement:
    is_right = true_target is not None and found_target is not None and true_target.overlaps(found_target)
    return Judgement(
        name, true_target.text if true_target else None, found_target.text if found_target else None, is_right
    )


def _by_id(mentions: Sequence[Mention]) -> dict[DetailValue, Mention]:
    return {mention.details[MENTION_ID]: mention for mention in mentions if MENTION_ID in mention.details}


def _shown(value: object) -> str | None:
    return None if value is None else str(value)
