"""The counts of a table of answers, as rows for a terminal or a page."""

import polars as pl

from stressorkit.reports.numbers import count
from stressorkit.stats.characteristics import share
from stressorkit.timeline.topics import NO, UNSTATED, YES

ANSWER_HEADINGS = ("Answer", "Yes", "No", "Unstated")
CODE_HEADINGS = ("Answer", "Notes alone", "Codes alone", "Both", "Found by notes", "Found by codes")
_NOT_ANSWERS = ("patient_id", "note_id")


def answer_counts(table: pl.DataFrame) -> list[tuple[str, ...]]:
    """A row for each column of yes, no and unstated."""
    rows: list[tuple[str, ...]] = []
    for column in table.select(pl.col(pl.String).exclude(_NOT_ANSWERS)):
        yes, no, unstated = (int((column == answer).sum()) for answer in (YES, NO, UNSTATED))
        if 0 < yes + no + unstated == len(table):
            rows.append((column.name, share(yes, len(table)), count(no), count(unstated)))
    return rows


def code_counts(compared: pl.DataFrame) -> list[tuple[str, ...]]:
    """Each source's share is of the patients whom either finds."""
    rows = []
    for answer, notes_only, codes_only, both, _ in compared.rows():
        either = notes_only + codes_only + both
        shares = (f"{(alone + both) / either:.0%}" if either else "" for alone in (notes_only, codes_only))
        rows.append((answer, count(notes_only), count(codes_only), count(both), *shares))
    return rows
