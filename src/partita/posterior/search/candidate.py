"""A partition whose expected loss is kept up to date as its items move."""

from typing import Any, NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE, ID, NID, TIE, Formula, loss_of
from partita.partitions.overlaps import Overlaps, own_sum, prepare_overlaps
from partita.posterior.search.counts import Evidence, Group, Pulls
from partita.posterior.search.layout import Room
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inline, inplace, kernel, signed, subkernel, summing

NONE = -1

_RUN = 2048  # items

_TOTALS = np.dtype(
    [
        ("own_sum", np.float64),  # Q of the loss's formula
        ("sloped_at", np.float64),  # what it was when the next three were taken
        ("own_slope", np.float64),  # how fast the expected loss rises with Q
        ("greatest_net_pull", np.float64),  # the sum of the draws' slopes, less that
        ("scale", np.float64),  # half that sum, or `own_slope` if it is more: 1 for plain VI
        ("kink", np.float64),  # the jump in `own_slope` at a draw's P, over the draw's slope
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
    counts: Any  # see `Room`
    weights: Floats
    totals: Any  # one record of `_TOTALS`
    labels: Ints
    order: Ints  # in which items are visited
    sizes: Ints
    head: Ints  # each cluster's items form a doubly linked list
    following: Ints
    preceding: Ints
    pulls: Pulls
    tilt: Floats  # added to `own_slope` in each cluster's price, to lead items astray for a while


@subkernel
def new_candidate(room: Room) -> Candidate:
    """A candidate that is yet to be given a partition."""
    problem, by_item, counts, weights, width = room
    n_draws, n_items = problem.labels.shape
    f, first_row = problem.formula.f, np.zeros(n_draws + 1, np.uint32)
    for t in range(n_draws):
        first_row[t + 1] = first_row[t] + problem.n_clusters[t]
    lagged, slope = np.zeros(len(f)), np.zeros(len(weights))
    for n in range(1, len(f)):
        lagged[n] = f[n] - f[n - 1] - f[1]
    for t in range(len(weights)):
        slope[t] = 2 * weights[t]
    sums = np.zeros(len(weights)), np.zeros(len(weights))
    return Candidate(
        formula=problem.formula,
        max_clusters=problem.max_clusters,
        draws=Evidence(problem.labels, by_item, first_row, f, lagged[1:], lagged, slope, *sums),
        counts=counts,
        weights=weights,
        totals=np.zeros(1, _TOTALS),
        labels=np.zeros(n_items, np.int64),
        order=np.zeros(n_items, np.int64),
        sizes=np.zeros(width, np.int64),
        head=np.zeros(width, np.int64),
        following=np.zeros(n_items, np.int64),
        preceding=np.zeros(n_items, np.int64),
        pulls=Pulls(np.zeros(width), np.zeros(width, np.int64)),
        tilt=np.zeros(width),
    )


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
    totals.scale, totals.sloped_at = max(totals.own_slope, 1.0), np.inf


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


@summing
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
    c.totals[0].kink = (c.formula.kind == ID) + (c.formula.kind == NID) * max(1 - expected(c), 1e-9)
    _renew_own_slope(c)


@summing
def bend(c: Candidate, change: float) -> float:
    """What the slope leaves out of the price of a change in Q, as it passes the draws' P."""
    q, h, total = c.totals[0].own_sum, _nudge(c), 0.0
    for t in range(len(c.weights)):
        lead = q - c.draws.truth_sums[t]
        total += c.draws.slope[t] * max(-lead - change if lead > h / 2 else lead + change, 0.0)
    return c.totals[0].kink * total


@inline
def follow_kink(c: Candidate) -> None:
    """The information distance bends sharply in Q, so its slope is renewed if Q has changed."""
    if c.totals[0].kink and abs(c.totals[0].own_sum - c.totals[0].sloped_at) > TIE:
        _renew_own_slope(c)


@summing
def _renew_own_slope(c: Candidate) -> None:
    totals, h = c.totals[0], _nudge(c)
    q, rise, slopes = totals.own_sum, 0.0, 0.0
    for t in range(len(c.weights)):
        p, r = c.draws.truth_sums[t], c.draws.joint_sums[t] - h  # differences stay where r <= q
        rise += c.weights[t] * (loss_of(c.formula, p, q, r) - loss_of(c.formula, p, q - h, r))
        slopes += c.draws.slope[t]
    totals.own_slope, totals.greatest_net_pull = rise / h, slopes - rise / h
    totals.scale, totals.sloped_at = max(totals.own_slope, slopes / 2), q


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


@subkernel
def price_group(c: Candidate, items: Ints, target: int, rows: Ints, out: Floats) -> None:
    """Write the price, in each of the draws `rows`, of putting all of `items` in `target`.

    This costs far less than moving them.
    """
    follow_kink(c)
    f, sources = c.formula.f, np.empty(len(items), np.int64)
    for position in range(len(items)):
        sources[position] = c.labels[items[position]]
    first_row, offset = c.draws.first_row, np.zeros(len(rows) + 1, np.uint32)
    for turn, t in enumerate(rows):
        offset[turn + 1] = offset[turn] + first_row[t + 1] - first_row[t]
    cells, n_places = prepare_overlaps(sources, signed(0)), signed(offset[-1]) + 1
    growth = f[c.sizes[target] + len(items)] - f[c.sizes[target]]
    for k in range(len(cells.start) - 1):
        growth += f[c.sizes[k] - (cells.start[k + 1] - cells.start[k])] - f[c.sizes[k]]
    tallies = np.zeros(n_places, np.uint32), np.zeros(n_places, np.uint32)
    group = Group(items, cells, rows, offset, *tallies, np.empty(n_places, np.uint64))
    out[:] = 0.0
    c.totals[0].work += c.counts.count_gains(c.draws, group, target, out)
    for turn, t in enumerate(rows):
        out[turn] = c.totals[0].own_slope * growth - c.draws.slope[t] / c.weights[t] * out[turn]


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
def walker(room: Room) -> Candidate:
    """A candidate for `walk`."""
    return new_candidate(room)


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
