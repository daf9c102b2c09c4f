"""The table for draws with many clusters: its cost does not grow with their number."""

from typing import Any, NamedTuple

import numpy as np

from partita.posterior.search.counts import DrawByDraw, Evidence, Pulls
from partita.runtime.arrays import Ints
from partita.runtime.kernels import compiled_methods, unsigned, with_methods_of


@compiled_methods
@with_methods_of(DrawByDraw)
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

    def count_at(self, row: int, k: int) -> int:
        """One count."""
        entry = self.heads[row]
        while entry and self.entries[entry, 0] != k:
            entry = self.entries[entry, 2]
        return unsigned(self.entries[entry, 1] if entry else 0)

    def change(self, draws: Evidence, slope: float, row: int, k: int, by: int) -> int:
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


def sparse_table(n_rows: int, width: int, n_draws: int, n_items: int) -> SparseCounts:
    """An empty table for `width` clusters."""
    n_entries = min(n_rows * width, n_items * n_draws) + 2
    return SparseCounts(
        heads=np.zeros(n_rows, np.uint32),
        entries=np.empty((n_entries, 3), np.uint32),
        spare=np.zeros(2, np.uint32),
        seen=np.zeros(n_items, np.uint32),
    )
