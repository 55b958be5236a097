"""What a block of features is, and what several of them share."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from stressorkit.compiled import Array
from stressorkit.risk.records import Events, Records, Rows

# No code, term or category enters a model, and so a report, unless this many training patients have it.
LEAST_PATIENTS = 11
_CLIP = 3.0


class Block(Protocol):
    """A fitted group of features, which a study's models ask for by name."""

    @property
    def names(self) -> list[str]:
        """One for each column, in order."""

    def transform(self, records: Records, rows: Rows) -> Array:
        """A row of features for each prediction time, from nothing later than its day."""


@dataclass(frozen=True)
class Scaled:
    """A block with each column divided by its largest absolute value, or standardised and cut at three deviations."""

    block: Block
    centre: Array
    scale: Array
    is_clipped: bool

    @classmethod
    def fit(cls, block: Block, records: Records, rows: Rows, scaling: str) -> "Scaled":
        """Learn each column's centre and scale from these rows."""
        values = block.transform(records, rows)
        is_standard = scaling == "standard"
        scale = values.std(axis=0) if is_standard else np.maximum(values.max(axis=0), -values.min(axis=0))
        return cls(block, values.mean(axis=0) * is_standard, np.where(scale > 1e-6, scale, np.float32(1)), is_standard)

    @property
    def names(self) -> list[str]:
        return self.block.names

    def transform(self, records: Records, rows: Rows) -> Array:
        values = np.require(self.block.transform(records, rows), np.float32, "W")  # a copy would double the memory
        values -= self.centre
        values /= self.scale
        return np.clip(values, -_CLIP, _CLIP, out=values) if self.is_clipped else values


def patients_per_column(counts: csr_array, patients: Array) -> Array:
    """How many distinct patients have a count in each column, given the patient of each row."""
    rows = np.arange(len(patients))
    owners = csr_array((np.ones(len(rows), np.float32), (np.unique(patients, return_inverse=True)[1], rows)))
    return np.bincount((owners @ counts).indices, minlength=counts.shape[1])


def commonest(counts: csr_array, patients: Array, most: int | None) -> Array:
    """The columns that enough patients have, at most so many of them, in their own order."""
    holders = patients_per_column(counts, patients)
    ranked = np.argsort(-holders, kind="stable")[:most]
    return np.sort(ranked[holders[ranked] >= LEAST_PATIENTS])


def common_codes(events: Events, rows: Rows, days: int, prefixes: tuple[str, ...], most: int | None) -> list[str]:
    """The codes with one of the prefixes that enough patients have in the look-back."""
    names = [code for code in events.codes if code.startswith(prefixes)]
    counts = events.counts(*lookback(events, rows, days), events.columns_of(names), len(names))
    return [names[column] for column in commonest(counts, rows.patient, most)]


def lookback(events: Events, rows: Rows, days: int) -> tuple[Array, Array]:
    """Where each row's events of the last so many days start and stop, its own day included."""
    return events.between(rows.patient, rows.day - days + 1, rows.day)


def common_levels(values: pl.Series, patients: Array) -> list[str]:
    """Those that enough patients have, in order."""
    holders = pl.DataFrame({"level": values, "patient": patients}).drop_nulls().unique().group_by("level").len()
    return holders.filter(pl.col("len") >= LEAST_PATIENTS)["level"].sort().to_list()
