"""Freed memory is kept during a pass, also under the low threshold with which Dask starts its workers."""

import os
import platform
import subprocess
import sys

import pytest

PAGES_CLEARED = """
import resource, numpy as np
from roughcut.formats.parts.allocator import keeping_freed_memory
def cleared():
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    for _ in range(50):
        np.ones(1 << 17)
    return resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before
with keeping_freed_memory():
    print(cleared())
print(cleared())
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="Only the GNU C library has these thresholds.")
def test_a_workers_threshold_is_lifted_and_then_put_back():
    environment = os.environ | {"MALLOC_TRIM_THRESHOLD_": "65536"}
    printed = subprocess.check_output([sys.executable, "-c", PAGES_CLEARED], env=environment)
    during, after = map(int, printed.split())
    assert after > 10 * during
