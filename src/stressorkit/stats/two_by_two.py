"""Tests and odds ratios for 2x2 tables: ``[[both, stressor_only], [suicide_only, neither]]``.

Each function gives only the figures that its tables can bear, by the names of the result's columns.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import stats

from stressorkit.compiled import Array
from stressorkit.stats.intervals import Z_95
from stressorkit.stats.logistic_regression import fit_logistic

Figures = dict[str, float | None]
# A log odds ratio with a larger standard error is one that separation has driven towards infinity.
_LARGEST_ERROR = 50.0


def crude(table: Array, min_cell: int) -> Figures:
    """Fisher's test, Pearson's chi-square if no cell is under ``min_cell``, and the odds ratio if none is empty."""
    figures: Figures = {}
    if _has_margins(table):
        figures["fisher_p"] = stats.fisher_exact(table).pvalue
        if table.min() >= min_cell:
            test = stats.chi2_contingency(table, correction=False)
            figures |= {"chi2": test.statistic, "p": test.pvalue}
    if table.all():
        figures["odds_ratio"], figures["ci_low"], figures["ci_high"] = odds_ratio(table)
    return figures


def odds_ratio(table: Array) -> tuple[float, float, float]:
    """With its 95% Wald interval."""
    ratio = stats.contingency.odds_ratio(table, kind="sample")
    return ratio.statistic, *ratio.confidence_interval()


def pooled(tables: Sequence[Array], min_cell: int) -> Figures:
    """The Cochran-Mantel-Haenszel test and odds ratio, with the interval of Robins, Breslow and Greenland.

    A stratum with an empty margin says nothing of the association, and drops out.
    """
    strata = np.array([table for table in tables if _has_margins(table)], float).reshape(-1, 4)
    if not len(strata):
        return {}
    both, stressor_only, suicide_only, neither = strata.T
    size = strata.sum(axis=1)
    figures: Figures = {}
    if np.sum(tables, axis=0).min() >= min_cell:
        exposed = both + stressor_only
        cases = both + suicide_only
        expected = exposed * cases / size
        variance = expected * (size - exposed) * (size - cases) / (size * (size - 1))
        chi2 = (both - expected).sum() ** 2 / variance.sum()
        figures |= {"chi2": chi2, "p": stats.chi2.sf(chi2, 1)}

    concordant = both * neither / size
    discordant = stressor_only * suicide_only / size
    if concordant.any() and discordant.any():
        concordant_share = (both + neither) / size
        of_units = concordant_share / concordant.sum() + (1 - concordant_share) / discordant.sum()
        of_products = concordant / concordant.sum() + discordant / discordant.sum()
        error = np.sqrt(of_units @ of_products / 2)
        figures |= _ratio_with_interval(np.log(concordant.sum() / discordant.sum()), error)
    return figures


def adjusted(units: pl.DataFrame, exposure: str, outcome: str, covariates: Sequence[str]) -> Figures:
    """The exposure's odds ratio and Wald test in a logistic regression. Equal rows are fitted once, with counts."""
    groups = units.group_by(exposure, *covariates).agg(cases=pl.col(outcome).sum(), size=pl.len())
    groups = groups.sort(exposure, *covariates)
    cases = groups["cases"].to_numpy().astype(float)
    sizes = groups["size"].to_numpy().astype(float)
    is_exposed = groups[exposure].to_numpy()
    if not all(0 < cases[side].sum() < sizes[side].sum() for side in (is_exposed, ~is_exposed)):
        return {}
    others = np.column_stack([np.ones(len(groups)), *(_columns_of(groups[name]) for name in covariates)])
    design = np.column_stack([is_exposed, others])
    if np.linalg.matrix_rank(design.T @ design) == np.linalg.matrix_rank(others.T @ others):
        return {}  # the covariates determine the exposure
    fit = fit_logistic(design, cases, sizes)
    if fit is None or not fit.errors[0] < _LARGEST_ERROR:
        return {}
    figures = _ratio_with_interval(fit.coefficients[0], fit.errors[0])
    figures["p"] = 2 * stats.norm.sf(abs(fit.coefficients[0] / fit.errors[0]))
    return {f"adjusted_{name}": value for name, value in figures.items()}


def _has_margins(table: Array) -> bool:
    return bool(table.sum(axis=0).all() and table.sum(axis=1).all())


def _ratio_with_interval(log_ratio: float, error: float) -> Figures:
    return {
        "odds_ratio": np.exp(log_ratio),
        "ci_low": np.exp(log_ratio - Z_95 * error),
        "ci_high": np.exp(log_ratio + Z_95 * error),
    }


def _columns_of(covariate: pl.Series) -> Array:
    """A column for each category but the first, or one of standardized numbers."""
    if covariate.n_unique() == 1:
        return np.empty((len(covariate), 0))
    if covariate.dtype == pl.String:
        return covariate.to_dummies(drop_first=True).to_numpy()
    values = covariate.to_numpy()
    return ((values - values.mean()) / values.std())[:, None]
