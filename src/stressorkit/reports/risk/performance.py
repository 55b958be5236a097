"""How well the models do, against each other and for whom."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit
from scipy.stats import mannwhitneyu

from stressorkit.compiled import Array
from stressorkit.reports.numbers import count, decimal, p_value
from stressorkit.reports.risk.content import HIDDEN, Findings, Section, Table, shown, within
from stressorkit.reports.risk.curves import curves
from stressorkit.risk.assessment import Tested, true_risks
from stressorkit.risk.models.fitting import STACKED, Stack, log_loss
from stressorkit.stats.risk_metrics import Metric, Scored

_AUROC, _AUPRC = ("auroc", None), ("auprc", None)
_LEAST_CASES = 5  # for a subgroup's figures


def performance_sections(findings: Findings) -> Iterator[Section]:
    replicates = findings.trainer.study.report.bootstraps
    section = Section("Performance on the test set", f"Intervals are 95%, from {replicates:,} bootstraps of patients.")
    for horizon, group in findings.by_horizon().items():
        section.items.append(_main_table(findings, horizon, group))
        if group[0].is_own_horizon:
            section.items.append(curves(group))
    yield section
    yield _comparisons(findings)
    if findings.trainer.study.report.thresholds:
        yield _net_benefit(findings)
    yield _calibration(findings)
    yield _subgroups(findings)
    yield _held_out(findings)
    if findings.hazards is not None:
        yield _truth(findings)


def _flagging(
    findings: Findings, scored: Scored, metrics: dict[Metric, Array], cutoff: float, *names: str
) -> list[str]:
    """Shares of known totals, which are hidden where they would give a small count away."""
    cells = np.bincount(2 * scored.outcome + (scored.score >= cutoff), minlength=4)
    return [HIDDEN if findings.is_small(*cells) else shown(metrics[name, cutoff]) for name in names]


def _main_table(findings: Findings, horizon: int | None, group: list[Tested]) -> Table:
    headings = ["Model", "AUROC", "AUPRC", "AUPRC over the rate"]
    headings += [f"{name} at {level:.0%} specificity" for level in group[0].cutoffs for name in ("Sensitivity", "PPV")]
    rows = []
    for one in group:
        cells = [shown(one.metrics[_AUROC]), shown(one.metrics[_AUPRC]), shown(one.metrics["auprc_over_rate", None], 1)]
        for cutoff in one.cutoffs.values():
            cells += _flagging(findings, one.scored, one.metrics, cutoff, "sensitivity", "ppv")
        is_small = findings.is_small(one.scored.outcome.sum())
        rows.append([one.model.name, *([HIDDEN] * len(cells) if is_small else cells)])
    return Table(within(horizon), headings, rows)


def _comparisons(findings: Findings) -> Section:
    """Each model against the first, and each with timed concepts against its untimed twin."""
    text = (
        "Models are compared by the interval of their paired difference. The one-sided rank-sum test on the AUPRC "
        "replicates is the published one; it gets as small as one likes with more replicates."
    )
    section = Section("Differences between models", text)
    for horizon, (first, *others) in findings.by_horizon(own_only=True).items():
        untimed = [one for one in others if "totals" in one.model.blocks][:1]
        timed = [one for one in others if {"windows", "epochs"} & set(one.model.blocks)]
        rows = []
        for one, other in [*((one, first) for one in others), *((one, twin) for twin in untimed for one in timed)]:
            test = mannwhitneyu(
                *(side.metrics[_AUPRC][1:] for side in (one, other)), alternative="greater", nan_policy="omit"
            )
            differences = (shown(one.metrics[metric] - other.metrics[metric]) for metric in (_AUROC, _AUPRC))
            rows.append([f"{one.model.name} less {other.model.name}", *differences, p_value(test.pvalue)])
        section.items += [Table(within(horizon), ("", "AUROC", "AUPRC", "Rank-sum p"), rows)] if rows else []
    return section


def _net_benefit(findings: Findings) -> Section:
    section = Section("Net benefit", "Standardised net benefit is net benefit over the rate of the outcome.")
    headings = ("Model", "Threshold per 100,000", "Standardised net benefit", "Flagged", "Caught", "Treating all")
    for horizon, group in findings.by_horizon(own_only=True).items():
        rows = [
            [
                one.model.name,
                f"{threshold * 100_000:,.0f}",
                *_flagging(
                    findings, one.scored, one.metrics, threshold, "standardized_net_benefit", "flagged", "sensitivity"
                ),
                shown(one.metrics["standardized_net_benefit_all", threshold]),
            ]
            for one in group
            for threshold in findings.trainer.study.report.thresholds
        ]
        section.items.append(Table(within(horizon), headings, rows))
    return section


def _calibration(findings: Findings) -> Section:
    text = (
        "Spiegelhalter's z lies within ±1.96 for a calibrated model. ICI is the mean gap between prediction and "
        "loess-smoothed outcome, here over the outcome's rate. The calibration was fitted on the held-out rows."
    )
    section, study = Section("Calibration", text), findings.trainer.study
    headings = (
        "Model",
        "z held out, before",
        "z held out, after",
        "z test, before",
        "z test, after",
        "ICI, logistic",
        "ICI, isotonic",
    )
    for horizon, group in findings.by_horizon(own_only=True).items():
        rows = []
        for one in group:
            held, calibration = findings.trainer.held_out[one.model.name, horizon], one.model.calibration
            assert calibration
            held_out = Scored(held.sample.labels, held.log_odds, held.sample.rows.patient, held.sample.weights)
            z_scores = [
                findings.metrics(replace(scored, score=scores), replicates=0)["spiegelhalter_z", None][0]
                for scored, log_odds in ((held_out, held.log_odds), (one.scored, one.log_odds))
                for scores in (expit(log_odds), one.model.probabilities(log_odds, study))
            ]
            indices = [
                findings.metrics(replace(one.scored, score=calibration.apply(one.log_odds, method)), replicates=0)
                for method in ("logistic", "isotonic")
            ]
            rows.append(
                [one.model.name, *map(decimal, z_scores), *(decimal(at["ici_over_rate", None][0]) for at in indices)]
            )
        section.items.append(Table(within(horizon), headings, rows))
    section.items.append(_deciles(findings))
    return section


def _deciles(findings: Findings) -> Table:
    columns = []
    for one in findings.leading():
        # Rows with equal scores share a decile.
        decile = np.searchsorted(np.quantile(one.scored.score, np.arange(1, 10) / 10), one.scored.score)
        cases = np.bincount(decile[one.scored.outcome], minlength=10)[::-1].tolist()
        columns.append(
            [
                HIDDEN if hide else count(n)
                for n, hide in zip(cases, findings.hidden_rows([[n] for n in cases]), strict=True)
            ]
        )
    headings = ["Decile", *(f"{one.model.name}, {within(one.horizon).lower()}" for one in findings.leading())]
    return Table(
        "Outcomes per decile of risk, highest first",
        headings,
        list(zip(map(str, range(10, 0, -1)), *columns, strict=True)),
    )


def _subgroups(findings: Findings) -> Section:
    text = "For the model with the best test AUPRC. A first-ever outcome is one of a patient who had none before."
    section, cohort = Section("Performance by sex, age and race", text), findings.trainer.cohort
    for one in findings.leading():
        groups = findings.groups(one.rows)
        rows: list[list[str]] = []
        if one.horizon is not None and findings.trainer.study.outcome.event != "death":
            is_first = cohort.is_first_ever(one.rows)
            groups["Outcome"] = {"first ever": is_first, "repeated": ~is_first}
        for name, levels in groups.items():
            rows += _subgroup_rows(findings, one, name, levels)
        headings = ["", "Rows", "Outcomes", "AUROC", "AUPRC", "ICI over the rate"]
        headings += [f"Sensitivity at the {level:.0%} threshold" for level in one.cutoffs]
        section.items.append(Table(f"{within(one.horizon)}: {one.model.name}", headings, rows))
    return section


def _subgroup_rows(findings: Findings, one: Tested, name: str, levels: dict[str, Array]) -> Iterator[list[str]]:
    outcome = one.scored.outcome
    counts = [(int((at & ~outcome).sum()), int(outcome[at].sum())) for at in levels.values()]
    hidden = findings.hidden_rows(counts)
    # One level's sensitivity is the whole's less the others', so they are shown or hidden together.
    splits = {
        cut: [np.bincount(one.scored.score[at & outcome] >= cut) for at in levels.values()]
        for cut in one.cutoffs.values()
    }
    is_shown = {
        cut: not hidden.any() and not findings.is_small(*np.concatenate(cells)) for cut, cells in splits.items()
    }
    for (level, at), (controls, cases), is_hidden in zip(levels.items(), counts, hidden, strict=True):
        cells = [count(controls + cases), count(cases), *["too few"] * (3 + len(one.cutoffs))]
        if min(controls, cases) >= _LEAST_CASES:
            metrics = findings.metrics(one.scored[at], one.cutoffs.values())
            cells[2:] = [shown(metrics[key]) for key in (_AUROC, _AUPRC, ("ici_over_rate", None))]
            cells += [shown(metrics["sensitivity", cut]) if is_shown[cut] else HIDDEN for cut in one.cutoffs.values()]
        yield [f"{name}: {level}", *([HIDDEN] * len(cells) if is_hidden else cells)]


def _held_out(findings: Findings) -> Section:
    trainer = findings.trainer
    source = (
        "the development set"
        if trainer.study.split.development
        else f"{trainer.study.training.folds} folds of the training patients"
    )
    section = Section(
        "Before the test set", f"Figures from {source}. They often flatter a model; the test set's count."
    )
    rows, stacks = [], []
    for one in (one for one in findings.tested if one.is_own_horizon):
        held, name = trainer.held_out[one.model.name, one.horizon], f"{one.model.name}, {within(one.horizon).lower()}"
        sample = held.sample
        metrics = findings.metrics(
            Scored(sample.labels, expit(held.log_odds), sample.rows.patient, sample.weights), replicates=0
        )
        figures = (decimal(side[key][0], 3) for key in (_AUROC, _AUPRC) for side in (metrics, one.metrics))
        rows.append([name, *figures, str(held.size or "default")])
        stack = one.model.predictor
        if isinstance(stack, Stack) and len(stack.learners) > 1 and held.per_learner is not None:
            losses = [
                log_loss(column, sample.labels) for column in (*held.per_learner.T, held.per_learner @ stack.weights)
            ]
            stacks.append(
                [name, count(len(stack.columns)), *map(decimal, stack.weights), *(decimal(loss, 4) for loss in losses)]
            )
    section.items.append(
        Table("", ("Model", "AUROC held out", "AUROC test", "AUPRC held out", "AUPRC test", "Size"), rows)
    )
    headings = [
        "Model",
        "Predictors",
        *(f"Weight of {name}" for name in STACKED),
        *(f"Loss of {n}" for n in (*STACKED, "the stack")),
    ]
    section.items += [Table("Stacking weights, and out-of-fold log loss", headings, stacks)] if stacks else []
    return section


def _truth(findings: Findings) -> Section:
    text = "The true risk knows each simulated patient's future crises, so no model can reach it."
    section, trainer = Section("Against the true risk", text), findings.trainer
    assert findings.hazards is not None
    for horizon, group in findings.by_horizon(own_only=True).items():
        truth = true_risks(findings.hazards, trainer.records, group[0].rows, horizon, trainer.study)
        rows = []
        for name, scores in [("true risk", truth), *((one.model.name, one.scored.score) for one in group)]:
            metrics = findings.metrics(replace(group[0].scored, score=scores), replicates=0)
            gap = np.abs(scores - truth).mean() / truth.mean()
            rows.append([name, *(decimal(metrics[key][0], 3) for key in (_AUROC, _AUPRC)), decimal(gap)])
        section.items.append(
            Table(within(horizon), ("", "AUROC", "AUPRC", "Mean gap to the truth, over its mean"), rows)
        )
    return section
