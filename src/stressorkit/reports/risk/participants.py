"""Table 1: who is in each part of the study."""

from collections.abc import Iterator

import numpy as np

from stressorkit.compiled import Array
from stressorkit.reports.numbers import MISSING, count, decimal
from stressorkit.reports.risk.content import HIDDEN, Report, Section, Table, percent, within
from stressorkit.risk.characteristics import DIAGNOSED, described
from stressorkit.risk.records import DAYS_PER_YEAR, EARLIEST, Rows, days_of

TITLE = "Participants"


def participants_section(report: Report) -> Section:
    """Table 1 and, where they apply, the rows per patient and a comparison with the training data."""
    results = report.results
    horizon = results.study.trained_horizons[-1]
    text = (
        f"Rows are {report.noun}, and the outcome is that {within(horizon).lower()}. Age is that at the start of care. "
        "Cells give the number and share of rows, or the median and quartiles."
    )
    section = Section(TITLE, [text, _table_one(report)])
    if results.study.cohort.unit != "patient":
        section.items.append(_rows_per_patient(report))
    if not results.training and results.fitted.training_origin:
        section.items.append(_against_origin(report, results.fitted.training_origin.shares))
    return section


def _table_one(report: Report) -> Table:
    results = report.results
    records = results.records
    horizon = results.study.trained_horizons[-1]
    parts = results.design.splits[horizon].parts
    rows = Rows.union(list(parts.values()))
    has_outcome = results.design.cohort.labels(rows, horizon)
    columns = {}
    for name, own in parts.items():
        places = own.places_in(rows)
        columns[f"{name}, no outcome"] = places[~has_outcome[places]]
        columns[f"{name}, outcome"] = places[has_outcome[places]]

    first_day = days_of(records.events.patient_day[records.events.between(rows.patient, EARLIEST, rows.day)[0]])
    last_day = np.minimum(results.design.cohort.follow_up.last_day(rows.patient), records.death_days()[rows.patient])
    measures = {
        "Age": records.first_ages(rows),
        "Years of record so far": (rows.day - first_day) / DAYS_PER_YEAR,
        "Years of follow-up left": (last_day - rows.day).clip(0) / DAYS_PER_YEAR,
    }
    lines = [["Rows", *(count(len(places)) for places in columns.values())]]
    if report.noun != "patients":
        lines.append(["Patients", *(count(len(np.unique(rows.patient[places]))) for places in columns.values())])
    lines += [[name, *(_quartiles(values[places]) for places in columns.values())] for name, values in measures.items()]
    for name, levels in described(report.demographics, records, rows).items():
        lines += _lines_of_levels(report, name, levels, list(columns.values()))
    return Table("Table 1", ("", *columns), lines)


def _quartiles(values: Array) -> str:
    low, median, high = np.percentile(values, [25, 50, 75])
    return f"{median:.1f} ({low:.1f} to {high:.1f})"


def _lines_of_levels(report: Report, name: str, levels: dict[str, Array], columns: list[Array]) -> Iterator[list[str]]:
    counts = [[int(is_in[places].sum()) for places in columns] for is_in in levels.values()]
    sizes = [len(places) for places in columns]
    if name == DIAGNOSED:  # its levels overlap, so each can only be subtracted from the total
        hidden = np.array([report.is_small(*row, *np.subtract(sizes, row)) for row in counts])
    else:
        hidden = report.hidden_rows(counts)
    for level, row, is_hidden in zip(levels, counts, hidden, strict=True):
        cells = [f"{count(n)} ({n / size:.1%})" for n, size in zip(row, sizes, strict=True)]
        if any(row):
            yield [f"{name}: {level}", *([HIDDEN] * len(cells) if is_hidden else cells)]


def _rows_per_patient(report: Report) -> Table:
    rows = report.results.design.cohort.rows
    lines = []
    for name, levels in report.demographics.of(rows).items():
        counts = [(len(np.unique(rows.patient[is_in])), int(is_in.sum())) for is_in in levels.values()]
        for level, (patients, size), is_hidden in zip(levels, counts, report.hidden_rows(counts), strict=True):
            cells = [count(patients), count(size), decimal(size / patients, 1)]
            lines.append([f"{name}: {level}", *([HIDDEN] * len(cells) if is_hidden else cells)])
    headings = ("", "Patients", "Rows", "Rows per patient")
    return Table("Rows per patient in the whole cohort", headings, lines, is_folded=True)


def _against_origin(report: Report, there: dict[str, float]) -> Table:
    results = report.results
    horizon = results.study.trained_horizons[-1]
    rows = results.design.splits[horizon].judged
    characteristics = {"Outcome": {"yes": results.design.cohort.labels(rows, horizon)}}
    characteristics |= described(report.demographics, results.records, rows)
    lines = []
    for name, levels in characteristics.items():
        hidden = report.hidden_rows([[int(is_in.sum()), int((~is_in).sum())] for is_in in levels.values()])
        for (level, is_in), is_hidden in zip(levels.items(), hidden, strict=True):
            key = f"{name}: {level}"
            lines.append(
                [key, percent(there[key]) if key in there else MISSING, HIDDEN if is_hidden else percent(is_in.mean())]
            )
    return Table("Against the rows that the models were fitted on", ("", "There", "Here"), lines)
