"""A pass frees and takes the same few megabytes for each batch. They should not go back to the system in between.

The GNU C library gives back whatever is freed beyond a threshold, and the system then clears each page again on its
next use. That can double the time of a pass. With any other C library, nothing here has an effect.
"""

import ctypes
import os
import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np

# The names and numbers that `man mallopt` gives, and the threshold for mapping that a process starts with.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _USUAL_MAPPING = -1, -3, 1 << 17
# Just under the largest block that the library would keep by itself. It keeps twice as much in all.
_KEPT_BLOCK = 31 << 20


class _FixedThresholds:
    """Dask starts each worker with a low threshold. It is lifted for as long as any thread is reading a part."""

    def __init__(self, trimming: int) -> None:
        self._given, self._lock, self._n_readers = (trimming, _USUAL_MAPPING), threading.Lock(), 0

    @contextmanager
    def lifted(self) -> Iterator[None]:
        self._count_readers(1)
        try:
            yield
        finally:
            self._count_readers(-1)

    def _count_readers(self, change: int) -> None:
        with self._lock:
            self._n_readers += change
            trimming, mapping = (2 * _KEPT_BLOCK, _KEPT_BLOCK) if self._n_readers else self._given
            set_option = ctypes.CDLL(None).mallopt
            set_option(_M_TRIM_THRESHOLD, trimming)
            set_option(_M_MMAP_THRESHOLD, mapping)


@cache
def _fixed_thresholds() -> _FixedThresholds | None:
    trimming = os.environ.get("MALLOC_TRIM_THRESHOLD_", "")
    is_low = trimming.isdecimal() and int(trimming) < _KEPT_BLOCK
    if not is_low or "MALLOC_MMAP_THRESHOLD_" in os.environ or platform.libc_ver()[0] != "glibc":
        return None
    return _FixedThresholds(int(trimming))


@contextmanager
def keeping_freed_memory() -> Iterator[None]:
    if fixed := _fixed_thresholds():
        with fixed.lifted():
            yield
    else:
        # Thresholds that are not fixed follow the largest block that was freed. One that is never touched is free.
        np.empty(_KEPT_BLOCK, dtype=np.uint8)
        yield
