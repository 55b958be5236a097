"""How well scores predict a binary outcome, with intervals from resampling patients.

Rows are pooled into the fewest groups that keep every metric exact, and a bootstrap replicate is then only a new
weight per group. All replicates of a batch are computed at once.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from stressorkit.compiled import Array
from stressorkit.stats.intervals import percentile_interval, resampled_counts

Metric = tuple[str, float | None]  # its name and threshold
METRIC_COLUMNS = {"model": pl.String, "horizon_days": pl.Int64, "metric": pl.String} | dict.fromkeys(
    ("threshold", "value", "ci_low", "ci_high"), pl.Float64
)
_LOESS_BINS, _LOESS_SPAN = 200, 0.75
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Scored:
    outcome: Array
    score: Array
    patient: Array
    weight: Array | None = None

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
        score, outcome = scored.score[order], scored.outcome[order].astype(np.bool_)
        weight = np.ones(len(score)) if scored.weight is None else scored.weight[order]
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

        # Rows of controls, then rows of cases, then the two sums of Spiegelhalter's z.
        cells = (group + self.count * outcome, patient_of)
        self.members = csr_array((weight, cells), shape=(2 * self.count, len(patients)))
        terms = ((outcome - score) * (1 - 2 * score), (1 - 2 * score) ** 2 * score * (1 - score))
        self.z_terms = np.array([np.bincount(patient_of, weight * term) for term in terms])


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


def calibration_curve(scored: Scored) -> tuple[Array, Array]:
    groups = _Groups(scored, ())
    controls, cases = np.add.reduceat(groups.members.sum(axis=1).reshape(2, -1, 1), groups.bin_starts, axis=1)
    with np.errstate(invalid="ignore", divide="ignore"):
        smoothed = _loess(
            _loess_kernel(groups.bin_scores, groups.bin_weights), groups.bin_scores, controls + cases, cases
        )
    return groups.bin_scores, smoothed[:, 0]


def _metrics(
    groups: _Groups, drawn: Array, cutoffs: Sequence[float], thresholds: Sequence[float], kernel: Array | None
) -> Iterator[tuple[Metric, Array]]:
    controls, cases = (groups.members @ drawn).reshape(2, groups.count, -1)
    false, true = np.cumsum(controls, axis=0), np.cumsum(cases, axis=0)
    negatives, positives = false[-1], true[-1]
    size = negatives + positives
    rate, auprc = positives / size, (cases * true / np.maximum(true + false, 1e-300)).sum(axis=0) / positives
    yield ("outcome_rate", None), rate
    yield ("auroc", None), (controls * (true - cases / 2)).sum(axis=0) / (positives * negatives)
    yield ("auprc", None), auprc
    yield ("auprc_over_rate", None), auprc / rate
    if kernel is not None:
        binned = np.add.reduceat(controls + cases, groups.bin_starts), np.add.reduceat(cases, groups.bin_starts)
        gaps = np.abs(_loess(kernel, groups.bin_scores, *binned) - groups.bin_scores[:, None])
        ici = np.nansum(gaps * binned[0], axis=0) / size
        deviation, variance = groups.z_terms @ drawn
        yield from ((("ici", None), ici), (("ici_over_rate", None), ici / rate))
        yield ("spiegelhalter_z", None), deviation / np.sqrt(variance)
    for threshold in dict.fromkeys([*cutoffs, *thresholds]):
        flagged = np.count_nonzero(groups.scores >= threshold)
        caught, alarms = (true[flagged - 1], false[flagged - 1]) if flagged else (0 * size, 0 * size)
        yield ("sensitivity", threshold), caught / positives
        yield ("specificity", threshold), 1 - alarms / negatives
        yield ("ppv", threshold), caught / (caught + alarms)
        yield ("flagged", threshold), (caught + alarms) / size
        if threshold in thresholds:
            odds = threshold / (1 - threshold)
            yield ("net_benefit", threshold), (caught - alarms * odds) / size
            yield ("standardized_net_benefit", threshold), (caught - alarms * odds) / positives
            yield ("standardized_net_benefit_all", threshold), (positives - negatives * odds) / positives


def bootstrap_metrics(
    scored: Scored,
    *,
    cutoffs: Sequence[float] = (),
    thresholds: Sequence[float] = (),
    calibration: bool = True,
    replicates: int = 1000,
    seed: int = 0,
) -> dict[Metric, Array]:
    """Each metric on the rows themselves, and then on each replicate. Equal patients and seed give equal replicates.

    Cutoffs give the metrics of flagging; thresholds are probabilities, and give net benefit too.
    """
    groups = _Groups(scored, [*cutoffs, *thresholds])
    kernel = _loess_kernel(groups.bin_scores, groups.bin_weights) if calibration else None
    draws = itertools.chain([np.ones(groups.patient_count)], resampled_counts(groups.patient_count, replicates, seed))
    batch_size, results = max(1, _CELLS_AT_ONCE // max(groups.patient_count, 2 * groups.count)), []
    with np.errstate(invalid="ignore", divide="ignore"):
        while batch := list(itertools.islice(draws, batch_size)):
            drawn = np.ascontiguousarray(np.array(batch, np.float32).T, np.float64)
            results.append(dict(_metrics(groups, drawn, cutoffs, thresholds, kernel)))
    metrics = {metric: np.concatenate([result[metric] for result in results]) for metric in results[0]}
    # Resampling adds noise, and noise only ever widens an absolute gap, so these replicates are centred again.
    for values in (metrics[name, None] for name in ("ici", "ici_over_rate") if calibration and replicates):
        values[1:] = (values[1:] + values[0] - np.nanmedian(values[1:])).clip(0)
    return metrics


def estimate(values: Array) -> tuple[float, float, float]:
    """A metric's value and 95% interval."""
    return float(values[0]), *percentile_interval(values[1:])


def metric_table(results: dict[tuple[str | None, int | None], dict[Metric, Array]]) -> pl.DataFrame:
    rows = [
        (*key, *metric, *estimate(values)) for key, metrics in results.items() for metric, values in metrics.items()
    ]
    table = pl.DataFrame(rows, METRIC_COLUMNS, orient="row")
    return table.with_columns(pl.when(pl.col(pl.Float64).is_finite()).then(pl.col(pl.Float64)))
