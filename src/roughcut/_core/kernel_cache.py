"""Numba's cache of compiled code, made to survive damage.

Numba trusts its files. One that a full disk or a power cut left empty fails every later run, and garbled machine code
is run as it stands. Here each file ends in a checksum. A file that fails it counts as absent, so its kernel is
compiled again and the file replaced. Numba has no public hook for this, hence the overridden private methods.
"""

import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class CheckedCache(FunctionCache):
    """The cache of one kernel. Raises RuntimeError if no cache folder can be written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # Under a name of their own, as Numba's plain cache could not read these files.
        name = f"{self._impl.filename_base}.checked"
        self._cache_file = _CheckedFiles(self.cache_path, name, self._impl.locator.get_source_stamp())

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # On a full disk the run goes on, and the next one compiles again.
            super().save_overload(signature, compiled)


class _CheckedFiles(IndexDataCacheFile):
    """A kernel's index, and a numbered data file for each key: the argument types and the processor."""

    def save(self, key: Any, code: Any) -> None:
        super().save(key, (key, code))

    def load(self, key: Any) -> Any:
        # A new index reuses the numbers, so for a moment it can point at the code of another key.
        saved_key, code = super().load(key) or (None, None)
        return code if saved_key == key else None

    def _load_index(self) -> Any:
        return super()._load_index() if _is_intact(self._index_path) else {}

    def _load_data(self, name: str) -> Any:
        return super()._load_data(name) if _is_intact(self._data_path(name)) else None

    @contextmanager
    def _open_for_write(self, path: str) -> Iterator[io.BytesIO]:
        draft = io.BytesIO()
        yield draft
        content = draft.getvalue()
        with super()._open_for_write(path) as file:
            # The content is a pickle, whose reader ignores what follows it.
            file.write(content + hashlib.sha256(content).digest())


def _is_intact(path: str) -> bool:
    try:
        whole = Path(path).read_bytes()
    except OSError:
        return False
    return hashlib.sha256(whole[:-_CHECKSUM_BYTES]).digest() == whole[-_CHECKSUM_BYTES:]
