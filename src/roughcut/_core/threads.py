"""Threads for work that releases the GIL. Results keep the order of their tasks, whatever `n_jobs` is."""

from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Self, TypeVar

from roughcut._core.errors import RoughcutError, check_count

Task = TypeVar("Task")
Result = TypeVar("Result")


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None:
        check_count("n_jobs", n_jobs, -1024, 1024)
    if n_jobs == 0:
        raise RoughcutError("n_jobs must not be 0. Use 1 for one core, or -1 for every core.")


def _usable_cores() -> int:
    """The cores that this process may use, which a container or a scheduler can limit."""
    import joblib

    return int(joblib.cpu_count())


class Threads:
    """A pool of `n_jobs` threads, as scikit-learn counts them: None is one, and -1 is every core."""

    def __init__(self, n_jobs: int | None = None) -> None:
        check_jobs(n_jobs)
        self.asked = n_jobs
        wanted = n_jobs or 1
        self.count = wanted if wanted > 0 else max(1, _usable_cores() + 1 + wanted)
        self._pool = ThreadPoolExecutor(self.count - 1) if self.count > 1 else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def map(self, function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
        if self._pool is None:
            return list(map(function, tasks))
        waiting, results = deque(enumerate(tasks)), dict[int, Result]()

        def work() -> None:
            try:
                while waiting:
                    try:
                        index, task = waiting.popleft()
                    except IndexError:
                        break
                    results[index] = function(task)
            finally:
                waiting.clear()  # After an error or Ctrl-C, the other threads take no more.

        # The caller works too: for tasks of a millisecond, waking a thread for each would cost a tenth of the gain.
        helpers = [self._pool.submit(copy_context().run, work) for _ in range(min(self.count, len(waiting)) - 1)]
        work()
        for helper in helpers:
            helper.result()
        return [results[index] for index in range(len(results))]


ONE_THREAD = Threads()
