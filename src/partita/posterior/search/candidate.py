"""A partition whose expected loss is kept up to date as its items move."""

from typing import Any, NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE, ID, NID, Formula, loss_of
from partita.partitions.overlaps import cross, cross_sums, own_sum, prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.search.tables import Counts, Evidence, Pulls, empty_counts
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, kernel, signed, subkernel, unsigned
from partita.runtime.lanes import N_LANES

NONE = -1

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
    by_draw: Ints
    draws: Evidence
    counts: Counts
    weights: Floats
    truth_sums: Floats  # P of the loss's formula, for each draw
    joint_sums: Floats  # R, for each draw
    totals: Any  # one record of `_TOTALS`
    labels: Ints
    order: Ints  # in which items are visited: cluster by cluster, which keeps rows in the cache
    sizes: Ints
    head: Ints  # each cluster's items form a doubly linked list
    following: Ints
    preceding: Ints
    pulls: Pulls


def new_candidate(problem: Problem, room: int) -> Candidate:
    """A candidate with labels for at least `room` clusters, yet to be given a partition."""
    n_draws, n_items = problem.labels.shape
    width = -(-min(room, n_items + 1) // N_LANES) * N_LANES
    f = problem.formula.f
    first_row = np.zeros(n_draws + 1, np.uint32)
    first_row[1:] = problem.n_clusters.cumsum()
    by_item = np.empty((n_items, n_draws), problem.labels.dtype)
    return Candidate(
        formula=problem.formula,
        max_clusters=problem.max_clusters,
        by_draw=problem.labels,
        draws=Evidence(by_item, first_row, f, f[1:] - f[:-1] - f[1], 2 * problem.weights),
        counts=empty_counts(int(first_row[-1]), width, n_items, n_draws),
        weights=problem.weights,
        truth_sums=np.empty(n_draws),
        joint_sums=np.empty(n_draws),
        totals=np.zeros(1, _TOTALS),
        labels=np.empty(n_items, np.int64),
        order=np.empty(n_items, np.int64),
        sizes=np.empty(width, np.int64),
        head=np.empty(width, np.int64),
        following=np.empty(n_items, np.int64),
        preceding=np.empty(n_items, np.int64),
        pulls=Pulls(np.zeros(width), np.empty(width, np.int64)),
    )


@subkernel
def place(c: Candidate, labels: Ints) -> None:
    """Make the candidate the partition `labels`."""
    totals = c.totals[0]
    if totals.n_clusters == 0:
        transpose(c.by_draw, c.draws.by_item)
    c.counts.forget(totals.width)
    totals.n_clusters = totals.width = totals.vacancy = 0
    for k in range(len(c.sizes)):
        c.sizes[k], c.head[k] = 0, NONE
    for i in range(len(labels) - 1, -1, -1):
        _enter(c, i, signed(labels[i]))
    cells = prepare_overlaps(c.labels, len(labels))
    for position in range(len(labels)):
        c.order[position] = cells.members[position]
    for t in range(len(c.weights)):
        n_cells = cross(cells, c.by_draw[t])
        c.truth_sums[t], c.joint_sums[t] = cross_sums(cells, n_cells, c.formula.f)
        for cell in range(n_cells):
            row = c.draws.first_row[t] + cells.label[cell]
            c.counts.change(c.draws, t, row, signed(cells.cluster[cell]), signed(cells.size[cell]))
    totals.own_sum = own_sum(cells, c.formula.f)
    totals.own_slope, totals.greatest_net_pull = 2 - c.formula.split_cost, c.formula.split_cost
    totals.work += 2 * c.by_draw.size


@inplace
def transpose(by_draw: Ints, by_item: Ints) -> None:
    """Copy labels, in strips that stay in the processor's cache."""
    n_draws, n_items = by_draw.shape
    for begin in range(0, n_draws, 64):
        for i in range(n_items):
            for t in range(unsigned(begin), unsigned(min(begin + 64, n_draws))):
                by_item[i, t] = by_draw[t, i]


@inplace
def loss_in_draw(c: Candidate, t: int) -> float:
    """The candidate's loss if draw t is the truth."""
    return loss_of(c.formula, c.truth_sums[t], c.totals[0].own_sum, c.joint_sums[t])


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
        split = loss_of(c.formula, c.truth_sums[t], q, c.joint_sums[t] - h)
        c.draws.slope[t] = c.weights[t] * max(split - loss_in_draw(c, t), 0.0) / h
    c.counts.reweigh(c.draws, c.totals[0].width)
    _renew_own_slope(c)


@inplace
def _renew_own_slope(c: Candidate) -> None:
    """The information distance bends sharply in Q, so this slope is renewed after every move."""
    totals, h = c.totals[0], _nudge(c)
    q, rise, slopes = totals.own_sum, 0.0, 0.0
    for t in range(len(c.weights)):
        p, r = c.truth_sums[t], c.joint_sums[t] - h  # differences stay where r <= q
        rise += c.weights[t] * (loss_of(c.formula, p, q, r) - loss_of(c.formula, p, q - h, r))
        slopes += c.draws.slope[t]
    totals.own_slope, totals.greatest_net_pull = rise / h, slopes - rise / h


@inplace
def _nudge(c: Candidate) -> float:
    return 1e-3 / len(c.labels) ** 2


@inplace
def move(c: Candidate, i: int, target: int) -> None:
    """Put item i in cluster `target`, which is not its own."""
    source, draws, step = c.labels[i], c.draws, c.draws.step
    for t in range(len(c.weights)):
        row = draws.first_row[t] + draws.by_item[i, t]
        left = c.counts.change(draws, t, row, source, signed(-1))
        joined = c.counts.change(draws, t, row, target, signed(1))
        c.joint_sums[t] += step[joined - unsigned(1)] - step[left]
    c.totals[0].own_sum += step[c.sizes[target]] - step[c.sizes[source] - 1]
    c.totals[0].work += 2 * len(c.weights)
    _leave(c, i, source)
    _enter(c, i, target)
    if c.formula.kind in (ID, NID):
        _renew_own_slope(c)


@subkernel
def expected_after(c: Candidate, items: Ints, target: int) -> float:
    """The expected loss if `items` were all in `target`. This costs far less than moving them."""
    f, sources = c.formula.f, np.empty(len(items), np.int64)
    for position in range(len(items)):
        sources[position] = c.labels[items[position]]
    cells = prepare_overlaps(sources, len(c.labels))
    q = c.totals[0].own_sum + f[c.sizes[target] + len(items)] - f[c.sizes[target]]
    for k in range(len(cells.start) - 1):
        q += f[c.sizes[k] - (cells.start[k + 1] - cells.start[k])] - f[c.sizes[k]]
    for position in range(len(items)):
        cells.members[position] = items[cells.members[position]]
    total, unchanged, arrived = 0.0, signed(0), np.zeros(len(c.labels), np.int64)
    for t in range(len(c.weights)):
        r, first_row = c.joint_sums[t], c.draws.first_row[t]
        for cell in range(cross(cells, c.by_draw[t])):
            row, size = first_row + cells.label[cell], signed(cells.size[cell])
            left = signed(c.counts.change(c.draws, t, row, signed(cells.cluster[cell]), unchanged))
            joined = signed(c.counts.change(c.draws, t, row, target, unchanged))
            joined += arrived[cells.label[cell]]
            arrived[cells.label[cell]] += size
            r += f[left - size] - f[left] + f[joined + size] - f[joined]
        arrived[: c.draws.first_row[t + 1] - first_row] = 0
        total += c.weights[t] * loss_of(c.formula, c.truth_sums[t], q, r)
    return total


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
            if c.labels[i] != partitions[row, i]:
                move(c, i, partitions[row, i])
        losses[row] = expected(c)
    return losses
