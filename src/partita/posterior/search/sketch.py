"""The expected loss near one partition, from two numbers in place of a sum over the draws.

They are Q, and the mean rise in the draws' R, weighted by how fast the loss falls with each.
"""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import Formula, loss_of
from partita.partitions.overlaps import Overlaps, own_sum, prepare_overlaps, sums_with
from partita.posterior.problem import Problem
from partita.runtime.arrays import Floats, Ints
from partita.runtime.kernels import subkernel, summing

_N_BINS = 32
_NUDGE = 1e-6


class Bins(NamedTuple):
    """Draws pooled by their P. Bins are narrow near Q, where the information distance bends."""

    weight: Floats
    p: Floats
    r: Floats


class Sketch(NamedTuple):
    """A partition, its exact expected loss, and what it takes to judge its neighbours."""

    formula: Formula
    labels: Ints
    cells: Overlaps
    loss: float
    slope: float  # how fast the loss falls as every R rises,
    shares: Floats  # and each draw's share of that
    bins: Bins


@subkernel
def sketch_of(problem: Problem, labels: Ints) -> Sketch:
    """The sketch around `labels`."""
    formula, weights = problem.formula, problem.weights
    cells = prepare_overlaps(labels, len(labels))
    p, r, shares = np.zeros(len(weights)), np.zeros(len(weights)), np.zeros(len(weights))
    q, loss, slope, spread = own_sum(cells, formula.f), 0.0, 0.0, _NUDGE
    for t in range(len(weights)):
        p[t], r[t] = sums_with(cells, problem.labels[t], formula.f)
        here, split = loss_of(formula, p[t], q, r[t]), loss_of(formula, p[t], q, r[t] - _NUDGE)
        shares[t] = weights[t] * max((split - here) / _NUDGE, _NUDGE)
        loss, slope = loss + weights[t] * here, slope + shares[t]
        spread += weights[t] * abs(p[t] - q)
    bins = Bins(np.zeros(_N_BINS), np.zeros(_N_BINS), np.zeros(_N_BINS))
    for t in range(len(weights)):
        k = int(_N_BINS / 2 * (1 + (p[t] - q) / (abs(p[t] - q) + spread)))
        bins.weight[k] += weights[t]
        bins.p[k] += (p[t] - bins.p[k]) * weights[t] / bins.weight[k]
        bins.r[k] += (r[t] - bins.r[k]) * weights[t] / bins.weight[k]
        shares[t] /= slope
    return Sketch(formula, labels, cells, loss, slope, shares, bins)


@summing
def rough_loss(sketch: Sketch, q: float, rise: float) -> float:
    """About the expected loss of a partition with this Q, whose R are higher by `rise`."""
    loss, formula, bins = 0.0, sketch.formula, sketch.bins
    for k in range(len(bins.weight)):
        loss += bins.weight[k] * loss_of(formula, bins.p[k], q, bins.r[k] + rise)
    return loss
