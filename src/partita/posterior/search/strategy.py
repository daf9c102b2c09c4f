"""Many starts on a few draws; then the best is polished on all, borrowing from the rest."""

import functools

import numpy as np

from partita.partitions.losses import ADDITIVE, TIE
from partita.partitions.overlaps import cross, prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.search.layout import laid_out
from partita.posterior.search.polish import Optimum, Outcome, Plan, polish
from partita.posterior.search.starts import MOST_UNTHINNED, TINY, explore
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import run_jobs

_EASY = 3  # a landscape with more optima than this gets more work
_NEAR_TIE = 4e-4  # as a share of the loss, beyond half of one item's share
_MOST_PAIRED = 12_000  # items
_LEAST_WORK, _MOST_WORK = 1e6, 1e8  # on the optional trials of one polish


def search(problem: Problem, rng: np.random.Generator, n_jobs: int | None) -> Optimum:
    """The best partition found.

    Optional work is bounded by multiples of the size of the input, never by the clock.
    """
    (n_draws, n_items), size = problem.labels.shape, problem.labels.size
    additive, n_clusters = problem.formula.kind == ADDITIVE, int(problem.n_clusters.sum()) / n_draws
    effort = min(n_clusters + 2, 16.0) * (1 if additive else 5)  # the others are more rugged
    unit = max(effort * size, _LEAST_WORK)
    # Counting pairs takes time by the square of the items, and pays sooner the more clusters vie.
    layout = laid_out(problem, n_jobs).paired(min(400 * n_clusters, MOST_UNTHINNED), n_jobs)
    optima, contenders, leaders, starts = explore(layout, unit / 2, rng, n_jobs)
    layout = layout.paired(min(400 * optima[0].max(), _MOST_PAIRED), n_jobs)
    pool = optima[optima.any(axis=1)]
    rugged, tiny = len(pool) > _EASY, n_items <= TINY
    budget = np.inf if tiny else min(unit * min(max(len(pool) / 4, 1), 3), _MOST_WORK)

    def best_of(plans: list[Plan]) -> Outcome:
        found = run_jobs(lambda plan: polish(layout, plan), plans, n_jobs, 4 * size)
        return functools.reduce(_better, found)

    first, *others = _finalists(problem, contenders, n_jobs)
    plans = [Plan(first.labels, pool, budget)]
    if rugged and len(leaders) > 1 and effort > 10:
        plans.append(Plan(leaders[1], np.vstack([pool, starts[-2:]]), budget / 2))
    best, runner_up, work = best_of(plans)
    if work > 3.5 * unit and not tiny:
        return best

    slack = max(2 * (first.loss - best.loss), 0.02 * best.loss)
    plans = [
        Plan(other.labels, pool, budget / 2)
        for other in others
        if tiny or (other.loss - slack < best.loss and _is_far(other.labels, best.labels))
    ]
    # Where two structures nearly tie, the details of each decide, so fresh starts are worth it.
    tied = runner_up.loss <= best.loss * (1 + _NEAR_TIE + 0.5 / n_items)
    if (tied or (rugged and not additive)) and size < _MOST_WORK / 16:
        fresh = explore(layout, unit / 2, rng, n_jobs).optima
        start = runner_up.labels if tied else best.labels
        plans += [Plan(start, half, budget / 2) for half in np.array_split(fresh, 2)]
    rival = best_of(plans).best if plans else best
    return rival if rival.loss < best.loss - TIE else best


def descend(problem: Problem, labels: Ints) -> Optimum:
    """Go downhill from `labels`."""
    none = np.empty((0, len(labels)), np.int64)
    return polish(laid_out(problem), Plan(labels, none, 0.0)).best


def _better(first: Outcome, second: Outcome) -> Outcome:
    """The one of lower loss, with the closer runner-up."""
    closer = min(first.runner_up, second.runner_up, key=lambda one: one.loss)
    return min(first, second, key=lambda one: one.best.loss)._replace(runner_up=closer)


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
