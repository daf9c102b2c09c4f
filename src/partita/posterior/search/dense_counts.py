"""The table for draws with up to a few dozen clusters."""

from typing import Any, NamedTuple

import numpy as np

from partita.posterior.search.counts import DrawByDraw, Evidence, Pulls
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods, inplace, signed, unsigned, with_methods_of
from partita.runtime.lanes import (
    N_LANES,
    add_lanes,
    aligned_zeros,
    scale_two,
    spill_lanes,
    zero_lanes,
)

BLOCK = N_LANES // 2  # clusters
_RUN = 256  # draws summed in float32 before the sum is carried over to float64


@compiled_methods
@with_methods_of(DrawByDraw)
class DenseCounts(NamedTuple):
    """Every count, with what an item gains by joining it and by staying in it.

    Scoring an item against a block of clusters is then one vector addition for each draw.
    """

    counts: Ints  # flat (block, row, cluster in the block)
    gains: Floats  # the same, with two numbers for each: for staying and for joining
    n_rows: int
    sums: Floats  # scratch: one row of gains
    found: Ints  # scratch: draws and rows

    def forget(self, width: int) -> None:
        """Set every count to zero. Those of clusters from `width` on are so already."""
        n_cells = -(-width // BLOCK) * BLOCK * self.n_rows
        for cell in range(n_cells):
            self.counts[cell] = 0
        for cell in range(2 * n_cells):
            self.gains[cell] = 0

    def cell_at(self, row: int, k: int) -> int:
        """The place of one count."""
        lane, block = unsigned(k) % unsigned(BLOCK), unsigned(BLOCK)
        return (unsigned(k) - lane) * unsigned(self.n_rows) + lane + unsigned(row) * block

    def count_at(self, row: int, k: int) -> int:
        """One count."""
        return unsigned(self.counts[self.cell_at(row, k)])

    def change(self, draws: Evidence, slope: float, row: int, k: int, by: int) -> int:
        """Change one count, and return its new value."""
        cell = self.cell_at(row, k)
        count = self.counts[cell] = unsigned(self.counts[cell] + by)
        scale_two(self.gains, cell + cell, draws.lagged_step, count, slope)
        return count

    def reweigh(self, draws: Evidence, width: int) -> None:
        """Take note of new slopes."""
        for t in range(len(draws.slope)):
            for row in range(unsigned(draws.first_row[t]), unsigned(draws.first_row[t + 1])):
                for k in range(width):
                    self.change(draws, draws.slope[t], row, k, signed(0))

    def pull_item(
        self, draws: Evidence, i: int, own: int, totals: Any, sizes: Ints, pulls: Pulls
    ) -> int:
        """The pull of each cluster on item i, taken out of its own. Returns how many are near.

        Blocks of clusters too small to offer half of what its own does are passed over.
        """
        home = own - own % BLOCK
        _sum_gains(self, draws, i, home, pulls.value)
        stay = pulls.value[own] = self.sums[2 * (own - home)]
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
        f, found, n_found = draws.f, self.found, unsigned(0)
        for t in range(len(draws.slope)):  # listed without a branch, which could not be foreseen
            for row in range(unsigned(draws.first_row[t]), unsigned(draws.first_row[t + 1])):
                found[n_found] = unsigned(t << 32) + row
                n_found += unsigned(self.count_at(row, own) > 0)
        for k in range(width):
            pull = 0.0
            for key in found[: n_found * unsigned(k != own)]:
                t, row = key >> unsigned(32), key & unsigned(0xFFFFFFFF)
                ours, theirs = self.count_at(row, own), self.count_at(row, k)
                pull += draws.slope[t] * (f[ours + theirs] - f[ours] - f[theirs])
            pulls.value[k], pulls.near[k] = pull, k
        return width


@inplace
def _sum_gains(table: DenseCounts, draws: Evidence, i: int, first: int, pulls: Floats) -> None:
    """Sum item i's rows in the block that begins with cluster `first`, in two running sums."""
    labels, rows = draws.by_item[i], draws.first_row
    gains = table.gains[2 * first * table.n_rows :]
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
        pulls[unsigned(first + lane)] = sums[2 * lane + 1]


def dense_table(n_rows: int, width: int) -> DenseCounts:
    """An empty table for `width` clusters, which is a multiple of `BLOCK`."""
    gains = aligned_zeros((2 * width * n_rows,), np.float32)
    scratch = np.empty(N_LANES), np.empty(n_rows + 1, np.uint64)
    return DenseCounts(np.zeros(width * n_rows, np.uint32), gains, n_rows, *scratch)
