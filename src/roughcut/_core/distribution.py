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
_JOBS_PER_WORKER_AND_ROUND = 4


def as_finished(
    jobs: Sequence[Callable[[], Result]], n_jobs: int | None, task: str, prefer: str = "threads"
) -> Iterator[tuple[int, Result]]:
    """Each job's position and result, as soon as it is there."""
    check_jobs(n_jobs)
    # Jobs carry their data inside them. As arguments it would be scattered to Dask's workers, and lost with one.
    numbered = [partial(_run, position, job) for position, job in enumerate(jobs)]
    with Progress(task) as progress:
        progress.update(f"0 of {len(jobs)}")
        for count, result in enumerate(_results(numbered, n_jobs, prefer), 1):
            progress.update(f"{count} of {len(jobs)}")
            yield result


def run_all(jobs: Sequence[Callable[[], Result]], n_jobs: int | None, task: str) -> list[Result]:
    results = dict(as_finished(jobs, n_jobs, task))
    return [results[position] for position in range(len(jobs))]


def _results(jobs: Sequence[Callable[[], Result]], n_jobs: int | None, prefer: str) -> Iterator[Result]:
    from joblib import Parallel, delayed, effective_n_jobs
    from joblib.parallel import get_active_backend

    if len(jobs) < 2 or effective_n_jobs(n_jobs) == 1:
        return (job() for job in jobs)
    backend, _ = get_active_backend(prefer=prefer)
    if not getattr(backend, "supports_return_generator", False):
        return _results_in_rounds(jobs, n_jobs)
    return Parallel(n_jobs, prefer=prefer, return_as="generator_unordered", batch_size=1)(
        delayed(job)() for job in jobs
    )


def _results_in_rounds(jobs: Sequence[Callable[[], Result]], n_jobs: int | None) -> Iterator[Result]:
    """For a backend that returns nothing until all is done. Short rounds keep progress and checkpoints going."""
    from joblib import Parallel, delayed, effective_n_jobs, wrap_non_picklable_objects

    # `multiprocessing` sends jobs by plain pickle, which refuses local functions and lambdas.
    calls = [delayed(wrap_non_picklable_objects(job, keep_wrapper=False))() for job in jobs]
    size = _JOBS_PER_WORKER_AND_ROUND * effective_n_jobs(n_jobs)
    with Parallel(n_jobs, batch_size=1) as parallel:
        for start in range(0, len(calls), size):
            yield from parallel(calls[start : start + size])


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
