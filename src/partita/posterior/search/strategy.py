"""Many starts on a few draws; then the best is polished on all, borrowing from the rest."""

from typing import NamedTuple

import numpy as np

from partita.partitions.labels import canonical_rows
from partita.partitions.losses import TIE
from partita.partitions.overlaps import cross, prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.search.candidate import (
    NONE,
    Candidate,
    expected,
    loss_in_draw,
    new_candidate,
    place,
    vacancy,
)
from partita.posterior.search.descent import Margins, new_margins, settle
from partita.posterior.search.trials import (
    FREE,
    Trial,
    conclude,
    new_trial,
    try_graft,
    try_kicks,
    try_merges,
    try_scattering,
)
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel, subkernel
from partita.runtime.threads import run_jobs

SUB = lambda T: min(max(24, T // 12), 128)
STARTS = 8
PATIENCE = 2
KICK = 1.0
EXPLORE = 0.5
KCAP = 16.0
TRACE = 0
HARD = 3
HARDER = 3
CROSS = 1


class Optimum(NamedTuple):
    """A partition in canonical form, and its expected loss."""

    labels: Ints
    loss: float


def search(problem: Problem, rng: np.random.Generator, n_jobs: int | None) -> Optimum:
    """The best partition found."""
    n_draws, n_items = problem.labels.shape
    n_jobs_fixed = 2 if problem.labels.size > 2**17 else 1
    budget = _unit_of_work(problem)
    jobs = []
    for job in range(n_jobs_fixed):
        few = problem.thinned(SUB(n_draws) if n_items > 12 else 256, rng)
        jobs.append((few, _starts(problem, job == 0, rng)))
    explored = run_jobs(lambda job: _explore(*job, EXPLORE * budget), jobs, n_jobs, 4 * problem.labels.size)
    pool = np.concatenate([optima[optima.any(axis=1)] for optima, _ in explored])
    contenders = [one for _, contenders in explored for one in contenders]
    finalists = _finalists(problem, contenders, n_jobs)
    if len(finalists) == 1 and len(pool) > HARD and n_jobs_fixed > 1:
        finalists.append(explored[1][0][0])
    budget *= KICK * min(max(len(pool) / 4, 1), HARDER)
    cells = 4 * problem.labels.size
    found = run_jobs(lambda start: _polish(problem, start, pool, budget), finalists, n_jobs, cells)
    best, other = min(found, key=lambda one: one.loss), max(found, key=lambda one: one.loss)
    if CROSS and other.loss > best.loss + TIE and not _is_far(best.labels, other.labels):
        others = other.labels[None]
        return run_jobs(lambda one: _polish(problem, one, others, 0.0), [best.labels], n_jobs, cells)[0]
    return best


def _finalists(problem: Problem, contenders: list[Ints], n_jobs: int | None) -> list[Ints]:
    unlike = contenders[:1]
    for other in contenders[1:]:
        if len(unlike) < 4 and all(_is_far(other, one) for one in unlike):
            unlike.append(other)
    if len(unlike) == 1 or problem.labels.shape[1] <= 12:
        return unlike
    losses = np.array([problem.expected_loss(one, n_jobs) for one in unlike])
    return [unlike[j] for j in losses.argsort()[:2] if losses[j] <= 1.04 * losses.min()]


def descend(problem: Problem, labels: Ints) -> Optimum:
    """Go downhill from `labels`."""
    return _polish(problem, labels, np.empty((0, len(labels)), np.int64), 0.0)


def _unit_of_work(problem: Problem) -> float:
    return problem.labels.size * min(problem.n_clusters.sum() / len(problem.labels) + 2, KCAP)


def _starts(problem: Problem, with_one_cluster: bool, rng: np.random.Generator) -> Ints:
    n_items = problem.labels.shape[1]
    starts = problem.thinned(STARTS, rng).labels.astype(np.int64)
    if n_items <= 12:
        more = rng.integers(0, rng.integers(1, n_items + 1, (32, 1)), (32, n_items))
        starts = np.vstack([starts, more])
    if with_one_cluster:
        starts[-1] = starts[1]
        starts[1] = 0
    return starts


def _explore(few: Problem, starts: Ints, budget: float) -> tuple[Ints, list[Ints]]:
    """The distinct optima, best first, and those that may be the best on all draws."""
    c = new_candidate(few, 2 * int(starts.max()) + 8)
    optima = np.empty((2 * len(starts), starts.shape[1]), np.int64)
    losses = np.empty((2 * len(starts), len(few.weights)))
    patience = PATIENCE if starts.shape[1] > 12 else 99
    n = _descend_from_each(c, new_margins(c), new_trial(c), starts, budget if starts.shape[1] > 12 else 1e18, patience, optima, losses)
    optima = canonical_rows(optima[:n])[0].astype(np.int64)
    if n == 1:
        return optima, [optima[0]]
    order = (losses[:n] @ few.weights).argsort(kind="stable")
    optima, gaps = optima[order], losses[order] - losses[order[0]]
    close = (gaps @ few.weights) ** 2 <= 9 * (gaps**2 @ few.weights**2)
    return optima, list(optima[close])


def _polish(problem: Problem, labels: Ints, pool: Ints, budget: float) -> Optimum:
    """The optimum reached from `labels`."""
    room = 3 * int(labels.max()) + 2
    while True:
        c = new_candidate(problem, room)
        loss = _improve(c, new_margins(c), new_trial(c), labels, pool, budget)
        if TRACE: print('   polish', labels.max()+1, len(c.sizes), c.totals['work'][0]/problem.labels.size, budget/problem.labels.size, loss)
        labels = canonical_rows(c.labels[None])[0][0].astype(np.int64)
        if labels.max() + 1 < len(c.sizes):
            return Optimum(labels, max(loss, 0.0))
        room = 4 * len(c.sizes)


@kernel
def _descend_from_each(
    c: Candidate,
    m: Margins,
    trial: Trial,
    starts: Ints,
    budget: float,
    patience: int,
    optima: Ints,
    losses: Floats,
) -> int:
    """Note each distinct optimum, before and after merges, until starts stop giving new ones."""
    n = stale = 0
    for s in range(len(starts)):
        if stale >= patience or (s >= 3 and c.totals[0].work > budget):
            break
        place(c, starts[s])
        conclude(c, m, trial, np.inf, FREE)
        settle(c, m, np.True_)
        n_before, loss = n, expected(c)
        n = _note(c, optima, losses, n)
        if n > n_before:
            before = np.inf
            while loss < before - TIE:
                before = loss
                try_merges(c, m, trial, loss)
                settle(c, m, np.False_)
                loss = expected(c)
            n = _note(c, optima, losses, n)
        stale = stale + 1 if n == n_before else 0
    return n


@subkernel
def _note(c: Candidate, optima: Ints, losses: Floats, n: int) -> int:
    for t in range(len(c.weights)):
        losses[n, t] = loss_in_draw(c, t)
    for earlier in range(n):
        gap = 0.0
        for t in range(len(c.weights)):
            gap = max(gap, abs(losses[n, t] - losses[earlier, t]))
        if gap < TIE:
            return n
    for i in range(len(c.labels)):
        optima[n, i] = c.labels[i]
    return n + 1


@kernel
def _improve(
    c: Candidate, m: Margins, trial: Trial, labels: Ints, pool: Ints, budget: float
) -> float:
    """Reach an optimum from `labels`, or run out of room for clusters. Returns the loss."""
    place(c, labels)
    conclude(c, m, trial, np.inf, FREE)
    unchecked = settle(c, m, np.True_)
    limit = 0.0
    while vacancy(c) != NONE:
        before = loss = expected(c)
        loss = try_merges(c, m, trial, loss)
        for p in range(len(pool)):
            groups = prepare_overlaps(pool[p], len(labels))
            for k in range(len(groups.start) - 1):
                items = groups.members[groups.start[k] : groups.start[k + 1]]
                loss = try_graft(c, m, trial, loss, items)
        if budget > 0 and limit == 0:
            limit = c.totals[0].work + budget
        loss = try_kicks(c, m, trial, loss, limit)
        loss = try_scattering(c, m, trial, loss, limit)
        if loss < before:
            settle(c, m, np.False_)
            unchecked = True
        elif not (unchecked and settle(c, m, np.True_)):
            break
    return expected(c)


@kernel
def _is_far(first: Ints, second: Ints) -> bool:
    """Whether over a tenth of the items lie outside the overlaps that make up most of both sides."""
    cells = prepare_overlaps(first, len(first))
    n_cells, sizes, agreed = cross(cells, second), cells.tally, 0
    for cell in range(n_cells):
        sizes[cells.label[cell]] += cells.size[cell]
    for cell in range(n_cells):
        k, size = cells.cluster[cell], cells.size[cell]
        if 2 * size > max(sizes[cells.label[cell]], cells.start[k + 1] - cells.start[k]):
            agreed += size
    return agreed < 0.9 * len(first)
