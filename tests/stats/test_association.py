"""Each statistic against its textbook formula, scikit-learn or statsmodels."""

import math
import warnings

import numpy as np
import patsy
import polars as pl
import pytest
import statsmodels.api as sm
from sklearn.linear_model import LogisticRegression
from statsmodels.stats.contingency_tables import StratifiedTable

from stressorkit.formats.patients import covariate
from stressorkit.schema import bundled_schema
from stressorkit.stats import two_by_two
from stressorkit.stats.association import ALL_STRATA, CELLS, analyse
from stressorkit.stats.design import Design
from stressorkit.stats.logistic_regression import fit_logistic
from stressorkit.stats.units import OUTCOME, Units, exposure

STRESSOR_TYPES = bundled_schema().types_of("stressor")
Z = 1.959963984540054


def random_units(seed, size=150):
    rng = np.random.default_rng(seed)
    outcome = rng.random(size) < 0.4
    rates = dict(zip(STRESSOR_TYPES, np.linspace(0, 1, 14) ** 2 * 0.5, strict=True))
    flags = {exposure(name): rng.random(size) < rate * (1 + outcome * rng.random() / 2) for name, rate in rates.items()}
    columns = {
        OUTCOME: outcome,
        "text": rng.lognormal(8, 1, size),
        covariate("site"): rng.choice(["a", "b", "c"], size),
    }
    return Units("patient", STRESSOR_TYPES, pl.DataFrame(flags | columns), ["text"])


def fisher(a, b, c, d):
    ways = [math.comb(a + b, k) * math.comb(c + d, a + c - k) for k in range(a + c + 1)]
    return sum(way for way in ways if way <= ways[a]) / sum(ways)


@pytest.mark.parametrize("seed", range(8))
def test_crude_statistics(seed):
    units = random_units(seed)
    rows = analyse(units, Design()).table.to_dicts()
    tested = sorted(row["p"] for row in rows if row["p"] is not None)
    assert 0 < len(tested) < 14
    for row in rows:
        a, b, c, d = cells = [row[cell] for cell in CELLS]
        flag = exposure(row["type"])
        assert (a, a + b) == (len(units.table.filter(flag, OUTCOME)), units.table[flag].sum())
        expected = dict.fromkeys(("chi2", "p", "q", "odds_ratio", "ci_low", "ci_high", "fisher_p"))
        if a + b:
            expected["fisher_p"] = fisher(*cells)
        if min(cells) >= 8:
            chi2 = sum(cells) * (a * d - b * c) ** 2 / ((a + b) * (c + d) * (a + c) * (b + d))
            q = min(p * len(tested) / rank for rank, p in enumerate(tested, 1) if p >= row["p"])
            expected |= {"chi2": chi2, "p": math.erfc(math.sqrt(chi2 / 2)), "q": q}
        if min(cells):
            ratio, spread = a * d / (b * c), math.exp(Z * math.sqrt(sum(1 / cell for cell in cells)))
            expected |= {"odds_ratio": ratio, "ci_low": ratio / spread, "ci_high": ratio * spread}
        assert {name: row[name] for name in expected} == pytest.approx(expected)
        assert (row["adjusted_odds_ratio"] is None) == (min(cells) == 0)


@pytest.mark.parametrize("seed", range(3))
def test_adjusted_odds_ratio(seed):
    units = random_units(seed)
    table, site = units.table, units.table[covariate("site")]
    result = analyse(units, Design(adjust=["site"]))
    row = result.table.row(-1, named=True)
    amount = np.log1p(table["text"].to_numpy())
    knots = np.quantile(amount, np.linspace(0, 1, result.spline_degrees + 1))
    spline = patsy.cr(amount, knots=knots[1:-1], lower_bound=knots[0], upper_bound=knots[-1])  # spans the intercept
    design = np.column_stack([table[exposure("Other")], site == "b", site == "c", spline])
    fit = LogisticRegression(C=np.inf, fit_intercept=False, solver="newton-cholesky", tol=1e-10).fit(
        design, table[OUTCOME]
    )
    risk = fit.predict_proba(design)[:, 1]
    error = np.sqrt(np.linalg.inv(design.T * risk * (1 - risk) @ design)[0, 0])
    ours = [row[f"adjusted_{name}"] for name in ("ci_low", "odds_ratio", "ci_high")]
    assert ours == pytest.approx(np.exp(fit.coef_[0, 0] + np.array([-Z, 0, Z]) * error), rel=1e-4)
    assert row["adjusted_p"] == pytest.approx(math.erfc(abs(fit.coef_[0, 0]) / error / 2**0.5), rel=1e-3)


def test_separation_gives_no_adjusted_ratio():
    units = random_units(0)
    units.table = units.table.with_columns(text=pl.col("text") * (1 + 1e9 * pl.col(OUTCOME)))
    assert analyse(units, Design()).table["adjusted_odds_ratio"].is_null().all()


@pytest.mark.parametrize("seed", range(3))
def test_mantel_haenszel(seed):
    rows = analyse(random_units(seed), Design(by="site", min_cell=0)).table.filter(type="Other")
    a, b, c, d = rows.filter(pl.col("stratum") != ALL_STRATA).select(CELLS).to_numpy().T
    n = a + b + c + d
    chi2 = (a - (a + b) * (a + c) / n).sum() ** 2 / ((a + b) * (c + d) * (a + c) * (b + d) / n**2 / (n - 1)).sum()
    r, s, p, q = a * d / n, b * c / n, (a + d) / n, (b + c) / n
    variance = (p * r).sum() / r.sum() ** 2 + (p * s + q * r).sum() / r.sum() / s.sum() + (q * s).sum() / s.sum() ** 2
    ratio = r.sum() / s.sum()
    summary = rows.filter(stratum=ALL_STRATA).select("chi2", "odds_ratio", "ci_high").row(0)
    assert summary == pytest.approx((chi2, ratio, ratio * np.exp(Z * np.sqrt(variance / 2))))


@pytest.mark.parametrize("by", [None, "site"])
def test_suppression_leaves_no_way_back_to_a_small_count(by):
    units = random_units(0, 600)
    full, shown = (analyse(units, Design(by=by, suppress=least)).table for least in (None, 11))
    is_small = full.select(pl.any_horizontal(pl.col(CELLS).is_between(1, 10))).to_series()
    assert is_small.any()
    assert shown["both"].is_not_null().any()
    hidden = shown.filter(
        is_small | (full["type"].is_in(full.filter(is_small)["type"].to_list()) & (full[:, 0] == ALL_STRATA))
    )
    assert all(column.is_null().all() for column in hidden.select(pl.selectors.numeric()))


@pytest.mark.parametrize("seed", range(10))
def test_pooled_tables_equal_statsmodels(seed):
    tables = np.random.default_rng(seed).integers(0, 12, (5, 2, 2)) + np.eye(2, dtype=int)
    strata = StratifiedTable([table.astype(float) for table in tables])
    test = strata.test_null_odds(correction=False)
    expected = [test.statistic, test.pvalue, strata.oddsratio_pooled, *strata.oddsratio_pooled_confint()]
    figures = two_by_two.pooled(list(tables), min_cell=1)
    assert [figures[name] for name in ("chi2", "p", "odds_ratio", "ci_low", "ci_high")] == pytest.approx(expected)


@pytest.mark.parametrize("awkwardness", ["none", "a repeated column", "a level without cases", "a huge outlier"])
@pytest.mark.parametrize("seed", range(3))
def test_logistic_regression_equals_statsmodels(seed, awkwardness):
    rng = np.random.default_rng(seed)
    design = np.column_stack([rng.random(80) < 0.3, np.ones(80), rng.normal(size=(80, 2))])
    sizes = rng.integers(1, 9, 80).astype(float)
    cases = rng.binomial(sizes.astype(int), 1 / (1 + np.exp(-design @ [1, -1, 0.5, 0]))).astype(float)
    if awkwardness == "a repeated column":
        design = np.column_stack([design, design[:, 2]])
    elif awkwardness == "a level without cases":
        design = np.column_stack([design, np.arange(80) < 5])
        cases[:5] = 0
    elif awkwardness == "a huge outlier":
        design[0, 2] = 300
    with warnings.catch_warnings(action="ignore"):
        expected = sm.GLM(np.column_stack([cases, sizes - cases]), design, sm.families.Binomial()).fit(
            wls_method="pinv"
        )
    fit = fit_logistic(design, cases, sizes)
    assert (fit.coefficients[0], fit.errors[0]) == pytest.approx((expected.params[0], expected.bse[0]), rel=1e-4)
