"""For whom each model works."""

from collections.abc import Iterator

from stressorkit.reports.numbers import count
from stressorkit.reports.risk.content import (
    AUROC,
    HIDDEN,
    OBSERVED_OVER_EXPECTED,
    SLOPE,
    Report,
    Section,
    Table,
    flagging_counts,
    percent,
    shown,
    within,
)
from stressorkit.risk.assessment import Evaluation
from stressorkit.risk.characteristics import Levels

TITLE = "Performance by sex, age, race and ethnicity"
_LEAST_CASES = 5
_RANKING_AND_CALIBRATION = ("AUROC", "Observed over expected", "Calibration slope")
_FLAGGING = ("PPV", "Sensitivity", "False-positive rate")


def subgroups_section(report: Report) -> Section:
    """A table for each model and horizon, in which all groups share a threshold."""
    results = report.results
    text = f"All groups share a model's threshold. A group needs {_LEAST_CASES} outcomes for its figures."
    has_repeats = results.study.cohort.unit != "patient" and results.study.outcome.event != "death"
    if has_repeats:
        text += " A first-ever outcome is one of a patient who had none before."
    section = Section(TITLE, [text])
    for group in results.by_horizon(own_only=True).values():
        rows = group[0].rows
        groups = report.demographics.of(rows)
        if has_repeats:
            is_first = results.design.cohort.is_first_ever(rows)
            groups["Outcome"] = {"first ever": is_first, "repeated": ~is_first}
        for evaluation in sorted(group, key=lambda judged: not results.is_main(judged)):
            section.items.append(_table(report, evaluation, groups))
    return section


def _table(report: Report, evaluation: Evaluation, groups: dict[str, Levels]) -> Table:
    cutoffs = [*report.results.study.report.thresholds, *evaluation.cutoffs.values()][-1:]
    title = f"{within(evaluation.horizon)}: '{evaluation.model.name}'"
    headings = ["", "Rows", "Outcomes", *_RANKING_AND_CALIBRATION]
    for cutoff in cutoffs:
        title += f", with an alert at a risk of {percent(cutoff)}"
        headings += _FLAGGING
    rows = [row for name, levels in groups.items() for row in _rows(report, evaluation, name, levels, cutoffs)]
    return Table(title, headings, rows, is_folded=not report.results.is_main(evaluation))


def _rows(
    report: Report, evaluation: Evaluation, name: str, levels: Levels, cutoffs: list[float]
) -> Iterator[list[str]]:
    parts = [evaluation.scored[is_in] for is_in in levels.values()]
    counts = [(int((~part.outcome).sum()), int(part.outcome.sum())) for part in parts]
    hidden = report.hidden_rows(counts)
    # One level's alerts are the whole's less the others', so they are shown or hidden together.
    alerts = [n for cutoff in cutoffs for part in parts for n in flagging_counts(part, cutoff)]
    hides_flagging = hidden.any() or report.is_small(*alerts)
    for level, part, (controls, cases), is_hidden in zip(levels, parts, counts, hidden, strict=True):
        figures = ["too few"] * (len(_RANKING_AND_CALIBRATION) + len(_FLAGGING) * len(cutoffs))
        if min(controls, cases) >= _LEAST_CASES and not is_hidden:
            metrics = report.metrics(part, cutoffs)
            figures = [shown(metrics[key], 2) for key in (AUROC, OBSERVED_OVER_EXPECTED, SLOPE)]
            for cutoff in cutoffs:
                flagging = (metrics["ppv", cutoff], metrics["sensitivity", cutoff], 1 - metrics["specificity", cutoff])
                figures += [HIDDEN if hides_flagging else shown(values) for values in flagging]
        cells = [count(controls + cases), count(cases), *figures]
        yield [f"{name}: {level}", *([HIDDEN] * len(cells) if is_hidden else cells)]
