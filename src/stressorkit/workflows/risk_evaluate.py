"""``stressorkit risk evaluate``."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from stressorkit.errors import InputError
from stressorkit.formats.files import PathLike
from stressorkit.formats.outputs import check_output
from stressorkit.formats.table.cells import numbers
from stressorkit.formats.table.columns import PATIENT, Kind, optional, required
from stressorkit.formats.table.reader import read_table
from stressorkit.formats.tables import check_suffix, write_table
from stressorkit.stats.risk_metrics import bootstrap_metrics, cutoff_at, metric_table
from stressorkit.stats.score_groups import Scored

_SPECIFICITY = 0.95
_GROUPS = {"model": optional("model"), "horizon": optional("horizon_days")}
_COLUMNS = {
    "outcome": required("outcome"),
    "score": required("score", kind=Kind.NUMBER),
    "patient_id": PATIENT.optional(),
    **_GROUPS,
}
_OUTCOMES = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}


def risk_evaluate(
    scores: PathLike,
    output: PathLike | None = None,
    *,
    thresholds: Iterable[float] = (),
    bootstraps: int = 1000,
    seed: int = 0,
) -> pl.DataFrame:
    """The metrics of a table with ``outcome`` and ``score``, per ``model`` and ``horizon_days`` if it has them.

    Without thresholds, sensitivity and PPV are given at the one that has 95% specificity.
    """
    path = Path(scores)
    thresholds = list(thresholds)
    if output:
        check_suffix(Path(output))
        check_output(Path(output), [path])
    if not all(0 < threshold < 1 for threshold in thresholds):
        raise InputError("--threshold is a probability between 0 and 1: write 0.05 for 5%.")
    results = {}
    for (model, horizon), rows in _read(path).partition_by(*_GROUPS, as_dict=True).items():
        outcome = rows["outcome"].to_numpy()
        score = rows["score"].to_numpy()
        is_probability = bool(((score >= 0) & (score <= 1)).all())
        if outcome.all() or not outcome.any():
            raise InputError(
                f"{path}: {outcome.sum():,} of {len(rows):,} rows have the outcome. Metrics need both kinds."
            )
        if thresholds and not is_probability:
            raise InputError(f"{path}: --threshold needs scores that are probabilities, and some lie outside 0 to 1.")
        patients = (
            np.arange(len(rows)) if rows["patient_id"].has_nulls() else rows["patient_id"].rank("dense").to_numpy()
        )
        results[model, horizon] = bootstrap_metrics(
            Scored(outcome, score, patients),
            cutoffs=[] if thresholds else [cutoff_at(_SPECIFICITY, score[~outcome])],
            thresholds=thresholds,
            calibration=is_probability,
            replicates=bootstraps,
            seed=seed,
        )
    table = metric_table(results)  # type: ignore[arg-type]
    if output:
        write_table(Path(output), table)
    return table


def _read(path: Path) -> pl.DataFrame:
    table = read_table("scores", path, _COLUMNS)
    outcome = pl.col("outcome").str.to_lowercase().replace_strict(_OUTCOMES, default=None, return_dtype=pl.Boolean)
    has_horizon = table["horizon"].is_not_null()
    table = table.with_columns(outcome, numbers(table["horizon"]).cast(pl.Int64, strict=False))
    has_any_id = table["patient_id"].count() > 0
    problems = {
        "outcome is not 0 or 1": table["outcome"].is_null(),
        "horizon is not a number of days": has_horizon & table["horizon"].is_null(),
        "score is not a number": ~table["score"].is_finite().fill_null(False),
        "patient id is missing, though other rows have one": table["patient_id"].is_null() & has_any_id,
    }
    for problem, is_wrong in problems.items():
        if is_wrong.any():
            raise InputError(f"{path}, row {table['row'].filter(is_wrong)[0]}: the {problem}.")
    if table.is_empty():
        raise InputError(f"{path} has no rows.")
    return table
