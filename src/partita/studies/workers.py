"""Where cells run: on this computer's processes or threads, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import joblib
import psutil

from partita.studies.cluster import connect

BACKENDS = ("processes", "threads")


@contextmanager
def workers(n_jobs: int, backend: str, scheduler: str | None) -> Iterator[None]:
    """Have joblib run its jobs on the cluster at `scheduler`, or else on `n_jobs` cores."""
    if scheduler is not None:
        with connect(scheduler) as cluster, joblib.parallel_config(cluster, n_jobs=-1):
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
