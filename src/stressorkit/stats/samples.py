"""Drawing a review's sample: half from what the model flagged, and half from the rest."""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from stressorkit.compiled import Array
from stressorkit.keys import mix, salt, string_keys
from stressorkit.sampling import Stratum

_IDS_AT_ONCE = 500_000


def draw(ids: pl.Series, is_flagged: pl.Series, by: Sequence[str], size: int, seed: int) -> dict[str, Stratum]:
    """The drawn ids with their strata, in random order.

    Each id's lot depends only on itself and the seed, so a larger sample holds every smaller one.
    """
    keys = _keys_of(ids)
    flagged = np.flatnonzero(is_flagged.to_numpy())
    unflagged = np.flatnonzero(~is_flagged.to_numpy())
    members = [int(_lots(keys[rows], "design").sum()) for rows in (flagged, unflagged)]
    design = hashlib.sha256(repr((ids.name, list(by), members)).encode()).hexdigest()[:16]
    stratum = Stratum(design, tuple(by), True, len(flagged), len(unflagged))

    from_flagged = min(len(flagged), max((size + 1) // 2, size - len(unflagged)))
    lots = _lots(keys, f"draw {seed}")
    counts = ((flagged, from_flagged), (unflagged, size - from_flagged))
    drawn = np.concatenate([rows[np.argsort(lots[rows])[:count]] for rows, count in counts])
    shuffled = drawn[np.argsort(_lots(keys[drawn], f"order {seed}"))].tolist()
    return {ids[row]: stratum if is_flagged[row] else stratum.other for row in shuffled}


def fractions_of(ids: pl.Series, purpose: str) -> Array:
    """For each id a number between 0 and 1 that looks random, and depends on nothing but the id and the purpose."""
    return _lots(_keys_of(ids), purpose).astype(np.uint64) / 2.0**64


def _keys_of(ids: pl.Series) -> Array:
    return np.concatenate([string_keys(ids[at : at + _IDS_AT_ONCE]) for at in range(0, len(ids), _IDS_AT_ONCE)])


def _lots(keys: Array, purpose: str) -> Array:
    """Numbers that look random, and are unrelated to those for any other purpose."""
    for _ in range(3):
        keys = mix(keys, salt(purpose))
    return keys
