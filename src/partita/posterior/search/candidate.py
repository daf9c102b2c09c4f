"""A partition whose expected loss is kept up to date as its items move."""

from typing import Any, NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE, ID, NID, Formula, loss_of
from partita.partitions.overlaps import Overlaps, own_sum, prepare_overlaps
from partita.posterior.search.counts import Evidence, Group, Pulls
from partita.posterior.search.dense_counts import BLOCK, DenseCounts, dense_table
from partita.posterior.search.layout import Layout
from partita.posterior.search.pair_counts import PairCounts, pair_table
from partita.posterior.search.sparse_counts import SparseCounts, sparse_table
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, kernel, signed, subkernel

NONE = -1

Counts = DenseCounts | SparseCounts | PairCounts

_RUN = 2048  # items
_MOST_DENSE_CLUSTERS = 48  # in a draw, on average
_LARGEST_DENSE = 2**26  # cells, at 12 bytes each

_TOTALS = np.dtype(
    [
        ("own_sum", np.float64),  # Q of the loss's formula
        ("own_slope", np.float64),  # how fast the expected loss rises with it
        ("greatest_net_pull", np.float64),  # the sum of the draws' slopes, less that
        ("n_clusters", np.int64),
        ("width", np.int64),  # no cluster has a label this high
        ("vacancy", np.int64),  # no label below this is free
        ("work", np.int64),  # about how many counts were read or written
    ]
)


class Candidate(NamedTuple):
    """The state of a search. Labels are columns of `counts`, and some are not in use."""

    formula: Formula
    max_clusters: int
    draws: Evidence
    counts: Any  # one of `Counts`
    weights: Floats
    totals: Any  # one record of `_TOTALS`
    labels: Ints
    order: Ints  # in which items are visited
    sizes: Ints
    head: Ints  # each cluster's items form a doubly linked list
    following: Ints
    preceding: Ints
    pulls: Pulls


def new_candidate(layout: Layout, room: int) -> Candidate:
    """A candidate with labels for at least `room` clusters, yet to be given a partition."""
    problem, (n_draws, n_items) = layout.problem, layout.problem.labels.shape
    width = -(-min(room, n_items + 1) // BLOCK) * BLOCK
    f, weights = problem.formula.f, problem.weights if layout.pairs is None else np.ones(1)
    first_row = np.zeros(n_draws + 1, np.uint32)
    first_row[1:] = problem.n_clusters.cumsum()
    step, sums = f[1:] - f[:-1] - f[1], np.empty((2, len(weights)))
    return Candidate(
        formula=problem.formula,
        max_clusters=problem.max_clusters,
        draws=Evidence(problem.labels, layout.by_item, first_row, f, step, 2 * weights, *sums),
        counts=_quickest_table(layout, int(first_row[-1]), width),
        weights=weights,
        totals=np.zeros(1, _TOTALS),
        labels=np.empty(n_items, np.int64),
        order=np.empty(n_items, np.int64),
        sizes=np.empty(width, np.int64),
        head=np.empty(width, np.int64),
        following=np.empty(n_items, np.int64),
        preceding=np.empty(n_items, np.int64),
        pulls=Pulls(np.zeros(width), np.empty(width, np.int64)),
    )


def _quickest_table(layout: Layout, n_rows: int, width: int) -> Counts:
    n_draws, n_items = layout.problem.labels.shape
    if layout.pairs is not None:
        return pair_table(layout.pairs, n_draws, width)
    if n_rows <= _MOST_DENSE_CLUSTERS * n_draws and n_rows * width <= _LARGEST_DENSE:
        return dense_table(n_rows, width)
    return sparse_table(n_rows, width, n_draws, n_items)


@subkernel
def place(c: Candidate, labels: Ints) -> None:
    """Make the candidate the partition `labels`."""
    totals = c.totals[0]
    c.counts.forget(totals.width)
    totals.n_clusters = totals.width = totals.vacancy = 0
    for k in range(len(c.sizes)):
        c.sizes[k], c.head[k] = 0, NONE
    for i in range(len(labels) - 1, -1, -1):
        _enter(c, i, signed(labels[i]))
    cells = prepare_overlaps(c.labels, len(labels))
    _order_visits(cells, c.order)
    totals.work += c.counts.count_all(c.draws, cells)
    totals.own_sum = own_sum(cells, c.formula.f)
    totals.own_slope, totals.greatest_net_pull = 2 - c.formula.split_cost, c.formula.split_cost


@subkernel
def _order_visits(cells: Overlaps, order: Ints) -> None:
    """Cluster by cluster within runs of items, so that both counts and items stay in the cache."""
    next_member, n = cells.start.copy(), 0
    for stop in range(_RUN, len(order) + _RUN, _RUN):
        for k in range(len(cells.start) - 1):
            while next_member[k] < cells.start[k + 1] and cells.members[next_member[k]] < stop:
                order[n] = cells.members[next_member[k]]
                next_member[k] += 1
                n += 1


@inplace
def loss_in_draw(c: Candidate, t: int) -> float:
    """The candidate's loss if draw t is the truth."""
    return loss_of(c.formula, c.draws.truth_sums[t], c.totals[0].own_sum, c.draws.joint_sums[t])


@inplace
def expected(c: Candidate) -> float:
    """The candidate's expected loss."""
    total = 0.0
    for t in range(len(c.weights)):
        total += c.weights[t] * loss_in_draw(c, t)
    return total


@inplace
def linearise(c: Candidate) -> None:
    """Set the slopes by which moves are priced. Those of an additive loss never change."""
    if c.formula.kind == ADDITIVE:
        return
    h, q = _nudge(c), c.totals[0].own_sum
    for t in range(len(c.weights)):
        split = loss_of(c.formula, c.draws.truth_sums[t], q, c.draws.joint_sums[t] - h)
        c.draws.slope[t] = c.weights[t] * max(split - loss_in_draw(c, t), 0.0) / h
    c.counts.reweigh(c.draws, c.totals[0].width)
    _renew_own_slope(c)


@inplace
def _renew_own_slope(c: Candidate) -> None:
    """The information distance bends sharply in Q, so this slope is renewed after every move."""
    totals, h = c.totals[0], _nudge(c)
    q, rise, slopes = totals.own_sum, 0.0, 0.0
    for t in range(len(c.weights)):
        p, r = c.draws.truth_sums[t], c.draws.joint_sums[t] - h  # differences stay where r <= q
        rise += c.weights[t] * (loss_of(c.formula, p, q, r) - loss_of(c.formula, p, q - h, r))
        slopes += c.draws.slope[t]
    totals.own_slope, totals.greatest_net_pull = rise / h, slopes - rise / h


@inplace
def _nudge(c: Candidate) -> float:
    return 1e-3 / len(c.labels) ** 2


@inplace
def move(c: Candidate, i: int, target: int) -> None:
    """Put item i in cluster `target`."""
    source, step = c.labels[i], c.draws.step
    if source == target:
        return
    c.totals[0].work += c.counts.count_move(c.draws, i, source, target)
    c.totals[0].own_sum += step[c.sizes[target]] - step[c.sizes[source] - 1]
    _leave(c, i, source)
    _enter(c, i, target)
    if c.formula.kind in (ID, NID):
        _renew_own_slope(c)


@subkernel
def rises_after(c: Candidate, items: Ints, target: int, rows: Ints) -> Floats:
    """How the loss in each of the draws `rows` would rise if `items` were all in `target`.

    This costs far less than moving them.
    """
    f, sources = c.formula.f, np.empty(len(items), np.int64)
    for position in range(len(items)):
        sources[position] = c.labels[items[position]]
    most_clusters = 0
    for t in rows:
        most_clusters = max(most_clusters, c.draws.first_row[t + 1] - c.draws.first_row[t])
    cells = prepare_overlaps(sources, signed(most_clusters))
    q = c.totals[0].own_sum + f[c.sizes[target] + len(items)] - f[c.sizes[target]]
    for k in range(len(cells.start) - 1):
        q += f[c.sizes[k] - (cells.start[k + 1] - cells.start[k])] - f[c.sizes[k]]
    group = Group(items, cells, np.empty(len(items), c.draws.by_draw.dtype), rows)
    rises = np.empty(len(rows))
    c.totals[0].work += c.counts.sums_after(c.draws, group, target, rises)
    for position, t in enumerate(rows):
        after = loss_of(c.formula, c.draws.truth_sums[t], q, rises[position])
        rises[position] = after - loss_in_draw(c, t)
    return rises


@inplace
def vacancy(c: Candidate) -> int:
    """The lowest label that is not in use, or NONE."""
    totals = c.totals[0]
    while totals.vacancy < len(c.sizes) and c.sizes[totals.vacancy]:
        totals.vacancy += 1
    return totals.vacancy if totals.vacancy < len(c.sizes) else NONE


@inplace
def list_members(c: Candidate, k: int, out: Ints) -> int:
    """Write the items of cluster k to `out`, and return their number."""
    i = c.head[k]
    for position in range(c.sizes[k]):
        out[position], i = i, c.following[i]
    return c.sizes[k]


@inplace
def _enter(c: Candidate, i: int, k: int) -> None:
    c.labels[i], c.following[i], c.preceding[i] = k, c.head[k], NONE
    if c.head[k] != NONE:
        c.preceding[c.head[k]] = i
    c.head[k] = i
    c.sizes[k] += 1
    c.totals[0].n_clusters += c.sizes[k] == 1
    c.totals[0].width = max(c.totals[0].width, k + 1)


@inplace
def _leave(c: Candidate, i: int, k: int) -> None:
    before, after = c.preceding[i], c.following[i]
    if before == NONE:
        c.head[k] = after
    else:
        c.following[before] = after
    if after != NONE:
        c.preceding[after] = before
    c.sizes[k] -= 1
    totals = c.totals[0]
    if c.sizes[k] == 0:
        totals.n_clusters -= 1
        totals.vacancy = min(totals.vacancy, k)
        while totals.width and c.sizes[totals.width - 1] == 0:
            totals.width -= 1


@kernel
def walk(c: Candidate, partitions: Ints) -> Floats:
    """The expected loss of each partition. It is quick where one differs little from the last."""
    losses = np.empty(len(partitions))
    if c.totals[0].n_clusters == 0:
        place(c, partitions[0])
    for row in range(len(partitions)):
        for i in range(len(c.labels)):
            move(c, i, partitions[row, i])
        losses[row] = expected(c)
    return losses
