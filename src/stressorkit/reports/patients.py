"""The offline page of a cohort: its counts and trend, its patients, and each one's timeline."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import polars as pl
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from stressorkit.errors import InputError
from stressorkit.formats.mention_table import AnnotatedNotes
from stressorkit.reports import phenotypes
from stressorkit.reports.figures import BLUE, GREY, ORANGE, embedded, new_figure, tidy
from stressorkit.reports.pages import write_page
from stressorkit.timeline.charts import Charts
from stressorkit.timeline.dictionary import readable
from stressorkit.timeline.evidence import patient_evidence, with_sentences
from stressorkit.timeline.months import month_table
from stressorkit.timeline.notes import note_table
from stressorkit.timeline.screens import SCREEN_ANSWERS
from stressorkit.timeline.topics import FIREARM_ACCESS, SUICIDE_ANSWERS, Kind

MOST_NOTES = 250_000  # beyond this a browser grows slow to open the page
_LISTED = (
    "notes", "first_note", "last_note", *SUICIDE_ANSWERS, "attempt_score", "ideation_score", "attempts", "last_attempt",
    "methods", FIREARM_ACCESS, "precipitants",
)  # fmt: skip


def write_patients_page(
    path: Path, charts: Charts, parts: Iterable[AnnotatedNotes], about: Sequence[str], codes: pl.DataFrame | None
) -> None:
    """Refuses more notes than a browser opens with ease."""
    if (count := len(charts.timeline.notes)) > MOST_NOTES:
        raise InputError(
            f"A page holds up to {MOST_NOTES:,} notes, and these are {count:,}. Write a table with --evidence, "
            "or make the page from a part of the notes."
        )
    table = charts.table()
    months = month_table(charts)
    write_page(
        path,
        "patients.html",
        patient_count=len(table),
        note_count=count,
        about=about,
        answer_headings=phenotypes.ANSWER_HEADINGS,
        answers=[(readable(name), *cells) for name, *cells in phenotypes.answer_counts(table)],
        code_headings=phenotypes.CODE_HEADINGS,
        codes=[] if codes is None else [(readable(name), *cells) for name, *cells in phenotypes.code_counts(codes)],
        trend=embedded(_trend(months)) if len(months) > 1 else None,
        data=_page_data(charts, table, parts),
    )


def _trend(months: pl.DataFrame) -> Figure:
    figure = new_figure(6.4, 4.6)
    seen, new = figure.subplots(2, sharex=True)
    starts = (months["month"] + "-01").str.to_date().to_numpy()
    seen.fill_between(starts, months["seen"], step="post", color=GREY, alpha=0.35, linewidth=0, label="Seen")
    for name, colour in (("ideation", BLUE), ("attempt", ORANGE)):
        seen.step(starts, months[f"{name}_flagged"], where="post", color=colour, label=f"With a note of {name}")
        new.step(starts, months[f"{name}_new"].cum_sum(), where="post", color=colour, label=readable(name))
    for axes, title in ((seen, "Patients per month"), (new, "Patients flagged so far")):
        tidy(axes, title)
        axes.set_ylim(0, axes.get_ylim()[1] * 1.25)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.legend(frameon=False, ncols=3, fontsize=9, loc="upper left")
    new.xaxis.set_major_locator(locator := AutoDateLocator())
    new.xaxis.set_major_formatter(ConciseDateFormatter(locator))
    return figure


def _page_data(charts: Charts, table: pl.DataFrame, parts: Iterable[AnnotatedNotes]) -> dict[str, Any]:
    """Per patient, their answers and all that their timeline shows."""
    topics = [topic for topic in charts.timeline.topics if topic.is_answer]
    stressors = [topic.name for topic in topics if topic.kind == Kind.CIRCUMSTANCE]
    numbers = charts.timeline.notes.select("note_id", "patient")
    evidence = pl.concat(with_sentences(patient_evidence(charts), charts, parts))
    statements = evidence.sort("date", "note_id", "start", nulls_last=True).unique(
        ["answer", "note_id", "sentence"], keep="first", maintain_order=True
    )
    of_statements = _by_patient(
        statements.join(numbers, on="note_id", maintain_order="left"),
        "answer",
        "date",
        "note_id",
        "text",
        "sentence",
        "copied",
    )
    of_notes = _by_patient(
        note_table(charts).join(numbers, on="note_id", maintain_order="left"),
        "date",
        "note_id",
        "ideation",
        "level",
        "new_attempt",
        *SCREEN_ANSWERS,
    )

    affirmed = (
        pl.concat_list(pl.when(pl.col(name) == "yes").then(pl.lit(name)) for name in stressors).list.drop_nulls()
        if stressors
        else pl.lit([])
    )
    listed = table.select(pl.col(*_LISTED), id=pl.coalesce(pl.col("^(patient|note)_id$")), stressors=affirmed)
    patients = listed.with_columns(pl.col(pl.Date).cast(pl.String)).to_dicts()
    for number, patient in zip(charts.patients["patient"], patients, strict=True):
        attempts = charts.attempts[number].dated if number in charts.attempts else []
        patient["statements"] = of_statements(number)
        patient["visits"] = of_notes(number)
        patient["acts"] = [
            [attempt.when, sorted({telling.method for telling in attempt.tellings if telling.method})]
            for attempt in attempts
        ]
    return {"patients": patients, "namedAnswers": [(topic.name, readable(topic.name)) for topic in topics]}


def _by_patient(table: pl.DataFrame, *columns: str) -> Callable[[int], list[Any]]:
    rows = table.select("patient", *columns).with_columns(pl.col(pl.Date).cast(pl.String)).rows_by_key("patient")
    return lambda patient: rows.get(patient, [])
