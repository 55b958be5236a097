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


def double(values):
    return 2 * values


def test_a_cache_that_is_damaged_or_full_stops_nothing(monkeypatch, tmp_path):
    def compiled_anew():
        double.__qualname__ = "double"
        return jit(double)(3)

    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    assert compiled_anew() == 6
    (index,) = tmp_path.rglob("*.nbi")
    index.write_bytes(b"")
    assert compiled_anew() == 6
    assert index.stat().st_size

    def full(*arguments):
        raise OSError("No space left on device")

    index.unlink()
    monkeypatch.setattr(numba.core.caching.IndexDataCacheFile, "save", full)
    assert compiled_anew() == 6
