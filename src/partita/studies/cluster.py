"""A Dask cluster as a joblib back end."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from joblib.parallel import AutoBatchingMixin, ParallelBackendBase

from partita.runtime.errors import InputError

_PATIENCE = 10  # seconds


class Cluster(AutoBatchingMixin, ParallelBackendBase):
    """joblib's own Dask back end waits for ever if a worker dies or cannot load a task."""

    supports_retrieve_callback = True

    def __init__(self, client: Any) -> None:
        super().__init__()
        self._client = client
        self._n_jobs = max(2, sum(client.nthreads().values()))  # given 1, joblib runs jobs here

    def effective_n_jobs(self, n_jobs: int) -> int:
        return self._n_jobs

    def submit(self, func: Callable[[], Any], callback: Any = None) -> Any:
        future = self._client.submit(func, pure=False)
        future.add_done_callback(callback)
        return future

    def retrieve_result_callback(self, future: Any) -> Any:
        return future.result()


@contextmanager
def connect(address: str) -> Iterator[Cluster]:
    """The cluster whose scheduler is at `address`, once a worker has answered."""
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"The scheduler must be an address, as tcp://HOST:8786, not {address!r}.")
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'Running on a scheduler needs Dask. Install it with: pip install "partita[dask]"'
        ) from None
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r} ({error}). Start one with `dask scheduler`, "
            "and give the address that it prints."
        ) from None
    with client:
        probe = client.submit(int, pure=False)  # an adaptive cluster starts workers for a task
        try:
            client.wait_for_workers(1, _PATIENCE)
        except TimeoutError:
            raise InputError(
                f"The Dask scheduler at {address!r} has no workers. Start some with `dask worker`."
            ) from None
        finally:
            probe.release()
        yield Cluster(client)
