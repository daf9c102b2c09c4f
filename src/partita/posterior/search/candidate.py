"""A partition whose expected loss is kept up to date as its items move."""

from typing import Any, NamedTuple

import numpy as np

from partita.partitions.losses import ADDITIVE, Formula, loss_of
from partita.partitions.overlaps import cross, cross_sums, own_sum, prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.search.tables import Counts, Evidence, Pulls, empty_counts
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, kernel
from partita.runtime.lanes import N_LANES

NONE = -1

_TOTALS = np.dtype(
    [
        ("own_sum", np.float64),  # Q of the loss's formula
        ("own_slope", np.float64),  # how fast the expected loss rises with it
        ("n_clusters", np.int64),
        ("width", np.int64),  # no cluster has a label this high
        ("vacancy", np.int64),  # no label below this is free
        ("work", np.int64),
    ]
)


class Candidate(NamedTuple):
    """The state of a search. Labels are columns of `counts`, and some are not in use."""

    formula: Formula
    max_clusters: int
    draws: Evidence
    counts: Counts
    weights: Floats
    truth_sums: Floats  # P of the loss's formula, for each draw
    joint_sums: Floats  # R, for each draw
    totals: Any  # one record of `_TOTALS`
    labels: Ints
    sizes: Ints
    head: Ints  # each cluster's items form a doubly linked list
    following: Ints
    preceding: Ints
    pulls: Pulls


def new_candidate(problem: Problem, labels: Ints, room: int) -> Candidate:
    """The partition `labels`, with labels for at least `room` more clusters."""
    n_draws, n_items = problem.labels.shape
    width = -(-(int(labels.max()) + 1 + room) // N_LANES) * N_LANES
    f = problem.formula.f
    first_row = np.zeros(n_draws + 1, np.uint32)
    first_row[1:] = problem.n_clusters.cumsum()
    by_item = np.empty((n_items, n_draws), problem.labels.dtype)
    candidate = Candidate(
        formula=problem.formula,
        max_clusters=problem.max_clusters,
        draws=Evidence(by_item, first_row, f, f[1:] - f[:-1] - f[1], 2 * problem.weights),
        counts=empty_counts(int(first_row[-1]), width, n_items, n_draws),
        weights=problem.weights,
        truth_sums=np.empty(n_draws),
        joint_sums=np.empty(n_draws),
        totals=np.zeros(1, _TOTALS),
        labels=labels.astype(np.int64),
        sizes=np.zeros(width, np.int64),
        head=np.full(width, NONE),
        following=np.empty(n_items, np.int64),
        preceding=np.empty(n_items, np.int64),
        pulls=Pulls(np.zeros(width), np.empty(width, np.int64)),
    )
    _fill(candidate, problem.labels)
    return candidate


@kernel
def _fill(c: Candidate, draws: Ints) -> None:
    n_draws, n_items = draws.shape
    for begin in range(0, n_draws, 64):
        for i in range(n_items):
            for t in range(np.uint64(begin), np.uint64(min(begin + 64, n_draws))):
                c.draws.by_item[i, t] = draws[t, i]
    cells = prepare_overlaps(c.labels)
    for t in range(n_draws):
        n_cells = cross(cells, draws[t])
        c.truth_sums[t], c.joint_sums[t] = cross_sums(cells, n_cells, c.formula.f)
        for cell in range(n_cells):
            row = c.draws.first_row[t] + cells.label[cell]
            c.counts.change(
                c.draws, t, row, np.uint64(cells.cluster[cell]), np.int64(cells.count[cell])
            )
    for i in range(n_items - 1, -1, -1):
        _enter(c, i, c.labels[i])
    c.totals[0].own_sum = own_sum(cells, c.formula.f)
    c.totals[0].own_slope = 2 - c.formula.split_cost


@inplace
def expected(c: Candidate) -> float:
    """The candidate's expected loss."""
    total = 0.0
    for t in range(len(c.weights)):
        loss = loss_of(c.formula, c.truth_sums[t], c.totals[0].own_sum, c.joint_sums[t])
        total += c.weights[t] * loss
    return total


@inplace
def linearise(c: Candidate) -> None:
    """Set the slopes by which moves are priced. Those of an additive loss never change."""
    if c.formula.kind == ADDITIVE:
        return
    h = 1e-3 / len(c.labels) ** 2
    q = c.totals[0].own_sum
    c.totals[0].own_slope = 0.0
    for t in range(len(c.weights)):
        p, r = c.truth_sums[t], c.joint_sums[t]
        below = loss_of(c.formula, p, q - h, r - h)  # differences stay where r <= q
        split = loss_of(c.formula, p, q, r - h)
        c.totals[0].own_slope += c.weights[t] * (split - below) / h
        c.draws.slope[t] = c.weights[t] * max(split - loss_of(c.formula, p, q, r), 0.0) / h
    c.counts.reweigh(c.draws)


@inplace
def move(c: Candidate, i: int, target: int) -> None:
    """Put item i in cluster `target`, which is not its own."""
    source, draws, step = c.labels[i], c.draws, c.draws.step
    for t in range(len(c.weights)):
        row = draws.first_row[t] + draws.by_item[i, t]
        left = c.counts.change(draws, t, row, np.uint64(source), np.int64(-1))
        joined = c.counts.change(draws, t, row, np.uint64(target), np.int64(1))
        c.joint_sums[t] += step[np.uint32(joined - 1)] - step[left]
    c.totals[0].own_sum += step[c.sizes[target]] - step[c.sizes[source] - 1]
    c.totals[0].work += 2 * len(c.weights)
    _leave(c, i, source)
    _enter(c, i, target)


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
    for row in range(len(partitions)):
        for i in range(len(c.labels)):
            if c.labels[i] != partitions[row, i]:
                move(c, i, partitions[row, i])
        losses[row] = expected(c)
    return losses
