"""The program as a process among others: signals that stop it, streams that close, and memory that runs out."""

import errno
import os
import signal
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import Any, TextIO

# Sent by `kill`, `timeout` and job schedulers, and when the terminal closes. Windows lacks the second.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
_RETRY_SECONDS = 0.05
# What the loader, Python and Arrow say when there is no room for a library or for a thread's stack.
_NO_ROOM = ("failed to map segment", "cannot allocate memory", "can't start new thread", "failed to launch worker")


@contextmanager
def unwinding_on_signals() -> Iterator[None]:
    """Make a signal to stop act like Ctrl-C, so that every `with` block removes its drafts and temporary copies."""
    stop: SystemExit | None = None
    usual_hook = sys.unraisablehook

    def on_signal(number: int, frame: object) -> None:
        nonlocal stop
        if stop is None:  # Signals often come in pairs, and the second must not interrupt the cleaning.
            stop = SystemExit(128 + number)
            raise stop

    def on_dropped_exception(dropped: Any) -> None:
        # Python drops an exception that is raised in a finaliser or in a callback from C, as during compiling.
        nonlocal stop
        if stop is not None and dropped.exc_value is stop:
            threading.Timer(_RETRY_SECONDS, os.kill, [os.getpid(), stop.args[0] - 128]).start()
            stop = None
        else:
            usual_hook(dropped)

    # A signal that is ignored, as under `nohup`, stays so.
    handled = [number for number in _STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
    sys.unraisablehook = on_dropped_exception
    for number in handled:
        signal.signal(number, on_signal)
    try:
        yield
    finally:
        if stop is not None:
            raise stop  # Also if a library turned it into an error of its own.
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        sys.unraisablehook = usual_hook


def open_absent_streams() -> None:
    """A process may be started with its output closed. What it would have written there is dropped."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115


def discard(stream: TextIO) -> None:
    """Drop all further output to a stream that failed, or Python would try it again at exit, and complain."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def is_out_of_memory(error: BaseException | None) -> bool:
    """Whether this error, or one that led to it, comes from a lack of memory."""
    if error is None:
        return False
    return (
        isinstance(error, MemoryError)
        or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
        # The system kills the largest process when memory runs out, which may be one of joblib's workers.
        or (isinstance(error, BrokenExecutor) and "SIGKILL" in str(error))
        or (not isinstance(error, ValueError) and any(words in str(error).lower() for words in _NO_ROOM))
        or is_out_of_memory(error.__context__)
    )
