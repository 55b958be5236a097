"""Writing the review page."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from stressorkit.errors import InputError
from stressorkit.reports.pages import write_page
from stressorkit.reports.review.items import Item, digest
from stressorkit.reports.review.overview import Overview
from stressorkit.reports.review.wording import labels_of, questions_of
from stressorkit.schema import Schema
from stressorkit.timeline.questions import PATIENT

MOST_CHARACTERS = 150_000_000  # a browser holds no string much over three times that


@dataclass(frozen=True, kw_only=True)
class ReviewPage:
    """The notes or patients to review, and how they are put to the reviewer."""

    unit: str
    items: Sequence[Item]
    schema: Schema
    task: object  # what its work may be carried over by: the same for a larger sample, or an updated run
    blind: bool = False
    reviewers: Sequence[str] = ()  # the two whose work it settles
    overview: Overview | None = None

    def write(self, path: Path) -> None:
        """Write one offline file that holds the notes' text."""
        check_size(sum(len(note["text"]) for item in self.items for note in item["notes"]))
        labels = labels_of(self.schema)
        task = digest(self.unit, self.blind, self.task, self.schema.to_dict())
        data = {
            "name": path.stem,
            "unit": self.unit,
            "task": task,
            "sample": digest(task, sorted({item["stratum"]["design"] for item in self.items if item["stratum"]})),
            "blind": self.blind,
            "reviewers": self.reviewers,
            "items": self.items,
            "labels": labels,
            "questions": questions_of(self.schema) if self.unit == PATIENT else [],
        }
        write_page(path, "review/page.html", data=data, labels=labels, overview=self.overview)


def check_size(characters: int) -> None:
    """Refuse more text than a browser can hold."""
    if characters > MOST_CHARACTERS:
        raise InputError(
            f"These notes have {characters:,} characters, and a page holds up to {MOST_CHARACTERS:,}. "
            "Draw a smaller --sample."
        )
