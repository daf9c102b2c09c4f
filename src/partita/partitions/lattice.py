"""Partitions of the same items, ordered by refinement, form a lattice."""

from typing import Any

import numpy as np

from partita.partitions.labels import as_partition
from partita.runtime.arrays import Ints


def meet(a: Any, b: Any) -> Ints:
    """The coarsest partition that refines `a` and `b`: items are together if they are in both.

    Examples
    --------
    >>> import partita
    >>> partita.meet([1, 1, 1, 2], ["x", "x", "y", "y"]).tolist()
    [0, 0, 1, 2]
    """
    a, b = _pair(a, b)
    return as_partition(a * (b.max() + 1) + b)


def join(a: Any, b: Any) -> Ints:
    """The finest partition that `a` and `b` refine: clusters that overlap are merged.

    Examples
    --------
    >>> import partita
    >>> partita.join([1, 1, 2, 3], ["x", "y", "y", "z"]).tolist()
    [0, 0, 0, 1]
    """
    from scipy.sparse import coo_array, csgraph

    a, b = _pair(a, b)
    n_clusters = a.max() + b.max() + 2
    overlaps = coo_array((np.ones(len(a), bool), (a, a.max() + 1 + b)), (n_clusters, n_clusters))
    _, component = csgraph.connected_components(overlaps, directed=False)
    return as_partition(component[a])


def refines(a: Any, b: Any) -> bool:
    """Whether each cluster of `a` lies within a cluster of `b`. A partition refines itself.

    Examples
    --------
    >>> import partita
    >>> partita.refines([0, 0, 1, 2], [0, 0, 1, 1])
    True
    """
    return _refines(*_pair(a, b))


def covers(a: Any, b: Any) -> bool:
    """Whether `a` lies just above `b` in the lattice: it is `b` with two clusters merged.

    Examples
    --------
    >>> import partita
    >>> partita.covers([0, 0, 1, 1], [0, 0, 1, 2])
    True
    >>> partita.covers([0, 0, 0, 0], [0, 0, 1, 2])
    False
    """
    a, b = _pair(a, b)
    return bool(a.max() + 1 == b.max()) and _refines(b, a)


def _pair(a: Any, b: Any) -> tuple[Ints, Ints]:
    first = as_partition(a, "a")
    return first, as_partition(b, "b", n_items=len(first))


def _refines(finer: Ints, coarser: Ints) -> bool:
    home = np.empty(finer.max() + 1, coarser.dtype)
    home[finer] = coarser
    return np.array_equal(home[finer], coarser)
