"""What the sections of a risk report are made of, and what they all need."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from matplotlib.figure import Figure

from stressorkit.compiled import Array
from stressorkit.reports.numbers import MISSING, decimal
from stressorkit.risk.characteristics import Demographics
from stressorkit.risk.cohort import NOUNS
from stressorkit.risk.results import Results
from stressorkit.risk.study import Horizon
from stressorkit.stats.risk_metrics import Metrics, bootstrap_metrics, estimate
from stressorkit.stats.score_groups import Scored

HIDDEN = "hidden"
FEWER_REPLICATES = 200
AUROC = ("auroc", None)
AUPRC = ("auprc", None)
OBSERVED_OVER_EXPECTED = ("observed_over_expected", None)
SLOPE = ("calibration_slope", None)


@dataclass(frozen=True)
class Table:
    """Cells that are already text, for a page or a terminal."""

    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    is_folded: bool = False  # until its title is clicked
    word_columns: int = 1


@dataclass(frozen=True)
class Plot:
    """A figure with its caption."""

    name: str  # of its file
    caption: str
    figure: Figure


@dataclass(frozen=True)
class Passage:
    """A paragraph with a heading in front."""

    heading: str
    text: str


Item = Table | Plot | Passage | str


@dataclass
class Section:
    """A titled part of a page, whose plain strings are paragraphs."""

    title: str
    items: list[Item] = field(default_factory=list)


@dataclass(frozen=True)
class Report:
    """A study's results, and the count under which its sections hide a number."""

    results: Results
    suppress: int = 0

    @cached_property
    def demographics(self) -> Demographics:
        return Demographics(self.results.records, self.results.design.cohort.rows)

    @property
    def noun(self) -> str:
        """For the rows, in the plural."""
        return NOUNS[self.results.study.cohort.unit]

    @property
    def judged_set(self) -> str:
        """What a sentence calls the rows that the models are judged on."""
        return "the test set" if self.results.training else "the validation data"

    @property
    def fewer_replicates(self) -> int:
        """How many bootstraps the subgroups, bands and secondary tables get."""
        return min(self.results.study.report.bootstraps, FEWER_REPLICATES)

    def metrics(self, scored: Scored, cutoffs: Iterable[float] = ()) -> Metrics:
        """Further figures, from fewer replicates than the main ones."""
        seed = self.results.study.training.seed
        return bootstrap_metrics(scored, cutoffs=list(cutoffs), replicates=self.fewer_replicates, seed=seed)

    def is_small(self, *counts: float) -> bool:
        """Whether any of the counts, once rounded, must be hidden."""
        return is_any_small(map(round, counts), self.suppress)

    def gives_away(self, scored: Scored, cutoff: float) -> bool:
        """Whether shares of those flagged at a cutoff would give a small count away."""
        return self.is_small(*flagging_counts(scored, cutoff))

    def hidden_rows(self, counts: Sequence[Sequence[int]]) -> Array:
        """Which rows of a table to hide, so that no small count can be worked out."""
        return hidden_rows(counts, self.suppress)


def is_any_small(counts: Iterable[int], suppress: int) -> bool:
    """Whether any count must be hidden, which zero never is."""
    return any(0 < count < suppress for count in counts)


def hidden_rows(counts: Sequence[Sequence[int]], suppress: int) -> Array:
    """Of rows whose totals are known: those with a small count, and others until subtraction reveals none."""

    table = np.array(counts, ndmin=2)
    hidden = np.array([is_any_small(row, suppress) for row in table], np.bool_)
    for row in sorted(range(len(counts)), key=lambda at: (table[at].min() == 0, table[at].min())):
        if is_any_small(table[hidden].sum(axis=0), suppress):
            hidden[row] = True
    return hidden


def flagging_counts(scored: Scored, cutoff: float) -> list[int]:
    """The quiet and the flagged controls, and then the missed and the caught cases."""
    return np.bincount(2 * scored.outcome + (scored.score >= cutoff), minlength=4).tolist()


def shown(values: Array, places: int = 3) -> str:
    """A metric with its interval."""
    value, low, high = estimate(values)
    if not np.isfinite(value):
        return MISSING
    if np.isnan(low):
        return decimal(value, places)
    upper = "∞" if np.isinf(high) else decimal(high, places)
    return f"{decimal(value, places)} ({decimal(low, places)} to {upper})"


def percent(share: float) -> str:
    """With at least two digits that count."""
    places = 1 if share >= 0.01 or share <= 0 else min(1 - int(np.floor(np.log10(100 * share))), 4)
    return f"{share:.{places}%}"


def within(horizon: Horizon) -> str:
    """A horizon as a title, such as "Within 90 days"."""
    return "Over the whole record" if horizon is None else f"Within {horizon} days"


def file_name(kind: str, horizon: Horizon) -> str:
    """A plot's name without a suffix, such as "roc-90-days"."""
    return kind if horizon is None else f"{kind}-{horizon}-days"
