"""One patient's page, which is not made to be shared."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from stressorkit.compiled import Array
from stressorkit.reports.figures import BLUE, GREY, new_figure, tidy
from stressorkit.reports.numbers import counted
from stressorkit.reports.risk.content import Item, Plot, Section, Table, percent, within
from stressorkit.reports.risk.names import named
from stressorkit.reports.risk.page import write_sections
from stressorkit.risk.fitted import Key
from stressorkit.risk.patient import BayesDrivers, PatientStory, ShapleyDrivers
from stressorkit.risk.records import LATEST, to_date

_DRIVERS = 12
_RED = "#c0262d"


def write_patient(path: Path, story: PatientStory, doubts: list[str], about_codes: list[str]) -> None:
    """A page of the patient's events, their risk over time and what drives it."""
    sections = [Section("Events", list(_events(story)))]
    if story.explained:
        sections.append(Section("The last risk that was worked out", list(_last_risks(story))))
        sections.append(Section("Risk over time", [_risk_plot(story, story.explained)]))
        sections.append(_drivers_section(story, story.explained))
    sections.append(Section("Where the model does not apply", list(_not_scored(story))))
    sections.append(Section("The model's codes", [*about_codes]))
    remarks = ["This page is a patient's record: keep it as you keep the data.", *doubts]
    write_sections(path, f"Patient {story.patient_id}", remarks, sections)


def _outcome_noun(story: PatientStory) -> str:
    return "attempt" if story.is_self_harm else "outcome"


def _events(story: PatientStory) -> Iterator[Item]:
    events = [(day, _outcome_noun(story).capitalize()) for day in story.outcome_days if day != story.death_day]
    if story.death_day is not None:
        is_outcome = story.death_day in story.outcome_days
        events.append((story.death_day, "Death, with the study's outcome" if is_outcome else "Death"))
    if story.outcome_days:
        yield f"The record holds {counted(len(story.outcome_days), _outcome_noun(story))}."
    else:
        yield f"The record holds no {_outcome_noun(story)}."
    if events:
        yield Table("", ("Date", "Event"), [(str(to_date(day)), event) for day, event in events], word_columns=2)
    if not story.explained:
        yield "The model applies on none of this patient's days, so there is no risk to show."


def _last_risks(story: PatientStory) -> Iterator[Item]:
    day = int(story.days[-1])
    later = [str(to_date(outcome)) for outcome in story.outcome_days if outcome > day]
    if later:
        yield (
            f"These figures are from before the {_outcome_noun(story)} of {later[0]}. They are not the patient's risk "
            "now."
        )
    elif story.death_day is not None:
        yield "These figures are from before the patient's death."
    if story.years:
        yield f"Each is the risk for a patient who is observed for about {story.years:.0f} years."
    horizons = list(dict.fromkeys(key.horizon for key in story.risks))
    rows = [
        (name, *(percent(story.risks[Key(name, horizon)][-1]) for horizon in horizons))
        for name in dict.fromkeys(key.name for key in story.risks)
    ]
    yield Table(f"As of {to_date(day)}", ("Model", *map(within, horizons)), rows)


def _not_scored(story: PatientStory) -> Iterator[Item]:
    if story.study.cohort.unit == "patient" and story.outcome_days:
        yield (
            f"The model foresees only a first {_outcome_noun(story)}. It says nothing from "
            f"{to_date(story.outcome_days[0])} on."
        )
    elif story.explained and story.explained.horizon:
        yield (
            "A figure holds for the days after its date. The last says nothing after "
            f"{to_date(story.days[-1] + story.explained.horizon)}."
        )
    if story.not_scored:
        rows = [(str(to_date(day)), reason) for day, reason in story.not_scored]
        yield Table("Not scored", ("Date", "As a row"), rows, word_columns=2)


def _dates(days: Array | list[int]) -> Array:
    return np.asarray(days, np.int64).astype("datetime64[D]")


def _risk_plot(story: PatientStory, explained: Key) -> Plot:
    figure = new_figure(10, 3.6)
    axes = figure.subplots()
    keys = [key for key in story.risks if key.name == explained.name]
    for place, key in enumerate(reversed(keys)):
        label = within(key.horizon)
        shade = 1 - 0.7 * place / max(len(keys) - 1, 1)
        if key.horizon is None:
            axes.step(_dates(story.days), story.risks[key], "o-", where="post", color=BLUE, markersize=4, label=label)
            continue
        # A figure holds to the end of its horizon, unless a new one, an outcome or death comes first.
        stops = np.sort([*story.days, *story.outcome_days, story.death_day or LATEST])
        next_stop = stops[np.searchsorted(stops, story.days, side="right").clip(max=len(stops) - 1)]
        ends = np.minimum(story.days + key.horizon, next_stop)
        axes.hlines(story.risks[key], _dates(story.days), _dates(ends), color=BLUE, alpha=shade)
        axes.plot(_dates(story.days), story.risks[key], "o", color=BLUE, alpha=shade, markersize=4, label=label)
    axes.set(ylabel="Risk", ylim=(0, 1.1 * max(story.risks[explained].max(), 1e-4)))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return Plot(
        "risk",
        f"The risk by '{explained.name}'. Where there is no line, the model says nothing.",
        _with_events(axes, story),
    )


def _with_events(axes: Axes, story: PatientStory) -> Figure:
    for place, day in enumerate(_dates(story.outcome_days)):
        axes.axvline(day, color=_RED, linewidth=1.5, label="" if place else _outcome_noun(story).capitalize())
    if story.death_day is not None:
        axes.axvline(_dates([story.death_day])[0], color="black", linestyle=":", label="Death")
    if story.study.cohort.unit == "patient" and story.outcome_days:
        left, right = axes.get_xlim()
        right += 0.08 * (right - left)
        axes.axvspan(story.outcome_days[0], right, color=GREY, alpha=0.2, linewidth=0, label="The model does not apply")
        axes.set_xlim(left, right)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(axes.xaxis.get_major_locator()))
    tidy(axes)
    figure = axes.get_figure(root=True)
    assert figure
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


def _drivers_section(story: PatientStory, explained: Key) -> Section:
    risk = percent(story.risks[explained][-1])
    figure = f"the {risk} of '{explained.name}' {within(explained.horizon).lower()}, as of {to_date(story.days[-1])}"
    if isinstance(story.drivers, BayesDrivers):
        return Section("What drives it", list(_bayes_items(story, story.drivers, figure)))
    assert story.drivers
    return Section("What drives it", list(_shapley_items(story, story.drivers, figure, risk)))


def _shapley_items(story: PatientStory, drivers: ShapleyDrivers, figure: str, risk: str) -> Iterator[Item]:
    yield (f"These SHAP values add up to {figure}. They tell how the model reckons, and not what causes the risk.")
    ranked = sorted(drivers.values, key=lambda name: -abs(drivers.values[name]))
    leading = [name for name in ranked[:_DRIVERS] if drivers.values[name]]
    rest = sum(drivers.values[name] for name in ranked[_DRIVERS:])
    start = f"The average of {drivers.compared} rows of other patients" if drivers.compared else "An empty record"
    rows = [
        (start, percent(drivers.average)),
        *((_predictor(story, drivers, name), f"{100 * drivers.values[name]:+.2f} points") for name in leading),
        ("All other predictors", f"{100 * rest:+.2f} points"),
        ("This patient", risk),
    ]
    yield Table("", ("", "Risk"), rows)


def _predictor(story: PatientStory, drivers: ShapleyDrivers, name: str) -> str:
    if window := re.fullmatch(r"windows (\d+)", name):
        length = story.study.features.window_days
        return f"Concepts in the notes of {(int(window[1]) - 1) * length} to {int(window[1]) * length - 1} days before"
    readable = named(name, story.records)
    return f"{readable}: none" if name in drivers.absent else readable


def _bayes_items(story: PatientStory, drivers: BayesDrivers, figure: str) -> Iterator[Item]:
    timeline = drivers.timeline.with_columns(running=pl.col("partial_score").cum_sum())
    counting = timeline.filter(pl.col("day") <= drivers.last_day)
    total = counting["partial_score"].sum()
    text = f"Each fact adds its partial score once. Their sum, {total:+.2f}, gives {figure}."
    if len(counting) < len(timeline):
        text += " The risk rests on the highest sum so far, so the later facts, which lowered it, do not count."
    yield text

    def fact(row: dict[str, str]) -> str:
        name = named(row["fact"], story.records)
        return name if row["code"] in (None, row["fact"]) else f"{name}, as {named(row['code'], story.records)}"

    ranked = counting.sort(pl.col("partial_score").abs(), descending=True, maintain_order=True)
    rows = [
        (fact(row), str(to_date(row["day"])), f"{row['partial_score']:+.2f}") for row in ranked[:_DRIVERS].to_dicts()
    ]
    if len(ranked) > _DRIVERS:
        rows.append((f"The other {len(ranked) - _DRIVERS}", "", f"{ranked[_DRIVERS:]['partial_score'].sum():+.2f}"))
    headings = ("Fact", "First recorded", "Partial score")
    yield Table("", headings, [*rows, ("Sum", "", f"{total:+.2f}")])
    if len(timeline):
        yield Plot("running-score", "The sum of the partial scores so far.", _running_plot(story, timeline))
        lines = [
            (fact(row), str(to_date(row["day"])), f"{row['partial_score']:+.2f}", f"{row['running']:+.2f}")
            for row in timeline.to_dicts()
        ]
        yield Table("Timeline of all facts", (*headings, "Running score"), lines, is_folded=True)


def _running_plot(story: PatientStory, timeline: pl.DataFrame) -> Figure:
    axes = new_figure(10, 3.2).subplots()
    by_day = timeline.group_by("day", maintain_order=True).last()
    days = _dates([*by_day["day"], story.days[-1]])
    scores = [*by_day["running"], by_day["running"][-1]]
    axes.step(days, scores, "o-", where="post", color=BLUE, markersize=4, label="Running score")
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set_ylabel("Running score")
    return _with_events(axes, story)
