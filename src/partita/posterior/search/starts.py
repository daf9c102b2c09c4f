"""The first stage: many starts, each run downhill on a few of the draws."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from partita.partitions.distance import distances
from partita.partitions.labels import canonical_rows
from partita.partitions.losses import TIE, VI
from partita.posterior.problem import Problem
from partita.posterior.search.candidate import (
    Candidate,
    expected,
    loss_in_draw,
    new_candidate,
    place,
)
from partita.posterior.search.descent import ALL, DOUBTFUL, Margins, new_margins, settle
from partita.posterior.search.layout import Layout, laid_out
from partita.posterior.search.trials import FREE, Trial, conclude, new_trial, try_merges
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import inplace, kernel, signed
from partita.runtime.threads import run_jobs

TINY = 12  # items so few that starts cost next to nothing
MOST_UNTHINNED = 2500  # items whose counts of pairs serve starts as quickly as a few draws do
_SPREAD = np.array([2, 6, 0, 4, 7, 1, 5, 3])  # in which order evenly spaced draws become starts
_PROBED = 64  # items by which draws are sorted into strata


class Findings(NamedTuple):
    """Partitions in canonical form, a row each."""

    optima: Ints  # best first
    contenders: Ints  # those that the other draws might show to be the best
    leaders: Ints  # the best on each sample of draws
    starts: Ints


def explore(layout: Layout, budget: float, rng: Generator, n_jobs: int | None) -> Findings:
    """Find optima on one or two samples of the draws, spending about `budget` on each."""
    problem, (n_draws, n_items) = layout.problem, layout.problem.labels.shape
    order = _strata(problem, rng)
    whole = layout.pairs is not None and n_items <= MOST_UNTHINNED
    jobs = []
    for job in range(2 if problem.labels.size > 2**17 else 1):
        n_few = 256 if n_items <= TINY else min(max(24, n_draws // 12), 128)
        few = layout if whole else laid_out(problem.thinned(n_few, rng, order))
        starts = problem.thinned(len(_SPREAD), rng, order).labels
        starts = starts[_SPREAD[len(starts) > _SPREAD]].astype(np.int64)
        if job == 0:  # VI may prefer one cluster, though no merge of two leads there
            starts = np.concatenate([starts[:1], np.zeros((1, n_items), np.int64), starts[1:]])
        if n_items <= TINY:
            widths = rng.integers(1, n_items + 1, (32, 1))
            starts = np.concatenate([starts, rng.integers(0, widths, (32, n_items))])
        jobs.append((few, starts))
    found = run_jobs(lambda job: _explore(*job, budget), jobs, n_jobs, 4 * problem.labels.size)
    return found[0] if len(found) == 1 else Findings(*map(np.concatenate, zip(*found, strict=True)))


def _strata(problem: Problem, rng: Generator) -> Ints | None:
    """An order with like draws together, so that a few spread along it get each mode's share."""
    n_draws, n_items = problem.labels.shape
    if n_items < 4 * _PROBED:
        return None
    part = problem.labels.take(np.sort(rng.integers(n_items, size=_PROBED)), axis=1)
    reference = part[rng.integers(n_draws)].astype(np.int64)
    return distances(part, reference, VI().formula(n_items)).argsort(kind="stable")


def _explore(few: Layout, starts: Ints, budget: float) -> Findings:
    c = new_candidate(few, 2 * int(starts.max()) + 8)
    optima = np.empty((2 * len(starts), starts.shape[1]), np.int64)
    losses = np.empty((2 * len(starts), len(c.weights)))
    fewest = len(starts) if starts.shape[1] <= TINY else 3
    n = _descend_from_each(c, new_margins(c), new_trial(c), starts, fewest, budget, optima, losses)
    optima = canonical_rows(optima[:n])[0].astype(np.int64)
    if n == 1:
        return Findings(optima, optima, optima, starts)
    order = (losses[:n] @ c.weights).argsort(kind="stable")
    optima, gaps = optima[order], losses[order] - losses[order[0]]
    close = (gaps @ c.weights) ** 2 <= 9 * (gaps**2 @ c.weights**2)  # three standard errors
    return Findings(optima, optima[close], optima[:1], starts)


@kernel
def _descend_from_each(
    c: Candidate,
    m: Margins,
    trial: Trial,
    starts: Ints,
    fewest: int,
    budget: float,
    optima: Ints,
    losses: Floats,
) -> int:
    """Note each distinct optimum, before and after merges, until two starts in a row add none."""
    n = fruitless = signed(0)
    for s in range(len(starts)):
        if s >= fewest and (fruitless >= 2 or c.totals[0].work > budget):
            break
        place(c, starts[s])
        conclude(c, m, trial, np.inf, FREE)
        settle(c, m, ALL)
        n_before, before = n, np.inf
        n = _note(c, optima, losses, n)
        fruitless = 0 if n > n_before else fruitless + 1
        if n > n_before:
            while expected(c) < before - TIE:
                before = expected(c)
                try_merges(c, m, trial, before, 0.0)
                settle(c, m, DOUBTFUL)
            n = _note(c, optima, losses, n)
    return n


@inplace
def _note(c: Candidate, optima: Ints, losses: Floats, n: int) -> int:
    """Add the candidate to the `n` optima, unless one has its loss in every draw."""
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
