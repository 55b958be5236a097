"""The two pages: a study's report, which is made to be shared, and one patient's timeline, which is not."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from stressorkit.reports.figures import BLUE, embedded, new_figure, tidy
from stressorkit.reports.numbers import decimal
from stressorkit.reports.pages import write_page
from stressorkit.reports.risk.cohort import cohort_sections
from stressorkit.reports.risk.content import Findings, Section, Table, within
from stressorkit.reports.risk.drivers import driver_sections
from stressorkit.reports.risk.lifetime import lifetime_sections
from stressorkit.reports.risk.performance import performance_sections
from stressorkit.risk.records import to_date

_DRIVERS = 15


def write_report(path: Path, findings: Findings) -> None:
    remarks = list(findings.trainer.remarks)
    if findings.hazards is not None:
        remarks.insert(0, "These patients are simulated. No figure here says anything about clinical performance.")
    if findings.suppress:
        remarks.append(f"Counts from 1 to {findings.suppress - 1}, and figures that would reveal them, are hidden.")
    parts = (cohort_sections, performance_sections, lifetime_sections, driver_sections)
    _write(
        path, f"Risk study: {findings.trainer.study.name}", remarks, (one for part in parts for one in part(findings))
    )


def write_patient(path: Path, patient_id: str, scores: pl.DataFrame, timeline: pl.DataFrame | None) -> None:
    """``timeline`` has the facts of a naive Bayes model, if the study has one."""
    latest = scores.filter(pl.col("date") == pl.col("date").max())
    rows = [(model, within(horizon), str(day), f"{score:.2%}") for model, horizon, _, day, score in latest.rows()]
    sections = [Section("Latest risk", items=[Table("", ("Model", "Outcome", "As of", "Probability"), rows)])]
    if scores["date"].n_unique() > 1:
        sections.append(Section("Risk over time", items=[_risks(scores)]))
    if timeline is not None and len(timeline):
        timeline = timeline.with_columns(running=pl.col("partial_score").cum_sum())
        lines = [
            (fact, str(to_date(day)), f"{score:+.2f}", decimal(total)) for day, fact, score, total in timeline.rows()
        ]
        strongest = [lines[at][:3] for at in np.argsort(-np.abs(timeline["partial_score"].to_numpy()))[:_DRIVERS]]
        headings = ("Fact", "First recorded", "Partial score", "Running score")
        text = "Each fact adds its partial score once: the log of its prevalence in cases over that in controls."
        items: list[Table | Figure] = [_running(timeline), Table("What drives it", headings[:3], strongest)]
        sections.append(Section("Running score", text, [*items, Table("Timeline", headings, lines)]))
    _write(path, f"Patient {patient_id}", ["This page is a patient's record: keep it as you keep the data."], sections)


def _risks(scores: pl.DataFrame) -> Figure:
    figure = new_figure(9, 3.4)
    axes, horizon = figure.subplots(), scores["horizon_days"].max()
    for (model,), rows in scores.filter(horizon_days=horizon).group_by("model", maintain_order=True):
        axes.plot(rows["date"], rows["score"], "o-", markersize=3, label=model)
    axes.set_ylabel(f"Probability within {horizon!s} days")
    figure.legend(loc="outside right upper", frameon=False)
    tidy(axes)
    return figure


def _running(timeline: pl.DataFrame) -> Figure:
    figure = new_figure(9, 3.2)
    axes, days = figure.subplots(), timeline.group_by("day", maintain_order=True).last()
    axes.step(
        days["day"].to_numpy().astype("datetime64[D]"), days["running"], "o-", where="post", color=BLUE, markersize=4
    )
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_ylabel("Running score")
    tidy(axes)
    return figure


def _write(path: Path, title: str, remarks: list[str], sections: Iterable[Section]) -> None:
    rendered = [
        (section, [embedded(item) if isinstance(item, Figure) else item for item in section.items])
        for section in sections
        if section.items
    ]
    write_page(path, "risk.html", title=title, remarks=remarks, sections=rendered)
