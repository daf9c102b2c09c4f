"""The draw of least expected loss, found exactly by ruling most draws out with lower bounds."""

import numpy as np

from partita.partitions.distance import distances
from partita.partitions.losses import ADDITIVE, ARI, TIE
from partita.partitions.overlaps import prepare_overlaps
from partita.posterior.problem import Problem
from partita.posterior.similarity import similarity_matrix
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import kernel
from partita.runtime.threads import run_on_rows

_MOST_PAIRED = 4000  # items whose similarity matrix is worth building


def best_draw(problem: Problem, n_jobs: int | None) -> Ints:
    """Price draws in the order of their lower bounds, until none left can be better."""
    problem = problem.distinct()
    draws, weights, formula = problem.labels, problem.weights, problem.formula
    own_sums = np.array([formula.f[np.bincount(draw)].sum() for draw in draws])
    # An unequal split cost adds this to the symmetric loss, which obeys the triangle inequality.
    tilt = (formula.split_cost - 1) * (own_sums @ weights - own_sums)
    symmetric = formula._replace(split_cost=1.0)
    bounds = np.where(
        problem.allowed(), _similarity_bounds(problem, own_sums, n_jobs) + tilt, np.inf
    )
    best, least = 0, np.inf
    while bounds[t := np.argmin(bounds)] < least - TIE:
        each = distances(draws, draws[t].astype(np.int64), symmetric, n_jobs)
        if (loss := each @ weights + tilt[t]) < least:
            best, least = int(t), loss
        bounds[t] = np.inf
        if formula.kind != ARI:
            np.maximum(bounds, _mean_gaps(each, weights) + tilt, out=bounds)
    return draws[best]


def _mean_gaps(each: Floats, weights: Floats) -> Floats:
    """The mean of |each[s] - each[t]| over t: by the triangle inequality, a bound for draw s."""
    order = np.argsort(each)
    below, mass = (weights * each)[order].cumsum(), weights[order].cumsum()
    gaps = np.empty_like(each)
    gaps[order] = each[order] * (2 * mass - mass[-1]) + below[-1] - 2 * below
    return gaps


def _similarity_bounds(problem: Problem, own_sums: Floats, n_jobs: int | None) -> Floats:
    """Bounds on the symmetric loss, where they cost less than pricing each draw.

    The sum over intersections is a sum over items of g(n) = f(n) / n, where n counts the items
    that share both clusters with it. The similarity matrix gives the mean of n, so the least
    concave function above g bounds the sum. That is Jensen's bound for VI, and exact for Binder.
    """
    draws, f = problem.labels, problem.formula.f
    n_draws, n_items = draws.shape
    if problem.formula.kind != ADDITIVE or n_items > min(_MOST_PAIRED, 4 * n_draws):
        return np.zeros(n_draws)
    matrix = similarity_matrix(draws, problem.weights, n_jobs)
    g = f / np.maximum(np.arange(len(f)), 1)
    joint = run_on_rows(lambda rows: _joint_bounds(draws[rows], matrix, g), draws, n_jobs)
    return own_sums @ problem.weights + own_sums - 2 * np.concatenate(joint)


@kernel
def _joint_bounds(draws: Ints, similarity: Floats, g: Floats) -> Floats:
    bounds = np.zeros(len(draws))
    for t in range(len(draws)):
        groups = prepare_overlaps(draws[t], len(g))
        for k in range(len(groups.start) - 1):
            members = groups.members[groups.start[k] : groups.start[k + 1]]
            size = len(members)
            for i in members:
                mean = 0.0
                for j in members:
                    mean += similarity[i, j]
                whole = int(mean)
                curve = g[whole] + (mean - whole) * (g[whole + 1] - g[whole])
                chord = g[1] + (mean - 1) * (g[size] - g[1]) / max(size - 1, 1)
                bounds[t] += max(curve, chord)
    return bounds
