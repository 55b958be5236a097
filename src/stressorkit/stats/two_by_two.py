"""Tests and odds ratios for 2x2 tables: ``[[both, stressor_only], [suicide_only, neither]]``."""

import warnings
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy import stats

from stressorkit.compiled import Array

Figures = dict[str, float | None]
# A log odds ratio with a larger standard error is one that separation has driven towards infinity.
_LARGEST_ERROR = 50.0


def crude(table: Array, min_cell: int) -> Figures:
    figures: Figures = {}
    has_margins = table.sum(axis=0).all() and table.sum(axis=1).all()
    if has_margins:
        figures["fisher_p"] = stats.fisher_exact(table).pvalue
    if has_margins and table.min() >= min_cell:
        figures["chi2"], figures["p"], *_ = stats.chi2_contingency(table, correction=False)
    if table.all():
        figures["odds_ratio"], figures["ci_low"], figures["ci_high"] = odds_ratio(table)
    return figures


def odds_ratio(table: Array) -> tuple[float, float, float]:
    """With its 95% Wald interval."""
    ratio = stats.contingency.odds_ratio(table, kind="sample")
    return ratio.statistic, *ratio.confidence_interval()


def pooled(tables: Sequence[Array], min_cell: int) -> Figures:
    """Cochran-Mantel-Haenszel. A stratum with an empty margin says nothing of the association and drops out."""
    from statsmodels.stats.contingency_tables import StratifiedTable

    figures: Figures = {}
    if informative := [table for table in tables if table.sum(axis=0).all() and table.sum(axis=1).all()]:
        with np.errstate(divide="ignore", invalid="ignore"):
            strata = StratifiedTable(informative)
            if np.sum(tables, axis=0).min() >= min_cell:
                chi2 = strata.test_null_odds(correction=False).statistic
                figures["chi2"], figures["p"] = chi2, stats.chi2.sf(chi2, 1)
            if 0 < strata.oddsratio_pooled < np.inf:
                figures["odds_ratio"] = strata.oddsratio_pooled
                figures["ci_low"], figures["ci_high"] = strata.oddsratio_pooled_confint()
    return figures


def adjusted(units: pl.DataFrame, exposure: str, outcome: str, covariates: Sequence[str]) -> Figures:
    """The exposure's odds ratio and Wald test in a logistic regression. Equal rows are fitted once, with counts."""
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    cases = pl.col(outcome).sum()
    groups = units.group_by(exposure, *covariates).agg(cases.alias("cases"), (pl.len() - cases).alias("others"))
    groups = groups.sort(exposure, *covariates)
    counts, is_exposed = groups.select("cases", "others").to_numpy().astype(float), groups[exposure].to_numpy()
    if not (counts[is_exposed].sum(axis=0).all() and counts[~is_exposed].sum(axis=0).all()):
        return {}
    others = np.column_stack([np.ones(len(groups)), *(_columns_of(groups[name]) for name in covariates)])
    design = np.column_stack([is_exposed, others])
    if np.linalg.matrix_rank(design.T @ design) == np.linalg.matrix_rank(others.T @ others):
        return {}  # the covariates determine the exposure
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        fit = GLM(counts, design, family=Binomial()).fit(wls_method="pinv")
    if not (fit.converged and fit.bse[0] < _LARGEST_ERROR):
        return {}
    low, high = np.exp(fit.conf_int()[0])
    figures = {"odds_ratio": np.exp(fit.params[0]), "ci_low": low, "ci_high": high, "p": fit.pvalues[0]}
    return {f"adjusted_{name}": value for name, value in figures.items()}


def _columns_of(covariate: pl.Series) -> Array:
    if covariate.n_unique() == 1:
        return np.empty((len(covariate), 0))
    if covariate.dtype == pl.String:
        return covariate.to_dummies(drop_first=True).to_numpy()
    values = covariate.to_numpy()
    return ((values - values.mean()) / values.std())[:, None]
