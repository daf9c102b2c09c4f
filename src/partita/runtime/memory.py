"""Refuse at once what cannot fit in memory."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from partita.runtime.errors import InputError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")
# By controller, for versions 2 and 1: the file of the limit, and the use that cannot be reclaimed.
_ACCOUNTS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}


def check_fits(what: str, n_bytes: float, remedy: str) -> None:
    """Raise if `what`, of `n_bytes`, needs more memory than is available."""
    if n_bytes < 2**27:
        return
    available = max(0, min(*_bytes_left(), n_bytes))
    if n_bytes > available:
        raise InputError(
            f"{what} needs {math.ceil(n_bytes / 1e8) / 10:,} GB of memory, "
            f"and {available // 1e8 / 10:,} GB is available. {remedy}"
        )


def _bytes_left() -> Iterator[int]:
    """In the machine, under `ulimit`, and under the limits of a container or a batch job."""
    import psutil

    yield psutil.virtual_memory().available
    if not psutil.LINUX:
        return
    process = psutil.Process()
    used = process.memory_info()
    for resource, taken in ((psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data)):
        if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
            yield limit - taken
    with suppress(OSError):
        for controller, group in re.findall(r":(memory|):/(.*)", _OWN_GROUPS.read_text()):
            for folder in (Path(group), *Path(group).parents):
                yield from _left_in(_GROUPS / controller / folder, *_ACCOUNTS[controller])


def _left_in(group: Path, limit: str, use: str) -> Iterator[int]:
    with suppress(OSError, ValueError):  # no such group, or no limit
        uses = dict(map(str.split, (group / "memory.stat").read_text().splitlines()))
        yield int((group / limit).read_text()) - int(uses.get(use, 0))
