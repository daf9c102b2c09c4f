"""The expected loss near one partition, from two numbers in place of a sum over the draws.

They are Q, and the mean rise in the draws' R, weighted by how fast the loss falls with each.
"""

from typing import NamedTuple

import numpy as np

from partita.partitions.losses import Formula, loss_of
from partita.posterior.search.candidate import Candidate
from partita.runtime.arrays import Floats
from partita.runtime.kernels import subkernel, summing

_N_BINS = 32
_NUDGE = 1e-6


class Bins(NamedTuple):
    """Draws pooled by their P. Bins are narrow near Q, where the information distance bends."""

    weight: Floats
    p: Floats
    r: Floats


class Sketch(NamedTuple):
    """What it takes to judge a candidate's neighbours."""

    formula: Formula
    bit: float  # how far the loss falls as every R rises by 1 / N,
    shares: Floats  # and each draw's share of that
    bins: Bins


@subkernel
def sketch_of(c: Candidate) -> Sketch:
    """The sketch around the candidate."""
    weights, p, q, r = c.weights, c.draws.truth_sums, c.totals[0].own_sum, c.draws.joint_sums
    shares, slope, spread = np.zeros(len(weights)), 0.0, _NUDGE
    for t in range(len(weights)):
        shares[t] = max(c.draws.slope[t], weights[t] * _NUDGE)
        slope, spread = slope + shares[t], spread + weights[t] * abs(p[t] - q)
    bins = Bins(np.zeros(_N_BINS), np.zeros(_N_BINS), np.zeros(_N_BINS))
    for t in range(len(weights)):
        k = int(_N_BINS / 2 * (1 + (p[t] - q) / (abs(p[t] - q) + spread)))
        bins.weight[k] += weights[t]
        bins.p[k] += (p[t] - bins.p[k]) * weights[t] / bins.weight[k]
        bins.r[k] += (r[t] - bins.r[k]) * weights[t] / bins.weight[k]
        shares[t] /= slope
    return Sketch(c.formula, slope / len(c.labels), shares, bins)


@summing
def rough_loss(sketch: Sketch, q: float, rise: float) -> float:
    """About the expected loss of a partition with this Q, whose R are higher by `rise`."""
    loss, formula, bins = 0.0, sketch.formula, sketch.bins
    for k in range(len(bins.weight)):
        loss += bins.weight[k] * loss_of(formula, bins.p[k], q, bins.r[k] + rise)
    return loss
