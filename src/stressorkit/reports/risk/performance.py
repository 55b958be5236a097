"""How well the models rank and flag, against each other and against what a clinic already knows."""

from scipy.stats import mannwhitneyu

from stressorkit.reports.numbers import p_value
from stressorkit.reports.risk.content import (
    AUPRC,
    AUROC,
    HIDDEN,
    OBSERVED_OVER_EXPECTED,
    SLOPE,
    Report,
    Section,
    Table,
    percent,
    shown,
    within,
)
from stressorkit.reports.risk.curves import curves
from stressorkit.risk.assessment import POSITIVE, BaselineEvaluation, Evaluation
from stressorkit.risk.study import Horizon
from stressorkit.stats.risk_metrics import Metrics
from stressorkit.stats.score_groups import Scored

PERFORMANCE = "Performance"
BASELINES = "Against what a clinic knows"
# Each metric of flagging with its heading and decimal places.
_FLAGGING = {
    "sensitivity": ("Sensitivity", 3),
    "specificity": ("Specificity", 3),
    "ppv": ("PPV", 3),
    "alerts_per_1000": ("Alerts per 1,000", 0),
    "number_needed_to_screen": ("Number needed to screen", 1),
}
_FLAGGING_HEADINGS = [heading for heading, _ in _FLAGGING.values()]


def performance_section(report: Report) -> Section:
    """The metrics and curves of every model, at each horizon with enough cases."""
    text = (
        f"On {report.judged_set}. Observed over expected outcomes and the calibration slope are 1 for a calibrated "
        "model. The number needed to screen is that of alerts per outcome caught."
    )
    section = Section(PERFORMANCE, [text])
    for horizon, group in report.results.by_horizon().items():
        if not group[0].has_enough_cases:
            continue
        section.items.append(_main_table(report, horizon, group))
        if group[0].is_own_horizon:
            section.items += [_flagging_table(report, horizon, group, level) for level in group[0].cutoffs]
            section.items += curves(report, group)
    return section


def _main_table(report: Report, horizon: Horizon, group: list[Evaluation]) -> Table:
    columns = {"AUROC": (AUROC, 3), "AUPRC": (AUPRC, 3), "AUPRC over the rate": (("auprc_over_rate", None), 1)}
    if group[0].is_own_horizon:
        columns |= {"Observed over expected": (OBSERVED_OVER_EXPECTED, 2), "Calibration slope": (SLOPE, 2)}
    is_small = report.is_small(group[0].scored.outcome.sum())
    rows = [
        [
            evaluation.model.name,
            *(HIDDEN if is_small else shown(evaluation.metrics[key], places) for key, places in columns.values()),
        ]
        for evaluation in group
    ]
    return Table(within(horizon), ("Model", *columns), rows)


def _flagging_cells(report: Report, scored: Scored, metrics: Metrics, cutoff: float) -> list[str]:
    is_hidden = report.gives_away(scored, cutoff)
    return [HIDDEN if is_hidden else shown(metrics[name, cutoff], places) for name, (_, places) in _FLAGGING.items()]


def _flagging_table(report: Report, horizon: Horizon, group: list[Evaluation], level: float) -> Table:
    rows = [
        [
            evaluation.model.name,
            percent(evaluation.cutoffs[level]),
            *_flagging_cells(report, evaluation.scored, evaluation.metrics, evaluation.cutoffs[level]),
        ]
        for evaluation in group
    ]
    title = f"{within(horizon)}, aiming at {level:.0%} specificity"
    return Table(title, ("Model", "Threshold", *_FLAGGING_HEADINGS), rows)


def baselines_section(report: Report) -> Section:
    """The main model against an earlier attempt and the answers to screens."""
    results = report.results
    if not results.baselines:
        return Section(BASELINES, ["The data holds no earlier attempt, and no positive PHQ-9 item 9 or C-SSRS."])
    text = (
        "A baseline raises an alert for an earlier attempt, or for any answer above zero. Its AUROC ranks by the "
        "answer, and a row without one counts as zero."
    )
    section = Section(BASELINES, [text])
    for main in results.of_main_model():
        baselines = results.baselines_at(main.horizon)
        headings = ("Baseline", "Rows with an answer", "AUROC", "The model's gain in AUROC", *_FLAGGING_HEADINGS)
        rows = [_baseline_row(report, baseline, main) for baseline in baselines]
        section.items.append(Table(f"{within(main.horizon)}, against '{main.model.name}'", headings, rows))
    return section


def _baseline_row(report: Report, baseline: BaselineEvaluation, main: Evaluation) -> list[str]:
    scored = baseline.scored
    if report.gives_away(scored, POSITIVE):  # the AUROC of a flag is its sensitivity and specificity
        return [baseline.name, *[HIDDEN] * (3 + len(_FLAGGING))]
    return [
        baseline.name,
        f"{baseline.known_rows / len(scored.score):.0%}",
        shown(baseline.metrics[AUROC]),
        shown(main.metrics[AUROC] - baseline.metrics[AUROC]),
        *_flagging_cells(report, scored, baseline.metrics, POSITIVE),
    ]


def comparisons_section(report: Report) -> Section:
    """Each model against the first, and each with timed concepts against its untimed twin."""
    tables = []
    for horizon, (first, *others) in report.results.by_horizon(own_only=True).items():
        untimed = [other for other in others if "totals" in other.model.blocks][:1]
        timed = [other for other in others if {"windows", "epochs"} & set(other.model.blocks)]
        pairs = [
            *((other, first) for other in others),
            *((evaluation, twin) for twin in untimed for evaluation in timed),
        ]
        if pairs:
            rows = [_difference(evaluation, other) for evaluation, other in pairs]
            tables.append(Table(within(horizon), ("", "AUROC", "AUPRC", "Rank-sum p"), rows))
    text = (
        "Go by the interval of each paired difference. The one-sided rank-sum test on the AUPRC replicates is the "
        "published one, but it gets as small as one likes with more replicates."
    )
    return Section("Differences between models", [text, *tables] if tables else [])


def _difference(evaluation: Evaluation, other: Evaluation) -> list[str]:
    test = mannwhitneyu(
        evaluation.metrics[AUPRC][1:], other.metrics[AUPRC][1:], alternative="greater", nan_policy="omit"
    )
    differences = (shown(evaluation.metrics[metric] - other.metrics[metric]) for metric in (AUROC, AUPRC))
    return [f"{evaluation.model.name} less {other.model.name}", *differences, p_value(test.pvalue)]


def net_benefit_section(report: Report) -> Section:
    """What acting at each of the study's thresholds would gain; empty if it names none."""
    thresholds = report.results.study.report.thresholds
    section = Section("Net benefit")
    if not thresholds:
        return section
    section.items.append("Standardised net benefit is net benefit over the rate of the outcome.")
    headings = ("Model", "Threshold per 100,000", "Standardised net benefit", "Flagged", "Caught", "Treating all")
    for horizon, group in report.results.by_horizon(own_only=True).items():
        rows = [_net_benefit_row(report, evaluation, threshold) for evaluation in group for threshold in thresholds]
        section.items.append(Table(within(horizon), headings, rows))
    return section


def _net_benefit_row(report: Report, evaluation: Evaluation, threshold: float) -> list[str]:
    is_hidden = report.gives_away(evaluation.scored, threshold)
    names = ("standardized_net_benefit", "flagged", "sensitivity")
    cells = (HIDDEN if is_hidden else shown(evaluation.metrics[name, threshold]) for name in names)
    treating_all = shown(evaluation.metrics["standardized_net_benefit_all", threshold])
    return [evaluation.model.name, f"{threshold * 100_000:,.0f}", *cells, treating_all]
