"""Figures from before the test set, and for simulated patients, the truth."""

from dataclasses import replace

import numpy as np

from stressorkit.reports.numbers import count, decimal
from stressorkit.reports.risk.content import AUPRC, AUROC, Report, Section, Table, shown, within
from stressorkit.risk.assessment import Evaluation
from stressorkit.risk.models.matrix import Stack
from stressorkit.risk.training import Training
from stressorkit.stats.risk_metrics import bootstrap_metrics

TITLE = "Before the test set"


def held_out_section(report: Report) -> Section:
    """Development or out-of-fold figures beside those of the test set; empty for a validation."""
    results = report.results
    training = results.training
    if not training:
        return Section(TITLE)
    study = results.study
    source = (
        "the development set" if study.split.development else f"{study.training.folds} folds of the training patients"
    )
    evaluations = [evaluation for evaluation in results.evaluations if evaluation.is_own_horizon]
    rows = []
    for evaluation in evaluations:
        held = training.held_out[evaluation.model.key]
        metrics = held.ranking(study.report.bootstraps, study.training.seed)
        figures = (shown(side[key]) for key in (AUROC, AUPRC) for side in (metrics, evaluation.metrics))
        rows.append([_label(evaluation), *figures, str(training.trained[evaluation.model.key].size or "default")])
    headings = ("Model", "AUROC held out", "AUROC in the test", "AUPRC held out", "AUPRC in the test", "Size")
    text = f"These figures are from {source}. They often flatter a model, so quote those of the test set."
    if not study.split.development:
        text += (
            " Their intervals are widened by Nadeau and Bengio's correction, since the folds share their training rows."
        )
    return Section(TITLE, [text, Table("", headings, rows), *_stacks(training, evaluations)])


def _label(evaluation: Evaluation) -> str:
    return (
        evaluation.model.name if evaluation.horizon is None else f"{evaluation.model.name}, {evaluation.horizon} days"
    )


def _stacks(training: Training, evaluations: list[Evaluation]) -> list[Table]:
    rows = []
    headings = []
    for evaluation in evaluations:
        stack = evaluation.model.predictor
        if isinstance(stack, Stack) and len(stack.learners) > 1:
            losses = training.trained[evaluation.model.key].losses
            headings = [*(f"Weight of {name}" for name in stack.learners), *(f"Loss of {name}" for name in losses)]
            figures = (*map(decimal, stack.weights), *(decimal(loss, 4) for loss in losses.values()))
            rows.append([_label(evaluation), count(len(stack.columns)), *figures])
    title = "Stacking weights, and out-of-fold log loss"
    return [Table(title, ("Model", "Predictors", *headings), rows)] if rows else []


def truth_section(report: Report) -> Section:
    """How near each model comes to the true risk; empty unless the patients are simulated."""
    results = report.results
    section = Section("Against the true risk")
    if not results.true_risks:
        return section
    section.items.append("The true risk knows each simulated patient's future crises, so no model can reach it.")
    for horizon, group in results.by_horizon(own_only=True).items():
        truth = results.true_risks[horizon]
        lines = []
        for name, scores in [
            ("true risk", truth),
            *((evaluation.model.name, evaluation.scored.score) for evaluation in group),
        ]:
            metrics = bootstrap_metrics(replace(group[0].scored, score=scores), calibration=False, replicates=0)
            gap = np.abs(scores - truth).mean() / truth.mean() if horizon else None
            lines.append([name, *(decimal(metrics[key][0], 3) for key in (AUROC, AUPRC)), decimal(gap)])
        section.items.append(
            Table(within(horizon), ("", "AUROC", "AUPRC", "Mean gap to the truth, over its mean"), lines)
        )
    return section
