"""The table for Binder's loss, which sees the draws only through their counts of pairs.

All the draws then act as one, so nothing here costs more for more of them. Its methods are those
of `DrawByDraw` and `DenseCounts`.
"""

from typing import Any, NamedTuple

import numpy as np

from partita.partitions.overlaps import Overlaps
from partita.posterior.search.counts import Evidence, Group, Pulls
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import compiled_methods, signed, unsigned


@compiled_methods
class PairCounts(NamedTuple):
    """How often each item is together with the members of each cluster."""

    pairs: Ints  # (item, item)
    n_draws: int
    unit: float  # what one pair in one draw adds to a sum
    ties: Ints  # (cluster, item): the sum of `pairs` over the cluster's members
    held: Ints  # one number: the sum of `pairs` within clusters

    def forget(self, width: int) -> None:
        for k in range(width):
            for i in range(len(self.pairs)):
                self.ties[k, i] = 0

    def count_all(self, draws: Evidence, cells: Overlaps) -> int:
        n_items, within, overall = len(self.pairs), 0, 0
        for k in range(len(cells.start) - 1):
            ties, members = self.ties[k], cells.members[cells.start[k] : cells.start[k + 1]]
            for i in members:
                for j in range(n_items):
                    ties[j] += self.pairs[i, j]
            for i in members:
                within += ties[i]
            for j in range(n_items):
                overall += ties[j]
        self.held[0] = within // 2
        draws.truth_sums[0] = n_items * draws.f[1] + self.unit * (overall // 2)
        draws.joint_sums[0] = n_items * draws.f[1] + self.unit * self.held[0]
        return n_items**2 // 64

    def count_move(self, draws: Evidence, i: int, source: int, target: int) -> int:
        row, left, joined = self.pairs[i], self.ties[source], self.ties[target]
        self.held[0] += joined[i] - left[i]
        draws.joint_sums[0] = len(row) * draws.f[1] + self.unit * self.held[0]
        for j in range(len(row)):
            left[j] -= row[j]
        for j in range(len(row)):
            joined[j] += row[j]
        return 10 + len(row) // 32

    def count_gains(self, draws: Evidence, group: Group, target: int, out: Floats) -> int:
        change, items, members, start = 0, group.items, group.cells.members, group.cells.start
        for k in range(len(start) - 1):
            for position in range(start[k], start[k + 1]):
                i = unsigned(items[members[position]])
                change += signed(self.ties[target, i]) - self.ties[k, i]
                for earlier in range(unsigned(position)):
                    together = self.pairs[i, unsigned(items[members[earlier]])]
                    change += together * (1 + (earlier >= start[k]))
        out[0] += self.unit * change
        return len(items) ** 2 // 8

    def share_together(self, draws: Evidence, i: int, j: int) -> float:
        return 1.0 if i == j else self.pairs[i, j] / self.n_draws

    def reweigh(self, draws: Evidence, width: int) -> None:
        pass

    def pull_item(
        self, draws: Evidence, i: int, own: int, totals: Any, sizes: Ints, pulls: Pulls
    ) -> int:
        n_near, scale = unsigned(0), draws.slope[0] * self.unit
        for k in range(totals.width):
            ties = self.ties[k, unsigned(i)]
            pulls.value[k], pulls.near[n_near] = scale * ties, k
            n_near += unsigned(ties > 0)
        totals.work += 2 * totals.width
        return signed(n_near)

    def pull_cluster(self, draws: Evidence, items: Ints, own: int, width: int, pulls: Pulls) -> int:
        for k in range(width):
            ties = 0
            for i in items:
                ties += self.ties[k, unsigned(i)]
            pulls.value[k], pulls.near[k] = draws.slope[0] * self.unit * ties, k
        return width


def pair_table(pairs: Ints, n_draws: int, width: int) -> PairCounts:
    """An empty table for `width` clusters."""
    ties, unit = np.zeros((width, len(pairs)), np.int32), 2 / (n_draws * len(pairs) ** 2)
    return PairCounts(pairs, n_draws, unit, ties, np.zeros(1, np.int64))
