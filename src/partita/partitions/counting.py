"""Count and list the partitions of a set."""

import math
from collections.abc import Iterator
from itertools import accumulate

import numpy as np

from partita.runtime.arrays import Ints
from partita.runtime.errors import check_count

_BATCH = 1024  # partitions built at a time


def stirling(n: int, k: int) -> int:
    """The number of partitions of `n` items into exactly `k` clusters, as an exact integer.

    This is the Stirling number of the second kind,
    S(n, k) = sum over j of (-1)^(k - j) C(k, j) j^n / k!.

    Examples
    --------
    >>> import partita
    >>> partita.stirling(4, 2)
    7
    """
    n, k = check_count("n", n, minimum=0), check_count("k", k, minimum=0)
    if k > n:
        return 0
    surjections = sum((-1) ** (k - j) * math.comb(k, j) * j**n for j in range(k + 1))
    return surjections // math.factorial(k)


def bell(n: int) -> int:
    """The number of partitions of `n` items, as an exact integer: the sum of S(n, k) over k.

    Examples
    --------
    >>> import partita
    >>> partita.bell(20)
    51724158235372
    """
    row = [1]  # of Bell's triangle
    for _ in range(check_count("n", n, minimum=0)):
        row = list(accumulate(row, initial=row[-1]))
    return row[0]


def all_partitions(n: int) -> Iterator[Ints]:
    """Each of the `bell(n)` partitions of `n` items, lazily, from one cluster to singletons.

    Labels run from 0, largest cluster first, ties by first item.

    Examples
    --------
    >>> import partita
    >>> [labels.tolist() for labels in partita.all_partitions(3)]
    [[0, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 1, 2]]
    """
    return (labels for batch in partition_batches(check_count("n", n)) for labels in batch)


def partition_batches(n: int) -> Iterator[Ints]:
    """`all_partitions(n)` as a series of (partition, item) arrays."""
    pending: list[Ints] = [np.zeros((1, 1), np.int64)]
    while pending:
        prefixes = pending.pop()
        if prefixes.shape[1] == n:
            yield _largest_first(prefixes)
        else:
            longer = _with_next_item(prefixes)
            pending += np.array_split(longer, math.ceil(len(longer) / _BATCH))[::-1]


def _with_next_item(prefixes: Ints) -> Ints:
    """Each prefix with one more item, put in each of its clusters and then in a new one."""
    n_clusters = prefixes.max(axis=1, keepdims=True) + 1
    parent, label = np.nonzero(np.arange(n_clusters.max() + 1) <= n_clusters)
    return np.column_stack([prefixes[parent], label])


def _largest_first(labels: Ints) -> Ints:
    """Renumber by size rows whose clusters are numbered in order of first item."""
    n_rows, width = len(labels), labels.max() + 1
    cells = labels + width * np.arange(n_rows)[:, None]
    sizes = np.bincount(cells.ravel(), minlength=n_rows * width).reshape(n_rows, width)
    rank = np.argsort(-sizes, axis=1, kind="stable").argsort(axis=1)
    return rank.ravel()[cells]
