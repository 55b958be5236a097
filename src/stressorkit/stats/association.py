"""Which stressor types go with suicidal thought and behaviour."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import false_discovery_control

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.formats.table.columns import covariate
from stressorkit.stats import two_by_two
from stressorkit.stats.characteristics import characteristics
from stressorkit.stats.design import Design
from stressorkit.stats.splines import degrees_of_freedom, log_spline
from stressorkit.stats.units import OUTCOME, Units, exposure, precipitant, typed

CELLS = ("both", "stressor_only", "suicide_only", "neither")
_FIGURES = (
    "chi2", "p", "q", "odds_ratio", "ci_low", "ci_high", "fisher_p",
    "adjusted_odds_ratio", "adjusted_ci_low", "adjusted_ci_high", "adjusted_p", "adjusted_q",
)  # fmt: skip
_PRECIPITANTS = {"precipitant": pl.Int64, "precipitant_share": pl.Float64}
_SCHEMA = {
    **dict.fromkeys(("stratum", "type"), pl.String),
    **dict.fromkeys(CELLS, pl.Int64),
    **dict.fromkeys(_FIGURES, pl.Float64),
    **_PRECIPITANTS,
}
ALL_STRATA = "(all strata)"
NO_STRATUM = "(missing)"
SMALL_STRATA = "(small strata)"


@dataclass(frozen=True)
class Association:
    """``table`` has a row per type; with ``by``, per stratum and type, after the summary over all strata."""

    table: pl.DataFrame
    design: Design
    unit: str
    numeric_covariates: list[str]
    left_out: dict[str, int]
    incomplete: int  # units that the adjusted model leaves out for a missing covariate
    characteristics: pl.DataFrame  # Table 1: the units by outcome
    outcome_column: str | None  # where the outcome is the site's own
    spline_degrees: int

    def blocks(self) -> list[tuple[str | None, pl.DataFrame]]:
        """Each stratum's rows, by strength of evidence."""
        ranked = self.table.sort("adjusted_p", "p", "fisher_p", nulls_last=True, maintain_order=True)
        if self.design.by is None:
            return [(None, ranked)]
        return [(name, ranked.filter(stratum=name)) for name in self.table["stratum"].unique(maintain_order=True)]


def analyse(units: Units, design: Design) -> Association:
    """Test each type in all units and, with ``design.by``, in each stratum."""
    table = units.table
    cases = table[OUTCOME].sum()
    if cases in (0, len(table)):
        who = f"{'All' if cases else 'None'} of the {len(table):,} {units.unit}s"
        outcome = " or ".join(design.outcome) + (" after the window" if design.window else "")
        raise InputError(
            f"{who} have the outcome, {outcome}, so there is nothing to compare. Use more notes, or another --outcome."
        )
    adjusting = [name for name in design.adjust if name != design.by]
    table = table.with_columns(typed(table[covariate(name)], name) for name in adjusting)
    covariates = list(map(covariate, adjusting))
    if design.by is None:
        rows = _rows(None, [table], units, covariates, design)
    else:
        by = covariate(design.by)
        table = _with_strata(table, design.by, design.suppress)
        strata = table.sort(by).partition_by(by, as_dict=True)
        rows = _rows(ALL_STRATA, list(strata.values()), units, [*covariates, by], design)
        for (name,), stratum in strata.items():
            rows += _rows(str(name), [stratum], units, covariates, design)
    result = pl.DataFrame(rows, _SCHEMA).fill_nan(None)
    if design.suppress:
        result = _suppressed(result, design.suppress)
    return Association(
        table=result if design.by else result.drop("stratum"),
        design=design,
        unit=units.unit,
        numeric_covariates=[name for name in adjusting if table[covariate(name)].dtype != pl.String],
        left_out=units.left_out,
        incomplete=len(table) - len(_complete(table, covariates)),
        characteristics=characteristics(table, units, design),
        outcome_column=units.outcome_column,
        spline_degrees=_degrees(_complete(table, covariates), units),
    )


def _with_strata(table: pl.DataFrame, name: str, suppress: int | None) -> pl.DataFrame:
    """With the column as categories. A small stratum's very name can tell who is in it, so those are merged."""
    column = covariate(name)
    table = table.with_columns(typed(table[column], name, as_levels=True).fill_null(NO_STRATUM))
    is_small = pl.len().over(column) < (suppress or 0)
    return table.with_columns(pl.when(is_small).then(pl.lit(SMALL_STRATA)).otherwise(column).alias(column))


def _complete(table: pl.DataFrame, covariates: list[str]) -> pl.DataFrame:
    return table.drop_nulls([OUTCOME, *covariates])


def _degrees(table: pl.DataFrame, units: Units) -> int:
    cases = int(table[OUTCOME].sum())
    return degrees_of_freedom(min(cases, len(table) - cases), len(units.amounts))


def _rows(
    name: str | None, strata: list[pl.DataFrame], units: Units, covariates: list[str], design: Design
) -> list[dict[str, Any]]:
    """A row for each type, of one stratum or of several that are pooled."""
    whole = pl.concat(strata)
    complete = _complete(whole, covariates)
    degrees = _degrees(complete, units)
    splines = []
    if len(complete):
        for amount in units.amounts:
            splines += log_spline(complete[amount], degrees)
    complete = complete.with_columns(splines)
    terms = [*(column.name for column in splines), *covariates]

    rows = []
    for kind in units.types:
        tables = [_count(stratum, kind) for stratum in strata]
        row = {"stratum": name, "type": kind, **dict(zip(CELLS, np.sum(tables, axis=0).ravel().tolist(), strict=True))}
        if name == ALL_STRATA:
            row |= two_by_two.pooled(tables, design.min_cell)
        else:
            row |= two_by_two.crude(tables[0], design.min_cell)
        has_count_to_hide = any(0 < count < (design.suppress or 0) for count in _count(complete, kind).flat)
        if not has_count_to_hide:
            row |= two_by_two.adjusted(complete, exposure(kind), OUTCOME, terms)
        if precipitant(kind) in whole.columns and (exposed := int(whole[exposure(kind)].sum())):
            named = int(whole[precipitant(kind)].sum())
            row |= {"precipitant": named, "precipitant_share": named / exposed}
        rows.append(row)
    _add_q_values(rows, "p", "q")
    _add_q_values(rows, "adjusted_p", "adjusted_q")
    return rows


def _add_q_values(rows: list[dict[str, Any]], p_column: str, q_column: str) -> None:
    """Benjamini and Hochberg's, over the rows that were tested."""
    tested = [row for row in rows if p_column in row]
    for row, q_value in zip(tested, false_discovery_control([row[p_column] for row in tested]), strict=True):
        row[q_column] = q_value


def _count(units: pl.DataFrame, kind: str) -> Array:
    """The 2x2 table, in the order of ``CELLS``."""
    cells = 2 * ~units[exposure(kind)].to_numpy() + ~units[OUTCOME].to_numpy()
    return np.bincount(cells, minlength=4).reshape(2, 2)


def _suppressed(table: pl.DataFrame, least: int) -> pl.DataFrame:
    """Blank each row with a small count, since its margins and any one figure would give the count away.

    The summary over strata goes with it, as subtraction would restore the row, and so does a q that its p set.
    """

    def hides(counts: list[pl.Expr]) -> pl.Expr:
        is_small = pl.any_horizontal(count.is_between(1, least - 1) for count in counts).fill_null(False)
        return is_small | (pl.col("stratum").eq_missing(ALL_STRATA) & is_small.any().over("type"))

    named = pl.col("precipitant")
    not_named = [pl.col("both") - named, pl.col("both") + pl.col("stressor_only") - named]
    marked = table.with_columns(hidden=hides(list(map(pl.col, CELLS))), hides_named=hides([named, *not_named]))
    is_shown = ~pl.col("hidden")
    return marked.with_columns(
        *(pl.when(is_shown.all().over("stratum", q)).then(q).alias(q) for q in ("q", "adjusted_q")),
        pl.when(~pl.col("hides_named")).then(pl.col(*_PRECIPITANTS)),
    ).select("stratum", "type", pl.when(is_shown).then(pl.col(*CELLS, *_FIGURES, *_PRECIPITANTS)))
