"""Many starts on a few draws; then the best is polished on all, borrowing from the rest."""

from typing import NamedTuple

import numpy as np

from partita.partitions.labels import as_partition, canonical_rows
from partita.partitions.losses import ADDITIVE, TIE
from partita.partitions.overlaps import cross, prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.search.candidate import (
    NONE,
    Candidate,
    expected,
    new_candidate,
    place,
    vacancy,
)
from partita.posterior.search.descent import ALL, DOUBTFUL, Margins, new_margins, settle
from partita.posterior.search.grafts import try_grafts
from partita.posterior.search.layout import Layout, laid_out
from partita.posterior.search.peeling import peeled
from partita.posterior.search.starts import MOST_UNTHINNED, TINY, explore
from partita.posterior.search.trials import (
    FREE,
    Trial,
    conclude,
    new_trial,
    try_kicks,
    try_merges,
    try_pairs,
    try_scattering,
)
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import run_jobs

_EASY = 3  # a landscape with more optima than this gets more work
_NEAR_TIE = 4e-4  # as a share of the loss
_MOST_PAIRED = 12_000  # items
_MOST_WORK = 1e8  # on the optional trials of one polish


class Optimum(NamedTuple):
    """A partition in canonical form, and its expected loss."""

    labels: Ints
    loss: float


class _Plan(NamedTuple):
    """Where a polish starts, what it borrows from, and what it may spend. See `_improve`."""

    labels: Ints
    pool: Ints
    spare: Ints
    budget: float


class _Outcome(NamedTuple):
    best: Optimum
    runner_up: Optimum  # the large trial that came closest to beating it
    work: float


def search(problem: Problem, rng: np.random.Generator, n_jobs: int | None) -> Optimum:
    """The best partition found.

    Optional work is bounded by multiples of the size of the input, never by the clock.
    """
    (n_draws, n_items), size = problem.labels.shape, problem.labels.size
    effort = 1 if problem.formula.kind == ADDITIVE else 5  # the other landscapes are more rugged
    n_clusters = problem.n_clusters.sum() / n_draws
    unit = effort * size * min(n_clusters + 2, 16.0)
    # Counting pairs takes time by the square of the items, and pays sooner the more clusters vie.
    layout = laid_out(problem, n_jobs).paired(min(400 * n_clusters, MOST_UNTHINNED), n_jobs)
    optima, contenders, leaders, starts = explore(layout, unit / 2, rng, n_jobs)
    layout = layout.paired(min(400 * optima[0].max(), _MOST_PAIRED), n_jobs)
    pool = optima[optima.any(axis=1)]
    rugged, tiny = len(pool) > _EASY, n_items <= TINY
    spare = starts[2 : 6 if rugged else 0]
    budget = np.inf if tiny else min(unit * min(max(len(pool) / 4, 1), 3), _MOST_WORK)

    def polish(plans: list[_Plan]) -> _Outcome:
        found = run_jobs(lambda plan: _polish(layout, plan), plans, n_jobs, 4 * size)
        return min(found, key=lambda one: one.best.loss)

    first, *others = _finalists(problem, contenders, n_jobs)
    plans = [_Plan(first.labels, pool, spare, budget)]
    if rugged and len(leaders) > 1 and unit > 10 * size:
        plans.append(_Plan(leaders[1], np.vstack([pool, starts[-2:]]), spare[:0], budget / 2))
    best, runner_up, work = polish(plans)
    if work > 3.5 * unit and not tiny:
        return best

    # Fitting a few draws costs a partition with many clusters more than it costs one cluster.
    share = 0.005 if best.labels.any() else 0.03
    slack = max(2 * (first.loss - best.loss), share * best.loss)
    plans = [
        _Plan(other.labels, pool, spare, budget / 2)
        for other in others
        if tiny or (other.loss - slack < best.loss and _is_far(other.labels, best.labels))
    ]
    # Where two structures nearly tie, the details of each decide, so fresh starts are worth it.
    tied = runner_up.loss <= best.loss * (1 + _NEAR_TIE)
    if (tied or (rugged and effort > 1)) and size < _MOST_WORK / 16:
        fresh = explore(layout, unit / 2, rng, n_jobs).optima
        start = runner_up.labels if tied else best.labels
        plans += [_Plan(start, half, spare[:0], budget / 2) for half in np.array_split(fresh, 2)]
    rival = polish(plans).best if plans else best
    return rival if rival.loss < best.loss - TIE else best


def descend(problem: Problem, labels: Ints) -> Optimum:
    """Go downhill from `labels`."""
    none = np.empty((0, len(labels)), np.int64)
    return _polish(laid_out(problem), _Plan(labels, none, none, 0.0)).best


def _finalists(problem: Problem, contenders: Ints, n_jobs: int | None) -> list[Optimum]:
    """A few contenders that are far from one another, in the order of their loss on all draws."""
    unlike = [contenders[0]]
    for other in contenders[1:]:
        if len(unlike) < 4 and all(_is_far(other, one) for one in unlike):
            unlike.append(other)
    if len(unlike) == 1:
        return [Optimum(unlike[0], np.inf)]
    found = [Optimum(one, problem.expected_loss(one, n_jobs)) for one in unlike]
    return sorted(found, key=lambda one: one.loss)


def _polish(layout: Layout, plan: _Plan) -> _Outcome:
    """Improve the plan's partition, with ever more room for clusters while that is affordable."""
    problem, room = layout.problem, 3 * int(plan.labels.max()) + 2
    while True:
        c = new_candidate(layout, room)
        trial = new_trial(c)
        loss = _improve(c, new_margins(c), trial, *plan)
        both, n_clusters = canonical_rows(np.array([c.labels, trial.runner_up]))
        labels, runner_up = both.astype(np.int64)
        closest = Optimum(runner_up, trial.runner_up_loss[0])
        if n_clusters[0] < len(c.sizes):
            return _Outcome(Optimum(labels, max(loss, 0.0)), closest, c.totals["work"][0])
        most_room = _most_room(problem)
        if room >= most_room:
            labels = peeled(c.draws, problem.weights, problem.formula.split_cost, labels)
            labels = as_partition(labels)
            return _Outcome(Optimum(labels, problem.expected_loss(labels, 1)), closest, np.inf)
        plan, room = plan._replace(labels=labels), int(min(4 * len(c.sizes), most_room))


def _most_room(problem: Problem) -> float:
    """The clusters that a table may have. Only a loss that is a sum can go on without one."""
    if problem.formula.kind != ADDITIVE or problem.max_clusters < problem.labels.shape[1]:
        return np.inf
    return max(4 * int(problem.n_clusters.max()), 64, 1_500_000_000 // problem.labels.size)


@kernel
def _improve(
    c: Candidate, m: Margins, trial: Trial, labels: Ints, pool: Ints, spare: Ints, budget: float
) -> float:
    """Reach an optimum from `labels`, or run out of room for clusters. Returns the loss.

    The clusters of `pool` are all tried once. Further trials go as far as the budget does.
    """
    place(c, labels)
    conclude(c, m, trial, np.inf, FREE)
    unchecked = settle(c, m, ALL)
    limit = c.totals[0].work + budget
    last_graft = np.inf
    while vacancy(c) != NONE:
        before = loss = expected(c)
        loss = try_kicks(c, m, trial, loss, limit - budget / 2 if last_graft > limit else limit)
        if loss == before:
            loss = try_merges(c, m, trial, loss, limit)
            loss = try_grafts(c, m, trial, loss, limit, pool, last_graft)
            last_graft = limit
            loss = try_scattering(c, m, trial, loss, limit)
        if loss == before:
            loss = try_pairs(c, m, trial, loss)
            loss = try_grafts(c, m, trial, loss, limit, spare, limit)
        if loss < before:
            settle(c, m, DOUBTFUL)
            unchecked = True
        elif not (unchecked and settle(c, m, ALL)):
            break
    return expected(c)


@kernel
def _is_far(first: Ints, second: Ints) -> bool:
    """Whether over a tenth of the items lie outside the overlaps that are most of both sides."""
    cells = prepare_overlaps(first, len(first))
    n_cells, sizes, agreed = cross(cells, second), cells.tally, 0
    for cell in range(n_cells):
        sizes[cells.label[cell]] += cells.size[cell]
    for cell in range(n_cells):
        k, size = cells.cluster[cell], cells.size[cell]
        if 2 * size > max(sizes[cells.label[cell]], cells.start[k + 1] - cells.start[k]):
            agreed += size
    return agreed < 0.9 * len(first)
