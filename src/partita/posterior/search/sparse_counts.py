"""The table for draws with many clusters: its cost does not grow with their number."""

from typing import Any, NamedTuple

import numpy as np

from partita.posterior.search.counts import DrawByDraw, Evidence, Pulls
from partita.runtime.arrays import Ints
from partita.runtime.kernels import compiled_methods, unsigned, with_methods_of


@compiled_methods
@with_methods_of(DrawByDraw)
class SparseCounts(NamedTuple):
    """The non-zero counts of each row, side by side in no order."""

    spans: Ints  # (row, [its first entry, the one after its last])
    entries: Ints  # (entry, [cluster, count])
    seen: Ints  # scratch: a count for each of one draw's rows

    def forget(self, width: int) -> None:
        """Set every count to zero."""
        for row in range(len(self.spans)):
            self.spans[row, 1] = self.spans[row, 0]

    def entry_at(self, row: int, k: int) -> int:
        """The place of one count, or the end of its row if it is zero."""
        entry, end = self.spans[row, 0], self.spans[row, 1]
        while entry < end and self.entries[entry, 0] != k:
            entry += unsigned(1)
        return entry

    def count_at(self, row: int, k: int) -> int:
        """One count."""
        entry = self.entry_at(row, k)
        return unsigned(self.entries[entry, 1] if entry < self.spans[row, 1] else 0)

    def change(self, draws: Evidence, slope: float, row: int, k: int, by: int) -> int:
        """Change one count, and return its new value."""
        entries, entry, end = self.entries, self.entry_at(row, k), self.spans[row, 1]
        if entry == end:
            entries[entry, 0], entries[entry, 1], self.spans[row, 1] = k, 0, end + unsigned(1)
        count = entries[entry, 1] = unsigned(entries[entry, 1] + by)
        if count == 0:
            last = self.spans[row, 1] = end - unsigned(1)
            entries[entry, 0], entries[entry, 1] = entries[last, 0], entries[last, 1]
        return count

    def reweigh(self, draws: Evidence, width: int) -> None:
        """Nothing here depends on the slopes."""

    def pull_item(
        self, draws: Evidence, i: int, own: int, totals: Any, sizes: Ints, pulls: Pulls
    ) -> int:
        """The pull of each cluster on item i, taken out of its own. Returns how many are near."""
        n_near, n_read = 0, unsigned(0)
        for t in range(len(draws.slope)):
            row = draws.first_row[t] + draws.by_item[i, t]
            n_read += self.spans[row, 1] - self.spans[row, 0]
            for entry in range(self.spans[row, 0], self.spans[row, 1]):
                k, count = self.entries[entry, 0], self.entries[entry, 1]
                gain = draws.slope[t] * draws.step[unsigned(count - (k == own))]
                n_near = self.credit(pulls, n_near, k, gain)
        totals.work += 6 * len(draws.slope) + 2 * n_read
        return n_near

    def pull_cluster(self, draws: Evidence, items: Ints, own: int, width: int, pulls: Pulls) -> int:
        """The pull of each other cluster on the whole of cluster `own`, which holds `items`."""
        f, n_near = draws.f, 0
        for t in range(len(draws.slope)):
            for i in items:
                self.seen[draws.by_item[i, t]] += 1
            for i in items:
                label = draws.by_item[i, t]
                ours, self.seen[label], row = self.seen[label], 0, draws.first_row[t] + label
                if not ours:
                    continue
                for entry in range(self.spans[row, 0], self.spans[row, 1]):
                    k, theirs = self.entries[entry, 0], self.entries[entry, 1]
                    if k != own:
                        gain = draws.slope[t] * (f[ours + theirs] - f[ours] - f[theirs])
                        n_near = self.credit(pulls, n_near, k, gain)
        return n_near

    def credit(self, pulls: Pulls, n_near: int, k: int, gain: float) -> int:
        """Add to the pull of cluster k, listing it as near the first time."""
        if gain > 0:
            if pulls.value[k] == 0:
                pulls.near[n_near] = k
                n_near += 1
            pulls.value[k] += gain
        return n_near


def sparse_table(labels: Ints, width: int) -> SparseCounts:
    """An empty table for `width` clusters, and draws in canonical form."""
    room = np.concatenate([np.bincount(draw) for draw in labels]).clip(max=width)
    spans = (room.cumsum() - room).astype(np.uint64).repeat(2).reshape(-1, 2)
    entries = np.empty((room.sum(), 2), np.uint32)
    return SparseCounts(spans, entries, np.zeros(labels.shape[1], np.uint32))
