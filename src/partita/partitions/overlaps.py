"""The cross-tabulation of two partitions, in time and memory linear in the number of items."""

from typing import NamedTuple

import numpy as np

from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inline, inplace, signed, subkernel, unsigned
from partita.runtime.lanes import N_COMPARED, N_WORDS, add_shared_bits, where_equal

_MOST_VECTORS = 20  # in a table that is filled from bits more quickly than item by item
_MOST_MASKED = 32  # clusters


class Overlaps(NamedTuple):
    """One partition, ready to be crossed with others, and the non-empty cells of the last cross."""

    members: Ints  # the items, cluster by cluster
    start: Ints  # where each cluster begins in `members`
    own: Ints  # each item's cluster
    masks: Ints  # (window of items, cluster): a bit for each member. Empty where it would not pay.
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
    members, start, own = space[0], space[1, : n_clusters + 1], space[2, :n_items]
    start[:] = space[3] = 0
    for i in range(n_items):
        own[i] = labels[i]
        start[own[i]] += 1
    for k in range(n_clusters):
        start[k + 1] += start[k]
    for i in range(n_items - 1, -1, -1):
        start[own[i]] -= 1
        members[start[own[i]]] = i
    masks = _masks(own, signed(n_clusters))
    return Overlaps(members, start, own, masks, space[3], space[4], space[5], space[6], space[7])


@subkernel
def _masks(own: Ints, n_clusters: int) -> Ints:
    """The last window ends at the last item, and leaves out those of the window before."""
    pays = len(own) >= N_COMPARED and n_clusters <= _MOST_MASKED
    n_windows = -(-len(own) // N_COMPARED) * pays
    masks = np.empty((n_windows, n_clusters + -n_clusters % N_WORDS), np.uint64)
    for window in range(n_windows):
        first = min(window * N_COMPARED, len(own) - N_COMPARED)
        repeats = unsigned(window * N_COMPARED - first)
        for k in range(masks.shape[1]):
            masks[window, k] = where_equal(own, first, k) >> repeats << repeats
    return masks


@inplace
def cross(overlaps: Overlaps, other: Ints) -> int:
    """Fill in the cells shared with the partition `other`, and return their number."""
    _, start, _, _, tally, cluster, label, _, count = overlaps
    n_labels, width = _tabulate(overlaps, other)
    if not width:
        return cross_members(overlaps, other)
    n_cells = unsigned(0)
    for row in range(n_labels):
        for k in range(len(start) - 1):
            cell = unsigned(row * width + k)
            size, tally[cell] = unsigned(tally[cell]), 0
            cluster[n_cells], label[n_cells], count[n_cells] = k, row, size
            n_cells += unsigned(size > 0)
    return signed(n_cells)


@inplace
def sums_with(overlaps: Overlaps, other: Ints, f: Floats) -> tuple[float, float]:
    """`cross_sums` with the partition `other`, without listing the cells if that is quicker."""
    n_labels, width = _tabulate(overlaps, other)
    if not width:
        return cross_sums(overlaps, cross_members(overlaps, other), f)
    tally, theirs, joint = overlaps.tally, 0.0, 0.0
    for row in range(n_labels):
        size, within = unsigned(0), 0.0
        for cell in range(unsigned(row * width), unsigned(row * width + len(overlaps.start) - 1)):
            size, within = size + tally[cell], within + f[tally[cell]]
            tally[cell] = 0
        theirs, joint = theirs + f[size], joint + within
    return theirs, joint


@inline
def _tabulate(overlaps: Overlaps, other: Ints) -> tuple[int, int]:
    """Count into `tally`, with a row for each of the other's labels, and return the table's shape.

    It has no columns where most of it would be empty.
    """
    own, masks, tally = overlaps.own, overlaps.masks, overlaps.tally
    highest = other[0]
    for i in range(len(own)):
        highest = max(highest, other[i])
    n_labels, width = signed(highest) + 1, masks.shape[1]
    if len(masks) and n_labels * width <= _MOST_VECTORS * N_WORDS:
        for window in range(len(masks)):
            first = min(window * N_COMPARED, len(own) - N_COMPARED)
            for k in range(0, width, N_WORDS):
                for row in range(n_labels):
                    bits = where_equal(other, first, row)
                    add_shared_bits(tally, row * width + k, masks, window * width + k, bits)
        return n_labels, width
    width = len(overlaps.start) - 1
    if n_labels * width > len(own):
        return n_labels, 0
    for i in range(len(own)):
        tally[unsigned(other[i]) * unsigned(width) + own[i]] += 1
    return n_labels, width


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
