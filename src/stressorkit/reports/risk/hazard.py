"""When the outcomes come after a discharge."""

import numpy as np
from matplotlib.figure import Figure

from stressorkit.compiled import Array
from stressorkit.reports.figures import BLUE, new_figure, tidy
from stressorkit.reports.numbers import count
from stressorkit.reports.risk.content import HIDDEN, Plot, Report, Section, Table
from stressorkit.risk.split import observed

_MONTHS = 12


def hazard_section(report: Report) -> Section:
    """Death from another cause ends the time at risk, and counts as no outcome in the cumulative incidence."""
    results = report.results
    section = Section("Hazard after discharge")
    if results.study.cohort.unit != "stay":
        return section
    cohort = results.design.cohort
    horizon = results.study.horizons[-1] or 0
    rows = observed(cohort, horizon).rows
    to_outcome = cohort.days_to_outcome(rows)
    to_death = results.records.death_days()[rows.patient] - rows.day
    borders = np.unique(np.linspace(0, horizon, _MONTHS + 1).round().astype(int))
    events = np.diff([(to_outcome <= day).sum() for day in borders])
    at_risk = np.array([(np.minimum(to_outcome, to_death) > day).sum() for day in borders[:-1]])
    hazard = 1e5 * events / at_risk
    incidence = 1e5 * np.cumsum(events) / len(rows)

    hidden = report.hidden_rows([[n] for n in events])
    lines = []
    for at in range(len(events)):
        own = [HIDDEN] * 2 if hidden[at] else [count(events[at]), f"{hazard[at]:,.0f}"]
        so_far = HIDDEN if hidden[: at + 1].any() else f"{incidence[at]:,.0f}"
        lines.append([f"{borders[at] + 1} to {borders[at + 1]}", *own, so_far])
    section.items.append("Per 100,000 of all the stays whose horizon was observed.")
    section.items.append(Table("", ("Days", "Outcomes", "Hazard", "Cumulative incidence"), lines))
    if not hidden.any():
        caption = "The hazard and the cumulative incidence after discharge."
        section.items.append(Plot("hazard", caption, _figure(borders, hazard, incidence)))
    return section


def _figure(borders: Array, hazard: Array, incidence: Array) -> Figure:
    figure = new_figure(10, 3.4)
    left, right = figure.subplots(1, 2)
    left.stairs(hazard, borders, color=BLUE, fill=True)
    right.plot(borders, [0, *incidence], color=BLUE)
    for axes, title in ((left, "Hazard per period"), (right, "Cumulative incidence")):
        axes.set(xlabel="Days after discharge", ylabel="Per 100,000")
        tidy(axes, title)
    return figure
