"""How hot loops are compiled, and what all array code shares."""

import functools
import pickle
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numpy.typing import NDArray

Array = NDArray[Any]
_Function = TypeVar("_Function", bound=Callable[..., Any])


@functools.cache
def _shared_sources_stamp() -> int:
    """Numba notices changes to a loop's own file only. This goes in its stored name, for the files that loops share."""
    package = Path(__file__).parent
    shared = [
        package / "keys.py",
        package / "formats/rules.py",
        *package.glob("text/*.py"),
        package / "components/spans.py",
    ]
    return zlib.crc32(b"".join(path.read_bytes() for path in sorted(shared)))


class _Cache(FunctionCache):
    """A cache only saves time, so one that is damaged or cannot be written must not stop the job."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            super().save_overload(*entry)


def clipped_log_odds(probabilities: Array, surest: float) -> Array:
    """Kept finite: no probability is taken to lie nearer to 0 or 1 than ``surest``."""
    clipped = np.clip(probabilities, surest, 1 - surest)
    return np.log(clipped / (1 - clipped))


def jit(function: _Function) -> _Function:
    """Compile on first use, and keep the result on disk for later runs."""
    function.__qualname__ += f"_{_shared_sources_stamp()}"
    compiled = numba.njit(function, error_model="numpy")
    with suppress(RuntimeError):  # a read-only install with a read-only home has nowhere to keep it
        compiled._cache = _Cache(function)  # type: ignore[attr-defined]  # as Numba's own enable_caching does
    return cast(_Function, compiled)


def inline(function: _Function) -> _Function:
    """Mark a helper of compiled loops. Inlining spares the reference counting of its array arguments."""
    return cast(_Function, numba.njit(function, inline="always"))


def on_first_compilation(notify: Callable[[], None]) -> AbstractContextManager[None]:
    """Call ``notify`` once if, within the block, a loop has to be compiled rather than loaded from disk."""

    class Listener(event.Listener):
        has_notified = False

        def on_start(self, _: event.Event) -> None:
            if not self.has_notified:
                self.has_notified = True
                notify()

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def softmax(scores: Array) -> Array:
    """Turn logits into probabilities, along the last axis."""
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=-1, keepdims=True)
