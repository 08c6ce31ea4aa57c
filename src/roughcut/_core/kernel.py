"""The one decorator through which every kernel is compiled.

Kernels are serial and release the GIL, so that callers can run them from threads. Numba's cache does not notice an
edit to a kernel in another file: kernels that call each other stay in one module.

No kernel uses `fastmath`. It lets each processor add in its own order, and the rounding then changes the rules.
"""

import gc
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from roughcut._core.kernel_cache import CheckedCache
from roughcut._core.progress import is_watched

Function = TypeVar("Function", bound=Callable[..., Any])


def _with_room(compile_for: Callable[[Any], Any], signature: Any) -> Any:
    # Compiling makes millions of objects, and looking for garbage among them would take an eighth of its time.
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        return compile_for(signature)
    finally:
        if was_collecting:
            gc.enable()


# CPython keeps its frames in small chunks, and maps and frees one each time that a call crosses into the next. Numba's
# deep calls can do so millions of times, which adds up to half to their time. A huge frame gets a chunk with room.
_with_room.__code__ = _with_room.__code__.replace(co_stacksize=1 << 16)


def _compiler(**options: Any) -> Callable[[Function], Function]:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

    def compile_lazily(function: Function) -> Function:
        compiled = numba.njit(**options)(function)
        if compiled is function:  # NUMBA_DISABLE_JIT is set.
            return function
        compiled.compile = partial(_with_room, compiled.compile)
        with suppress(RuntimeError):  # No cache folder can be written.
            compiled._cache = CheckedCache(function)  # In place of the one that `cache=True` would set.
        return cast(Function, compiled)

    return compile_lazily


# Compiles on the first call, and keeps the result on disk.
kernel = _compiler()
# For kernels that make no array, and return none. They compile faster, as they count no references.
bare_kernel = _compiler(_nrt=False)
# For kernels that only other kernels call. With no way in from Python, they compile faster.
inner_kernel = _compiler(no_cpython_wrapper=True)
inner_bare_kernel = _compiler(no_cpython_wrapper=True, _nrt=False)
# For steps that take records and make no array. Such a step is merged into its caller, and counts no references to the
# records' arrays, which would take several times as long as the work.
inline_kernel = _compiler(no_cpython_wrapper=True, forceinline=True, _nrt=False)


class _CompileNotice(event.Listener):
    """Explains the pause of a first run. Numba sends no event when it loads from its cache."""

    given = False

    def on_start(self, started: Any) -> None:
        module = started.data["dispatcher"].py_func.__module__ or ""
        if not self.given and module.startswith("roughcut.") and is_watched():
            self.given = True
            print("roughcut: compiling for this machine; later runs skip this step.", file=sys.stderr, flush=True)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _CompileNotice())
