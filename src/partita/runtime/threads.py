"""Run jobs on threads, so that Ctrl-C never waits for compiled code."""

import contextvars
import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
from math import inf
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from partita.runtime.errors import InputError

Job = TypeVar("Job")
Result = TypeVar("Result")

_WHOLE = int | np.integer
_BLOCK = 2**18  # cells: enough work to be worth a thread
_BRIEF = 16 * _BLOCK  # and so little that Ctrl-C can wait for it

_abandoned: contextvars.ContextVar[threading.Event | None] = contextvars.ContextVar(
    "abandoned", default=None
)


def n_threads(n_jobs: int | None) -> int:
    """The threads that `n_jobs` asks for: -1 is every core, -2 all but one, None is 1."""
    if n_jobs is None:
        return 1
    if isinstance(n_jobs, bool) or not isinstance(n_jobs, _WHOLE) or n_jobs == 0:
        raise InputError(f"n_jobs must be a number of threads, or -1 for all, not {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, _n_cores() + 1 + int(n_jobs))


def run_jobs(
    work: Callable[[Job], Result], jobs: Iterable[Job], n_jobs: int | None = -1, cells: float = inf
) -> list[Result]:
    """`[work(job) for job in jobs]`, on threads. Jobs started by a job run in its own thread.

    The caller only waits, so Ctrl-C reaches it at once. Jobs then end at their next `checkpoint`.
    If all the jobs together touch few `cells`, the caller runs some or all of them itself.
    """
    jobs = list(jobs)
    size = min(n_threads(n_jobs), len(jobs))
    if cells <= (2 * _BLOCK if size > 1 else _BRIEF):
        return list(map(work, jobs))
    queue = list(enumerate(jobs))[::-1]
    results: dict[int, Result] = {}
    errors: dict[int, BaseException] = {}
    abandoned = _abandoned.get()
    lock = threading.Lock()

    def serve(event: threading.Event) -> None:
        _abandoned.set(event)
        while True:
            with lock:
                if errors or not queue:
                    return
                index, job = queue.pop()
            try:
                checkpoint()
                results[index] = work(job)
            except BaseException as error:
                errors[index] = error

    if abandoned is not None:
        serve(abandoned)
    else:
        _serve_on_threads(serve, size, brief=cells <= _BRIEF)
    if errors:
        raise errors[min(errors)]
    return [results[index] for index in range(len(results))]


def run_on_rows(
    work: Callable[[slice], Result], matrix: NDArray[Any], n_jobs: int | None = -1, cost: float = 1
) -> list[Result]:
    """Run `work` on blocks of a matrix's rows. The blocks do not depend on `n_jobs`.

    `cost` is that of one cell, in about nanoseconds.
    """
    n_rows, n_columns = matrix.shape
    if n_threads(n_jobs) and cost * matrix.size <= _BLOCK:
        return [work(slice(0, n_rows))]
    size = max(int(_BLOCK / (cost * n_columns)), min(32, n_rows // 8))
    return run_jobs(work, blocks(n_rows, size), n_jobs, cost * matrix.size)


def checkpoint() -> None:
    """End this job if nobody waits for it any more. Long jobs call it between kernels."""
    abandoned = _abandoned.get()
    if abandoned is not None and abandoned.is_set():
        raise CancelledError


def blocks(length: int, size: int) -> list[slice]:
    """Cut `range(length)` into slices of `size`, to be run as jobs."""
    size = max(1, size)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def _serve_on_threads(serve: Callable[[threading.Event], None], size: int, brief: bool) -> None:
    abandoned = threading.Event()
    threads = [
        threading.Thread(
            target=contextvars.copy_context().run, args=(serve, abandoned), daemon=True
        )
        for _ in range(size - brief)
    ]
    try:
        for thread in threads:
            thread.start()
        if brief:
            contextvars.copy_context().run(serve, abandoned)
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)  # Windows delivers Ctrl-C only between waits
    finally:
        abandoned.set()


@functools.cache
def _n_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
