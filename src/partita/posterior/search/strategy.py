"""A few independent lines of search.

A line makes many starts on a few draws, and polishes the best of them on all.
"""

from functools import partial
from itertools import cycle

import numpy as np

from partita.partitions.losses import ADDITIVE
from partita.partitions.overlaps import cross, prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.search.annealing import ANNEALED, anneal
from partita.posterior.search.layout import Layout, laid_out
from partita.posterior.search.polish import Optimum, Plan, polish
from partita.posterior.search.samples import TINY, stratified
from partita.posterior.search.starts import MOST_UNTHINNED, Findings, explore
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import run_jobs

_NARROW_LEAD = 5.0  # bits
_EASY = 3  # a landscape with more optima than this gets more work
_MOST_PAIRED = 12_000  # items
_LEAST_WORK, _MOST_WORK = 1e6, 1e8  # on the optional trials of one polish
_MOST_ROAMING = 3e6  # and on its random walk
_MOST_REHEATING = 3e7  # on annealing beyond its first few rounds
_TWO_THREADS = 2**17  # labels: on fewer, a second line is not done in the shadow of the first


def search(problem: Problem, seed: int, n_jobs: int | None) -> Optimum:
    """The best partition found.

    Optional work is bounded by multiples of the size of the input, never by the clock.
    """
    size, n_clusters = problem.labels.size, int(problem.n_clusters.sum()) / len(problem.labels)
    additive = problem.formula.kind == ADDITIVE
    ruggedness = min(n_clusters + 2, 16.0) * (1 if additive else 5)
    unit = max(ruggedness * size, _LEAST_WORK)
    # Counting pairs takes time by the square of the items, and pays sooner the more clusters vie.
    layout = laid_out(problem, n_jobs).paired(min(400 * n_clusters, MOST_UNTHINNED), n_jobs)
    samples = stratified(problem, seed)
    diffuse = samples.diffuse and layout.pairs is None
    n_lines = 2 if diffuse or size > _TWO_THREADS else 1
    found = explore(layout, samples.rows[:n_lines], unit / 2, seed, n_jobs)
    if problem.formula.pairwise:
        layout = layout.paired(min(400 * found[0].optima[0].max(), _MOST_PAIRED), n_jobs)
    n_optima = sum(len(one.optima) for one in found)
    budget = min(unit * min(max(n_optima, 4), 12) / 10, _MOST_WORK)
    if problem.labels.shape[1] <= TINY:
        budget = np.inf
    roaming = 0.0 if problem.formula.pairwise else min(30.0 * size, _MOST_ROAMING)
    if n_lines > 1 and not (diffuse or (n_optima > _EASY and ruggedness > 10)):
        found = [Findings(*map(np.concatenate, zip(*found, strict=True)))]  # one line will do
    plans = [
        Plan(start, found[line].optima, budget, roaming, seed + line + 1)
        for line, start in enumerate(_starts(problem, found, n_jobs))
    ]
    annealing = unit + min(2 * unit, _MOST_REHEATING)
    follow = partial(_follow, layout, annealing)
    results = run_jobs(follow, plans, n_jobs, 2 * unit)
    if roaming and problem.formula.kind not in ANNEALED and _is_contested(results):
        results += run_jobs(follow, _from_the_finest(plans), n_jobs, 2 * unit)
    return min(results, key=lambda one: one.loss)


def descend(problem: Problem, labels: Ints) -> Optimum:
    """Go downhill from `labels`."""
    none = np.empty((0, len(labels)), np.int64)
    return polish(laid_out(problem), Plan(labels, none, 0.0))


def _follow(layout: Layout, annealing: float, plan: Plan) -> Optimum:
    """One line. Under a loss that is annealed, half of the trials will do."""
    if layout.problem.formula.kind in ANNEALED:
        labels = anneal(layout, plan.labels, annealing, plan.seed)
        plan = plan._replace(labels=labels, budget=plan.budget / 2, roaming=plan.roaming / 2)
    return polish(layout, plan)


def _is_contested(results: list[Optimum]) -> bool:
    return min(one.lead for one in results) < _NARROW_LEAD


def _from_the_finest(plans: list[Plan]) -> list[Plan]:
    """Two short lines, from the optima with most clusters: merges are surer than splits."""
    pool = np.concatenate([plan.pool for plan in plans])
    rows = np.argsort(-pool.max(axis=1), kind="stable")[:2]
    return [
        Plan(pool[row], plan.pool, min(plan.budget, _LEAST_WORK))
        for plan, row in zip(cycle(plans), rows)
    ]


def _starts(problem: Problem, found: list[Findings], n_jobs: int | None) -> list[Ints]:
    """One for each line. Of finalists within 1% of its best, the second prefers a novel one."""
    starts: list[Ints] = []
    for optima, is_close in found:
        finalists = _finalists(problem, optima.compress(is_close, axis=0), n_jobs)
        close = (one.labels for one in finalists if one.loss <= 1.01 * finalists[0].loss)
        novel = (labels for labels in close if all(_is_far(labels, start) for start in starts))
        starts.append(next(novel, finalists[0].labels))
    return starts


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
