"""Where cells run: on this computer's processes or threads, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
import psutil

from partita.runtime.errors import InputError

BACKENDS = ("processes", "threads")
_PATIENCE = 10  # seconds


@contextmanager
def workers(n_jobs: int, backend: str, scheduler: str | None) -> Iterator[None]:
    """Have joblib run its jobs on the cluster at `scheduler`, or else on `n_jobs` cores."""
    if scheduler is not None:
        with _cluster(scheduler), joblib.parallel_config("dask", n_jobs=-1):
            yield
    elif backend == "threads":
        with joblib.parallel_config("threading", n_jobs=n_jobs):
            yield
    else:
        with joblib.parallel_config(
            "loky", n_jobs=n_jobs, initializer=_follow, initargs=(os.getpid(),)
        ):
            yield


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def watch() -> None:
        try:
            psutil.Process(parent).wait()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'Running on a scheduler needs Dask. Install it with: pip install "partita[dask]"'
        ) from None
    try:
        client = Client(address, timeout=_PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        yield
