"""Many starts on a few draws each; then the best is polished on all, borrowing from the rest."""

import numpy as np

from partita.partitions.distance import distances
from partita.partitions.labels import as_partition
from partita.partitions.overlaps import prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.search.candidate import Candidate, expected, new_candidate
from partita.posterior.search.descent import Margins, new_margins, settle
from partita.posterior.search.trials import (
    Trial,
    conclude,
    new_trial,
    try_graft,
    try_merges,
    try_scattering,
)
from partita.runtime.arrays import Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import run_jobs


def search(problem: Problem, rng: np.random.Generator, n_jobs: int | None) -> Ints:
    """The best partition found, in canonical form."""
    n_draws, n_items = problem.labels.shape
    n_starts = 16 if n_items > 12 else 48
    size = max(32, n_draws // 32)

    def thinned(size: int) -> Problem:
        if size >= n_draws:
            return problem
        return problem.subset(rng.choice(n_draws, size, p=problem.weights), np.full(size, 1 / size))

    starts = [problem.labels[t] for t in rng.choice(n_draws, n_starts, p=problem.weights)]
    starts[0] = np.zeros(n_items, np.int64)
    if n_items <= 12:
        starts[16:] = list(rng.integers(0, rng.integers(1, n_items + 1, (32, 1)), (32, n_items)))
    none = np.empty((0, n_items), np.int64)
    jobs = [(thinned(size), start) for start in starts]
    pool = np.array(run_jobs(lambda job: refine(*job, none), jobs, n_jobs))
    judge = thinned(4 * size)
    losses = [distances(judge.labels, one, judge.formula, n_jobs) @ judge.weights for one in pool]
    pool = pool[np.argsort(losses, kind="stable")]
    return run_jobs(lambda start: refine(problem, start, pool), pool[:1], n_jobs)[0]


def descend(problem: Problem, labels: Ints) -> Ints:
    """Go downhill from `labels`."""
    return refine(problem, labels, np.empty((0, len(labels)), np.int64))


def refine(problem: Problem, labels: Ints, others: Ints) -> Ints:
    """Go downhill from `labels`, trying the clusters of `others` on the way."""
    room = 3
    while True:
        c = new_candidate(problem, labels, room)
        _refine(c, new_margins(c), new_trial(c), others)
        labels = as_partition(c.labels)
        if labels.max() + 2 < len(c.sizes):
            return labels
        room = len(c.sizes)


@kernel
def _refine(c: Candidate, m: Margins, trial: Trial, others: Ints) -> None:
    tried = np.zeros(4096, np.int64)
    conclude(c, m, trial, np.inf)
    while True:
        settle(c, m, len(tried) > 0)
        before = loss = expected(c)
        loss = try_merges(c, m, trial, loss, 0.1)
        for other in others:
            groups = prepare_overlaps(other)
            for k in range(len(groups.start) - 1):
                items = groups.members[groups.start[k] : groups.start[k + 1]]
                loss = try_graft(c, m, trial, loss, items, tried)
        if len(others):
            loss = try_scattering(c, m, trial, loss, 16)
        if loss == before and not settle(c, m, len(tried) > 0):
            return
