"""The cross-tabulation of two partitions, in time and memory linear in the number of items."""

from typing import NamedTuple

import numpy as np

from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, subkernel


class Overlaps(NamedTuple):
    """One partition, ready to be crossed with others, and the non-empty cells of the last cross."""

    members: Ints  # the items, cluster by cluster
    start: Ints  # where each cluster begins in `members`
    tally: Ints  # scratch, zero between calls
    cluster: Ints  # for each cell: its cluster in this partition,
    label: Ints  # its cluster in the other,
    first: Ints  # its first item,
    size: Ints  # and its size


@subkernel
def prepare_overlaps(labels: Ints, n_other: int) -> Overlaps:
    """Sort a partition's items by cluster. The others' labels will be below `n_other`."""
    n_items, n_clusters = len(labels), 0
    for i in range(n_items):
        n_clusters = max(n_clusters, labels[i] + 1)
    space = np.zeros((7, max(n_items, n_clusters, n_other) + 1), np.uint32)
    members, start, tally = space[0], space[1, : n_clusters + 1], space[2]
    for i in range(n_items):
        start[labels[i]] += 1
    for k in range(n_clusters):
        start[k + 1] += start[k]
    for i in range(n_items - 1, -1, -1):
        start[labels[i]] -= 1
        members[start[labels[i]]] = i
    return Overlaps(members, start, tally, space[3], space[4], space[5], space[6])


@inplace
def cross(overlaps: Overlaps, other: Ints) -> int:
    """Fill in the cells shared with the partition `other`, and return their number."""
    members, start, tally, cluster, label, first, count = overlaps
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
