"""An evaluation on a terminal."""

import polars as pl
from rich.console import Console

from stressorkit.cli.console import inert, print_table, stderr, stdout, tell
from stressorkit.mention import ASSERTIONS
from stressorkit.reports.numbers import MISSING, count, counted, decimal, interval
from stressorkit.stats.span_scores import Evaluation

_ERRORS_SHOWN = 15
_ENOUGH_FOR_FOLDS = 50  # notes
_OF_MENTIONS = {"precision": "Precision (PPV)", "recall": "Recall (sensitivity)", "f1": "F1"}
_OF_NOTES = {"ppv": "PPV", "sensitivity": "Sensitivity", "specificity": "Specificity", "npv": "NPV", "kappa": "Kappa"}


def print_evaluation(console: Console, result: Evaluation) -> None:
    overall, by_type = (result.scores.filter(pl.col("type").is_null() == wanted) for wanted in (True, False))
    weighting = "between two reviewers, unweighted" if result.is_agreement else "weighted for sampling"
    title = f"Mentions in {result.note_count:,} notes, {weighting}, with 95% intervals"
    _print_scores(console, title, overall.filter(level="mention"), "match", _OF_MENTIONS, "recall")
    _print_scores(console, "Notes with a positive mention", _of_notes(result), "match", _OF_NOTES, "sensitivity")
    positive = by_type.filter(level="mention", match="positive")
    _print_scores(console, "Positive mentions by type", positive, "type", _OF_MENTIONS, "recall")
    _print_scores(
        console,
        "Labels of found mentions",
        overall.filter(level="label"),
        "match",
        {"accuracy": "Accuracy"},
        "accuracy",
    )
    for (category,), cells in result.confusion.sort("category").partition_by("category", as_dict=True).items():
        counts = {(true, found): n for _, true, found, n in cells.rows()}
        rows = ([true, *(count(counts.get((true, found), 0)) for found in ASSERTIONS)] for true in ASSERTIONS)
        print_table(console, f"Assertions of {category} mentions: true by found", ("", *ASSERTIONS), rows)
    if len(result.errors):
        console.print(f"\n{len(result.errors):,} errors; --errors FILE lists them all.", style="bold")
    # Errors quote notes, so they are shown to a person but kept out of logs.
    for error in result.errors.head(_ERRORS_SHOWN if console is stdout else 0).iter_rows(named=True):
        labels = f"{error['true'] or MISSING} → {error['found'] or MISSING}"
        console.print(inert(f"{error['note_id']}, {error['error']} ({labels}): {error['context']}"), soft_wrap=True)


def print_agreement(console: Console, result: Evaluation) -> None:
    """Only the figures that do not depend on which reviewer is taken for right."""
    overall = result.scores.filter(pl.col("type").is_null())
    title = f"Agreement on whether a note has a positive mention, in {counted(result.note_count, 'note')}"
    _print_scores(console, title, _of_notes(result), "match", {"kappa": "Kappa (95% CI)"})
    _print_scores(console, "Agreement on mentions", overall.filter(level="mention"), "match", {"f1": "F1 (95% CI)"})
    labels = overall.filter(level="label")
    _print_scores(console, "Labels of the mentions that both marked", labels, "match", {"accuracy": "Agreement"})


def _of_notes(result: Evaluation) -> pl.DataFrame:
    return result.scores.filter(level="note").with_columns(match=pl.coalesce("type", "match"))


def _print_scores(
    console: Console, title: str, scores: pl.DataFrame, key: str, metrics: dict[str, str], sized_by: str | None = None
) -> None:
    rows = []
    for (category, name), group in scores.partition_by("category", key, as_dict=True).items():
        by_metric = {row["metric"]: row for row in group.iter_rows(named=True)}
        figures = (interval(*(by_metric[metric][end] for end in ("value", "ci_low", "ci_high"))) for metric in metrics)
        rows.append([f"{category} {name}", *figures, *([count(by_metric[sized_by]["n"])] if sized_by else [])])
    if rows:
        print_table(console, title, ("", *metrics.values(), *(["True"] if sized_by else [])), rows)


def print_comparison(comparison: pl.DataFrame, note_count: int, folds: int | None) -> None:
    """The bundled model beside the one that ``train`` made."""
    rows = (
        [f"{category} {match}, {'F1' if metric == 'f1' else metric}", decimal(bundled, 3), decimal(new, 3), count(n)]
        for category, match, metric, bundled, new, n in comparison.rows()
    )
    how = f"cross-validated over {folds} folds" if folds else "which the new model has learned from"
    print_table(stderr, f"On your {counted(note_count, 'note')}, {how}", ("", "Bundled", "New", "Mentions"), rows)
    if not folds:
        remedy = " Add --folds 5 to see what to expect on other notes." if note_count >= _ENOUGH_FOR_FOLDS else ""
        tell(f"A model does better on what it has learned from than on other notes.{remedy}")


def print_ablation(console: Console, table: pl.DataFrame) -> None:
    rows = ([stage, *(decimal(value, 3) for value in values)] for stage, *values in table.rows())
    headings = ("Stage", "Exact P", "R", "F1", "Inexact P", "R", "F1")
    print_table(console, "Stressors, as each stage is added", headings, rows)


def print_risk_summary(console: Console, metrics: pl.DataFrame, title: str) -> None:
    rows = []
    for (model, horizon), group in metrics.partition_by("model", "horizon_days", as_dict=True).items():
        figures = {row[0]: row[1:] for row in group.select("metric", "value", "ci_low", "ci_high").rows()}
        ranking = (interval(*figures[name], places=3) for name in ("auroc", "auprc"))
        calibration = decimal(figures["observed_over_expected"][0]) if "observed_over_expected" in figures else ""
        rows.append([str(model), str(horizon or "all"), *ranking, calibration])
    print_table(console, f"{title}, with 95% intervals", ("Model", "Days", "AUROC", "AUPRC", "O/E"), rows)


def print_risk_metrics(console: Console, metrics: pl.DataFrame) -> None:
    for (model, horizon), group in metrics.partition_by("model", "horizon_days", as_dict=True).items():
        rows = (
            [name, f"{at:.4g}" if at else "", interval(*figures, places=4)] for _, _, name, at, *figures in group.rows()
        )
        title = ", ".join(filter(None, [model, horizon and f"{horizon} days"])) or "Metrics"  # type: ignore[arg-type]
        print_table(console, title, ("Metric", "Threshold", "Value (95% CI)"), rows)
