"""Settings for the tests and the examples in docstrings."""

import os
import tempfile

import hypothesis

# A fresh cache, as Numba's can go stale while kernels are being edited. Workers and subprocesses inherit it.
if "ROUGHCUT_TEST_CACHE" not in os.environ:
    _cache = tempfile.TemporaryDirectory(prefix="roughcut-tests-")
    os.environ["ROUGHCUT_TEST_CACHE"] = os.environ["NUMBA_CACHE_DIR"] = os.environ["XDG_CACHE_HOME"] = _cache.name
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MPLBACKEND": "agg", "COLUMNS": "120"}

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("ROUGHCUT_TEST_EXAMPLES", "60")),
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")
