"""Running figures within each patient and topic, in a table that is sorted by those two and then by note.

A window per group takes seconds on a million groups, so each figure runs over the whole column and is then corrected.
"""

import polars as pl

OF_CHART = ("patient", "topic")
OPENS_GROUP = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in OF_CHART)
_HALF_RANGE = 2**30  # of the values


def running_sum(values: pl.Expr) -> pl.Expr:
    """Of whole numbers, so that no rounding carries over from one group to the next."""
    values = values.cast(pl.Int64).fill_null(0)
    total = values.cum_sum()
    return total - pl.when(OPENS_GROUP).then(total - values).forward_fill()


def running_max(values: pl.Expr) -> pl.Expr:
    """Of whole numbers; null until the group has had a value. Each group is lifted above all before it."""
    lift = OPENS_GROUP.cum_sum().cast(pl.Int64) * (2 * _HALF_RANGE)
    highest = (values.cast(pl.Int64).fill_null(-_HALF_RANGE) + lift).cum_max() - lift
    return pl.when(highest > -_HALF_RANGE).then(highest)
