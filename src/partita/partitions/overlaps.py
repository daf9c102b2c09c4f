"""The cross-tabulation of two partitions, in time and memory linear in the number of items."""

from typing import NamedTuple

import numpy as np

from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, signed, subkernel, unsigned

_COPIES = 4


class Overlaps(NamedTuple):
    """One partition, ready to be crossed with others, and the non-empty cells of the last cross."""

    members: Ints  # the items, cluster by cluster
    start: Ints  # where each cluster begins in `members`
    column: Ints  # each item's in a dense table, where a cluster has `n_copies`
    n_copies: int  # so that neighbours seldom wait to add to the same count
    tally: Ints  # scratch, zero between calls
    cluster: Ints  # for each cell: its cluster in this partition,
    label: Ints  # its cluster in the other,
    first: Ints  # its first item (from `cross_members` only),
    size: Ints  # and its size


@subkernel
def prepare_overlaps(labels: Ints, n_other: int) -> Overlaps:
    """Sort a partition's items by cluster. The others' labels will be below `n_other`."""
    n_items, n_clusters = len(labels), 0
    for i in range(n_items):
        n_clusters = max(n_clusters, labels[i] + 1)
    space = np.empty((8, max(n_items, n_clusters, n_other, 256) + 1), np.uint32)
    members, start, column = space[0], space[1, : n_clusters + 1], space[2, :n_items]
    start[:] = space[3] = 0
    n_copies = _COPIES if n_items > 256 * n_clusters else 1
    for i in range(n_items):
        start[labels[i]] += 1
        column[i] = labels[i] * n_copies + (i & (n_copies - 1))
    for k in range(n_clusters):
        start[k + 1] += start[k]
    for i in range(n_items - 1, -1, -1):
        start[labels[i]] -= 1
        members[start[labels[i]]] = i
    return Overlaps(
        members, start, column, n_copies, space[3], space[4], space[5], space[6], space[7]
    )


@inplace
def cross(overlaps: Overlaps, other: Ints) -> int:
    """Fill in the cells shared with the partition `other`, and return their number."""
    _, start, column, n_copies, tally, cluster, label, _, count = overlaps
    highest = other[0]
    for i in range(len(column)):
        highest = max(highest, other[i])
    n_labels, width = signed(highest) + 1, (len(start) - 1) * n_copies
    if n_labels * width > len(column):
        return cross_members(overlaps, other)
    for i in range(len(column)):
        tally[unsigned(other[i]) * unsigned(width) + column[i]] += 1
    for joined in range(n_labels * (len(start) - 1) if n_copies > 1 else 0):
        size = unsigned(0)
        for copy in range(_COPIES * joined, _COPIES * joined + _COPIES):
            size, tally[copy] = size + tally[copy], 0
        tally[joined] = size
    n_cells = cell = unsigned(0)
    for row in range(n_labels):
        for k in range(len(start) - 1):
            size, tally[cell] = unsigned(tally[cell]), 0
            cluster[n_cells], label[n_cells], count[n_cells] = k, row, size
            n_cells += unsigned(size > 0)
            cell += unsigned(1)
    return signed(n_cells)


@inplace
def cross_members(overlaps: Overlaps, other: Ints) -> int:
    """As `cross`, cluster by cluster, so that empty cells cost nothing."""
    members, start, _, _, tally, cluster, label, first, count = overlaps
    n_cells = 0
    for k in range(len(start) - 1):
        opened = n_cells
        for position in range(start[k], start[k + 1]):
            i = members[np.uint32(position)]
            if tally[other[i]] == 0:
                first[n_cells] = i
                n_cells += 1
            tally[other[i]] += 1
        for cell in range(opened, n_cells):
            cluster[cell] = k
            label[cell] = other[first[cell]]
            count[cell] = tally[label[cell]]
            tally[label[cell]] = 0
    return n_cells


@inplace
def own_sum(overlaps: Overlaps, f: Floats) -> float:
    """The sum of f(size) over this partition's clusters."""
    total = 0.0
    for k in range(len(overlaps.start) - 1):
        total += f[overlaps.start[k + 1] - overlaps.start[k]]
    return total


@inplace
def cross_sums(overlaps: Overlaps, n_cells: int, f: Floats) -> tuple[float, float]:
    """The sums of f(size) over the other partition's clusters, and over the cells."""
    size, label, count = overlaps.tally, overlaps.label, overlaps.size
    other = joint = 0.0
    for cell in range(n_cells):
        size[label[cell]] += count[cell]
        joint += f[count[cell]]
    for cell in range(n_cells):
        other += f[size[label[cell]]]
        size[label[cell]] = 0
    return other, joint
