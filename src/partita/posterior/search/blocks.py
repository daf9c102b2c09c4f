"""Blocks of items that the draws tend to keep together, and what each union of them is worth.

A loss sees a cluster only through its size and what it adds to each draw's R. With a bit for each
block, a cluster is one word, and its worth is computed once however often it is tried.
"""

from typing import Any, NamedTuple

import numpy as np

from partita.partitions.overlaps import prepare_overlaps
from partita.posterior.search.candidate import Candidate
from partita.posterior.search.luck import pick
from partita.runtime.arrays import Floats, Ints
from partita.runtime.elementary import rough_log2
from partita.runtime.kernels import inline, inplace, signed, subkernel, summing, unsigned
from partita.runtime.lanes import N_COMPARED, count_bits

MOST_BLOCKS = 63

_MEMO_BITS = 12
_WORTH = np.dtype([("union", np.int64), ("size", np.int32), ("gain", np.float32)])


class Blocks(NamedTuple):
    """A partition, cut finer."""

    of_item: Ints
    seeds: Ints  # an item that stands for each block


class Unions(NamedTuple):
    """How the blocks meet the draws. There is a row for each cluster of each draw."""

    sizes: Ints
    held: Floats  # (block, row): the items that the two share
    slopes: Floats  # (row): its draw's, over the number of items
    loaded: Ints  # a union for each slot,
    counts: Floats  # and (slot, row): the items that it shares with the row
    memo: Any  # a hash table of `_WORTH`
    totals: Any  # the candidate's, to count work in


@subkernel
def find_blocks(c: Candidate, together: float, luck: Ints) -> Blocks:
    """A random item becomes a seed unless it is with an earlier one in `together` of the draws.

    Each item joins the seed, in its own cluster, that it is most often with.
    """
    n_items, cells = len(c.labels), prepare_overlaps(c.labels, signed(0))
    of_item, hold = np.zeros(n_items, np.int64), np.zeros(n_items)
    order, seeds = np.zeros(n_items, np.int64), np.zeros(MOST_BLOCKS, np.int64)
    for i in range(n_items):
        j = pick(luck, i + 1)
        order[i], order[j], hold[i] = order[j], i, -1.0
    n, n_spare = 0, MOST_BLOCKS - c.totals[0].n_clusters
    for seed in order:
        k, is_spare = cells.own[seed], hold[seed] >= 0
        if hold[seed] < together and is_spare <= n_spare:
            for i in cells.members[cells.start[k] : cells.start[k + 1]]:
                share = c.counts.share_together(c.draws, seed, signed(i))
                if share > hold[i]:
                    of_item[i], hold[i] = n, share
            seeds[n], n, n_spare = seed, n + 1, n_spare - is_spare
    c.totals[0].work += 8 * n * n_items // c.totals[0].n_clusters
    return Blocks(of_item, seeds[:n])


@subkernel
def new_unions(c: Candidate, blocks: Blocks, slopes: Floats, n_slots: int) -> Unions:
    """With a slope for each draw. Every slot holds the empty union."""
    first_row = c.draws.first_row
    n_blocks, n_rows = len(blocks.seeds), signed(first_row[-1])
    space = np.zeros((n_blocks + 1 + n_slots, n_rows + -n_rows % N_COMPARED), np.float32)
    held, by_row, sizes = space[:n_blocks], space[n_blocks], np.zeros(n_blocks, np.int64)
    for t in range(len(slopes)):
        for row in range(first_row[t], first_row[t + 1]):
            by_row[row] = slopes[t] / len(blocks.of_item)
    for i, block in enumerate(blocks.of_item):
        sizes[block] += 1
        tally, labels = held[block], c.draws.by_item[i]
        for t in range(len(slopes)):
            tally[unsigned(first_row[t] + labels[t])] += np.float32(1)
    c.totals[0].work += c.draws.by_draw.size // 2
    loaded, memo = np.zeros(n_slots, np.int64), np.zeros(2**_MEMO_BITS, _WORTH)
    return Unions(sizes, held, by_row, loaded, space[n_blocks + 1 :], memo, c.totals)


@inline
def worth(unions: Unions, union: int, slot: int) -> tuple[int, float]:
    """A union's size, and its gain: what it adds to the R of an entropic loss, by the slopes.

    A new union is quickest if `slot` was last used for one like it.
    """
    known = unions.memo[unsigned(union * 0x2545F4914F6CDD1D) >> unsigned(64 - _MEMO_BITS)]
    if union == 0:
        return 0, 0.0
    if known.union != union:
        known.union, known.gain, size = union, _gain(unions, union, slot), 0
        for block in range(len(unions.sizes)):
            size += (union >> block & 1) * unions.sizes[block]
        known.size = size
    return signed(known.size), float(known.gain)


@inplace
def lowest(union: int) -> int:
    """The first block of a union, or 0 if it has none."""
    return count_bits(unsigned(~union & (union - 1))) % 64


@summing
def _gain(unions: Unions, union: int, slot: int) -> np.float32:
    """The slot is brought to within one block of the union, since most such are not taken up."""
    counts, gain = unions.counts[slot], np.float32(0)
    while True:
        loaded = unions.loaded[slot]
        block = lowest(loaded ^ union)
        held, sign = unions.held[block], np.float32((union >> block & 1) - (loaded >> block & 1))
        if count_bits(unsigned(loaded ^ union)) <= 1:
            break
        for row in range(len(counts)):
            counts[row] += sign * held[row]
        unions.loaded[slot] ^= 1 << block
        unions.totals[0].work += len(counts) // 24
    for row in range(len(counts)):
        count = counts[row] + sign * held[row]
        gain += unions.slopes[row] * count * rough_log2(count)
    unions.totals[0].work += len(counts) // 8
    return gain
