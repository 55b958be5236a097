"""Two reviewers' work as items of one page: what they agree on is done, and the rest is to be settled."""

from collections.abc import Mapping, Sequence
from typing import Any

from stressorkit.formats.reviewed_notes import bare
from stressorkit.mention import LabelledNote, Mention
from stressorkit.reports.review.items import Item, editable, note_item


def settled_note(note: LabelledNote, other: LabelledNote | None) -> Item:
    """A note that only one of them reviewed is taken as it is."""
    if other is None:
        return _with_disputes(note_item(note, note.mentions), [])
    sides = [list(bare(held.mentions)) for held in (note, other)]
    agreed = [mention for mention in sides[0] if mention in sides[1]]
    differing = [[mention for mention in side if mention not in agreed] for side in sides]
    return _with_disputes(note_item(note, agreed), _passages(differing))


def _passages(sides: Sequence[list[Mention]]) -> list[dict[str, Any]]:
    """The stretches of text on which the sides differ. Mentions of one category that overlap share a stretch."""
    passages: list[dict[str, Any]] = []
    for mention in sorted((held for side in sides for held in side), key=lambda held: (held.category, held.start)):
        if not (passages and passages[-1]["category"] == mention.category and mention.start < passages[-1]["end"]):
            passages.append({"category": mention.category, "start": mention.start, "end": 0, "sides": [[], []]})
        passage = passages[-1]
        passage["end"] = max(passage["end"], mention.end)
        passage["sides"][0 if mention in sides[0] else 1] += editable([mention])
    return sorted(passages, key=lambda passage: passage["start"])


def settled_chart(item: Item, answers: Mapping[str, str], others: Mapping[str, str] | None) -> Item:
    """A patient whom only one of them reviewed is taken as they are."""
    others = answers if others is None else others
    item["start"]["answers"] = {name: answer for name, answer in answers.items() if answer == others[name]}
    differing = [name for name in answers if name not in item["start"]["answers"]]
    return _with_disputes(item, [{"question": name, "sides": [answers[name], others[name]]} for name in differing])


def _with_disputes(item: Item, disputes: list[dict[str, Any]]) -> Item:
    item["start"]["done"] = not disputes
    return item | {"disputes": disputes}
