"""Which stressor types go with suicidal thought and behaviour."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy.stats import false_discovery_control

from stressorkit.compiled import Array
from stressorkit.errors import InputError
from stressorkit.stats import two_by_two
from stressorkit.stats.units import OUTCOME, Design, Units, covariate, exposure, typed

CELLS = ("both", "stressor_only", "suicide_only", "neither")
_FIGURES = (
    "chi2", "p", "q", "odds_ratio", "ci_low", "ci_high", "fisher_p",
    "adjusted_odds_ratio", "adjusted_ci_low", "adjusted_ci_high",
)  # fmt: skip
_SCHEMA = (
    {"stratum": pl.String, "type": pl.String} | dict.fromkeys(CELLS, pl.Int64) | dict.fromkeys(_FIGURES, pl.Float64)
)
ALL_STRATA, NO_STRATUM = "(all strata)", "(missing)"


@dataclass(frozen=True)
class Association:
    """``table`` has a row per type; with ``by``, per stratum and type, after the summary over all strata."""

    table: pl.DataFrame
    design: Design
    unit: str
    numeric_covariates: list[str]
    left_out: dict[str, int]
    incomplete: int  # units that the adjusted model leaves out for a missing covariate

    def blocks(self) -> list[tuple[str | None, pl.DataFrame]]:
        """Each stratum's rows, by strength of evidence."""
        ranked = self.table.sort("p", "fisher_p", nulls_last=True, maintain_order=True)
        if self.design.by is None:
            return [(None, ranked)]
        return [(name, ranked.filter(stratum=name)) for name in self.table["stratum"].unique(maintain_order=True)]


def analyse(units: Units, design: Design) -> Association:
    table, cases = units.table, units.table[OUTCOME].sum()
    if cases in (0, len(table)):
        who = f"{'All' if cases else 'None'} of the {len(table):,} {units.unit}s"
        outcome = " or ".join(design.outcome) + (" after the window" if design.window else "")
        raise InputError(
            f"{who} have a positive mention of {outcome}, so there is nothing to compare. "
            "Use more notes, or another --outcome."
        )
    adjusting = [name for name in design.adjust if name != design.by]
    table = table.with_columns(typed(table[covariate(name)], name) for name in adjusting)
    covariates = [*units.amounts, *map(covariate, adjusting)]
    if design.by is None:
        rows = _rows(None, [table], units.types, covariates, design)
    else:
        by = covariate(design.by)
        table = table.with_columns(typed(table[by], design.by, as_levels=True).fill_null(NO_STRATUM))
        strata = table.sort(by).partition_by(by, as_dict=True)
        rows = _rows(ALL_STRATA, list(strata.values()), units.types, [*covariates, by], design)
        for (name,), stratum in strata.items():
            rows += _rows(str(name), [stratum], units.types, covariates, design)
    result = pl.DataFrame(rows, _SCHEMA).fill_nan(None)
    if design.suppress:
        result = _suppressed(result, design.suppress)
    return Association(
        table=result if design.by else result.drop("stratum"),
        design=design,
        unit=units.unit,
        numeric_covariates=[name for name in adjusting if table[covariate(name)].dtype != pl.String],
        left_out=units.left_out,
        incomplete=len(table) - len(table.drop_nulls(covariates)),
    )


def _rows(
    name: str | None, strata: list[pl.DataFrame], types: list[str], covariates: list[str], design: Design
) -> list[dict[str, Any]]:
    complete, rows = pl.concat(strata).drop_nulls(covariates), []
    for kind in types:
        tables = [_count(stratum, kind) for stratum in strata]
        row = {"stratum": name, "type": kind, **dict(zip(CELLS, np.sum(tables, axis=0).ravel().tolist(), strict=True))}
        row |= (
            two_by_two.pooled(tables, design.min_cell)
            if name == ALL_STRATA
            else two_by_two.crude(tables[0], design.min_cell)
        )
        is_few = any(0 < count < (design.suppress or 0) for count in _count(complete, kind).flat)
        rows.append(row if is_few else row | two_by_two.adjusted(complete, exposure(kind), OUTCOME, covariates))
    tested = [row for row in rows if "p" in row]
    for row, q in zip(tested, false_discovery_control([row["p"] for row in tested]), strict=True):
        row["q"] = q
    return rows


def _count(units: pl.DataFrame, kind: str) -> Array:
    cells = 2 * ~units[exposure(kind)].to_numpy() + ~units[OUTCOME].to_numpy()
    return np.bincount(cells, minlength=4).reshape(2, 2)


def _suppressed(table: pl.DataFrame, least: int) -> pl.DataFrame:
    """Blank each row with a small count, since its margins and any one figure would give the count away.

    The summary over strata goes with it, as subtraction would restore the row, and so does a q that its p set.
    """
    is_small = pl.any_horizontal(pl.col(CELLS).is_between(1, least - 1))
    hidden = is_small | (pl.col("stratum").eq_missing(ALL_STRATA) & is_small.any().over("type"))
    return (
        table.with_columns(hidden=hidden)
        .with_columns(q=pl.when(~pl.col("hidden").any().over("stratum", "q")).then("q"))
        .select("stratum", "type", pl.when(~pl.col("hidden")).then(pl.col(*CELLS, *_FIGURES)))
    )
