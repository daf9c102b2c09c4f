"""The second stage: one partition runs downhill on all the draws, and trials carry it further."""

from typing import NamedTuple

import numpy as np

from partita.partitions.labels import as_partition, write_canonical
from partita.partitions.losses import ADDITIVE, TIE
from partita.posterior.problem import Problem
from partita.posterior.search.candidate import (
    NONE,
    Candidate,
    expected,
    linearise,
    new_candidate,
    vacancy,
)
from partita.posterior.search.chains import try_chains
from partita.posterior.search.descent import ALL, DOUBTFUL, Margins, new_margins, settle
from partita.posterior.search.grafts import Grafts, new_grafts, try_grafts
from partita.posterior.search.layout import Layout, Room
from partita.posterior.search.nudges import try_kicks, try_pressure
from partita.posterior.search.peeling import peeled
from partita.posterior.search.regrouping import try_merges, try_scattering, try_splits
from partita.posterior.search.trials import Trial, descend_from, lead, new_trial
from partita.posterior.search.wandering import wander
from partita.runtime.arrays import Ints
from partita.runtime.kernels import inplace, kernel


class Optimum(NamedTuple):
    """A partition in canonical form, and its expected loss."""

    labels: Ints
    loss: float
    lead: float = np.inf  # in bits, over the best other structure that was met


class Plan(NamedTuple):
    """Where a polish starts, what it borrows from, and what it may spend."""

    labels: Ints
    pool: Ints
    budget: float  # for planned trials
    roaming: float = 0.0  # for random ones
    seed: int = 0


def polish(layout: Layout, plan: Plan) -> Optimum:
    """Improve the plan's partition, with ever more room for clusters while that is affordable."""
    problem, width = layout.problem, 3 * int(plan.labels.max()) + 2
    while True:
        room = layout.room_for(width)
        best, cramped = _improve(room, plan)
        if not cramped:
            return best
        most_room = _most_room(problem)
        if width >= most_room:
            labels = as_partition(peeled(room, best.labels))
            return Optimum(labels, problem.expected_loss(labels, 1))
        plan, width = plan._replace(labels=best.labels), int(min(4 * room.width, most_room))


def _most_room(problem: Problem) -> float:
    """The clusters that a table may have. Only a loss that is a sum can go on without one."""
    if problem.formula.kind != ADDITIVE or problem.max_clusters < problem.labels.shape[1]:
        return np.inf
    return max(4 * int(problem.n_clusters.max()), 64, 1_500_000_000 // problem.labels.size)


@kernel
def _improve(room: Room, plan: Plan) -> tuple[Optimum, bool]:
    """Reach an optimum from the plan's labels, or run out of room for clusters and say so.

    Trials stop when its budget is spent, but large ones get more for their first turn.
    """
    c, (labels, pool, budget, roaming, seed) = new_candidate(room), plan
    m, trial, grafts = new_margins(c), new_trial(c), new_grafts(c, pool)
    unchecked = descend_from(c, m, trial, labels)
    totals = c.totals[0]
    if totals.n_clusters > 3 * c.draws.first_row[-1] / len(c.draws.by_draw) + 8:
        budget, roaming = budget / 5, 0.0  # most are lone items, which make every trial dear
    limit, extra = totals.work + budget, budget
    while vacancy(c) != NONE:
        before = loss = expected(c)
        loss = try_kicks(c, m, trial, loss, limit - extra / 2)
        if loss == before:
            loss, extra = _try_large_moves(c, m, trial, grafts, loss, limit, extra), 0.0
        if loss == before:
            loss = try_chains(c, m, trial, loss, totals.work + budget)
        if loss == before and roaming:
            wander(c, m, trial, roaming, seed)
            roaming = 0.0
            if expected(c) < before - TIE:
                loss, limit = expected(c), totals.work + budget / 2
        if loss < before:
            linearise(c)
            settle(c, m, DOUBTFUL)
            unchecked = True
        elif not (unchecked and settle(c, m, ALL)):
            break
    loss = max(expected(c), 0.0)
    best = Optimum(np.zeros(len(labels), np.int64), loss, lead(c, trial, loss))
    write_canonical(c.labels, room.width, best.labels)
    return best, vacancy(c) == NONE


@inplace
def _try_large_moves(
    c: Candidate, m: Margins, trial: Trial, grafts: Grafts, loss: float, limit: float, extra: float
) -> float:
    """Each kind may work until `limit`, or for a multiple of `extra`. Returns the loss."""
    totals = c.totals[0]
    loss = try_merges(c, m, trial, loss)
    loss = try_pressure(c, m, trial, loss, max(limit, totals.work + extra))
    loss = try_splits(c, m, trial, loss, max(limit, totals.work + extra), 1 / 3)
    loss = try_scattering(c, m, trial, loss, limit)
    return try_grafts(c, m, trial, grafts, loss, max(limit, totals.work + 4 * extra))
