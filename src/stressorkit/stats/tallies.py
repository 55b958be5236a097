"""The counts of one note from which every score of mentions is a ratio."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from stressorkit.mention import POSITIVE, Mention
from stressorkit.stats.mention_matching import Judge, with_overlapping


class Group(NamedTuple):
    """What a set of counts is about. The fields are the first columns of a table of scores."""

    level: str  # mention, label or note
    category: str
    type: str | None
    match: str  # exact, inexact or positive; at the level of labels, the label's name


class Tally:
    """``counts`` are by their group and name, such as "found" or "right"."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[Group, str]] = Counter()

    def add_mentions(self, category: str, true: Sequence[Mention], found: Sequence[Mention], judge: Judge) -> None:
        """The matches of one category's mentions, in all and per type, and the labels of those that match."""
        same = len({(m.start, m.end) for m in true} & {(m.start, m.end) for m in found})
        self._add(Group("mention", category, None, "exact"), right=same, met=same, found=len(found), true=len(true))
        self._add_overlaps(category, None, true, found)
        if all(mention.type for mention in true):
            for name in {mention.type for mention in (*true, *found) if mention.type}:
                self._add_overlaps(category, name, _of_type(true, name), _of_type(found, name))
        for true_mention, found_mention in with_overlapping(true, found):
            if found_mention:
                for label in judge(true_mention, found_mention):
                    self._add(Group("label", category, None, label.name), right=label.is_right, judged=1)

    def add_note(self, category: str, type: str | None, true: Sequence[Mention], found: Sequence[Mention]) -> None:
        """Whether the note has a positive mention of a category, or of one of its types."""
        has_mention = bool(_positive(_of_type(true, type)))
        is_flagged = bool(_positive(_of_type(found, type)))
        self._add(
            Group("note", category, type, "positive"),
            both=has_mention and is_flagged,
            neither=not (has_mention or is_flagged),
            true=has_mention,
            found=is_flagged,
            not_true=not has_mention,
            not_found=not is_flagged,
        )

    def _add_overlaps(self, category: str, type: str | None, true: Sequence[Mention], found: Sequence[Mention]) -> None:
        for match, theirs, ours in (("inexact", true, found), ("positive", _positive(true), _positive(found))):
            self._add(
                Group("mention", category, type, match),
                right=_count_overlapping(ours, theirs),
                met=_count_overlapping(theirs, ours),
                found=len(ours),
                true=len(theirs),
            )

    def _add(self, group: Group, **counts: int) -> None:
        self.counts.update({(group, name): count for name, count in counts.items()})


def _of_type(mentions: Sequence[Mention], type: str | None) -> list[Mention]:
    return [mention for mention in mentions if type in (None, mention.type)]


def _positive(mentions: Sequence[Mention]) -> list[Mention]:
    """A mention without an assertion is taken for positive."""
    return [mention for mention in mentions if mention.assertion in (POSITIVE, None)]


def _count_overlapping(mentions: Sequence[Mention], others: Sequence[Mention]) -> int:
    return sum(other is not None for _, other in with_overlapping(mentions, others))
