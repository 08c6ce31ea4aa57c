"""A progress line for a person who is waiting: on a terminal or in a notebook, and never in a log."""

import multiprocessing
import sys
import threading
import time
from contextlib import suppress
from typing import Any, ClassVar, Self

QUIET_SECONDS = 2.0
_REDRAW_SECONDS = 0.2


def is_watched() -> bool:
    """Whether a person sees what this process shows. Workers share their parent's terminal, and leave it to it."""
    return multiprocessing.parent_process() is None and (_on_terminal() or _in_notebook())


class Progress:
    """Use as a context manager. Nothing shows until the run has taken a while.

    A process has one line. The first run to begin owns it, and runs that begin meanwhile, in any thread, share it.
    """

    _owner: ClassVar["Progress | None"] = None

    def __init__(self, task: str) -> None:
        self.task = task
        self.status = task
        self._started = time.monotonic()
        self._due = self._started + QUIET_SECONDS
        self._line: _TerminalLine | _NotebookLine | None = None
        self._drawing = threading.Lock()

    def __enter__(self) -> Self:
        Progress._owner = Progress._owner or self
        return self

    def __exit__(self, *exception: object) -> None:
        if Progress._owner is self:
            Progress._owner = None
        with self._drawing:
            self._due = float("inf")
            if self._line:
                with suppress(OSError):  # The terminal may have been closed.
                    self._line.close()

    def update(self, detail: str) -> None:
        self.status = f"{self.task}: {detail}"
        owner = Progress._owner
        if owner and time.monotonic() >= owner._due and is_watched():
            owner._draw(self.status if owner is self else f"{owner.status}; {self.status}")

    def _draw(self, status: str) -> None:
        with self._drawing, suppress(OSError):
            now = time.monotonic()
            if now < self._due:  # Another thread has just drawn the line, or closed it.
                return
            self._due = now + _REDRAW_SECONDS
            self._line = self._line or (_NotebookLine() if _in_notebook() else _TerminalLine())
            self._line.show(f"{status} ({now - self._started:.0f} s)")


class _TerminalLine:
    """Drawn by Rich on standard error. Notes appear above it, and standard output is left alone."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.live import Live

        # Soft wrapping keeps each note on one line.
        console = Console(file=sys.stderr, soft_wrap=True)
        self._live = Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._live.start()
        console.show_cursor()  # Or it would stay hidden after Ctrl-Z or a kill.

    def show(self, text: str) -> None:
        from rich.text import Text

        line = Text(text)
        line.truncate(self._live.console.width - 1, overflow="ellipsis")
        self._live.update(line, refresh=True)

    def close(self) -> None:
        self._live.stop()


class _NotebookLine:
    """An output of the cell, replaced in place. Rich would need ipywidgets for this."""

    def __init__(self) -> None:
        self._output = sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, text: str) -> None:
        self._output.update({"text/plain": text}, raw=True)

    def close(self) -> None:
        self.show("")


def _on_terminal() -> bool:
    try:
        return sys.stderr.isatty()
    except (AttributeError, ValueError):  # Standard error is absent or closed, or a logger stands in for it.
        return False


def _in_notebook() -> bool:
    # A notebook has imported IPython already. Its shell has a kernel, which IPython in a terminal lacks.
    ipython: Any = sys.modules.get("IPython")
    return "IPython.display" in sys.modules and hasattr(ipython.get_ipython(), "kernel")
