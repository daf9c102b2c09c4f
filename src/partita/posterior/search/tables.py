"""How many items each cluster of each draw (a row) shares with each cluster of a candidate.

`DenseCounts` is the faster up to a few dozen clusters. `SparseCounts` stores only the non-zero
counts, so its cost does not grow with the number of clusters. They have the same methods.
"""

from typing import NamedTuple

import numpy as np

from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods
from partita.runtime.lanes import N_LANES, add_lanes, lane, zero_lanes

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
    """Every count, and beside it the gain of adding an item: scoring an item sums rows."""

    counts: Ints
    gains: Floats

    def change(self, draws: Evidence, t: int, row: int, k: int, by: int) -> int:
        """Change one count, and return its new value."""
        count = np.uint32(self.counts[row, k] + by)
        self.counts[row, k] = count
        self.gains[row, k] = draws.slope[t] * draws.step[count]
        return count  # type: ignore[return-value]

    def reweigh(self, draws: Evidence) -> None:
        """Take note of new slopes."""
        for t in range(len(draws.slope)):
            for row in range(draws.first_row[t], draws.first_row[t + 1]):
                for k in range(self.counts.shape[1]):
                    self.gains[row, k] = draws.slope[t] * draws.step[self.counts[row, k]]

    def pull_item(self, draws: Evidence, i: int, own: int, width: int, pulls: Pulls) -> int:
        """The pull of each cluster on item i, taken out of its own. Returns how many are near."""
        labels, first_row = draws.by_item[i], draws.first_row
        n_draws = len(labels)
        for column in range(0, width, N_LANES):
            for begin in range(0, n_draws, _RUN):
                sums = zero_lanes()
                for t in range(np.uint64(begin), np.uint64(min(begin + _RUN, n_draws))):
                    sums = add_lanes(sums, self.gains, first_row[t] + labels[t], column)
                for k in range(N_LANES):
                    pulls.value[column + k] += lane(sums, k)
        stay = 0.0
        for t in range(n_draws):
            others = np.uint32(self.counts[first_row[t] + labels[t], np.uint32(own)] - 1)
            stay += draws.slope[t] * draws.step[others]
        pulls.value[own] = stay
        for k in range(width):
            pulls.near[k] = k
        return width

    def pull_cluster(self, draws: Evidence, items: Ints, own: int, width: int, pulls: Pulls) -> int:
        """The pull of each other cluster on the whole of cluster `own`, which holds `items`."""
        f = draws.f
        for t in range(len(draws.slope)):
            for row in range(np.uint64(draws.first_row[t]), np.uint64(draws.first_row[t + 1])):
                ours = self.counts[row, own]
                if ours:
                    for k in range(width):
                        theirs = self.counts[row, k] if k != own else np.uint32(0)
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

    def change(self, draws: Evidence, t: int, row: int, k: int, by: int) -> int:
        """Change one count, and return its new value."""
        entries = self.entries
        before, entry = np.uint32(0), self.heads[row]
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
            self.heads[row] = entry
        count = np.uint32(entries[entry, 1] + by)
        entries[entry, 1] = count
        if count == 0:
            if before:
                entries[before, 2] = entries[entry, 2]
            else:
                self.heads[row] = entries[entry, 2]
            entries[entry, 2], self.spare[0] = self.spare[0], entry
        return count  # type: ignore[return-value]

    def reweigh(self, draws: Evidence) -> None:
        """Nothing here depends on the slopes."""

    def pull_item(self, draws: Evidence, i: int, own: int, width: int, pulls: Pulls) -> int:
        """The pull of each cluster on item i, taken out of its own. Returns how many are near."""
        n_near = 0
        for t in range(len(draws.slope)):
            entry = self.heads[draws.first_row[t] + draws.by_item[i, t]]
            while entry:
                k, count = self.entries[entry, 0], self.entries[entry, 1]
                gain = draws.slope[t] * draws.step[np.uint32(count - (k == own))]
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
                entry = self.heads[draws.first_row[t] + label] if ours else np.uint32(0)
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

_WIDEST_DENSE = 96
_LARGEST_DENSE = 2**26  # cells, at 8 bytes each


def empty_counts(n_rows: int, width: int, n_items: int, n_draws: int) -> Counts:
    """The faster table for `width` clusters, which is a multiple of `N_LANES`."""
    if width <= _WIDEST_DENSE and n_rows * width <= _LARGEST_DENSE:
        shape = (n_rows, width)
        return DenseCounts(np.zeros(shape, np.uint32), np.zeros(shape, np.float32))
    n_entries = min(n_rows * width, n_items * n_draws) + 2
    return SparseCounts(
        heads=np.zeros(n_rows, np.uint32),
        entries=np.empty((n_entries, 3), np.uint32),
        spare=np.array([0, 1], np.uint32),
        seen=np.zeros(n_items, np.uint32),
    )
