"""Distributes work through joblib, and so through Dask where that is joblib's backend."""

import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from ._runner import TaskRunner

Job = TypeVar("Job")
Result = TypeVar("Result")

# Each batch decodes its clips again, so there are few. Two keep a slow worker from delaying all.
_BATCHES_PER_WORKER = 2


def count_workers(n_jobs: int | None) -> int:
    # Importing joblib is slow, and nothing can have configured it before its import.
    if n_jobs is None and "joblib" not in sys.modules:
        return 1
    import joblib

    return int(joblib.effective_n_jobs(n_jobs))


def split_batches(jobs: Sequence[Job], n_jobs: int | None) -> list[Sequence[Job]]:
    """Keeps adjacent jobs together, since those share most work."""
    count = min(len(jobs), _BATCHES_PER_WORKER * count_workers(n_jobs))
    return [jobs[i * len(jobs) // count : (i + 1) * len(jobs) // count] for i in range(count)]


class _WorkerRunner(TaskRunner):
    """Collects a worker's warnings for the caller."""

    def __init__(self, threads: int) -> None:
        super().__init__(threads)
        self.messages: list[str] = []

    def warn(self, message: str) -> None:
        self.messages.append(message)


def _run_on_worker(call: Callable[[TaskRunner], Result], threads: int) -> tuple[Result, list[str]]:
    runner = _WorkerRunner(threads)
    return call(runner), runner.messages


def run_on_workers(
    stage: str,
    calls: Sequence[Callable[[TaskRunner], Result]],
    n_jobs: int | None,
    runner: TaskRunner,
) -> Iterator[Result]:
    """Yields the calls' results, in order."""
    import joblib

    # A call has no arguments, because joblib would scatter large ones to a single Dask worker, and
    # they would be lost with it. Dask can always repeat a call that carries its own data.
    delayed = [joblib.delayed(partial(_run_on_worker, call, runner.threads))() for call in calls]
    backend, _ = joblib.parallel.get_active_backend()
    return_as = "generator" if backend.supports_return_generator else "list"
    runner.show_progress(stage, 0, len(calls))
    outcomes = joblib.Parallel(n_jobs, batch_size=1, return_as=return_as)(delayed)
    for done, (result, messages) in enumerate(outcomes, 1):
        for message in messages:
            runner.warn(message)
        runner.show_progress(stage, done, len(calls))
        yield result
