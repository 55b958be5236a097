"""How well scores predict a binary outcome, with intervals from resampling patients.

Rows are pooled into the fewest groups that keep every metric exact, and a bootstrap replicate is then only a new
weight per group. All replicates of a batch are computed at once.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from stressorkit.compiled import Array
from stressorkit.stats.calibration_sums import CalibrationSums
from stressorkit.stats.intervals import percentile_interval, resampled_counts

Metric = tuple[str, float | None]  # its name and threshold
Metrics = dict[Metric, Array]  # each on the rows themselves, and then on each replicate
METRIC_COLUMNS = {"model": pl.String, "horizon_days": pl.Int64, "metric": pl.String} | dict.fromkeys(
    ("threshold", "value", "ci_low", "ci_high"), pl.Float64
)
_LOESS_BINS = 200
_LOESS_SPAN = 0.75
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Scored:
    outcome: Array
    score: Array
    patient: Array
    weight: Array | None = None

    @property
    def weights(self) -> Array:
        return np.ones(len(self.score)) if self.weight is None else self.weight

    def __getitem__(self, chosen: Array) -> "Scored":
        weight = None if self.weight is None else self.weight[chosen]
        return Scored(self.outcome[chosen], self.score[chosen], self.patient[chosen], weight)


def cutoff_at(specificity: float, control_scores: Array) -> float:
    """The lowest threshold that flags no more controls than the specificity allows. A score at it is flagged."""
    allowed = min(int(len(control_scores) * (1 - specificity) + 1e-9), len(control_scores) - 1)
    highest_unflagged = -np.partition(-control_scores, allowed)[allowed]
    return float(np.nextafter(highest_unflagged, np.inf))


class _Groups:
    """Runs of rows, from the highest score down, and per patient what each run holds."""

    def __init__(self, scored: Scored, thresholds: Sequence[float]) -> None:
        order = np.argsort(-scored.score, kind="stable")
        score = scored.score[order]
        outcome = scored.outcome[order].astype(np.bool_)
        weight = scored.weights[order]
        patients, patient_of = np.unique(scored.patient[order], return_inverse=True)

        level = np.cumsum(np.diff(score, prepend=np.inf) != 0) - 1
        level_starts = np.flatnonzero(np.diff(level, prepend=-1))
        above = (np.cumsum(weight) - weight)[level_starts] / weight.sum()
        bins = (above * _LOESS_BINS).astype(np.int64)
        has_case = np.bincount(level, outcome) > 0
        flagged = np.searchsorted(np.sort(thresholds), score[level_starts], side="right")
        opens = has_case | np.append(True, has_case[:-1] | (np.diff(bins) != 0) | (np.diff(flagged) != 0))
        group = (np.cumsum(opens) - 1)[level]

        self.count, self.patient_count = int(opens.sum()), len(patients)
        self.scores = score[level_starts[opens]]
        self.bin_starts = np.flatnonzero(np.diff(bins[opens], prepend=-1))
        bin_of = np.unique(bins, return_inverse=True)[1][level]
        self.bin_scores = np.bincount(bin_of, weight * score) / np.bincount(bin_of, weight)
        self.bin_weights = np.bincount(bin_of, weight)

        # Rows of controls, then rows of cases.
        cells = (group + self.count * outcome, patient_of)
        self.members = csr_array((weight, cells), shape=(2 * self.count, len(patients)))

    def smoothed(self, controls: Array, cases: Array) -> tuple[Array, Array]:
        """Per bin and column of counts: the loess of the outcome, and the number of rows."""
        sizes = np.add.reduceat(controls + cases, self.bin_starts)
        return _loess(self._kernel, self.bin_scores, sizes, np.add.reduceat(cases, self.bin_starts)), sizes

    @cached_property
    def _kernel(self) -> Array:
        return _loess_kernel(self.bin_scores, self.bin_weights)

    def counts(self, drawn: Array) -> tuple[Array, Array]:
        """Per group and replicate, the controls and the cases."""
        controls, cases = (self.members @ drawn).reshape(2, self.count, -1)
        return controls, cases


def _loess_kernel(scores: Array, weights: Array) -> Array:
    """Per bin, tricube weights over the nearest bins that hold the span's share of the rows."""
    distance = np.abs(scores[:, None] - scores)
    order = distance.argsort(axis=1)
    reach = (np.cumsum(weights[order], axis=1) >= _LOESS_SPAN * weights.sum()).argmax(axis=1)
    radius = np.take_along_axis(distance, order, axis=1)[np.arange(len(scores)), reach]
    return np.clip(1 - (distance / np.maximum(radius, 1e-300)[:, None]).clip(max=1) ** 3, 0, 1) ** 3


def _loess(kernel: Array, scores: Array, sizes: Array, cases: Array) -> Array:
    """The locally linear rate of the outcome at each bin, for each column of counts."""
    offset = scores - scores[:, None]
    weight, first, second = kernel @ sizes, (kernel * offset) @ sizes, (kernel * offset**2) @ sizes
    level, tilt = kernel @ cases, (kernel * offset) @ cases
    determinant = weight * second - first**2
    is_sloped = determinant > 1e-9 * weight * second
    return np.where(is_sloped, (second * level - first * tilt) / determinant, level / weight).clip(0, 1)


def calibration_curve(scored: Scored, replicates: int = 0, seed: int = 0) -> tuple[Array, Array]:
    """The mean score of each bin, and its smoothed outcome in the rows themselves and then in each replicate."""
    groups = _Groups(scored, ())
    with np.errstate(invalid="ignore", divide="ignore"):
        smoothed = [groups.smoothed(*groups.counts(drawn))[0] for drawn in _draws(groups, replicates, seed)]
    return groups.bin_scores, np.hstack(smoothed)


def _draws(groups: _Groups, replicates: int, seed: int) -> Iterator[Array]:
    """Batches of columns that say how often each patient is drawn. The first has everyone once."""
    draws = itertools.chain([np.ones(groups.patient_count)], resampled_counts(groups.patient_count, replicates, seed))
    batch_size = max(1, _CELLS_AT_ONCE // max(groups.patient_count, 2 * groups.count))
    while batch := list(itertools.islice(draws, batch_size)):
        yield np.ascontiguousarray(np.array(batch, np.float32).T, np.float64)


def _metrics(
    groups: _Groups, drawn: Array, cutoffs: Sequence[float], thresholds: Sequence[float], sums: CalibrationSums | None
) -> Iterator[tuple[Metric, Array]]:
    controls, cases = groups.counts(drawn)
    false_alarms = np.cumsum(controls, axis=0)
    true_alarms = np.cumsum(cases, axis=0)
    negatives = false_alarms[-1]
    positives = true_alarms[-1]
    size = negatives + positives
    rate = positives / size
    auprc = (cases * true_alarms / np.maximum(true_alarms + false_alarms, 1e-300)).sum(axis=0) / positives
    yield ("outcome_rate", None), rate
    yield ("auroc", None), (controls * (true_alarms - cases / 2)).sum(axis=0) / (positives * negatives)
    yield ("auprc", None), auprc
    yield ("auprc_over_rate", None), auprc / rate
    if sums is not None:
        smoothed, sizes = groups.smoothed(controls, cases)
        ici = np.nansum(np.abs(smoothed - groups.bin_scores[:, None]) * sizes, axis=0) / size
        yield ("ici", None), ici
        yield ("ici_over_rate", None), ici / rate
        yield from (((name, None), values) for name, values in sums.metrics(drawn).items())
    for threshold in dict.fromkeys([*cutoffs, *thresholds]):
        flagged_groups = np.count_nonzero(groups.scores >= threshold)
        caught = true_alarms[flagged_groups - 1] if flagged_groups else 0 * size
        false = false_alarms[flagged_groups - 1] if flagged_groups else 0 * size
        yield ("sensitivity", threshold), caught / positives
        yield ("specificity", threshold), 1 - false / negatives
        yield ("ppv", threshold), caught / (caught + false)
        yield ("flagged", threshold), (caught + false) / size
        yield ("alerts_per_1000", threshold), 1000 * (caught + false) / size
        yield ("number_needed_to_screen", threshold), (caught + false) / caught
        if threshold in thresholds:
            odds = threshold / (1 - threshold)
            yield ("net_benefit", threshold), (caught - false * odds) / size
            yield ("standardized_net_benefit", threshold), (caught - false * odds) / positives
            yield ("standardized_net_benefit_all", threshold), (positives - negatives * odds) / positives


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
    groups = _Groups(scored, [*cutoffs, *thresholds])
    with np.errstate(invalid="ignore", divide="ignore"):
        sums = CalibrationSums(scored.outcome, scored.score, scored.patient, scored.weights) if calibration else None
        draws = _draws(groups, replicates, seed)
        results = [dict(_metrics(groups, drawn, cutoffs, thresholds, sums)) for drawn in draws]
    metrics = {metric: np.concatenate([result[metric] for result in results]) for metric in results[0]}
    if calibration and replicates:
        # Resampling adds noise, and noise only ever widens an absolute gap, so these replicates are centred again.
        for values in (metrics["ici", None], metrics["ici_over_rate", None]):
            values[1:] = (values[1:] + values[0] - np.nanmedian(values[1:])).clip(0)
    return metrics


def estimate(values: Array) -> tuple[float, float, float]:
    """A metric's value and 95% interval."""
    low, high = percentile_interval(values[1:])
    # As the number needed to screen is where a replicate catches nobody.
    is_unbounded = np.count_nonzero(np.isposinf(values[1:])) > 0.025 * len(values[1:])
    return float(values[0]), low, np.inf if is_unbounded else high


def metric_table(results: dict[tuple[str | None, int | None], Metrics]) -> pl.DataFrame:
    rows = [
        (*key, *metric, *estimate(values)) for key, metrics in results.items() for metric, values in metrics.items()
    ]
    table = pl.DataFrame(rows, METRIC_COLUMNS, orient="row")
    return table.with_columns(pl.when(pl.col(pl.Float64).is_finite()).then(pl.col(pl.Float64)))
