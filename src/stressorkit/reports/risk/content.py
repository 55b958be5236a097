"""What the sections of a risk report are made from, and made of."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from stressorkit.compiled import Array
from stressorkit.reports.numbers import interval
from stressorkit.risk.assessment import Tested
from stressorkit.risk.features.block import common_levels
from stressorkit.risk.models.naive_bayes import age_bands
from stressorkit.risk.records import Rows
from stressorkit.risk.split import Split
from stressorkit.risk.training import Trainer
from stressorkit.stats.risk_metrics import Metric, Scored, bootstrap_metrics, estimate

HIDDEN = "hidden"
_FEWER_REPLICATES = 200


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass
class Section:
    title: str
    text: str = ""
    items: list[Table | Figure] = field(default_factory=list)


@dataclass(frozen=True)
class Findings:
    trainer: Trainer
    splits: dict[int | None, Split]
    tested: list[Tested]
    hazards: pl.DataFrame | None  # the simulator's
    cui_names: dict[str, str]
    suppress: int

    def by_horizon(self, *, own_only: bool = False) -> dict[int | None, list[Tested]]:
        groups: dict[int | None, list[Tested]] = {}
        for one in self.tested:
            if one.is_own_horizon or not own_only:
                groups.setdefault(one.horizon, []).append(one)
        return groups

    def leading(self) -> list[Tested]:
        """Per trained horizon, the model with the best AUPRC."""
        groups = self.by_horizon(own_only=True).values()
        return [max(group, key=lambda one: one.metrics["auprc", None][0]) for group in groups]

    def metrics(
        self, scored: Scored, cutoffs: Iterable[float] = (), replicates: int | None = None
    ) -> dict[Metric, Array]:
        """Further figures for the report, by default from fewer replicates than the main ones."""
        study = self.trainer.study
        count = min(study.report.bootstraps, _FEWER_REPLICATES) if replicates is None else replicates
        return bootstrap_metrics(scored, cutoffs=list(cutoffs), replicates=count, seed=study.training.seed)

    def groups(self, rows: Rows) -> dict[str, dict[str, Array]]:
        """Per demographic, the rows at each level. A rare race is not named."""
        records = self.trainer.records
        ages = records.ages(Rows(rows.patient, rows.start, rows.start))
        races = records.column("race", rows)
        races = races.set(~races.is_in(common_levels(races.to_list(), rows.patient)), "other")
        columns = {"Sex": records.column("sex", rows), "Age": age_bands(ages), "Race": races}
        return {
            name: {level: (of == level).to_numpy() for level in sorted(of.unique())} for name, of in columns.items()
        }

    def is_small(self, *counts: float) -> bool:
        return any(0 < round(count) < self.suppress for count in counts)

    def hidden_rows(self, counts: Sequence[Sequence[int]]) -> Array:
        """Of rows whose totals are known: those with a small count, and others until subtraction reveals none."""
        table = np.array(counts).reshape(len(counts), -1)
        hidden = np.array([self.is_small(*row) for row in table], np.bool_)
        for row in sorted(range(len(table)), key=lambda at: (table[at].min() == 0, table[at].min())):
            if hidden.any() and self.is_small(*table[hidden].sum(axis=0)):
                hidden[row] = True
        return hidden

    def named(self, predictor: str) -> str:
        return re.sub(r"cui/(C\d{7})", lambda cui: f"{self.cui_names.get(cui[1], 'concept')} ({cui[1]})", predictor)


def shown(values: Array, places: int = 3) -> str:
    value, low, high = (None if figure != figure else figure for figure in estimate(values))
    return interval(value, low, high, places=places)


def within(horizon: int | None) -> str:
    return "Over the whole record" if horizon is None else f"Within {horizon} days"
