"""Independent jobs, such as folds and bags, through joblib: on local cores, or on whichever backend is active."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

from roughcut._core.errors import RoughcutError
from roughcut._core.progress import Progress
from roughcut._core.threads import check_jobs

Result = TypeVar("Result")

_CONNECT_SECONDS = 10


def as_finished(
    jobs: Sequence[Callable[[], Result]], n_jobs: int | None, task: str, prefer: str = "threads"
) -> Iterator[tuple[int, Result]]:
    """Each job's position and result, as soon as it is there."""
    from joblib import Parallel, delayed, effective_n_jobs

    check_jobs(n_jobs)
    # Jobs carry their data inside them. As arguments it would be scattered to Dask's workers, and lost with one.
    numbered = [partial(_run, position, job) for position, job in enumerate(jobs)]
    with Progress(task) as progress:
        progress.update(f"0 of {len(jobs)}")
        if len(jobs) < 2 or effective_n_jobs(n_jobs) == 1:
            results = (job() for job in numbered)
        else:
            results = Parallel(n_jobs, prefer=prefer, return_as="generator_unordered", batch_size=1)(
                delayed(job)() for job in numbered
            )
        for count, result in enumerate(results, 1):
            progress.update(f"{count} of {len(jobs)}")
            yield result


def run_all(jobs: Sequence[Callable[[], Result]], n_jobs: int | None, task: str) -> list[Result]:
    results = dict(as_finished(jobs, n_jobs, task))
    return [results[position] for position in range(len(jobs))]


def _run(position: int, job: Callable[[], Result]) -> tuple[int, Result]:
    from joblib import parallel_config

    with parallel_config(backend="sequential"):
        return position, job()


@contextmanager
def on_scheduler(address: str | None) -> Iterator[None]:
    """Send the jobs of this block to a Dask scheduler, if an address is given."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    try:
        from distributed import Client
    except ImportError:
        raise RoughcutError('A scheduler needs Dask. In a clone of roughcut, run: pip install ".[dask]"') from None
    try:
        client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise RoughcutError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check the address, and that it runs."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
        except TimeoutError:
            raise RoughcutError(
                f"The scheduler at {address} has no workers. Start one with: dask worker {address}"
            ) from None
        with parallel_config(backend="dask", client=client, n_jobs=-1):
            yield
