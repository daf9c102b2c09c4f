"""The table for draws with up to a few dozen clusters."""

from typing import Any, NamedTuple

import numpy as np

from partita.posterior.search.counts import DrawByDraw, Evidence, Pulls
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods, inplace, signed, unsigned, with_methods_of
from partita.runtime.lanes import N_LANES, add_lanes, aligned_zeros, spill_lanes, zero_lanes

BLOCK = N_LANES // 2  # clusters
_RUN = 256  # draws summed in float32 before the sum is carried over to float64


@compiled_methods
@with_methods_of(DrawByDraw)
class DenseCounts(NamedTuple):
    """Every count, with what an item gains by joining it and by staying in it.

    Scoring an item against a block of clusters is then one vector addition for each draw.
    """

    counts: Ints  # (block, row, cluster in the block)
    gains: Floats  # (block, row, the same for joining and then for staying)
    sums: Floats  # scratch: one such row

    def forget(self, width: int) -> None:
        """Set every count to zero. Those of clusters from `width` on are so already."""
        for block in range(-(-width // BLOCK)):
            for row in range(self.counts.shape[1]):
                for k in range(BLOCK):
                    self.counts[block, row, k] = 0
                for k in range(N_LANES):
                    self.gains[block, row, k] = 0

    def count_at(self, row: int, k: int) -> int:
        """One count."""
        return unsigned(self.counts[unsigned(k // BLOCK), row, unsigned(k % BLOCK)])

    def change(self, draws: Evidence, t: int, row: int, k: int, by: int) -> int:
        """Change one count, and return its new value."""
        block, lane = unsigned(k) // unsigned(BLOCK), unsigned(k) % unsigned(BLOCK)
        count = self.counts[block, row, lane] = unsigned(self.counts[block, row, lane] + by)
        staying = draws.step[count - unsigned(count > 0)]
        self.gains[block, row, lane] = draws.slope[t] * draws.step[count]
        self.gains[block, row, lane + unsigned(BLOCK)] = draws.slope[t] * staying
        return count

    def reweigh(self, draws: Evidence, width: int) -> None:
        """Take note of new slopes."""
        for t in range(len(draws.slope)):
            for row in range(unsigned(draws.first_row[t]), unsigned(draws.first_row[t + 1])):
                for k in range(width):
                    self.change(draws, t, row, k, signed(0))

    def pull_item(
        self, draws: Evidence, i: int, own: int, totals: Any, sizes: Ints, pulls: Pulls
    ) -> int:
        """The pull of each cluster on item i, taken out of its own. Returns how many are near.

        Blocks of clusters too small to offer half of what its own does are passed over.
        """
        home = own - own % BLOCK
        _sum_gains(self, draws, i, home, pulls.value)
        stay = pulls.value[own] = self.sums[BLOCK + own - home]
        negligible = max(stay - totals.own_slope * draws.step[sizes[own] - 1], 0.0) / 2
        n_near = 0
        for first in range(0, totals.width, BLOCK):
            if first != home:
                largest = 0
                for k in range(unsigned(first), unsigned(first + BLOCK)):
                    largest = max(largest, sizes[k])
                if totals.greatest_net_pull * draws.step[largest] <= negligible:
                    continue
                _sum_gains(self, draws, i, first, pulls.value)
            for k in range(first, min(first + BLOCK, totals.width)):
                pulls.near[unsigned(n_near)] = k
                n_near += 1
            totals.work += len(draws.slope)
        return n_near

    def pull_cluster(self, draws: Evidence, items: Ints, own: int, width: int, pulls: Pulls) -> int:
        """The pull of each other cluster on the whole of cluster `own`, which holds `items`."""
        f, counts, column = draws.f, self.counts[own // BLOCK], unsigned(own % BLOCK)
        for t in range(len(draws.slope)):
            for row in range(unsigned(draws.first_row[t]), unsigned(draws.first_row[t + 1])):
                ours = counts[row, column]
                for k in range(unsigned(width if ours else 0)):
                    block, lane = k // unsigned(BLOCK), k % unsigned(BLOCK)
                    theirs = self.counts[block, row, lane] * unsigned(k != own)
                    pulls.value[k] += draws.slope[t] * (f[ours + theirs] - f[ours] - f[theirs])
        for k in range(width):
            pulls.near[k] = k
        return width


@inplace
def _sum_gains(table: DenseCounts, draws: Evidence, i: int, first: int, pulls: Floats) -> None:
    """Sum item i's rows in the block that begins with cluster `first`, in two running sums."""
    labels, rows, gains = draws.by_item[i], draws.first_row, table.gains[first // BLOCK]
    n_draws, sums, one = unsigned(len(draws.slope)), table.sums, unsigned(1)
    for lane in range(N_LANES):
        sums[lane] = 0.0
    for begin in range(unsigned(0), n_draws, unsigned(_RUN)):
        t, stop = begin, min(begin + unsigned(_RUN), n_draws)
        even = odd = zero_lanes()
        while t + one < stop:
            even = add_lanes(even, gains, rows[t] + labels[t])
            odd = add_lanes(odd, gains, rows[t + one] + labels[t + one])
            t += one + one
        if t < stop:
            even = add_lanes(even, gains, rows[t] + labels[t])
        spill_lanes(even, sums)
        spill_lanes(odd, sums)
    for lane in range(BLOCK):
        pulls[unsigned(first + lane)] = sums[lane]


def dense_table(n_rows: int, width: int) -> DenseCounts:
    """An empty table for `width` clusters, which is a multiple of `BLOCK`."""
    n_blocks = width // BLOCK
    gains = aligned_zeros((n_blocks, n_rows, N_LANES), np.float32)
    return DenseCounts(np.zeros((n_blocks, n_rows, BLOCK), np.uint32), gains, np.zeros(N_LANES))
