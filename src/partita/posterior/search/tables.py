"""How many items each cluster of each draw (a row) shares with each cluster of a candidate.

`DenseCounts` is the faster while draws have up to a few dozen clusters. `SparseCounts` stores only
the non-zero counts, so its cost does not grow with their number. They have the same methods.
"""

from typing import Any, NamedTuple

import numpy as np

from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods, unsigned
from partita.runtime.lanes import N_LANES, add_lanes, spill_lanes, zero_lanes

_BLOCK = unsigned(N_LANES)
_RUN = 256  # draws summed in float32 before the sum is carried over to float64


class Evidence(NamedTuple):
    """The draws, as both tables read them."""

    by_item: Ints  # labels as (item, draw)
    first_row: Ints  # where each draw's rows begin
    f: Floats  # the loss's term for a cluster of each size
    step: Floats  # what f gains as a cluster of each size takes an item, beyond f[1]
    slope: Floats  # how fast the expected loss falls with each draw's sum over intersections


class Pulls(NamedTuple):
    """The slope-weighted gain in the sums over intersections from joining each cluster."""

    value: Floats  # zero between uses
    near: Ints  # the clusters whose value may not be zero


@compiled_methods
class DenseCounts(NamedTuple):
    """Every count, and beside it the gain of adding an item: scoring an item sums rows of gains.

    Both are (block of `N_LANES` clusters, row, cluster in the block).
    """

    counts: Ints
    gains: Floats

    def forget(self, width: int) -> None:
        """Set every count to zero. Those of clusters from `width` on are so already."""
        for block in range(-(-width // N_LANES)):
            for row in range(self.counts.shape[1]):
                for k in range(N_LANES):
                    self.counts[block, row, k] = self.gains[block, row, k] = 0

    def change(self, draws: Evidence, t: int, row: int, k: int, by: int) -> int:
        """Change one count, and return its new value."""
        cell = (unsigned(k) // _BLOCK, row, unsigned(k) % _BLOCK)
        count = self.counts[cell] = unsigned(self.counts[cell] + by)
        self.gains[cell] = draws.slope[t] * draws.step[count]
        return count

    def reweigh(self, draws: Evidence, width: int) -> None:
        """Take note of new slopes."""
        for block in range(-(-width // N_LANES)):
            for t in range(len(draws.slope)):
                for row in range(unsigned(draws.first_row[t]), unsigned(draws.first_row[t + 1])):
                    for k in range(N_LANES):
                        gain = draws.slope[t] * draws.step[self.counts[block, row, k]]
                        self.gains[block, row, k] = gain

    def pull_item(
        self, draws: Evidence, i: int, own: int, totals: Any, sizes: Ints, pulls: Pulls
    ) -> int:
        """The pull of each cluster on item i, taken out of its own. Returns how many are near.

        Blocks of clusters too small to offer half of what its own does are passed over.
        """
        labels, first_row, home = draws.by_item[i], draws.first_row, own - own % N_LANES
        counts, gains = self.counts[own // N_LANES], self.gains[own // N_LANES]
        stay = 0.0
        for begin in range(0, len(labels), _RUN):
            sums = zero_lanes()
            for t in range(unsigned(begin), unsigned(min(begin + _RUN, len(labels)))):
                row = first_row[t] + labels[t]
                sums = add_lanes(sums, gains, row)
                stay += draws.slope[t] * draws.step[unsigned(counts[row, unsigned(own - home)] - 1)]
            spill_lanes(sums, pulls.value, home)
        pulls.value[own] = stay
        negligible = max(stay - totals.own_slope * draws.step[sizes[own] - 1], 0.0) / 2
        n_near = 0
        for first in range(0, totals.width, N_LANES):
            if first != home:
                largest, gains = 0, self.gains[first // N_LANES]
                for k in range(unsigned(first), unsigned(first + N_LANES)):
                    largest = max(largest, sizes[k])
                if totals.greatest_net_pull * draws.step[largest] <= negligible:
                    continue
                for begin in range(0, len(labels), _RUN):
                    sums = zero_lanes()
                    for t in range(unsigned(begin), unsigned(min(begin + _RUN, len(labels)))):
                        sums = add_lanes(sums, gains, first_row[t] + labels[t])
                    spill_lanes(sums, pulls.value, first)
            for k in range(first, min(first + N_LANES, totals.width)):
                pulls.near[unsigned(n_near)] = k
                n_near += 1
            totals.work += len(labels)
        return n_near

    def pull_cluster(self, draws: Evidence, items: Ints, own: int, width: int, pulls: Pulls) -> int:
        """The pull of each other cluster on the whole of cluster `own`, which holds `items`."""
        f, counts, column = draws.f, self.counts[own // N_LANES], unsigned(own % N_LANES)
        for t in range(len(draws.slope)):
            for row in range(unsigned(draws.first_row[t]), unsigned(draws.first_row[t + 1])):
                ours = counts[row, column]
                for k in range(unsigned(width if ours else 0)):
                    theirs = self.counts[k // _BLOCK, row, k % _BLOCK] * unsigned(k != own)
                    pulls.value[k] += draws.slope[t] * (f[ours + theirs] - f[ours] - f[theirs])
        for k in range(width):
            pulls.near[k] = k
        return width


@compiled_methods
class SparseCounts(NamedTuple):
    """The non-zero counts of each row, as a linked list. Entry 0 ends a list."""

    heads: Ints
    entries: Ints  # (entry, [cluster, count, next entry])
    spare: Ints  # the list of entries given back, and the first entry never used
    seen: Ints  # scratch: a flag for each of one draw's rows

    def forget(self, width: int) -> None:
        """Set every count to zero."""
        for row in range(len(self.heads)):
            self.heads[row] = 0
        self.spare[0], self.spare[1] = 0, 1

    def change(self, draws: Evidence, t: int, row: int, k: int, by: int) -> int:
        """Change one count, and return its new value."""
        entries = self.entries
        before, entry = unsigned(0), self.heads[row]
        while entry and entries[entry, 0] != k:
            before, entry = entry, entries[entry, 2]
        if not entry:
            entry = self.spare[0]
            if entry:
                self.spare[0] = entries[entry, 2]
            else:
                entry = self.spare[1]
                self.spare[1] += 1
            entries[entry, 0], entries[entry, 1], entries[entry, 2] = k, 0, self.heads[row]
            before, self.heads[row] = unsigned(0), entry
        count = unsigned(entries[entry, 1] + by)
        entries[entry, 1] = count
        if count == 0:
            if before:
                entries[before, 2] = entries[entry, 2]
            else:
                self.heads[row] = entries[entry, 2]
            entries[entry, 2], self.spare[0] = self.spare[0], entry
        return count

    def reweigh(self, draws: Evidence, width: int) -> None:
        """Nothing here depends on the slopes."""

    def pull_item(
        self, draws: Evidence, i: int, own: int, totals: Any, sizes: Ints, pulls: Pulls
    ) -> int:
        """The pull of each cluster on item i, taken out of its own. Returns how many are near."""
        n_near = 0
        totals.work += 8 * len(draws.slope)
        for t in range(len(draws.slope)):
            entry = self.heads[draws.first_row[t] + draws.by_item[i, t]]
            while entry:
                k, count = self.entries[entry, 0], self.entries[entry, 1]
                gain = draws.slope[t] * draws.step[unsigned(count - (k == own))]
                n_near = self.credit(pulls, n_near, k, gain)
                entry = self.entries[entry, 2]
        return n_near

    def pull_cluster(self, draws: Evidence, items: Ints, own: int, width: int, pulls: Pulls) -> int:
        """The pull of each other cluster on the whole of cluster `own`, which holds `items`."""
        f, n_near = draws.f, 0
        for t in range(len(draws.slope)):
            for i in items:
                self.seen[draws.by_item[i, t]] += 1
            for i in items:
                label = draws.by_item[i, t]
                ours, self.seen[label] = self.seen[label], 0
                entry = self.heads[draws.first_row[t] + label] if ours else unsigned(0)
                while entry:
                    k, theirs = self.entries[entry, 0], self.entries[entry, 1]
                    if k != own:
                        gain = draws.slope[t] * (f[ours + theirs] - f[ours] - f[theirs])
                        n_near = self.credit(pulls, n_near, k, gain)
                    entry = self.entries[entry, 2]
        return n_near

    def credit(self, pulls: Pulls, n_near: int, k: int, gain: float) -> int:
        """Add to the pull of cluster k, listing it as near the first time."""
        if gain > 0:
            if pulls.value[k] == 0:
                pulls.near[n_near] = k
                n_near += 1
            pulls.value[k] += gain
        return n_near


Counts = DenseCounts | SparseCounts

_MOST_DENSE_CLUSTERS = 48  # in a draw, on average
_LARGEST_DENSE = 2**26  # cells, at 8 bytes each


def empty_counts(n_rows: int, width: int, n_items: int, n_draws: int) -> Counts:
    """The faster table for `width` clusters, which is a multiple of `N_LANES`."""
    if n_rows <= _MOST_DENSE_CLUSTERS * n_draws and n_rows * width <= _LARGEST_DENSE:
        shape = (width // N_LANES, n_rows, N_LANES)
        return DenseCounts(np.zeros(shape, np.uint32), np.zeros(shape, np.float32))
    n_entries = min(n_rows * width, n_items * n_draws) + 2
    return SparseCounts(
        heads=np.zeros(n_rows, np.uint32),
        entries=np.empty((n_entries, 3), np.uint32),
        spare=np.zeros(2, np.uint32),
        seen=np.zeros(n_items, np.uint32),
    )
