"""Threads for work that releases the GIL. Results keep the order of their tasks, whatever `n_jobs` is."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Self, TypeVar

from roughcut._core.errors import RoughcutError, check_count

Task = TypeVar("Task")
Result = TypeVar("Result")


class Threads:
    """A pool of `n_jobs` threads, as scikit-learn counts them: None is one, and -1 is every core."""

    def __init__(self, n_jobs: int | None = None) -> None:
        if n_jobs is not None:
            check_count("n_jobs", n_jobs, -1024, 1024)
        if n_jobs == 0:
            raise RoughcutError("n_jobs must not be 0. Use 1 for one thread, or -1 for every core.")
        asked = n_jobs or 1
        self.count = asked if asked > 0 else max(1, (os.cpu_count() or 1) + 1 + asked)
        self._pool = ThreadPoolExecutor(self.count) if self.count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        return list(self._pool.map(function, tasks) if self._pool else map(function, tasks))


ONE_THREAD = Threads()
