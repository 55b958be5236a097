"""How well scores predict a binary outcome, with intervals from resampling patients."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.stats.calibration_sums import CalibrationSums
from stressorkit.stats.intervals import Estimate, percentile_interval
from stressorkit.stats.score_groups import Counts, Scored, ScoreGroups

Metric = tuple[str, float | None]  # its name and threshold
Metrics = dict[Metric, Array]  # each on the rows themselves, and then on each replicate
METRIC_COLUMNS = {
    "model": pl.String,
    "horizon_days": pl.Int64,
    "metric": pl.String,
    **dict.fromkeys(("threshold", "value", "ci_low", "ci_high"), pl.Float64),
}


def cutoff_at(specificity: float, control_scores: Array) -> float:
    """The lowest threshold that flags no more controls than the specificity allows. A score at it is flagged."""
    allowed = min(int(len(control_scores) * (1 - specificity) + 1e-9), len(control_scores) - 1)
    highest_unflagged = -np.partition(-control_scores, allowed)[allowed]
    return float(np.nextafter(highest_unflagged, np.inf))


def calibration_curve(scored: Scored, replicates: int = 0, seed: int = 0) -> tuple[Array, Array]:
    """The mean score of each bin, and its smoothed outcome in the rows themselves and then in each replicate."""
    groups = ScoreGroups(scored, ())
    with np.errstate(invalid="ignore", divide="ignore"):
        smoothed = [groups.smoothed_outcome(groups.counts(drawn)) for drawn in groups.draws(replicates, seed)]
    return groups.bin_scores, np.hstack(smoothed)


class _Replicates:
    """The metrics of one batch of replicates. Each is an array with a value per replicate."""

    def __init__(self, groups: ScoreGroups, counts: Counts) -> None:
        self._groups = groups
        self._counts = counts
        # If every row down to each group were flagged.
        self._true_alarms = np.cumsum(counts.cases, axis=0)
        self._false_alarms = np.cumsum(counts.controls, axis=0)
        self._cases = self._true_alarms[-1]
        self._controls = self._false_alarms[-1]
        self._size = self._cases + self._controls

    def of_ranking(self) -> dict[str, Array]:
        controls, cases = self._counts
        rate = self._cases / self._size
        precisions = self._true_alarms / np.maximum(self._true_alarms + self._false_alarms, 1e-300)
        auprc = (cases * precisions).sum(axis=0) / self._cases
        pairs_in_order = (controls * (self._true_alarms - cases / 2)).sum(axis=0)  # a tie counts half
        return {
            "outcome_rate": rate,
            "auroc": pairs_in_order / (self._cases * self._controls),
            "auprc": auprc,
            "auprc_over_rate": auprc / rate,
        }

    def of_calibration_curve(self) -> dict[str, Array]:
        """The integrated calibration index: the mean gap between a row's risk and the smoothed outcome."""
        gaps = np.abs(self._groups.smoothed_outcome(self._counts) - self._groups.bin_scores[:, None])
        ici = np.nansum(gaps * self._groups.bin_sizes(self._counts), axis=0) / self._size
        return {"ici": ici, "ici_over_rate": ici / (self._cases / self._size)}

    def of_flagging(self, threshold: float) -> dict[str, Array]:
        true_alarms, false_alarms = self._alarms_at(threshold)
        alarms = true_alarms + false_alarms
        return {
            "sensitivity": true_alarms / self._cases,
            "specificity": 1 - false_alarms / self._controls,
            "ppv": true_alarms / alarms,
            "flagged": alarms / self._size,
            "alerts_per_1000": 1000 * alarms / self._size,
            "number_needed_to_screen": alarms / true_alarms,
        }

    def of_net_benefit(self, threshold: float) -> dict[str, Array]:
        true_alarms, false_alarms = self._alarms_at(threshold)
        cost_of_false_alarm = threshold / (1 - threshold)
        benefit = true_alarms - false_alarms * cost_of_false_alarm
        return {
            "net_benefit": benefit / self._size,
            "standardized_net_benefit": benefit / self._cases,
            "standardized_net_benefit_all": (self._cases - self._controls * cost_of_false_alarm) / self._cases,
        }

    def _alarms_at(self, threshold: float) -> tuple[Array, Array]:
        flagged_groups = np.count_nonzero(self._groups.scores >= threshold)
        if not flagged_groups:
            return np.zeros_like(self._size), np.zeros_like(self._size)
        return self._true_alarms[flagged_groups - 1], self._false_alarms[flagged_groups - 1]


def _metrics(
    groups: ScoreGroups,
    drawn: Array,
    cutoffs: Sequence[float],
    thresholds: Sequence[float],
    sums: CalibrationSums | None,
) -> Metrics:
    replicates = _Replicates(groups, groups.counts(drawn))
    overall = replicates.of_ranking()
    if sums is not None:
        overall |= replicates.of_calibration_curve() | sums.metrics(drawn)
    metrics: Metrics = {(name, None): values for name, values in overall.items()}
    for threshold in dict.fromkeys([*cutoffs, *thresholds]):
        at_threshold = replicates.of_flagging(threshold)
        if threshold in thresholds:
            at_threshold |= replicates.of_net_benefit(threshold)
        metrics |= {(name, threshold): values for name, values in at_threshold.items()}
    return metrics


def bootstrap_metrics(
    scored: Scored,
    *,
    cutoffs: Sequence[float] = (),
    thresholds: Sequence[float] = (),
    calibration: bool = True,
    replicates: int = 1000,
    seed: int = 0,
) -> Metrics:
    """Equal patients and seed give equal replicates.

    Cutoffs give the metrics of flagging; thresholds are probabilities, and give net benefit too.
    """
    groups = ScoreGroups(scored, [*cutoffs, *thresholds])
    with np.errstate(invalid="ignore", divide="ignore"):
        sums = CalibrationSums(scored.outcome, scored.score, scored.patient, scored.weights) if calibration else None
        results = [_metrics(groups, drawn, cutoffs, thresholds, sums) for drawn in groups.draws(replicates, seed)]
    metrics = {metric: np.concatenate([result[metric] for result in results]) for metric in results[0]}
    if calibration and replicates:
        # Resampling adds noise, and noise only ever widens an absolute gap, so these replicates are centred again.
        for values in (metrics["ici", None], metrics["ici_over_rate", None]):
            values[1:] = (values[1:] + values[0] - np.nanmedian(values[1:])).clip(0)
    return metrics


def estimate(values: Array) -> Estimate:
    """A metric's value and 95% interval."""
    low, high = percentile_interval(values[1:])
    # As the number needed to screen is where a replicate catches nobody.
    is_unbounded = np.count_nonzero(np.isposinf(values[1:])) > 0.025 * len(values[1:])
    return Estimate(float(values[0]), low, np.inf if is_unbounded else high)


def metric_table(results: dict[tuple[str | None, int | None], Metrics]) -> pl.DataFrame:
    """From the metrics of each model and horizon. A figure that is not finite is null."""
    rows = [
        (*key, *metric, *estimate(values)) for key, metrics in results.items() for metric, values in metrics.items()
    ]
    table = pl.DataFrame(rows, METRIC_COLUMNS, orient="row")
    return table.with_columns(pl.when(pl.col(pl.Float64).is_finite()).then(pl.col(pl.Float64)))
