"""A paper's Table 1: the units with the outcome beside those without it."""

from collections.abc import Iterator

import polars as pl

from stressorkit.formats.table.columns import covariate
from stressorkit.stats.design import NOTE, Design
from stressorkit.stats.units import NOTES, OUTCOME, TEXT, Units

HIDDEN = "hidden"
_COLUMNS = ("characteristic", "with_outcome", "without_outcome", "all")
_AMOUNTS = {
    NOTES: "Notes",
    TEXT: "Characters of other text",
    f"later {NOTES}": "Notes after the window",
    f"later {TEXT}": "Characters of other text after the window",
}
_Row = tuple[str, ...]


def characteristics(table: pl.DataFrame, units: Units, design: Design) -> pl.DataFrame:
    """Medians with quartiles, and counts with percentages, as text. ``table`` has its covariates typed."""
    groups = [table.filter(OUTCOME), table.filter(~pl.col(OUTCOME)), table]
    least = design.suppress or 0
    rows = [(f"{units.unit.title()}s", *(f"{len(group):,}" for group in groups))]
    for name in units.amounts:
        if not (name == NOTES and units.unit == NOTE):
            rows += _of_numbers(_AMOUNTS[name], [group[name] for group in groups], least)
    for name in design.columns():
        columns = [group[covariate(name)] for group in groups]
        rows += (_of_categories if columns[0].dtype == pl.String else _of_numbers)(name, columns, least)
    if min(map(len, groups)) < least:
        rows = [(rows[0][0], *[HIDDEN] * len(groups))]
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def share(count: int, total: int) -> str:
    """A count with its percentage."""
    return f"{count:,} ({count / total:.1%})"


def _of_numbers(name: str, columns: list[pl.Series], least: int) -> Iterator[_Row]:
    def quartiles(values: pl.Series) -> str:
        if values.count() < max(least, 1):
            return HIDDEN if least else ""
        low, median, high = (f"{round(values.quantile(q, 'linear') or 0, 2):,.10g}" for q in (0.25, 0.5, 0.75))
        return f"{median} ({low} to {high})"

    yield f"{name}, median (quartiles)", *map(quartiles, columns)
    if columns[-1].has_nulls():
        yield _counts(f"{name}: missing", [(column.null_count(), len(column)) for column in columns], least)


def _of_categories(name: str, columns: list[pl.Series], least: int) -> Iterator[_Row]:
    columns = [column.fill_null("missing") for column in columns]
    rows = [
        _counts(f"{name}: {level}", [(int((column == level).sum()), len(column)) for column in columns], least)
        for level in columns[-1].unique().sort()
    ]
    # The other levels would give one hidden level away, and its name could tell who is in it.
    yield from [(name, *[HIDDEN] * len(columns))] if any(HIDDEN in row[1:] for row in rows) else rows


def _counts(name: str, pairs: list[tuple[int, int]], least: int) -> _Row:
    is_small = any(0 < number < least for count, total in pairs for number in (count, total - count))
    return name, *(HIDDEN if is_small else share(count, total) for count, total in pairs)
