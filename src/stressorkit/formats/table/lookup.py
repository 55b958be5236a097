"""Finding the rows of a large table for one batch of keys after another."""

import numpy as np
import polars as pl


class Lookup:
    """Finds rows by a column of distinct keys. A join, or a cast to an Enum, would hash all of them for each batch."""

    def __init__(self, table: pl.DataFrame, key: str) -> None:
        self._table = table
        self._keys = table[key].rechunk()
        # Two keys share a hash once in many thousands of the largest tables, and then not under the next seed.
        self._seed = int(self._keys.hash().n_unique() < len(self._keys))
        hashes = self._keys.hash(self._seed).to_numpy()
        self._order = np.argsort(hashes)
        self._hashes = hashes[self._order]

    def rows(self, keys: pl.Series) -> pl.Series:
        """Null for a key that is not there."""
        if self._keys.is_empty():
            return pl.repeat(None, len(keys), dtype=pl.UInt32, eager=True).alias(keys.name)
        keys = keys.cast(pl.String)
        hashes = keys.hash(self._seed).to_numpy()
        in_order = np.argsort(hashes)  # which makes the search kind to the cache
        places = np.empty(len(keys), np.int64)
        places[in_order] = np.searchsorted(self._hashes, hashes[in_order])
        rows = pl.Series(keys.name, self._order[places.clip(max=len(self._order) - 1)], pl.UInt32)
        return rows.set(self._keys.gather(rows).ne_missing(keys), None)

    def values(self, column: str, keys: pl.Series) -> pl.Series:
        return self._table[column].gather(self.rows(keys))
