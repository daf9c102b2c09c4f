"""What a candidate's tables of counts have in common."""

from typing import Any, NamedTuple

from partita.partitions.overlaps import Overlaps, cross, cross_sums
from partita.posterior.pairs import share_together
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import signed, unsigned


class Evidence(NamedTuple):
    """The draws, as the tables read them."""

    by_draw: Ints  # labels as (draw, item)
    by_item: Ints  # and as (item, draw), padded
    first_row: Ints  # where each draw's rows begin
    f: Floats  # the loss's term for a cluster of each size
    step: Floats  # what f gains as a cluster of each size takes an item, beyond f[1]
    lagged_step: Floats  # the same, after a zero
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
    rows: Ints  # the draws in which to price that
    offset: Ints  # where each of those begins in the scratch below, which has a place per cluster
    leaving: Ints
    arrived: Ints
    touched: Ints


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
                row, k = draws.first_row[t] + cells.label[cell], signed(cells.cluster[cell])
                self.change(draws, draws.slope[t], row, k, signed(cells.size[cell]))
        return 2 * draws.by_draw.size

    def count_move(self: Any, draws: Evidence, i: int, source: int, target: int) -> int:
        """Take note that item i moves."""
        labels = draws.by_item[i]
        for t in range(len(draws.slope)):
            row, slope = draws.first_row[t] + labels[t], draws.slope[t]
            left = self.change(draws, slope, row, source, signed(-1))
            joined = self.change(draws, slope, row, target, signed(1))
            draws.joint_sums[t] += draws.lagged_step[joined] - draws.step[left]
        return 2 * len(draws.slope)

    def count_gains(self: Any, draws: Evidence, group: Group, target: int, out: Floats) -> int:
        """Add to `out` what the joint sums would gain if the group moved to `target`."""
        items, cells, rows, offset, leaving, arrived, touched = group
        f = draws.f
        for k in range(len(cells.start) - 1):
            n_touched = unsigned(0)
            for position in cells.members[cells.start[k] : cells.start[k + 1]]:
                labels = draws.by_item[items[position]]
                for turn in range(len(rows)):
                    place = offset[turn] + labels[unsigned(rows[turn])]
                    touched[n_touched] = unsigned(turn << 32) + place
                    n_touched += unsigned(leaving[place] == 0)
                    leaving[place] += 1
            for key in touched[:n_touched]:
                turn, place = key >> unsigned(32), key & unsigned(0xFFFFFFFF)
                row = draws.first_row[unsigned(rows[turn])] + place - offset[turn]
                size, leaving[place] = leaving[place], 0
                left, joined = self.count_at(row, k), self.count_at(row, target) + arrived[place]
                arrived[place] += size
                out[turn] += f[left - size] - f[left] + f[joined + size] - f[joined]
        return (len(items) + 50) * len(rows)

    def share_together(self: Any, draws: Evidence, i: int, j: int) -> float:
        """About the share of draws in which two items share a cluster."""
        return share_together(draws.by_item, len(draws.slope), signed(i), signed(j))
