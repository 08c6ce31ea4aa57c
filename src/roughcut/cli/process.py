"""The program as a process among others: signals that stop it, streams that close, and memory that runs out."""

import atexit
import errno
import multiprocessing
import os
import shutil
import signal
import sys
import tempfile
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from typing import TextIO

from roughcut._core.files import remove_drafts

# Sent by `kill`, `timeout` and job schedulers, and when the terminal closes. Windows lacks the second.
_STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# What the loader, Python and Arrow say when there is no room for a library or for a thread's stack.
_NO_ROOM = ("failed to map segment", "cannot allocate memory", "can't start new thread", "failed to launch worker")


def clean_up_when_stopped() -> None:
    """Make a signal to stop remove all drafts and temporary copies, and end the workers, before it takes effect.

    The handler cleans up by itself. An exception raised from it, as for Ctrl-C, can get lost in a finaliser, or leave
    the compiler's lock held so that the process never ends.
    """
    temporary = _own_temporary_folder()

    def on_signal(number: int, frame: object) -> None:
        try:
            for worker in multiprocessing.active_children():
                worker.terminate()
            remove_drafts()
            if temporary:
                shutil.rmtree(temporary, ignore_errors=True)
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)
        finally:
            os._exit(128 + number)  # A container's first process outlives its own signal.

    for number in _STOP_SIGNALS:
        if signal.getsignal(number) == signal.SIG_DFL:  # One that is ignored, as under `nohup`, stays so.
            signal.signal(number, on_signal)


def _own_temporary_folder() -> str | None:
    """Gather the temporary files of this process, whichever library makes them, in one folder that goes at exit."""
    with suppress(OSError):  # Most commands need no such file, and must work where none can be written.
        tempfile.tempdir = folder = tempfile.mkdtemp(prefix="roughcut-")
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        return folder
    return None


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
