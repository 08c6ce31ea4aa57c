"""The results of jobs in their order, from local threads or from Dask's workers. Their sum is the same."""

import pickle
import sys
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from roughcut._core.errors import RoughcutError
from roughcut._core.threads import Threads

Result = TypeVar("Result")


@dataclass(frozen=True)
class Job:
    """`argument` is sent to where the job runs. `lazy` is a value that Dask computes there, if any."""

    name: str
    argument: Any
    lazy: Any = None


def in_order(function: Callable[[Any, Any], Result], jobs: Sequence[Job], n_jobs: int | None) -> Iterator[Result]:
    """What the function gives for each job's argument and lazy value."""
    if client := _client(is_lazy=any(job.lazy is not None for job in jobs)):
        return _on_workers(function, jobs, client)

    def run(job: Job) -> Result:
        return function(job.argument, None if job.lazy is None else job.lazy.compute(scheduler="synchronous"))

    with Threads(n_jobs) as threads:
        count = min(threads.count, len(jobs))
    return _on_threads(run, jobs, count) if count > 1 else map(run, jobs)


def _client(is_lazy: bool) -> Any:
    """That of joblib's backend, which `on_scheduler` sets. Dask's own collections also go to the default client."""
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client
    from joblib.parallel import get_active_backend

    client = getattr(get_active_backend()[0], "client", None)
    with suppress(ValueError):
        return client or (default_client() if is_lazy else None)
    return None


def _on_threads(run: Callable[[Job], Result], jobs: Sequence[Job], count: int) -> Iterator[Result]:
    """Only a few results wait at any time."""
    pool, waiting = ThreadPoolExecutor(count), deque[Future[Result]]()
    try:
        for job in jobs:
            waiting.append(pool.submit(copy_context().run, run, job))
            if len(waiting) >= 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _on_workers(function: Callable[[Any, Any], Result], jobs: Sequence[Job], client: Any) -> Iterator[Result]:
    """All that a task needs is in the graph, which the scheduler keeps. So it can run again if its worker dies."""
    import cloudpickle
    from dask.base import annotate
    from dask.delayed import delayed
    from distributed import KilledWorker

    run = uuid.uuid4().hex
    shared = delayed(cloudpickle.dumps(function), name=f"function-{run}")
    tasks = []
    for at, job in enumerate(jobs):
        # Left to itself, Dask begins with the last job. All results would then wait on the workers for the first.
        with annotate(priority=len(jobs) - at):
            key = f"part-{run}-{at:07}"
            tasks.append(delayed(_run)(shared, cloudpickle.dumps(job.argument), job.lazy, dask_key_name=key))
    waiting = deque(client.compute(tasks, optimize_graph=False))
    try:
        for job in jobs:
            try:
                result = waiting[0].result()
            except KilledWorker:
                raise RoughcutError(
                    f"Several workers died while they read {job.name}. Give them more memory, or smaller parts."
                ) from None
            waiting.popleft().release()
            yield result
    finally:
        for future in waiting:
            future.release()


def _run(function: bytes, argument: bytes, value: Any) -> Any:
    return pickle.loads(function)(pickle.loads(argument), value)
