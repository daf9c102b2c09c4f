"""The first stage: many starts, each run downhill on a few of the draws."""

from typing import NamedTuple

import numpy as np

from partita.partitions.labels import write_canonical
from partita.partitions.losses import ADDITIVE, TIE
from partita.posterior.search.candidate import (
    Candidate,
    expected,
    loss_in_draw,
    new_candidate,
)
from partita.posterior.search.descent import DOUBTFUL, new_margins, settle
from partita.posterior.search.layout import Layout, Room, laid_out
from partita.posterior.search.regrouping import try_merges
from partita.posterior.search.samples import TINY
from partita.posterior.search.trials import descend_from, new_trial
from partita.runtime.arrays import Bools, Floats, Ints
from partita.runtime.kernels import inplace, kernel, signed
from partita.runtime.threads import run_jobs

MOST_UNTHINNED = 2500  # items whose counts of pairs serve starts as quickly as a few draws do
_SPREAD = np.array([5, 8, 13, 1, 9, 15, 3, 11, 7])  # the starts, in sixteenths along a sample


class Findings(NamedTuple):
    """Partitions in canonical form, a row each, best first."""

    optima: Ints
    close: Bools  # whether the other draws might show each to be the best


def explore(
    layout: Layout, samples: Ints, budget: float, seed: int, n_jobs: int | None
) -> list[Findings]:
    """Find optima on each of some samples of the draws, spending about `budget` on each."""
    problem, n_few = layout.problem, len(samples[0])
    n_draws, n_items = problem.labels.shape
    whole = n_draws <= n_few or (layout.pairs is not None and n_items <= MOST_UNTHINNED)
    jobs = []
    for job, rows in enumerate(samples):
        few = layout if whole else laid_out(problem.subset(rows))
        starts = problem.labels.take(rows[_SPREAD * n_few // 16], axis=0).astype(np.int64)
        if job == 0 and problem.formula.kind == ADDITIVE:
            starts[1] = 0  # VI may prefer one cluster, though no merge of two leads there
        if n_items <= TINY:
            rng = np.random.default_rng([seed, job])
            widths = rng.integers(1, n_items + 1, (32, 1))
            starts = np.concatenate([starts, rng.integers(0, widths, (32, n_items))])
        jobs.append((few.room_for(2 * int(starts.max()) + 8), starts))
    cells = sum(room.problem.labels.size * room.width for room, _ in jobs) / 3
    found = run_jobs(lambda job: _descend_from_each(*job, budget), jobs, n_jobs, cells)
    return [Findings(*one) for one in found]


@kernel
def _descend_from_each(room: Room, starts: Ints, budget: float) -> tuple[Ints, Bools]:
    """The distinct optima, before and after merges, until two starts in a row add none."""
    c = new_candidate(room)
    m, trial = new_margins(c), new_trial(c)
    optima = np.zeros((2 * len(starts), len(c.labels)), np.int64)
    losses = np.zeros((2 * len(starts), len(c.weights)))
    n = fruitless = signed(0)
    for s in range(len(starts)):
        if s >= 3 and len(c.labels) > TINY and (fruitless >= 2 or c.totals[0].work > budget):
            break
        descend_from(c, m, trial, starts[s])
        n_before, before = n, np.inf
        n = _note(c, optima, losses, n)
        fruitless = 0 if n > n_before else fruitless + 1
        if n > n_before:
            while expected(c) < before - TIE:
                before = expected(c)
                try_merges(c, m, trial, before)
                settle(c, m, DOUBTFUL)
            n = _note(c, optima, losses, n)
    close = np.zeros(n, np.bool_)
    for row in range(n):
        gap, error = _gap(c.weights, losses[row], losses[0])
        close[row] = gap <= 3 * error
    return optima[:n], close


@inplace
def _note(c: Candidate, optima: Ints, losses: Floats, n: int) -> int:
    """Put the candidate in its place among the `n` optima, unless one has its loss in each draw."""
    for t in range(len(c.weights)):
        losses[n, t] = loss_in_draw(c, t)
    rank = 0
    for earlier in range(n):
        gap, error = _gap(c.weights, losses[n], losses[earlier])
        if error < TIE:
            return n
        rank += gap >= 0
    write_canonical(c.labels, len(c.sizes), optima[n])
    for row in range(rank, n):
        for i in range(len(c.labels)):
            optima[row, i], optima[n, i] = optima[n, i], optima[row, i]
        for t in range(len(c.weights)):
            losses[row, t], losses[n, t] = losses[n, t], losses[row, t]
    return n + 1


@inplace
def _gap(weights: Floats, first: Floats, second: Floats) -> tuple[float, float]:
    """The mean excess of one loss over another, and a bound on its standard error."""
    gap = variance = 0.0
    for t in range(len(weights)):
        gap += weights[t] * (first[t] - second[t])
        variance += (weights[t] * (first[t] - second[t])) ** 2
    return gap, np.sqrt(variance)
