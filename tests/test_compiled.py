import numba
import numpy as np

from stressorkit.compiled import jit, on_first_compilation


def test_loops_compile_where_nothing_can_be_cached_and_say_so(monkeypatch):
    """As in a read-only install with a read-only home."""

    def unwritable(self):
        raise OSError("read-only")

    monkeypatch.setattr(numba.core.caching._CacheLocator, "ensure_cache_path", unwritable)
    notices = []
    with on_first_compilation(lambda: notices.append(1)):
        assert jit(lambda values: values.sum())(np.arange(4)) == 6
    assert notices == [1]
