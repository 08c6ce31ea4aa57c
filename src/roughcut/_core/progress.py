"""A progress line on standard error, shown only once a run has taken a while."""

import sys
import time
from contextvars import ContextVar
from typing import Self

QUIET_SECONDS = 2.0
_TERMINAL_INTERVAL = 0.2
_LOG_INTERVAL = 10.0

_outermost: ContextVar["Progress | None"] = ContextVar("progress", default=None)


class Progress:
    """Use as a context manager. Runs nested inside it share its line."""

    def __init__(self, task: str) -> None:
        self.task = task
        self.status = task
        self._started = time.monotonic()
        self._due = self._started + QUIET_SECONDS
        self._width = 0
        self._outer = _outermost.get() or self

    def __enter__(self) -> Self:
        self._token = _outermost.set(self._outer)
        return self

    def __exit__(self, *exception: object) -> None:
        _outermost.reset(self._token)
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)

    def update(self, detail: str) -> None:
        self.status = f"{self.task}: {detail}"
        outer = self._outer
        outer._show(self.status if outer is self else f"{outer.status}; {self.status}")

    def _show(self, status: str) -> None:
        now = time.monotonic()
        if now < self._due:
            return
        line = f"{status} ({now - self._started:.0f} s)"
        if sys.stderr.isatty():
            line = line[-79:]
            print("\r" + line.ljust(self._width), end="", file=sys.stderr, flush=True)
            self._width, self._due = max(self._width, len(line)), now + _TERMINAL_INTERVAL
        else:
            print(line, file=sys.stderr, flush=True)
            self._due = now + _LOG_INTERVAL
