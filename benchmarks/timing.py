"""What the benchmarks share."""

import statistics
import time


def timed(work):
    """The median seconds of `work()` over up to 99 calls or a second, and its first result.

    One more call comes first, so that compiled code is loaded.
    """
    result, seconds = work(), []
    while sum(seconds) < 1 and len(seconds) < 99:
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds), result
