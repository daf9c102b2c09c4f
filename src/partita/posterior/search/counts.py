"""What a candidate's tables of counts have in common."""

from typing import Any, NamedTuple

from partita.partitions.overlaps import Overlaps, cross, cross_sums
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import signed, unsigned


class Evidence(NamedTuple):
    """The draws, as the tables read them."""

    by_draw: Ints  # labels as (draw, item)
    by_item: Ints  # and as (item, draw), padded
    first_row: Ints  # where each draw's rows begin
    f: Floats  # the loss's term for a cluster of each size
    step: Floats  # what f gains as a cluster of each size takes an item, beyond f[1]
    slope: Floats  # how fast the expected loss falls with each draw's sum over intersections
    truth_sums: Floats  # P of the loss's formula, for each draw
    joint_sums: Floats  # R, for each draw


class Pulls(NamedTuple):
    """The slope-weighted gain in the sums over intersections from joining each cluster."""

    value: Floats  # zero between uses
    near: Ints  # the clusters whose value may not be zero


class Group(NamedTuple):
    """Items that might move together."""

    items: Ints
    cells: Overlaps  # of their present clusters
    labels: Ints  # scratch: theirs in one draw
    rows: Ints  # the draws in which to price that


class DrawByDraw:
    """Methods of a table with a row for each cluster of each draw, and a column for each of the
    candidate's. It has `count_at` and `change` for one count. Those here return their work.
    """

    def count_all(self: Any, draws: Evidence, cells: Overlaps) -> int:
        """Fill the empty table, and the draws' sums, for the partition of `cells`."""
        for t in range(len(draws.slope)):
            n_cells = cross(cells, draws.by_draw[t])
            draws.truth_sums[t], draws.joint_sums[t] = cross_sums(cells, n_cells, draws.f)
            for cell in range(n_cells):
                row = draws.first_row[t] + cells.label[cell]
                self.change(draws, t, row, signed(cells.cluster[cell]), signed(cells.size[cell]))
        return 2 * draws.by_draw.size

    def count_move(self: Any, draws: Evidence, i: int, source: int, target: int) -> int:
        """Take note that item i moves."""
        for t in range(len(draws.slope)):
            row = draws.first_row[t] + draws.by_item[i, t]
            left = self.change(draws, t, row, source, signed(-1))
            joined = self.change(draws, t, row, target, signed(1))
            draws.joint_sums[t] += draws.step[joined - unsigned(1)] - draws.step[left]
        return 2 * len(draws.slope)

    def sums_after(self: Any, draws: Evidence, group: Group, target: int, out: Floats) -> int:
        """Write what the joint sums would be if the group moved to `target`."""
        items, cells, labels, rows = group
        f, arrived = draws.f, cells.tally
        for turn in range(len(rows)):
            t = rows[turn]
            for position in range(len(items)):
                labels[position] = draws.by_draw[t, unsigned(items[position])]
            joint_sum, n_cells = draws.joint_sums[t], cross(cells, labels)
            for cell in range(n_cells):
                row, size = draws.first_row[t] + cells.label[cell], unsigned(cells.size[cell])
                left = self.count_at(row, signed(cells.cluster[cell]))
                joined = self.count_at(row, target) + arrived[cells.label[cell]]
                arrived[cells.label[cell]] += size
                joint_sum += f[left - size] - f[left] + f[joined + size] - f[joined]
            for cell in range(n_cells):
                arrived[cells.label[cell]] = 0
            out[turn] = joint_sum
        return (len(items) + 50) * len(rows)

    def often_together(self: Any, draws: Evidence, i: int, j: int) -> bool:
        """Whether two items share a cluster in a fifth of the draws, judging by the first few."""
        n_draws, together = min(len(draws.slope), 128), 0
        for t in range(n_draws):
            together += draws.by_item[i, t] == draws.by_item[j, t]
        return 5 * together >= n_draws
