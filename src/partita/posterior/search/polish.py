"""The second stage: one partition runs downhill on all the draws, and trials carry it further."""

from typing import NamedTuple

import numpy as np

from partita.partitions.labels import as_partition, write_canonical
from partita.partitions.losses import ADDITIVE, TIE
from partita.posterior.problem import Problem
from partita.posterior.search.blocks import try_blocks
from partita.posterior.search.candidate import (
    NONE,
    expected,
    new_candidate,
    place,
    vacancy,
)
from partita.posterior.search.descent import ALL, DOUBTFUL, new_margins, settle
from partita.posterior.search.grafts import new_grafts, try_grafts
from partita.posterior.search.layout import Layout, Room
from partita.posterior.search.nudges import try_kicks, try_pairs, try_pressure
from partita.posterior.search.peeling import peeled
from partita.posterior.search.regrouping import try_merges, try_scattering, try_splits
from partita.posterior.search.trials import FREE, conclude, new_trial
from partita.posterior.search.wandering import wander
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel


class Optimum(NamedTuple):
    """A partition in canonical form, and its expected loss."""

    labels: Ints
    loss: float


class Plan(NamedTuple):
    """Where a polish starts, what it borrows from, and what it may spend."""

    labels: Ints
    pool: Ints
    budget: float  # for planned trials
    roaming: float = 0.0  # for random ones
    seed: int = 0
    known: float = -1.0  # the loss of a partition on which the planned trials have failed before


class Outcome(NamedTuple):
    """What a polish found, and the work that it took."""

    best: Optimum
    n_close: int  # optima that a random walk from it found about as good, itself included
    work: float


def polish(layout: Layout, plan: Plan) -> Outcome:
    """Improve the plan's partition, with ever more room for clusters while that is affordable."""
    problem, width = layout.problem, 3 * int(plan.labels.max()) + 2
    while True:
        room = layout.room_for(width)
        outcome, cramped = _improve(room, plan)
        if not cramped:
            return outcome
        most_room = _most_room(problem)
        if width >= most_room:
            labels = as_partition(peeled(room, outcome.best.labels))
            best = Optimum(labels, problem.expected_loss(labels, 1))
            return Outcome(best, outcome.n_close, np.inf)
        plan, width = plan._replace(labels=outcome.best.labels), int(min(4 * room.width, most_room))


def _most_room(problem: Problem) -> float:
    """The clusters that a table may have. Only a loss that is a sum can go on without one."""
    if problem.formula.kind != ADDITIVE or problem.max_clusters < problem.labels.shape[1]:
        return np.inf
    return max(4 * int(problem.n_clusters.max()), 64, 1_500_000_000 // problem.labels.size)


@kernel
def _improve(room: Room, plan: Plan) -> tuple[Outcome, bool]:
    """Reach an optimum from the plan's labels, or run out of room for clusters and say so.

    Trials stop when its budget is spent, but each kind of large one gets more for its first turn.
    """
    c, (labels, pool, budget, roaming, seed, known) = new_candidate(room), plan
    m, trial, grafts = new_margins(c), new_trial(c, seed), new_grafts(c, pool)
    place(c, labels)
    conclude(c, m, trial, np.inf, FREE)
    unchecked = settle(c, m, ALL)
    totals, n_close = c.totals[0], 1
    limit, extra = totals.work + budget, budget
    while vacancy(c) != NONE:
        before = loss = expected(c)
        new, blocky = abs(loss - known) > TIE, False
        if new:
            loss = try_kicks(c, m, trial, loss, limit - extra / 2)
        if loss == before:
            if c.formula.kind != ADDITIVE:
                loss, blocky = try_blocks(c, m, trial, loss, max(limit, totals.work + 3 * extra))
            if new:
                loss = try_merges(c, m, trial, loss)
                loss = try_pressure(c, m, trial, loss, max(limit, totals.work + extra))
                if not blocky:
                    loss = try_splits(c, m, trial, loss, max(limit, totals.work + extra))
                loss = try_scattering(c, m, trial, loss, limit)
            if not blocky:
                loss = try_grafts(c, m, trial, grafts, loss, max(limit, totals.work + 4 * extra))
            extra = 0.0
        if loss == before and new:
            loss = try_pairs(c, m, trial, loss)
        if loss == before and roaming:
            n_close, roaming = wander(c, m, trial, roaming), 0.0
            if expected(c) < before - TIE:
                loss, limit = expected(c), totals.work + budget / 2
        if loss < before:
            settle(c, m, DOUBTFUL)
            unchecked = True
        elif not (unchecked and settle(c, m, ALL)):
            break
    best = Optimum(np.zeros(len(labels), np.int64), max(expected(c), 0.0))
    write_canonical(c.labels, room.width, best.labels)
    return Outcome(best, n_close, float(totals.work)), vacancy(c) == NONE
