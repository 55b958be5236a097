"""Finding the rows of a large table for one batch of keys after another."""

import polars as pl


class Lookup:
    """Finds rows by a column of distinct keys. A join would hash all of them again for each batch."""

    def __init__(self, table: pl.DataFrame, key: str) -> None:
        self._table = table
        self._keys = pl.Enum(table[key])

    def rows(self, keys: pl.Series) -> pl.Series:
        """Null for a key that is not there."""
        return keys.cast(self._keys, strict=False).to_physical().cast(pl.UInt32)

    def values(self, column: str, keys: pl.Series) -> pl.Series:
        return self._table[column].gather(self.rows(keys))
